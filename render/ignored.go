package render

// refuseIgnored takes the outcome of the steps, and fails a render that passed
// over something which its author or another plugin would have acted on.
//
// It comes last because only then is it known what was used. If the last step
// failed, what it ignored is the likelier cause, unless it runs templates,
// which may not have got that far.
func (r *run) refuseIgnored(outcome error) error {
	suspects := r.listMisspelledSettings()
	isIncomplete := outcome != nil && (!r.config.ran || runsTemplates(r.config.plan[len(r.config.plan)-1].engine))
	// Run the checks on an unrecorded view. If one fails, rerun it on repository so that its reads become inputs.
	repository := r.sources.Sources
	unrecorded, read := Files(repository), []string(nil)
	if tree, ok := repository.(interface{ Review() (Files, []string) }); ok {
		unrecorded, read = tree.Review()
	}
	stepsFailed := outcome != nil && !r.stepsSucceeded
	if err := r.checkSettingNames(suspects, r.folder(unrecorded, read), stepsFailed); err != nil {
		return err
	}
	if stepsFailed {
		outcome = r.addTypoHint(outcome, suspects)
	}
	if isIncomplete {
		return outcome
	}
	if err := r.checkForeignValues(r.folder(unrecorded, read)); err != nil {
		return err
	}
	if r.config.detected != nil && r.checkDetected(unrecorded, read) != nil {
		return r.checkDetected(repository, read)
	}
	return outcome
}

func runsTemplates(engine Engine) bool {
	_, templates := engine.(Templater)
	_, declares := engine.(Declarer)
	return templates || declares
}

// checkDetected looks for work that the detected engine has left undone.
func (r *run) checkDetected(files Files, read []string) error {
	folder := r.folder(files, read)
	folder.Engine, folder.Objects = r.config.detected.name, r.result.Objects
	for _, c := range r.renderer.candidates() {
		if c.Missed == nil {
			continue
		}
		if err := c.Missed(folder); err != nil {
			return err
		}
	}
	if _, chosen := r.config.settings[FilesSetting().Name]; chosen || r.inputsChosen || !r.config.detected.byContent {
		return nil
	}
	return r.checkSubfolders(folder)
}

package render

import (
	"strings"
)

const syncOptions = "argocd.argoproj.io/sync-options"

func (r *run) finish(objects []Object) error {
	if err := r.checkClaimed(); err != nil {
		return err
	}
	if len(objects) == 0 && r.config.text(allowEmptySetting) != "true" {
		return &Error{
			Fault: "the render has no objects, and Argo CD would delete the live ones",
			Fix:   "check the path; name files below the top level in LOOM_FILES; or set LOOM_ALLOW_EMPTY=true if you mean to deploy nothing",
		}
	}
	if err := r.refuseCiphertext(objects); err != nil {
		return err
	}
	if err := r.refuseValsReferences(objects); err != nil {
		return err
	}
	all := r.config.text(skipValidationSetting) == "all"
	err := r.skipValidation(objects, func(o Object) bool { return all || strings.Contains(o.APIVersion(), ".openshift.io/") })
	if err != nil {
		return err
	}
	limits := r.sources.Limits()
	stream, fits := encodeWithin(objects, limits.Output)
	if !fits {
		return limits.OutputError()
	}
	r.result.Objects, r.result.YAML = objects, stream
	return nil
}

func (r *run) skipValidation(objects []Object, wanted func(Object) bool) error {
	if r.config.text(skipValidationSetting) == "none" {
		return nil
	}
	for _, object := range objects {
		if wanted(object) && !addValidateFalse(object.Data) {
			return &Error{At: object.At, Fault: "Validate=false cannot be added to this " + object.Kind(),
				Fix: "make metadata and its annotations maps, and " + syncOptions + " a string"}
		}
	}
	return nil
}

func addValidateFalse(object map[string]any) (ok bool) {
	annotations := object
	for _, key := range []string{"metadata", "annotations"} {
		if annotations[key] == nil {
			annotations[key] = map[string]any{}
		}
		if annotations, ok = annotations[key].(map[string]any); !ok {
			return false
		}
	}
	options, ok := annotations[syncOptions].(string)
	if !ok && annotations[syncOptions] != nil {
		return false
	}
	for option := range strings.SplitSeq(options, ",") {
		if strings.HasPrefix(strings.TrimSpace(option), "Validate=") {
			return true
		}
	}
	if options = strings.TrimRight(options, ", \n"); options != "" {
		options += ","
	}
	annotations[syncOptions] = options + "Validate=false"
	return true
}

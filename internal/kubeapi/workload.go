package kubeapi

import (
	"strconv"
	"strings"

	"github.com/robfig/cron/v3"
)

func checkPod(object *field) {
	pod{}.check(object.get("spec"))
	checkHostname(object.get("spec"))
}

func checkTemplateObject(object *field) { checkPodTemplate(object.get("template")) }

// checkReplicated checks what keeps its pods running.
func checkReplicated(spec *field) {
	spec.notNegative("replicas", "minReadySeconds", "revisionHistoryLimit")
	checkPodTemplate(spec.get("template"))
	checkRunsForever(spec.at("template", "spec"))
}

func checkRunsForever(podSpec *field) {
	podSpec.get("restartPolicy").oneOf("Always")
	podSpec.forbid("activeDeadlineSeconds", "in pods that are kept running")
}

func checkReplicaSet(object *field) {
	checkOwnSelector(object.get("spec"))
	checkReplicated(object.get("spec"))
}

func checkReplicationController(object *field) {
	spec := object.get("spec")
	checkReplicated(spec)
	spec.with("selector", func(selector *field) { checkLabelsMatch(selector, spec.at("template", "metadata", "labels")) })
}

func checkDeployment(object *field) {
	checkReplicaSet(object)
	spec := object.get("spec")
	spec.get("progressDeadlineSeconds").between(1, anyInt)
	strategy := spec.get("strategy")
	strategy.enums("type")
	if strategy.get("type").text() == "Recreate" {
		strategy.forbid("rollingUpdate", "when type is Recreate")
		return
	}
	checkRollingUpdate(strategy.get("rollingUpdate"))
}

func checkDaemonSet(object *field) {
	checkReplicaSet(object)
	strategy := object.at("spec", "updateStrategy")
	strategy.enums("type")
	if name := strategy.get("type").text(); name == "" || name == "RollingUpdate" {
		checkRollingUpdate(strategy.get("rollingUpdate"))
	}
}

func checkRollingUpdate(update *field) {
	surge, unavailable := update.get("maxSurge"), update.get("maxUnavailable")
	surge.isCountOrPercentage()
	unavailable.isShare()
	if surge.isZero() && unavailable.isZero() {
		unavailable.conflict(InvalidValue, "may not be 0 when maxSurge is 0", "raise one of them")
	}
}

func (f *field) isZero() bool { return f.value == int64(0) || f.value == "0%" }

// isShare checks a count, or a percentage of at most 100.
func (f *field) isShare() {
	f.isCountOrPercentage()
	if percent, _ := strconv.Atoi(strings.TrimSuffix(f.text(), "%")); percent > 100 {
		f.fail(InvalidValue, "is above 100%", "use at most 100%")
	}
}

func checkStatefulSet(object *field) {
	spec := object.get("spec")
	checkOwnSelector(spec)
	spec.notNegative("replicas", "minReadySeconds")
	spec.enums("podManagementPolicy")
	spec.get("persistentVolumeClaimRetentionPolicy").enums("whenDeleted", "whenScaled")
	strategy := spec.get("updateStrategy")
	strategy.enums("type")
	strategy.get("rollingUpdate").notNegative("partition")
	if strategy.get("type").text() == "OnDelete" {
		strategy.forbid("rollingUpdate", "when type is OnDelete")
	}
	checkRunsForever(spec.at("template", "spec"))
	// Older servers take any pod template, and then fail to create the pods.
	if spec.before(34) {
		checkLabelsAndAnnotations(spec.at("template", "metadata"))
		return
	}
	spec.get("serviceName").is(dnsLabel)
	claims := seen{}
	spec.each("volumeClaimTemplates", func(claim *field) {
		name := claim.get("metadata").need("name")
		name.is(dnsLabel)
		claims[name.text()] = name
		checkClaim(claim)
	})
	pod{volumes: claims}.checkTemplate(spec.get("template"))
}

func checkJob(object *field) {
	spec := object.get("spec")
	checkJobSpec(spec)
	if spec.get("manualSelector").isTrue() {
		spec.requireFor("selector", "when manualSelector is true")
		checkSelectsTemplate(spec)
		return
	}
	object.at("metadata", "name").notLongerThan(63, "for the label that the Job gives its pods")
	// The server adds the Job's UID to the selector, and wants it to match that label and the Job's name alone.
	for label := range spec.at("selector", "matchLabels").entries() {
		if !strings.HasSuffix(label.key, "job-name") && !strings.HasSuffix(label.key, "controller-uid") {
			spec.forbid("selector", "unless manualSelector is true")
		}
	}
}

func checkJobSpec(spec *field) {
	spec.notNegative("parallelism", "completions", "activeDeadlineSeconds", "backoffLimit", "ttlSecondsAfterFinished")
	spec.enums("completionMode")
	if spec.get("completionMode").text() == "Indexed" && spec.has("parallelism") {
		spec.requireFor("completions", "when completionMode is Indexed")
	}
	policy := spec.at("template", "spec", "restartPolicy")
	if policy.isEmpty() {
		policy.fail(MissingField, "is required in a Job", "set it to Never or OnFailure")
	}
	policy.oneOf("Never", "OnFailure")
	checkPodTemplate(spec.get("template"))
}

func checkCronJob(object *field) {
	object.at("metadata", "name").notLongerThan(52, "for the names of its Jobs")
	spec := object.get("spec")
	checkSchedule(spec.need("schedule"))
	spec.enums("concurrencyPolicy")
	spec.notNegative("startingDeadlineSeconds", "successfulJobsHistoryLimit", "failedJobsHistoryLimit")
	job := spec.at("jobTemplate", "spec")
	job.forbid("selector", "in a CronJob")
	checkJobSpec(job)
}

func checkSchedule(schedule *field) {
	// A time zone in the schedule is refused on creation only, and panics the parser if nothing follows it.
	if text := schedule.text(); text != "" && !strings.Contains(text, "TZ") {
		if _, err := cron.ParseStandard(text); err != nil {
			schedule.fail(InvalidValue, "is not a schedule", `write five fields, as "30 2 * * 1-5", or a word such as @daily`)
		}
	}
}

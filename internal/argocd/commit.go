package argocd

import (
	"fmt"
	"regexp"
	"sync"

	"github.com/argocd-loom/argocd-loom/render"
)

const commitLinePrefix = "\n  commit: "

var commitLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(commitLinePrefix + `([0-9a-f]{40}|[0-9a-f]{64})$`)
})

// AppendCommit adds a last line to err that names the commit of req, if it has
// one. After a failed render, an Application's status names only the branch.
func AppendCommit(err error, req *render.Request) error {
	line := commitLinePrefix + req.Build["ARGOCD_APP_REVISION"]
	if err == nil || !commitLine().MatchString(line) {
		return err
	}
	return fmt.Errorf("%w%s", err, line)
}

// CutCommit splits message into the original text and the commit that
// [AppendCommit] added, which is empty if it added none.
func CutCommit(message string) (text, commit string) {
	match := commitLine().FindStringSubmatchIndex(message)
	if match == nil {
		return message, ""
	}
	return message[:match[0]], message[match[2]:match[3]]
}

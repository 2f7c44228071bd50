package status

import "testing"

// Pipelines depend on these numbers, which status --help lists.
func TestKindsKeepTheirExitCodes(t *testing.T) {
	for code, kind := range map[int]Kind{1: Failed, 2: Misconfigured, 3: TimedOut, 4: Unreachable, 5: Unauthenticated, 6: NotVisible} {
		if int(kind) != code {
			t.Errorf("the kind of exit code %d has the number %d", code, int(kind))
		}
	}
}

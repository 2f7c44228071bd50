package argocd

import "strings"

// WithoutHash returns the name that a ConfigMap or a Secret of a Kustomize generator keeps through
// edits. Its whole name ends in a hash of the content, so an edit makes a new object.
func WithoutHash(kind, name string) (stem string, isGenerated bool) {
	const hashLetters, hashLength = "2456789bcdfghkmt", 10
	dash := strings.LastIndexByte(name, '-')
	hash := name[dash+1:]
	if kind != "ConfigMap" && kind != "Secret" || dash < 1 || len(hash) != hashLength || strings.Trim(hash, hashLetters) != "" {
		return name, false
	}
	return name[:dash], true
}

package policy

// EmbeddedHelm is the value of helmBinary that selects the built-in Helm.
const EmbeddedHelm = "embedded"

// ExternalHelm returns the path that helmBinary names, or "" for the embedded Helm.
func (p *Policy) ExternalHelm() string {
	if p.HelmBinary == EmbeddedHelm {
		return ""
	}
	return p.HelmBinary
}

package kubeapi

import (
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"
	netutils "k8s.io/utils/net"
)

// syntax is a rule for text, with one of Kubernetes' own functions as its judge.
type syntax struct {
	faults             func(string) []string
	rule, subject, fix string
}

var (
	subdomain = syntax{content.IsDNS1123Subdomain, InvalidName, "a valid name",
		"use at most 253 lower-case letters, digits, '-' and '.', with a letter or digit at each end"}
	dnsLabel = syntax{content.IsDNS1123Label, InvalidName, "a valid name",
		"use at most 63 lower-case letters, digits and '-', with a letter or digit at each end"}
	serviceName = syntax{validation.IsDNS1035Label, InvalidName, "a valid name",
		"use at most 63 lower-case letters, digits and '-', starting with a letter and ending with a letter or digit"}
	pathSegment = syntax{content.IsPathSegmentName, InvalidName, "a valid name", "leave out '/' and '%'"}
	portName    = syntax{validation.IsValidPortName, InvalidName, "a valid name for a port",
		"use at most 15 lower-case letters, digits and single '-', with at least one letter; write a port's number without quotes"}
	dataKey       = syntax{validation.IsConfigMapKey, InvalidName, "a valid key", "use at most 253 letters, digits, '-', '_' and '.'"}
	envName       = syntax{validation.IsRelaxedEnvVarName, InvalidName, "a valid name for a variable", "use printable ASCII without '='"}
	strictEnvName = syntax{validation.IsEnvVarName, InvalidName, "a valid name for a variable", "use letters, digits, '_', '-' and '.', and no digit first"}
	headerName    = syntax{validation.IsHTTPHeaderName, InvalidName, "a valid name for a header", "use letters, digits and '-'"}
	qualifiedName = syntax{content.IsLabelKey, InvalidName, "a valid name", qualifiedFix}
	wildcardHost  = syntax{validation.IsWildcardDNS1123Subdomain, InvalidName, "a valid host", "write it as *.example.com"}

	labelKey   = syntax{content.IsLabelKey, InvalidLabel, "a valid key", qualifiedFix}
	labelValue = syntax{content.IsLabelValue, InvalidLabel, "a valid value for a label",
		"use at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end"}

	percentage = syntax{validation.IsValidPercent, InvalidValue, "a percentage", "write it as 25%, or as a number without quotes"}
	ipAddress  = syntax{ipFaults, InvalidValue, "an IP address", "write it as 192.0.2.1 or 2001:db8::1"}
	ipRange    = syntax{cidrFaults, InvalidValue, "a range of IP addresses", "write it as 192.0.2.0/24"}
)

const qualifiedFix = "use at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end, after an optional prefix such as example.com/"

// Most releases take leading zeros in the older fields for addresses.
func ipFaults(text string) []string {
	if netutils.ParseIPSloppy(text) == nil {
		return []string{"not an address"}
	}
	return nil
}

func cidrFaults(text string) []string {
	if _, _, err := netutils.ParseCIDRSloppy(text); err != nil {
		return []string{err.Error()}
	}
	return nil
}

func (f *field) is(s syntax) {
	if f.hasText() {
		f.textIs(f.text(), s)
	}
}

// eachIs checks the items of a child.
func (f *field) eachIs(key string, s syntax) {
	f.each(key, func(item *field) { item.is(s) })
}

// textIs checks text that was derived from the field.
func (f *field) textIs(text string, s syntax) {
	if len(s.faults(text)) > 0 {
		f.fail(s.rule, "is not "+s.subject, s.fix)
	}
}

// keyIs checks the key of a map's entry, whatever its value.
func (f *field) keyIs(s syntax) {
	if len(s.faults(f.key)) > 0 {
		f.keyOnly().textIs(f.key, s)
	}
}

func (f *field) isPort() { f.between(1, 65535) }

func (f *field) isPortOrName() {
	f.isPort()
	f.is(portName)
}

func (f *field) isCountOrPercentage() {
	f.between(0, anyInt)
	f.is(percentage)
}

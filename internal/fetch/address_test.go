package fetch

import (
	"net/netip"
	"strings"
	"testing"
)

func TestIsPublic(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: `1.0.0.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 198.20.0.0 223.255.255.255
			::ffff:11.0.0.1 64:ff9b::b00:1 2606:50c0::1 2001:200::1 2a00::1`,
		false: `0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.0 100.100.100.200 127.0.0.1 127.255.0.1 168.63.129.16 169.254.169.254 172.16.0.0 172.31.255.255
			192.0.0.192 192.0.2.1 192.88.99.1 192.168.1.1 198.19.255.255 198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255
			:: ::1 ::10.0.0.1 ::11.0.0.1 ::ffff:10.0.0.1 ::ffff:169.254.169.254 64:ff9b::a00:1 64:ff9b:1::b00:1 100::1 2001::1 2001:db8::1
			2002:a00:1::1 3fff::1 5f00::1 fc00::1 fd00:ec2::254 fe80::1 fe80::1%eth0 2606:50c0::1%eth0 fec0::1 ff02::1`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if isPublic(netip.MustParseAddr(address)) != want {
				t.Errorf("%s: want %t", address, want)
			}
		}
	}
	if isPublic(netip.Addr{}) {
		t.Error("an unknown address is public")
	}
}

func TestWhatGitCanBeHeldTo(t *testing.T) {
	for host, want := range map[string]bool{
		"git.example.com": true, "Git-1.EXAMPLE.xn--p1ai": true, "1.example.com": true,
		"example.com.": false, "0x7f.1": false, "2130706433": false, "1.0x7f": false, "bücher.example": false, "a,b.example": false, "": false,
	} {
		if isPlainHostName(host) != want {
			t.Errorf("%q: want %t", host, want)
		}
	}
	for version, want := range map[string]bool{
		"git version 2.37.0": true, "git version 2.39.5 (Apple Git-154)": true, "git version 3.0.0": true,
		"git version 2.36.9": false, "git version 1.99.0": false, "": false,
	} {
		if canPinAddress(version) != want {
			t.Errorf("%q: want %t", version, want)
		}
	}
}

package fetch

import "testing"

func TestNewestTag(t *testing.T) {
	tags := []string{"1.0.9", "api/1.0.1", "api/1.0.2", "api/1.1.0", "api/latest", "web/v1.0.7"}
	for _, test := range []struct{ revision, prefix, want string }{
		{"1.0.*", "", "1.0.9"},
		{"1.0.*", "api/", "api/1.0.2"},
		{"1.0.*", "web/", "web/v1.0.7"},
		{"1.0.1", "api/", "api/1.0.1"},
		{"2.*", "api/", "2.*"},
		{"main", "api/", "main"},
		{"latest", "api/", "latest"},
	} {
		if got := NewestTag(test.revision, test.prefix, tags); got != test.want {
			t.Errorf("NewestTag(%q, %q) = %q, want %q", test.revision, test.prefix, got, test.want)
		}
	}
}

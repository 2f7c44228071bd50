package gomplate

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/derive"
	"github.com/argocd-loom/argocd-loom/internal/format/yamlval"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/rendertest"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
	"github.com/argocd-loom/argocd-loom/render"
)

var previewOptions = sandbox.Options{PreviewDate: time.Date(2027, 3, 4, 0, 0, 0, 0, time.UTC)}

// renderPipelines returns what two calls of pipeline give in a Secret. The first is under the key password.
func renderPipelines(t *testing.T, options sandbox.Options, preamble, pipeline string) (first, second string, err error) {
	t.Helper()
	value := "{{ " + pipeline + " | conv.ToString | toJSON }}"
	result, err := rendertest.App{
		Files:   map[string]string{"a.yaml": preamble + "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData:\n  password: " + value + "\n  token: " + value},
		Request: render.Request{Build: map[string]string{"ARGOCD_APP_NAME": "shop", "ARGOCD_APP_PROJECT_NAME": "web"}},
		Options: options,
	}.Render(t, New())
	if err != nil {
		return "", "", err
	}
	data := result.Objects[0].Data["stringData"]
	return yamlval.Get[string](data, "password"), yamlval.Get[string](data, "token"), nil
}

func TestRandomFunctions_Preview(t *testing.T) {
	const rsaRoundTrip = `$k := crypto.RSAGenerateKey }}{{ $c := crypto.RSAEncrypt (crypto.RSADerivePublicKey $k) "text" }}{{ print (base64.Encode $c) (crypto.RSADecrypt $k $c)`
	for pipeline, pattern := range map[string]string{
		`random.AlphaNum 20`:                   `^[[:alnum:]]{20}$`,
		`random.Alpha "20"`:                    `^[[:alpha:]]{20}$`,
		`random.ASCII 20`:                      `^[ -~]{20}$`,
		`random.String 20 "[α-ω]"`:             `^[α-ω]{20}$`,
		`random.String 20 "0x41" "0x5a"`:       `^[A-Z]{20}$`,
		`random.Number 100000 999999`:          `^\d{6}$`,
		`random.Float 1 2`:                     `^1\.\d+$`,
		`random.Item (seq 1000 9999)`:          `^\d{4}$`,
		`uuid.V1`:                              `^[0-9a-f]{8}-[0-9a-f]{4}-1`,
		`uuid.V4`:                              `^[0-9a-f]{8}-[0-9a-f]{4}-4`,
		`time.Now.UTC.Format time.RFC3339Nano`: `^2027-03-04T00:00:`,
		`time.Since (time.Unix 0)`:             `^501144h0m`,
		`crypto.Bcrypt 12 "text"`:              `^\$2a\$12\$.{53}$`,
		`crypto.RSAGenerateKey`:                `BEGIN RSA PRIVATE KEY`,
		`crypto.Ed25519GenerateKey`:            `BEGIN PRIVATE KEY`,
		rsaRoundTrip:                           `=text$`,
		`crypto.ECDSAGenerateKey "P-521" | crypto.ECDSADerivePublicKey`:                                       `BEGIN PUBLIC KEY`,
		`$c := crypto.EncryptAES "k" 128 "text" }}{{ print (base64.Encode $c) (crypto.DecryptAES "k" 128 $c)`: `=text$`,
	} {
		t.Run(pipeline, func(t *testing.T) {
			first, second, err := renderPipelines(t, previewOptions, "", pipeline)
			if err != nil || first == second || !regexp.MustCompile(pattern).MatchString(first) {
				t.Fatalf("got %q and %q, %v", first, second, err)
			}
			if again, _, err := renderPipelines(t, previewOptions, "# {{ "+pipeline+" | conv.ToString | len }}\n", pipeline); again != first {
				t.Errorf("an added call changed %q to %q, %v", first, again, err)
			}
		})
	}
}

// The values come from a second implementation of package random's stored format.
// A failure here means that live passwords would change: never update them.
func TestRandomFunctions_Vectors(t *testing.T) {
	options := sandbox.Options{ThrowAwayKey: derive.Key("0123456789abcdef0123456789abcdef")}
	for pipeline, expected := range map[string]string{
		`random.AlphaNum 16`:          "W6TxlkXlWOFDLceW",
		`random.AlphaNum "16"`:        "W6TxlkXlWOFDLceW",
		`random.Alpha 16`:             "uVaUzXiYgtetHTin",
		`random.ASCII 16`:             `uaevChsKb9h6]*\R`,
		`random.String 16`:            "WpG5_WNscOCJk37q",
		`random.String 16 "[a-f0-9]"`: "b4f8b06049df7377",
		`random.String 8 "a" "f"`:     "beabcbca",
		`random.Number 1000 9999`:     "8943",
		`random.Float`:                "0.6869080569930682",
		`uuid.V4`:                     "dce34458-8968-4e76-90be-01e6febfdc12",

		`random.Item (strings.Split "," "a,b,c,d,e,f,g")`: "f",
	} {
		t.Run(pipeline, func(t *testing.T) {
			if got, _, err := renderPipelines(t, options, "", pipeline); got != expected {
				t.Errorf("got %q, %v; expected %q", got, err, expected)
			}
		})
	}
}

func TestRunSessions_FetchesOnce(t *testing.T) {
	var requestCount atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, requestCount.Add(1)) }))
	defer server.Close()
	prefix, err := policy.ParsePrefix(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	options := previewOptions
	options.Policy = policy.Default()
	options.Policy.Grants = []policy.Grant{{URLs: []policy.Prefix{prefix}}}
	value, _, err := renderPipelines(t, options, "", `print (include "`+server.URL+`/counter") "-" (random.Alpha 8)`)
	if err != nil || !strings.HasPrefix(value, "1-") || requestCount.Load() != 1 {
		t.Errorf("got %q, %v after %d requests", value, err, requestCount.Load())
	}
}

func TestRandomFunctions_InvalidArguments(t *testing.T) {
	for _, pipeline := range []string{
		`random.AlphaNum "ten"`, `random.Alpha -1`, `random.String 0`, `random.String 5 "["`, `random.String 5 "z" "a"`, `random.Number 9 1`,
		`random.Float "high"`, `random.Item coll.Slice`, `time.Second "5s"`, `crypto.Bcrypt "high" "text"`, `crypto.Bcrypt 99 "text"`,
		`crypto.RSAGenerateKey 512`, `crypto.ECDSAGenerateKey "P-1"`, `crypto.RSAEncrypt "no key" "text"`,
	} {
		for mode, options := range map[string]sandbox.Options{"render": {}, "preview": previewOptions} {
			t.Run(fmt.Sprint(mode, " ", pipeline), func(t *testing.T) {
				if value, _, err := renderPipelines(t, options, "", pipeline); err == nil || !strings.HasPrefix(err.Error(), "a.yaml:5: ") {
					t.Errorf("got %q, %v; expected an error at a.yaml:5", value, err)
				}
			})
		}
	}
}

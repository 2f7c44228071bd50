package main

import (
	"bytes"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	scriptCommands["start-vault"] = startVault
	scriptCommands["start-cloud-mock"] = startCloudMock
}

// startVault runs a real Vault dev server on loopback, and sets $VAULT_ADDR and $VAULT_TOKEN.
func startVault(ts *testscript.TestScript, _ bool, _ []string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	address := listener.Addr().String()
	ts.Check(listener.Close())
	server := exec.Command("vault", "server", "-dev", "-dev-no-store-token", "-dev-root-token-id=root", "-dev-listen-address="+address)
	server.Env = []string{"HOME=" + ts.Getenv("WORK")}
	ts.Check(server.Start())
	ts.Defer(func() {
		_ = server.Process.Kill()
		_ = server.Wait() // it reports the kill
	})
	ts.Setenv("VAULT_ADDR", "http://"+address)
	ts.Setenv("VAULT_TOKEN", "root")
	// The dev server mounts secret/ last.
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		request, err := http.NewRequest(http.MethodGet, "http://"+address+"/v1/secret/config", nil)
		ts.Check(err)
		request.Header.Set("X-Vault-Token", "root")
		if response, err := http.DefaultClient.Do(request); err == nil {
			ts.Check(response.Body.Close())
			if response.StatusCode == http.StatusOK {
				return
			}
		}
	}
	ts.Fatalf("vault did not start on %s", address)
}

// startCloudMock serves AWS KMS, Google Cloud KMS, Azure Key Vault and their token
// endpoints on loopback, and points each SDK at them. It appends a line to
// $WORK/mock.log for each decryption. While $WORK/outage exists, it does not respond.
func startCloudMock(ts *testscript.TestScript, _ bool, _ []string) {
	logFile, err := os.OpenFile(ts.MkAbs("mock.log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	ts.Check(err)
	mock := &cloudMock{log: log.New(logFile, "", 0), outageFile: ts.MkAbs("outage")}
	plain, secure := httptest.NewServer(mock), httptest.NewTLSServer(mock)
	ts.Defer(func() {
		plain.Close()
		secure.Close()
		_ = logFile.Close()
	})
	ts.Check(os.WriteFile(ts.MkAbs("ca.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o600))
	for name, value := range map[string]string{
		"MOCK": plain.URL, "TLS_MOCK": secure.URL,
		// A request for any host but loopback goes to the mock, which refuses it.
		"HTTP_PROXY": plain.URL, "HTTPS_PROXY": plain.URL,
		"AWS_ENDPOINT_URL": plain.URL, "AWS_EC2_METADATA_DISABLED": "true",
		"SOPS_GCP_KMS_ENDPOINT": plain.URL, "SOPS_GCP_KMS_CLIENT_TYPE": "rest", "GCE_METADATA_HOST": plain.Listener.Addr().String(),
		// For the tenant adfs, the SDK skips instance discovery at login.microsoftonline.com.
		"AZURE_AUTHORITY_HOST": secure.URL, "AZURE_TENANT_ID": "adfs", "AZURE_CLIENT_ID": "client", "AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential",
	} {
		ts.Setenv(name, value)
	}
}

// cloudMock issues access tokens that name the credential they were exchanged for, so that mock.log shows it.
type cloudMock struct {
	log        *log.Logger
	outageFile string
}

func (m *cloudMock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Reading the body also lets the server notice that the client has gone.
	var body struct {
		KeyID                                 string
		EncryptionContext                     map[string]string
		Plaintext, CiphertextBlob, Ciphertext []byte
		Value                                 string
	}
	_ = r.ParseForm()
	_ = json.NewDecoder(r.Body).Decode(&body) // not every request has JSON
	if _, err := os.Stat(m.outageFile); err == nil {
		<-r.Context().Done()
		return
	}
	reply := func(fields map[string]any) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(fields)
	}
	replyWithToken := func(token string) {
		reply(map[string]any{"access_token": token, "token_type": "Bearer", "expires_in": 3600})
	}
	authorization := r.Header.Get("Authorization")
	awsAccessKey := strings.TrimPrefix(regexp.MustCompile(`Credential=[\w-]+`).FindString(authorization), "Credential=")
	// An AWS ciphertext is bound to its key and its context.
	awsPrefix := fmt.Append(nil, body.KeyID, body.EncryptionContext)

	switch action, path := r.Header.Get("X-Amz-Target")+r.PostForm.Get("Action"), r.URL.Path; {
	case action == "TrentService.Encrypt":
		reply(map[string]any{"CiphertextBlob": append(awsPrefix, body.Plaintext...)})
	case action == "TrentService.Decrypt" && bytes.HasPrefix(body.CiphertextBlob, awsPrefix):
		m.log.Println("aws", body.KeyID, awsAccessKey)
		reply(map[string]any{"Plaintext": body.CiphertextBlob[len(awsPrefix):]})
	case action == "TrentService.Decrypt":
		w.WriteHeader(http.StatusBadRequest)
		reply(map[string]any{"__type": "IncorrectKeyException"})
	case strings.HasPrefix(action, "AssumeRole"):
		_, role, _ := strings.Cut(r.PostForm.Get("RoleArn"), "role/")
		_, _ = fmt.Fprintf(w, `<%sResponse><%[1]sResult><Credentials><AccessKeyId>%s-by-%s</AccessKeyId><SecretAccessKey>s</SecretAccessKey>`+
			`<SessionToken>t</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration></Credentials></%[1]sResult></%[1]sResponse>`,
			action, role, awsAccessKey+r.PostForm.Get("WebIdentityToken"))
	case path == "/pod-identity":
		reply(map[string]any{"AccessKeyId": "pod-by-" + authorization, "SecretAccessKey": "s"})

	case strings.HasSuffix(path, ":encrypt"):
		reply(map[string]any{"ciphertext": body.Plaintext})
	case strings.HasSuffix(path, ":decrypt"):
		m.log.Println("gcp", path, authorization)
		reply(map[string]any{"plaintext": body.Ciphertext})
	case path == "/gcp-token":
		replyWithToken("for-" + r.PostForm.Get("subject_token"))
	case path == "/computeMetadata/v1/instance/service-accounts/default/token":
		replyWithToken("for-metadata")

	case path == "/adfs/.well-known/openid-configuration":
		issuer := "https://" + r.Host + "/adfs"
		reply(map[string]any{"issuer": issuer, "authorization_endpoint": issuer + "/authorize", "token_endpoint": issuer + "/token"})
	case path == "/adfs/token":
		replyWithToken("for-" + r.PostForm.Get("client_assertion") + r.PostForm.Get("client_secret"))
	case strings.HasPrefix(path, "/keys/") && authorization == "":
		// The SDK requires the resource to be the vault's host without its first label.
		_, resourceHost, _ := strings.Cut(r.Host, ".")
		w.Header().Set("WWW-Authenticate", `Bearer authorization="https://`+r.Host+`/adfs", resource="https://`+resourceHost+`"`)
		w.WriteHeader(http.StatusUnauthorized)
	case strings.HasPrefix(path, "/keys/"):
		if strings.HasSuffix(path, "/decrypt") {
			m.log.Println("azure", path, authorization)
		}
		reply(map[string]any{"value": body.Value})

	default:
		m.log.Println("unexpected", r.Method, r.Host, path)
		w.WriteHeader(http.StatusForbidden)
	}
}

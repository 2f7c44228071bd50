package fetch

import (
	"crypto/x509"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

const (
	// HostCertificatesVariable lists the directories in which argocd-tls-certs-cm
	// is mounted. Each file holds the CA certificates of the host that it is named after.
	HostCertificatesVariable = "ARGOCD_TLS_DATA_PATH"

	systemCertificatesVariable = "SSL_CERT_DIR"
	argoCDCertificateDirectory = "/app/config/tls"
)

// IsolateHostCertificates moves each mount of argocd-tls-certs-cm from
// SSL_CERT_DIR, where TLS libraries and child processes would trust its CAs for
// every host, to [HostCertificatesVariable]. Call it before the first TLS
// connection: crypto/x509 reads SSL_CERT_DIR once.
func IsolateHostCertificates() error {
	var systemDirectories, hostDirectories []string
	for _, directory := range filepath.SplitList(os.Getenv(systemCertificatesVariable)) {
		if isHostCertificateDirectory(directory) {
			hostDirectories = append(hostDirectories, directory)
		} else {
			systemDirectories = append(systemDirectories, directory)
		}
	}
	if len(hostDirectories) == 0 {
		return nil
	}
	hostDirectories = append(filepath.SplitList(os.Getenv(HostCertificatesVariable)), hostDirectories...)
	separator := string(filepath.ListSeparator)
	err := os.Setenv(HostCertificatesVariable, strings.Join(hostDirectories, separator))
	if len(systemDirectories) == 0 {
		return errors.Join(err, os.Unsetenv(systemCertificatesVariable))
	}
	return errors.Join(err, os.Setenv(systemCertificatesVariable, strings.Join(systemDirectories, separator)))
}

// isHostCertificateDirectory recognises argocd-tls-certs-cm by its mount path
// or, at another path, by its keys: host names, and no certificate file names.
func isHostCertificateDirectory(directory string) bool {
	mountPaths := append(filepath.SplitList(os.Getenv(HostCertificatesVariable)), argoCDCertificateDirectory)
	if slices.ContainsFunc(mountPaths, func(path string) bool { return filepath.Clean(path) == filepath.Clean(directory) }) {
		return true
	}
	certificateFileName := regexp.MustCompile(`(?i)\.(pem|crt|cer|cert|ca-bundle)$|^[0-9a-f]{8}\.\d+$`)
	entries, _ := os.ReadDir(directory) // crypto/x509 finds no certificates in an unreadable directory either
	hasHostName := false
	for _, entry := range entries {
		if certificateFileName.MatchString(entry.Name()) {
			return false
		}
		hasHostName = hasHostName || strings.Index(entry.Name(), ".") > 0
	}
	return hasHostName
}

// findHostCertificateFile returns the file that argocd-tls-certs-cm has for hostname, or "".
func (c *Client) findHostCertificateFile(hostname string) string {
	for _, directory := range filepath.SplitList(c.environ[HostCertificatesVariable]) {
		entries, _ := os.ReadDir(directory) // the ConfigMap is optional
		for _, entry := range entries {
			if strings.EqualFold(entry.Name(), strings.TrimSuffix(hostname, ".")) {
				return filepath.Join(directory, entry.Name())
			}
		}
	}
	return ""
}

// LoadRootCAs returns the CAs to trust for hostname, or nil for the system's.
// As in Argo CD, those that argocd-tls-certs-cm lists under hostname replace the
// system's. The policy's caFile applies to every host.
func (c *Client) LoadRootCAs(hostname string) (*x509.CertPool, error) {
	return c.loadRootCAs(c.findHostCertificateFile(hostname))
}

func (c *Client) loadRootCAs(hostFile string) (roots *x509.CertPool, err error) {
	caFile := c.access.Policy.CAFile
	switch {
	case hostFile != "":
		roots = x509.NewCertPool()
		err = appendCertificates(roots, hostFile, "its key in argocd-tls-certs-cm")
	case caFile != "":
		roots, err = x509.SystemCertPool()
	}
	if err == nil && caFile != "" {
		err = appendCertificates(roots, caFile, "caFile in the policy")
	}
	return roots, err
}

func appendCertificates(roots *x509.CertPool, file, setting string) error {
	if pem, err := os.ReadFile(file); err != nil || !roots.AppendCertsFromPEM(pem) {
		return &fault.Error{Fault: file + " is missing or holds no PEM certificate", Fix: "ask the operator to correct " + setting, Kind: fault.ErrRefused}
	}
	return nil
}

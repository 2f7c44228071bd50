package policy

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// SOPSKey is a master key in Vault or a cloud KMS. Exactly one of its first four fields is set.
type SOPSKey struct {
	AWSKMS        string `yaml:"awsKms" doc:"The ARN of an AWS KMS key or alias, as SOPS files name it."`
	GCPKMS        string `yaml:"gcpKms" doc:"The resource ID of a Google Cloud KMS key: projects/P/locations/L/keyRings/R/cryptoKeys/K."`
	AzureKeyVault string `yaml:"azureKeyVault" doc:"The URL of an Azure Key Vault key: https://VAULT/keys/NAME/VERSION. Without VERSION, every version is granted."`
	Vault         string `yaml:"vault" doc:"The URL of a key in Vault's transit engine: https://HOST/v1/ENGINE/keys/NAME."`
	Role          string `yaml:"role" doc:"With awsKms: the ARN of an IAM role to assume. The role and the profile that a file names are ignored."`
	TokenFile     string `yaml:"tokenFile" doc:"With vault: a file with the token. It is sent only to the address in vault."`
}

// Name returns the key's ARN, resource ID or URL.
func (k SOPSKey) Name() string { return cmp.Or(k.AWSKMS, k.GCPKMS, k.AzureKeyVault, k.Vault) }

// IsCloud reports whether the key is used with the process's cloud identity.
func (k SOPSKey) IsCloud() bool { return k.Vault == "" }

// ParseAWSRegion returns the region in k.AWSKMS, or "" if that is not a valid ARN.
func (k SOPSKey) ParseAWSRegion() string {
	return matchGroups(`arn:aws[\w-]*:kms:([a-z0-9-]+):[0-9]+:(?:key|alias)/[\w/-]+`, k.AWSKMS)[0]
}

// ParseAzureKeyVault splits k.AzureKeyVault. All results are empty if it is invalid.
func (k SOPSKey) ParseAzureKeyVault() (vaultURL, name, version string) {
	groups := matchGroups(`(https://[\w.:-]+)/keys/([A-Za-z0-9-]+)(?:/([A-Za-z0-9]*))?`, k.AzureKeyVault)
	return groups[0], groups[1], groups[2]
}

// ParseVault splits k.Vault. All results are empty if it is invalid.
func (k SOPSKey) ParseVault() (address, enginePath, name string) {
	groups := matchGroups(`(https?://[\w.:\[\]-]+)/v1/([\w./-]+)/keys/([\w.-]+)`, k.Vault)
	if keyPath := "/" + groups[1] + "/" + groups[2]; path.Clean(keyPath) != keyPath {
		return "", "", ""
	}
	return groups[0], groups[1], groups[2]
}

// matchGroups returns the groups of pattern in the whole of text. All are empty if it does not match.
func matchGroups(pattern, text string) []string {
	compiled := regexp.MustCompile("^" + pattern + "$")
	if match := compiled.FindStringSubmatch(text); match != nil {
		return match[1:]
	}
	return make([]string, compiled.NumSubexp())
}

// Check implements yamlstruct.Checker.
func (k SOPSKey) Check() (problem, fix string) {
	azureURL, _, _ := k.ParseAzureKeyVault()
	vaultAddress, _, _ := k.ParseVault()
	switch {
	case k.Name() == "" || k.Name() != k.AWSKMS+k.GCPKMS+k.AzureKeyVault+k.Vault:
		return "an entry of sopsKeys does not name exactly one key", "give it one of awsKms, gcpKms, azureKeyVault and vault"
	case k.AWSKMS != "" && k.ParseAWSRegion() == "":
		return "awsKms is not the ARN of one KMS key", "write arn:aws:kms:REGION:ACCOUNT:key/ID, and put a role under `role`"
	case k.GCPKMS != "" && matchGroups(`(projects/[\w.:-]+/locations/[\w-]+/keyRings/[\w-]+/cryptoKeys/[\w-]+)`, k.GCPKMS)[0] == "":
		return "gcpKms is not the resource ID of one KMS key", "write projects/PROJECT/locations/LOCATION/keyRings/RING/cryptoKeys/KEY"
	case k.AzureKeyVault != "" && azureURL == "":
		return "azureKeyVault is not the URL of one key", "write https://VAULT.vault.azure.net/keys/NAME, optionally with /VERSION"
	case k.Vault != "" && vaultAddress == "":
		return "vault is not the URL of one transit key", "write https://HOST/v1/ENGINE/keys/NAME"
	case (k.Vault == "") != (k.TokenFile == ""):
		return "an entry of sopsKeys has only one of vault and tokenFile", "give both or neither"
	case k.Role != "" && (k.AWSKMS == "" || !strings.HasPrefix(k.Role, "arn:")):
		return "role is not an ARN beside awsKms", "write arn:aws:iam::ACCOUNT:role/NAME, or remove it"
	}
	return "", ""
}

// cloudCredentialVariables hold the secrets of a cloud identity.
var cloudCredentialVariables = []string{
	"AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY", "AWS_SESSION_TOKEN", "AWS_CONTAINER_AUTHORIZATION_TOKEN",
	"AZURE_CLIENT_SECRET", "AZURE_CLIENT_CERTIFICATE_PASSWORD", "AZURE_PASSWORD", "GOOGLE_OAUTH_ACCESS_TOKEN",
}

// checkCloudIdentity looks at all grants together, since every project's renders run under one cloud identity.
func (p Policy) checkCloudIdentity() (problem, fix string) {
	if !slices.ContainsFunc(p.Grants, func(g Grant) bool { return slices.ContainsFunc(g.SOPSKeys, SOPSKey.IsCloud) }) {
		return "", ""
	}
	for _, grant := range p.Grants {
		for _, name := range grant.Env {
			if slices.Contains(cloudCredentialVariables, name) {
				return "a grant's env gives templates " + name + ", with which they could use every cloud key in sopsKeys", "remove it from env"
			}
		}
		if (grant.Exec || len(grant.Filters) > 0) && !p.ShareCloudIdentity {
			return "the policy has both a cloud key in sopsKeys and filters or exec, whose programs can use the pod's cloud identity to decrypt any project's files",
				"remove one of the two, or accept that with `shareCloudIdentity: true` at the top of the policy"
		}
	}
	return "", ""
}

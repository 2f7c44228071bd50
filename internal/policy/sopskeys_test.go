package policy

import (
	"strings"
	"testing"
)

func TestParse_SOPSKeys(t *testing.T) {
	const (
		awsKey   = "{awsKms: 'arn:aws:kms:eu-west-1:111122223333:key/1234abcd'}"
		vaultKey = "{vault: 'https://vault.example.com:8200/v1/team/transit/keys/shop', tokenFile: /token}"
		filters  = "{projects: [other], filters: {f: {command: [cat]}}}"
	)
	withKeys := func(keys string, otherGrants ...string) string {
		return "grants: [{projects: [shop], sopsKeys: [" + keys + "]}, " + strings.Join(otherGrants, ",") + "]"
	}
	for name, test := range map[string]struct{ text, expectedErr string }{
		"each kind": {text: withKeys(awsKey + "," + vaultKey + ", {gcpKms: projects/p/locations/global/keyRings/r/cryptoKeys/k}," +
			"{azureKeyVault: 'https://v.vault.azure.net/keys/k'}, {azureKeyVault: 'https://v.vault.azure.net/keys/k/0a1b'}," +
			"{awsKms: 'arn:aws-cn:kms:cn-north-1:1:alias/shop', role: 'arn:aws-cn:iam::1:role/shop'}")},
		"no key":              {withKeys("{tokenFile: /token}"), "exactly one key"},
		"two keys":            {withKeys("{gcpKms: a, awsKms: b}"), "exactly one key"},
		"role in the ARN":     {withKeys("{awsKms: 'arn:aws:kms:r:1:key/k+arn:aws:iam::1:role/r'}"), "awsKms"},
		"wildcard":            {withKeys("{gcpKms: 'projects/p/locations/l/keyRings/r/cryptoKeys/*'}"), "gcpKms"},
		"Azure over HTTP":     {withKeys("{azureKeyVault: 'http://v.vault.azure.net/keys/k'}"), "azureKeyVault"},
		"dot segments":        {withKeys("{vault: 'https://v/v1/a/../b/keys/k', tokenFile: /token}"), "transit key"},
		"no tokenFile":        {withKeys("{vault: 'https://v/v1/transit/keys/k'}"), "tokenFile"},
		"role without awsKms": {withKeys("{vault: 'https://v/v1/transit/keys/k', tokenFile: /token, role: 'arn:r'}"), "role"},

		"cloud key and filters":   {withKeys(awsKey, filters), "shareCloudIdentity"},
		"cloud key and exec":      {withKeys(awsKey, "{projects: [other], exec: true}"), "shareCloudIdentity"},
		"acknowledged":            {text: "shareCloudIdentity: true\n" + withKeys(awsKey, filters)},
		"Vault and filters":       {text: withKeys(vaultKey, filters)},
		"cloud credential in env": {"shareCloudIdentity: true\n" + withKeys(awsKey, "{env: [AWS_SECRET_ACCESS_KEY]}"), "AWS_SECRET_ACCESS_KEY"},
		"cloud region in env":     {text: withKeys(awsKey, "{env: [AWS_REGION]}")},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Parse("policy.yaml", "version: 1\n"+test.text)
			if (err == nil) != (test.expectedErr == "") || err != nil && !strings.Contains(err.Error(), test.expectedErr) {
				t.Errorf("got %v, expected %q", err, test.expectedErr)
			}
		})
	}
}

func TestPolicy_Access_SOPSKeys(t *testing.T) {
	rules := &Policy{Grants: []Grant{{Projects: []string{"shop"}, PGPKeyFiles: []string{"/shop.asc"}, SOPSKeys: []SOPSKey{{GCPKMS: "key"}}}}}
	for requester, expectedCount := range map[Requester]int{{Project: "shop"}: 1, {Project: "bank"}: 0, {Project: "shop", Untrusted: true}: 0} {
		if grant := rules.Access(requester).Grant; len(grant.PGPKeyFiles) != expectedCount || len(grant.SOPSKeys) != expectedCount {
			t.Errorf("%+v gets %v and %v", requester, grant.PGPKeyFiles, grant.SOPSKeys)
		}
	}
}

package sopskeys

import (
	"context"
	"encoding/base64"
	"os"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
	"github.com/getsops/sops/v3/keyservice"

	"github.com/argocd-loom/argocd-loom/internal/policy"
)

// The token files of IAM roles for service accounts, and of EKS Pod Identity.
const (
	awsWebIdentityTokenVariable = "AWS_WEB_IDENTITY_TOKEN_FILE"
	awsContainerTokenVariable   = "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"
)

// loadAWSKey does not use SOPS's client, which loads its configuration on each
// call, when the token files are no longer readable.
func (c *Client) loadAWSKey(key policy.SOPSKey) (decryptFunc, error) {
	options := []func(*config.LoadOptions) error{
		config.WithRegion(key.ParseAWSRegion()),
		config.WithLogger(logging.Nop{}),
		config.WithRetryMaxAttempts(1 + maxRetryCount),
		// A profile in the home directory could run a credential_process.
		config.WithSharedConfigFiles([]string{}),
		config.WithSharedCredentialsFiles([]string{}),
	}
	if file := os.Getenv(awsContainerTokenVariable); file != "" {
		token, err := c.readToken(file)
		if err != nil {
			return nil, err
		}
		options = append(options, config.WithEndpointCredentialOptions(func(o *endpointcreds.Options) {
			o.AuthorizationTokenProvider, o.AuthorizationToken = nil, token
		}))
	}
	awsConfig, err := config.LoadDefaultConfig(context.Background(), options...)
	if err != nil {
		return nil, err
	}
	// The SDK's own provider would read the file late, and ignore AWS_ENDPOINT_URL.
	if file := os.Getenv(awsWebIdentityTokenVariable); file != "" && os.Getenv("AWS_ACCESS_KEY_ID") == "" {
		token, err := c.readToken(file)
		if err != nil {
			return nil, err
		}
		awsConfig.Credentials = aws.NewCredentialsCache(stscreds.NewWebIdentityRoleProvider(sts.NewFromConfig(awsConfig), os.Getenv("AWS_ROLE_ARN"), staticToken(token)))
	}
	if key.Role != "" {
		awsConfig.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(awsConfig), key.Role))
	}
	client := kms.NewFromConfig(awsConfig)
	return func(ctx context.Context, masterKey *keyservice.Key, ciphertext []byte) ([]byte, error) {
		blob, err := base64.StdEncoding.DecodeString(string(ciphertext))
		if err != nil {
			return nil, err
		}
		// With KeyId set, KMS refuses a ciphertext of any other key that the identity may use.
		output, err := client.Decrypt(ctx, &kms.DecryptInput{KeyId: &key.AWSKMS, CiphertextBlob: blob, EncryptionContext: masterKey.GetKmsKey().GetContext()})
		if err != nil {
			return nil, err
		}
		return output.Plaintext, nil
	}, nil
}

// staticToken is a workload identity token that was read in advance.
type staticToken string

func (t staticToken) GetIdentityToken() ([]byte, error) { return []byte(t), nil }

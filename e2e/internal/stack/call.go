package stack

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/utils/kube"
	"github.com/argoproj/argo-cd/v3/cmpserver/apiclient"
	"github.com/argoproj/argo-cd/v3/util/cmp"
)

// Call is a render that goes straight to a plugin's socket, through the
// repo-server's own client. With no git and no Redis, it is many times cheaper.
type Call struct {
	// Root is the folder that is sent, and Dir the Application's in it.
	Root, Dir string
	Project   string
	// Env holds further NAME=VALUE entries, which win over Argo CD's.
	Env []string
}

// Generate sends a call to the plugin named loom.
func (s *Serve) Generate(ctx context.Context, call Call) (Objects, error) {
	connection, err := apiclient.NewConnection(s.Socket("loom"))
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	stream, err := apiclient.NewConfigManagementPluginServiceClient(connection).GenerateManifest(ctx)
	if err != nil {
		return nil, err
	}
	env := append([]string{"ARGOCD_APP_NAME=app", "ARGOCD_APP_NAMESPACE=default", "ARGOCD_APP_PROJECT_NAME=" + call.Project}, call.Env...)
	if err := cmp.SendRepoStream(ctx, filepath.Join(call.Root, call.Dir), call.Root, stream, env, nil); err != nil {
		return nil, err
	}
	response, err := stream.CloseAndRecv()
	if err != nil {
		return nil, err
	}
	return kube.SplitYAML([]byte(strings.Join(response.Manifests, "\n---\n")))
}

package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/argoproj/argo-cd/v3/cmpserver/apiclient"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
	"sigs.k8s.io/yaml"
)

// floorVariable makes this program a sidecar, for the plugin name that it holds.
const floorVariable = "BENCH_FLOOR"

// floor drops the repository and answers at once, with as many objects as the
// others. What time is left is the repo-server's own.
type floor struct {
	apiclient.UnimplementedConfigManagementPluginServiceServer
	manifests []string
}

func serveFloor(plugin string) error {
	var answer floor
	for i := range objectsPerApp / 2 {
		for _, object := range strings.Split(service(fmt.Sprint("web-", i), "2", image), "---\n")[1:] {
			manifest, err := yaml.YAMLToJSON([]byte(object))
			if err != nil {
				return err
			}
			answer.manifests = append(answer.manifests, string(manifest))
		}
	}
	listener, err := net.Listen("unix", filepath.Join(os.Getenv("ARGOCD_PLUGINSOCKFILEPATH"), plugin+".sock"))
	if err != nil {
		return err
	}
	server := grpc.NewServer()
	apiclient.RegisterConfigManagementPluginServiceServer(server, &answer)
	return server.Serve(listener)
}

func (*floor) CheckPluginConfiguration(context.Context, *emptypb.Empty) (*apiclient.CheckPluginConfigurationResponse, error) {
	return &apiclient.CheckPluginConfigurationResponse{}, nil
}

func (f *floor) GenerateManifest(stream apiclient.ConfigManagementPluginService_GenerateManifestServer) error {
	for {
		if _, err := stream.Recv(); err != nil {
			return stream.SendAndClose(&apiclient.ManifestResponse{Manifests: f.manifests})
		}
	}
}

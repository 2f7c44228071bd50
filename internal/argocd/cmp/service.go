// Package cmp speaks the protocol between Argo CD's repo-server and a Config
// Management Plugin, in place of argocd-cmp-server. It knows nothing of rendering.
package cmp

import (
	"context"
	"errors"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// Plugin answers the calls that come to one socket.
type Plugin interface {
	// Generate returns the objects as a stream of YAML documents.
	Generate(context.Context, *Request) ([]byte, error)
	Parameters(context.Context, *Request) ([]argocd.Announcement, error)
	// Discovers says whether the plugin offers itself to Applications that name none.
	Discovers() bool
	// Match is called only if it does.
	Match(context.Context, *Request) (bool, error)
}

const (
	// maxMessage is Argo CD's default. Only ARGOCD_CMP_CHUNK_SIZE makes a message large.
	maxMessage = 100 << 20
	// window bounds what a request holds in memory while it waits for its turn.
	window = 256 << 10
	// replyTime is kept from Argo CD's deadline, so that our own error arrives before it.
	replyTime = 200 * time.Millisecond
)

// NewServer returns a gRPC server for a plugin.
func NewServer(plugin Plugin) *grpc.Server {
	server := grpc.NewServer(
		grpc.MaxRecvMsgSize(maxMessage),
		grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window),
		// The repo-server pings after 20 s, for which gRPC's default would drop it.
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second, PermitWithoutStream: true}),
		grpc.WaitForHandlers(true),
	)
	s := service{plugin}
	server.RegisterService(&grpc.ServiceDesc{
		ServiceName: "plugin.ConfigManagementPluginService",
		Methods:     []grpc.MethodDesc{{MethodName: "CheckPluginConfiguration", Handler: s.configuration}},
		Streams: []grpc.StreamDesc{
			streaming("GenerateManifest", s.generate),
			streaming("GetParametersAnnouncement", s.parameters),
			streaming("MatchRepository", s.match),
		},
	}, nil)
	return server
}

// ErrStopping fails a request that the server has no time left for. Argo CD gets it as an outage.
var ErrStopping = &fault.Error{Fault: "the sidecar is stopping", Fix: "wait for Argo CD to try again, or refresh the Application", Kind: fault.Internal}

func streaming[Reply any](name string, answer func(context.Context, *Request) (*Reply, error)) grpc.StreamDesc {
	return grpc.StreamDesc{StreamName: name, ClientStreams: true, Handler: func(_ any, stream grpc.ServerStream) error {
		ctx := stream.Context()
		if deadline, ok := ctx.Deadline(); ok {
			var cancel context.CancelFunc
			ctx, cancel = context.WithDeadline(ctx, deadline.Add(-replyTime))
			defer cancel()
		}
		var reply *Reply
		request, err := receiveRequest(stream)
		if err == nil {
			reply, err = answer(ctx, request)
		}
		skipRest(stream)
		if err != nil {
			return toStatus(err)
		}
		return stream.SendMsg(reply)
	}}
}

// skipRest must come before a reply: a sender that is cut short reports that, and reads no reply.
func skipRest(stream grpc.ServerStream) {
	for {
		if stream.RecvMsg(&emptypb.Empty{}) != nil {
			return
		}
	}
}

func toStatus(err error) error {
	code := codes.Unknown
	if errors.Is(err, ErrStopping) {
		code = codes.Unavailable
	}
	return status.Error(code, "argocd-loom: "+fault.Printable(err.Error()))
}

type service struct{ plugin Plugin }

func (s service) configuration(_ any, _ context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) { //nolint:revive // gRPC sets the order
	return &ConfigurationResponse{IsDiscoveryConfigured: s.plugin.Discovers()}, decode(&emptypb.Empty{})
}

func (s service) generate(ctx context.Context, request *Request) (*ManifestResponse, error) {
	// The repo-server splits each manifest, with the code that argocd-cmp-server splits generate's output with.
	objects, err := s.plugin.Generate(ctx, request)
	if len(objects) == 0 {
		return &ManifestResponse{}, err
	}
	return &ManifestResponse{Manifests: [][]byte{objects}}, err
}

func (s service) parameters(ctx context.Context, request *Request) (*ParametersResponse, error) {
	announcements, err := s.plugin.Parameters(ctx, request)
	reply := &ParametersResponse{}
	for _, a := range announcements {
		reply.Parameters = append(reply.Parameters, &Parameter{Name: a.Name, Title: a.Title, Tooltip: a.Tooltip,
			Required: a.Required, ItemType: a.ItemType, CollectionType: a.CollectionType, DefaultValue: a.String})
	}
	return reply, err
}

func (s service) match(ctx context.Context, request *Request) (*MatchResponse, error) {
	if !s.plugin.Discovers() {
		return &MatchResponse{}, nil // Argo CD before 2.13 asks every plugin, and takes this for "by name only"
	}
	matches, err := s.plugin.Match(ctx, request)
	return &MatchResponse{IsSupported: matches, IsDiscoveryEnabled: true}, err
}

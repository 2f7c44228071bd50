package preview

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/check/wire"
	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// inventoryRoom bounds the objects that a session holds for a check.
const inventoryRoom = 1 << 30

// inventories holds each object's JSON once, however many clusters or sides have it.
type inventories struct {
	mutex sync.Mutex
	json  map[[sha256.Size]byte][]byte
	size  int
}

func (s *inventories) keep(objects []*wire.Object) error {
	for _, object := range objects {
		object.Digest = sha256.Sum256(object.JSON)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, object := range objects {
		const perObject = 300
		if s.size += perObject; s.json[object.Digest] == nil {
			s.size += len(object.JSON)
			if s.size <= inventoryRoom {
				s.json[object.Digest] = object.JSON
			}
		}
		if s.size > inventoryRoom {
			return &fault.Error{Fault: fmt.Sprintf("the objects to check pass the limit of %d MiB", inventoryRoom>>20),
				Fix: "check a part at a time, with --instance, --cluster or --skip-app", Kind: fault.Limit}
		}
		object.JSON = s.json[object.Digest]
	}
	return nil
}

func (s *Session) do(ctx context.Context, work *Job) (*Reply, error) {
	answer, err := s.pool.Do(ctx, work)
	if err != nil {
		return nil, err
	}
	if answer.Fault != nil {
		return nil, answer.Fault
	}
	return &answer.Reply, s.inventories.keep(answer.Reply.Result.Inventory)
}

// Inspect has a worker do a part of a check.
func (s *Side) Inspect(ctx context.Context, job *wire.Job) (wire.Reply, error) {
	reply, err := s.session.do(ctx, &Job{Task: Inspect, Inspection: job})
	if err != nil {
		return wire.Reply{}, err
	}
	return reply.Inspection, nil
}

// Describe returns the objects in a file, each placed in it. It passes over other documents.
func (s *Side) Describe(ctx context.Context, file File) ([]*wire.Object, error) {
	reply, err := s.session.do(ctx, &Job{Task: Describe, Files: []File{file}})
	if err != nil {
		return nil, fault.At(fault.Position{File: file.Name}, err)
	}
	return reply.Result.Inventory, nil
}

// Config is the session's.
func (s *Side) Config() Config { return s.session.config }

// Server returns the destination's address, or "" if that is unknown.
func (a *Application) Server() string {
	server := a.Destination.Server
	if server == "" && a.home != nil {
		server = a.home.clusterAt(a.Destination).Server
	}
	switch {
	case server == "" && a.Destination.Name == argocd.LocalCluster:
		return argocd.LocalServer
	case strings.HasSuffix(server, ".invalid"): // see repoconfig.Cluster.Address
		return ""
	}
	return strings.TrimRight(server, "/")
}

// LocalCluster returns what the Application's Argo CD knows of the cluster that it runs in.
func (a *Application) LocalCluster() Cluster {
	return cmp.Or(a.home, &instance{}).clusterAt(Destination{Server: argocd.LocalServer})
}

package sidecar

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"google.golang.org/grpc"

	"github.com/argocd-loom/argocd-loom/internal/argocd/cmp"
	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// sockets keeps one socket for each plugin name. Only one goroutine may use it.
type sockets struct {
	dir    string
	plugin func(name string) cmp.Plugin
	log    *slog.Logger

	open map[string]*socket
	// reported holds the problem that was last logged for a name.
	reported map[string]string
	// servers holds all that were started, until their last request has ended.
	servers  sync.Map
	draining sync.WaitGroup
}

type socket struct {
	server *grpc.Server
	file   fs.FileInfo
}

// errTaken leaves a name to the sidecar that has it. Two that took it from each other would render by turns.
var errTaken = errors.New("another sidecar serves this name; remove that sidecar, or leave the name to it with --skip-plugin")

// serve opens the sockets that are missing and closes those of other names. It
// returns the first error other than errTaken, and tries again when it is next called.
func (s *sockets) serve(names []string) (first error) {
	for name, open := range s.open {
		if !slices.Contains(names, name) || !s.isOurs(name, open) {
			s.close(name)
		}
	}
	for _, name := range names {
		if s.open[name] != nil {
			continue
		}
		err := s.listen(name)
		switch {
		case err == nil:
			delete(s.reported, name)
			s.log.Info("serving", "plugin", name)
		case s.reported[name] != err.Error():
			s.reported[name] = err.Error()
			s.log.Error("not serving", "plugin", name, "error", err.Error())
		}
		if first == nil && !errors.Is(err, errTaken) {
			first = err
		}
	}
	return first
}

func (s *sockets) path(name string) string { return filepath.Join(s.dir, name+".sock") }

func (s *sockets) isOurs(name string, open *socket) bool {
	file, err := os.Lstat(s.path(name))
	return err == nil && os.SameFile(file, open.file)
}

func (s *sockets) listen(name string) error {
	other, err := net.Dial("unix", s.path(name))
	switch {
	case err == nil:
		_ = other.Close()
		return errTaken
	case errors.Is(err, fs.ErrPermission):
		return errTaken // by a sidecar that runs as another user
	}
	_ = os.Remove(s.path(name)) // a killed server leaves its socket behind
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: s.path(name), Net: "unix"})
	if err != nil {
		return &fault.Error{Fault: fmt.Sprintf("the plugin %s cannot be served: %v", name, err), Kind: fault.Internal,
			Fix: "mount the repo-server's plugins volume there, or set ARGOCD_PLUGINSOCKFILEPATH to where it is"}
	}
	listener.SetUnlinkOnClose(false) // by then the name may be another's
	file, err := os.Lstat(s.path(name))
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	server := cmp.NewServer(s.plugin(name))
	s.open[name] = &socket{server, file}
	s.servers.Store(server, true)
	go func() { _ = server.Serve(listener) }() // it ends only when it is stopped
	return nil
}

// close takes no new requests for a name. Those that have come go on.
func (s *sockets) close(name string) {
	open := s.open[name]
	if s.isOurs(name, open) {
		_ = os.Remove(s.path(name))
	}
	delete(s.open, name)
	s.draining.Go(func() {
		open.server.GracefulStop()
		s.servers.Delete(open.server)
	})
}

// closeAll returns a channel that is closed once the last request has been answered.
func (s *sockets) closeAll() <-chan struct{} {
	_ = s.serve(nil)
	drained := make(chan struct{})
	go func() {
		s.draining.Wait()
		close(drained)
	}()
	return drained
}

// cutOff drops the connections that are left after closeAll.
func (s *sockets) cutOff() {
	for server := range s.servers.Range {
		if server, ok := server.(*grpc.Server); ok {
			server.Stop()
		}
	}
}

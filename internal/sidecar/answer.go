package sidecar

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/argocd/cmp"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/tempdir"
	"github.com/argocd-loom/argocd-loom/render"
)

// answer takes one call from the queue to its reply, and reports on it.
func (s *Server) answer(ctx context.Context, to plugin, call Call, request *cmp.Request) (Reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.aborted, func() { cancel(cmp.ErrStopping) })()

	r := &record{call: call, plugin: to.name, request: &render.Request{}, started: time.Now(), times: map[stage]time.Duration{}}
	err := s.handle(ctx, to, request, r)
	if err != nil && ctx.Err() != nil {
		err = cutShort(context.Cause(ctx), r)
	}
	r.finish(err)
	s.metrics.count(r)
	r.log(s.log)
	return r.reply, argocd.AppendCommit(err, r.request)
}

func (s *Server) handle(ctx context.Context, to plugin, request *cmp.Request, r *record) error {
	req, err := argocd.FromEnviron(append(os.Environ(), request.Environ...))
	if err != nil {
		return err
	}
	r.request = req
	_, _ = s.policy.get() // so that the queue has the newest limits.concurrency

	// The archive stays with the repo-server until its turn, so a crowd takes no disk here.
	r.begin(queueStage)
	leave, err := s.queue.enter(ctx, argocd.Project(req))
	if err != nil {
		return err
	}
	defer leave()

	r.begin(receiveStage)
	rules, err := s.policyFor(r.call)
	if err == nil && (!to.Discovers() || rules.Plugins[to.name] != nil) {
		err = rules.Plugins.Address(req, to.name)
	}
	if err != nil {
		return err
	}
	work, err := s.work.ensure()
	if err != nil {
		return err
	}
	confined, directory, sharesTree := s.confine(rules, req, work.Path)
	confined.scratchParent = work.Path
	tree, err := s.receive(ctx, request, work.Path, treeKey{directory: directory, limits: rules.Limits}, sharesTree, r)
	if err != nil {
		return err
	}
	defer s.trees.release(tree)
	if confined.once {
		confined.root = tree.root
	}

	r.begin(renderStage)
	job := &Job{Call: r.call, Request: req, Root: tree.root, Dir: request.Dir, MustClaim: to.Discovers()}
	err = s.trees.retryOnFullDisk(func() (err error) {
		r.reply, r.reusedWorker, err = s.workers.do(ctx, confined, job)
		if failure := fault.From(err); failure != nil && r.reply.DiskFull {
			failure.Kind = errors.Join(failure.Kind, tempdir.ErrDiskFull)
			return failure
		}
		return err
	})
	if !work.Exists() || !tree.exists() {
		r.reply = Reply{Engines: r.reply.Engines}
		return errWorkDirectoryDeleted
	}
	return err
}

// policyFor lets discovery, which needs no grant, go on under a broken policy.
func (s *Server) policyFor(call Call) (*policy.Policy, error) {
	rules, err := s.policy.get()
	if err != nil && call == Discover {
		return s.emptyPolicy, nil
	}
	return rules, err
}

// confine decides what a request may share with others: a worker, the directory that its tree lies in, and the tree.
func (s *Server) confine(rules *policy.Policy, req *render.Request, workPath string) (_ confinement, directory string, sharesTree bool) {
	options := Options(rules, req)
	grant := rules.For(options.Requester)
	// A name is Argo CD's word, but need not be fit for a path.
	project := fmt.Sprintf("%x", sha256.Sum256([]byte(options.Project)))[:32]
	options.CacheDir = filepath.Join(workPath, "charts", project)
	if s.config.CacheDir != "" {
		options.CacheDir = filepath.Join(s.config.CacheDir, project)
	}
	directory = filepath.Join(workPath, "projects", project)
	switch {
	case options.Untrusted, grant.Exec:
		// Neither a reader's upload nor the repository's own code may touch what a later render reads.
		return confinement{options: options, once: true}, filepath.Join(workPath, "private"), false
	case options.Project == "", len(grant.Filters) > 0:
		// With no project the requests are any tenant's. A filter could read all that its worker can.
		return confinement{options: options, once: true}, directory, true
	}
	return confinement{options: options, root: directory, grants: rules.MatchGrants(options.Requester), files: options.Snapshot()}, directory, true
}

// receive reads the whole archive. Only then may its checksum pick a tree that is unpacked already.
func (s *Server) receive(ctx context.Context, request *cmp.Request, workPath string, key treeKey, shared bool, r *record) (found *tree, err error) {
	var archive *os.File
	err = s.trees.retryOnFullDisk(func() (err error) {
		archive, err = os.CreateTemp(workPath, "archive-")
		return tempdir.Fault(err)
	})
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = archive.Close(), os.Remove(archive.Name()) }()
	if key.checksum, err = request.Receive(ctx, evictingWriter{archive, s.trees}, key.limits); err != nil {
		return nil, err
	}
	r.begin(unpackStage)
	err = s.trees.retryOnFullDisk(func() (err error) {
		found, r.reusedTree, err = s.trees.open(key, shared, func(root string) (int64, error) {
			return cmp.Unpack(ctx, io.NewSectionReader(archive, 0, int64(key.limits.Repository)), root, key.limits)
		})
		return err
	})
	return found, err
}

// evictingWriter resumes a write that found the disk full, since Argo CD sends an archive only once.
type evictingWriter struct {
	file  *os.File
	trees *trees
}

func (w evictingWriter) Write(data []byte) (written int, err error) {
	_ = w.trees.retryOnFullDisk(func() error {
		var count int
		count, err = w.file.Write(data[written:])
		written += count
		return tempdir.Fault(err)
	})
	return written, err
}

// errCancelled is for the log: Argo CD has stopped listening.
var errCancelled = errors.New("Argo CD cancelled the request") //nolint:staticcheck // it starts with a name

// cutShort words the end of a request's context.
func cutShort(cause error, r *record) error {
	switch {
	case errors.Is(cause, context.Canceled):
		return errCancelled
	case !errors.Is(cause, context.DeadlineExceeded):
		return cause
	}
	const precision = 100 * time.Millisecond
	r.endStage()
	return &fault.Error{Kind: fault.Limit,
		Fault: fmt.Sprintf("Argo CD's time for the request ran out, after %s in the sidecar's queue and %s of rendering",
			r.times[queueStage].Round(precision), r.times[renderStage].Round(precision)),
		Fix: "for a long queue, ask the operator for more repo-server replicas or a higher limits.concurrency; for a slow render, for a higher controller.repo.server.timeout.seconds"}
}

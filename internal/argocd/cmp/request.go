package cmp

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"

	"google.golang.org/grpc"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/policy"
	"github.com/argocd-loom/argocd-loom/internal/tempdir"
)

// Request is a call whose archive is still to be received.
type Request struct {
	// Dir is the Application's folder, as a slash-separated path in the archive.
	Dir string
	// Environ holds NAME=VALUE entries, as argocd-cmp-server would pass them to a command.
	Environ []string

	checksum string
	stream   grpc.ServerStream
}

func receiveRequest(stream grpc.ServerStream) (*Request, error) {
	var first StreamMessage
	if err := stream.RecvMsg(&first); err != nil {
		return nil, damaged(err.Error())
	}
	if first.Metadata == nil {
		return nil, damaged("no metadata came before it")
	}
	request := &Request{Dir: path.Clean(first.Metadata.AppRelPath), checksum: first.Metadata.Checksum, stream: stream}
	if !filepath.IsLocal(request.Dir) {
		return nil, &fault.Error{Fault: "the Application's folder is outside the repository that Argo CD sent",
			Fix: "correct source.path, or the manifest-generate-paths annotation"}
	}
	// Argo CD 2 names no project, not even an empty one, and its server drops empty variables.
	keepsEmpty := slices.ContainsFunc(first.Metadata.Env, func(entry *EnvEntry) bool { return entry.Name == "ARGOCD_APP_PROJECT_NAME" })
	for _, entry := range first.Metadata.Env {
		if entry.Name != "" && (entry.Value != "" || keepsEmpty) {
			request.Environ = append(request.Environ, entry.Name+"="+entry.Value)
		}
	}
	return request, nil
}

// Receive copies the whole archive to a file in the temp folder. It returns the
// archive's SHA-256 in hex, once that has been found to be the one announced.
func (r *Request) Receive(ctx context.Context, to io.Writer, limits policy.Limits) (checksum string, err error) {
	digest, buffered := sha256.New(), bufio.NewWriterSize(to, 64<<10)
	var part StreamMessage // RecvMsg resets it
	for size := policy.Size(0); ; {
		err := r.stream.RecvMsg(&part)
		switch {
		case ctx.Err() != nil:
			return "", ctx.Err()
		case errors.Is(err, io.EOF):
			if hex.EncodeToString(digest.Sum(nil)) != r.checksum {
				return "", damaged("it does not have the checksum that Argo CD announced")
			}
			return r.checksum, tempdir.Fault(buffered.Flush())
		case err != nil:
			return "", damaged(err.Error())
		case part.File == nil:
			return "", damaged("a part of it is missing")
		}
		if size += policy.Size(len(part.File.Chunk)); size > limits.Repository {
			return "", tooLarge(limits)
		}
		digest.Write(part.File.Chunk)
		if _, err := buffered.Write(part.File.Chunk); err != nil {
			return "", tempdir.Fault(err)
		}
	}
}

func damaged(how string) error {
	return &fault.Error{Fault: "the repository's archive is damaged: " + how, Kind: fault.Internal,
		Fix: "refresh the Application; if this goes on, look at the repo-server's log and its free disk space"}
}

const sendLess = "have Argo CD send less, with the manifest-generate-paths annotation or reposerver.plugin.tar.exclusions; or ask the operator to raise "

func tooLarge(limits policy.Limits) error {
	return &fault.Error{Fault: fmt.Sprintf("the repository passes the size limit of %s", limits.Repository),
		Fix: sendLess + "limits.repository in the policy", Kind: fault.Limit}
}

func tooManyFiles(limits policy.Limits) error {
	return &fault.Error{Fault: fmt.Sprintf("the repository passes the limit of %d files", limits.RepositoryFiles),
		Fix: sendLess + "limits.repositoryFiles in the policy", Kind: fault.Limit}
}

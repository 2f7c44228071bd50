package cmp

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
)

// Generate asks the plugin behind a socket, as the repo-server would, for the
// manifests of an Application that consists of a few small files.
func Generate(ctx context.Context, socket string, files, environ map[string]string) ([]string, error) {
	var reply ManifestResponse
	err := call(ctx, socket, "GenerateManifest", files, environ, &reply)
	var manifests []string
	for _, manifest := range reply.Manifests {
		manifests = append(manifests, string(manifest))
	}
	return manifests, err
}

// AskForParameters reports whether a plugin fails to announce those of an empty Application.
func AskForParameters(ctx context.Context, socket string) error {
	return call(ctx, socket, "GetParametersAnnouncement", nil, nil, &ParametersResponse{})
}

func call(ctx context.Context, socket, method string, files, environ map[string]string, reply any) error {
	archive, err := pack(files)
	if err != nil {
		return err
	}
	checksum := sha256.Sum256(archive)
	header := &Metadata{AppRelPath: ".", Checksum: hex.EncodeToString(checksum[:])}
	for name, value := range environ {
		header.Env = append(header.Env, &EnvEntry{Name: name, Value: value})
	}

	conn, err := grpc.NewClient("unix:"+socket, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	if err != nil {
		return err
	}
	defer conn.Close()
	stream, err := conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true}, "/plugin.ConfigManagementPluginService/"+method)
	if err == nil {
		// If one of these fails, the reply has the cause.
		_ = stream.SendMsg(&StreamMessage{Metadata: header})
		_ = stream.SendMsg(&StreamMessage{File: &File{Chunk: archive}})
		_ = stream.CloseSend()
		err = stream.RecvMsg(reply)
	}
	if err != nil {
		return errors.New(status.Convert(err).Message())
	}
	return nil
}

func pack(files map[string]string) ([]byte, error) {
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressed)
	for name, text := range files {
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(text))}); err != nil {
			return nil, err
		}
		if _, err := archive.Write([]byte(text)); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), compressed.Close())
	return packed.Bytes(), err
}

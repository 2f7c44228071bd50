package cmp

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/argocd-loom/argocd-loom/internal/policy"
)

// repeatingStream decodes one message remainingCount times, with gRPC's codec.
type repeatingStream struct {
	grpc.ServerStream
	message        mem.BufferSlice
	remainingCount int
}

func (s *repeatingStream) RecvMsg(message any) error {
	if s.remainingCount == 0 {
		return io.EOF
	}
	s.remainingCount--
	return encoding.GetCodecV2("proto").Unmarshal(s.message, message)
}

func encodeField(number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), value)
}

func BenchmarkRequest_Receive(b *testing.B) {
	const chunkCount = 1024
	chunk := bytes.Repeat([]byte("x"), 1024) // the repo-server's default size
	message := mem.BufferSlice{mem.SliceBuffer(encodeField(2, encodeField(1, chunk)))}
	checksum := fmt.Sprintf("%x", sha256.Sum256(bytes.Repeat(chunk, chunkCount)))
	b.SetBytes(int64(chunkCount * len(chunk)))
	b.ReportAllocs()
	for b.Loop() {
		request := Request{checksum: checksum, stream: &repeatingStream{message: message, remainingCount: chunkCount}}
		if _, err := request.Receive(b.Context(), io.Discard, policy.Default().Limits); err != nil {
			b.Fatal(err)
		}
	}
}

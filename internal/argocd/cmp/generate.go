package cmp

// `go generate` needs protoc on PATH, which conda-forge's libprotobuf provides.

//go:generate go build google.golang.org/protobuf/cmd/protoc-gen-go
//go:generate protoc --plugin=./protoc-gen-go --go_out=. --go_opt=paths=source_relative cmp_messages.proto
//go:generate rm protoc-gen-go

package pool

import (
	"bufio"
	jsonv1 "encoding/json"
	"encoding/json/v2"
	"io"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/sandbox"
)

// A worker reads one Setup from stdin and then one job after another, and
// writes an Answer to each on stdout. Each is one line of JSON. If it dies, its supervisor
// adds a last line. Both ends are one program, so the format is no promise.

// Setup is what each worker is told first.
type Setup[Config any] struct {
	Options sandbox.Options
	// Roots are all that the worker may read, for as long as it lives.
	Roots []string
	// Temp is where it makes its scratch folder.
	Temp string
	// IdleMemory, if set, is the size above which it frees what it can after a job.
	IdleMemory int64
	// Config is for the code that handles the jobs.
	Config Config
}

// Answer is the outcome of a job that the worker survived.
type Answer[Reply any] struct {
	Reply Reply
	Fault *fault.Error `json:",omitempty"`
	// Memory is the bytes that the worker still holds.
	Memory int64
}

// messageOptions leave out zero fields, and skip the extra pass over each message that legacy errors need.
var messageOptions = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false), json.OmitZeroStructFields(true))

// WriteMessage writes a setup, a job or an answer.
func WriteMessage(writer io.Writer, message any) error {
	line, err := json.Marshal(message, messageOptions)
	if err == nil {
		_, err = writer.Write(append(line, '\n'))
	}
	return err
}

// ReadMessage fills the zero value that message points to. It returns the line
// that it read, even with an error.
func ReadMessage(reader *bufio.Reader, message any) (line []byte, err error) {
	if line, err = reader.ReadBytes('\n'); err != nil {
		return line, err
	}
	return line, json.Unmarshal(line, message, messageOptions)
}

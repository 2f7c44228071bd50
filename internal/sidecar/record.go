package sidecar

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/argocd-loom/argocd-loom/internal/argocd"
	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/render"
)

// stage is a part of a request's time.
type stage string

const (
	queueStage   stage = "queue"
	receiveStage stage = "receive"
	unpackStage  stage = "unpack"
	renderStage  stage = "render"
)

var stages = []stage{queueStage, receiveStage, unpackStage, renderStage}

// record is what the log and the metrics are told of one call.
type record struct {
	call    Call
	plugin  string
	request *render.Request
	reply   Reply
	err     error

	reusedTree, reusedWorker bool

	started, stageStarted time.Time
	stage                 stage
	times                 map[stage]time.Duration // of the stages that were reached
	total                 time.Duration
}

func (r *record) begin(next stage) {
	r.endStage()
	r.stage, r.stageStarted = next, time.Now()
}

func (r *record) endStage() {
	if r.stage != "" {
		r.times[r.stage], r.stage = time.Since(r.stageStarted), ""
	}
}

func (r *record) finish(err error) {
	r.endStage()
	r.err, r.total = err, time.Since(r.started)
}

func (r *record) reached(s stage) bool {
	_, ok := r.times[s]
	return ok
}

// result is ok, cancelled, or the kind of the fault.
func (r *record) result() string {
	switch {
	case r.err == nil:
		return "ok"
	case errors.Is(r.err, errCancelled):
		return "cancelled"
	}
	return strings.ReplaceAll(string(fault.KindOf(r.err)), " ", "_")
}

// log writes a line for a render, and for another call only if something was amiss.
// It has no value and no URL, since either may hold a secret.
func (r *record) log(to *slog.Logger) {
	level := slog.LevelInfo
	switch {
	case r.err != nil && !errors.Is(r.err, errCancelled):
		level = slog.LevelError
	case len(r.reply.Warnings) > 0:
		level = slog.LevelWarn
	case r.call != Generate:
		return
	}
	fields := []slog.Attr{
		slog.String("application", r.request.AppName()),
		slog.String("project", argocd.Project(r.request)),
		slog.String("revision", r.request.Build["ARGOCD_APP_REVISION"]),
		slog.String("path", r.request.Build["ARGOCD_APP_SOURCE_PATH"]),
		slog.String("plugin", r.plugin),
		slog.String("engine", r.reply.Engines),
		slog.String("result", r.result()),
		slog.Int("objects", r.reply.Objects),
		milliseconds("total", r.total),
	}
	for _, stage := range stages {
		fields = append(fields, milliseconds(string(stage), r.times[stage]))
	}
	fields = append(fields, slog.Bool("reused_tree", r.reusedTree), slog.Bool("reused_worker", r.reusedWorker))
	if len(r.reply.Warnings) > 0 {
		fields = append(fields, slog.Any("warnings", r.reply.Warnings))
	}
	if r.err != nil {
		fields = append(fields, slog.String("error", r.err.Error()))
	}
	to.LogAttrs(context.Background(), level, string(r.call), fields...)
}

func milliseconds(name string, d time.Duration) slog.Attr {
	return slog.Float64(name+"_ms", float64(d.Microseconds())/1000)
}

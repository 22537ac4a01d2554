package cli

import (
	"context"
	"io"
	"log/slog"
	"sync"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

type logFlags struct{ level, format string }

func (f *logFlags) register(cmd *cobra.Command) {
	f.level, f.format = "info", "json"
	addChoice(cmd, &f.level, "log-level", "", "lowest level that is logged", "debug", "info", "warn", "error")
	addChoice(cmd, &f.format, "log-format", "", "log format", "json", "text")
}

func (f *logFlags) handler(to io.Writer) slog.Handler {
	var level slog.Level
	// The flag accepts only valid levels.
	_ = level.UnmarshalText([]byte(f.level))
	options := &slog.HandlerOptions{Level: level}
	if f.format == "text" {
		return slog.NewTextHandler(to, options)
	}
	return slog.NewJSONHandler(to, options)
}

// routeLogs sends our log, and that of every library, to one place. controller-runtime uses only the first call.
func routeLogs(handler slog.Handler) {
	// This also takes the standard library's "log".
	slog.SetDefault(slog.New(handler))
	libraries := logr.FromSlogHandler(libraryHandler{handler})
	ctrllog.SetLogger(libraries)
	klog.SetLogger(libraries)
}

// discardLogs turns off the libraries' logs in interactive commands, which report what matters as an error.
var discardLogs = sync.OnceFunc(func() { routeLogs(slog.DiscardHandler) })

// libraryHandler keeps a library's errors, and makes the rest of what it says debug output.
type libraryHandler struct{ slog.Handler }

func libraryLevel(level slog.Level) slog.Level {
	if level >= slog.LevelError {
		return level
	}
	return min(level, slog.LevelDebug)
}

func (h libraryHandler) Enabled(ctx context.Context, level slog.Level) bool {
	return h.Handler.Enabled(ctx, libraryLevel(level))
}

func (h libraryHandler) Handle(ctx context.Context, record slog.Record) error {
	record.Level = libraryLevel(record.Level)
	return h.Handler.Handle(ctx, record)
}

func (h libraryHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return libraryHandler{h.Handler.WithAttrs(attrs)}
}

func (h libraryHandler) WithGroup(name string) slog.Handler {
	return libraryHandler{h.Handler.WithGroup(name)}
}

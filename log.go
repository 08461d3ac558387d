package main

import (
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/redglass/redglass/config"
)

// openLog returns the log, and the level that CONFIG SET loglevel changes.
func openLog(cfg *config.Config) (*slog.Logger, *slog.LevelVar, error) {
	var out io.Writer = os.Stdout
	if cfg.LogFile != "" {
		out = &logFile{path: cfg.LogFile}
		if _, err := out.Write(nil); err != nil {
			return nil, nil, fmt.Errorf("logfile: %w", err)
		}
	}
	level := new(slog.LevelVar)
	level.Set(cfg.SlogLevel())
	return slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{Level: level})), level, nil
}

// A logFile is a path that is opened anew for each line, as in Redis, so that
// the file can be rotated without telling the server.
type logFile struct {
	path string
	file *os.File // as it was last opened; it serves when descriptors have run out, which the log must tell of
}

func (l *logFile) Write(line []byte) (int, error) {
	switch file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644); {
	case err == nil:
		l.file.Close()
		l.file = file
	case l.file == nil:
		return 0, err
	}
	return l.file.Write(line)
}

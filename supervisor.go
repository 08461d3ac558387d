package main

import (
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"

	"github.com/redglass/redglass/config"
)

// writePidFile tells init scripts which process to signal. A failure is only a
// warning: the stock redis.conf names a place where only root may write.
func writePidFile(path string, log *slog.Logger) (remove func()) {
	if path == "" {
		return func() {}
	}
	if err := os.WriteFile(path, fmt.Appendln(nil, os.Getpid()), 0o644); err != nil {
		log.Warn("Cannot write the pid file", "error", err)
		return func() {}
	}
	return func() {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return // gone already, or never ours, as /dev/null is not
		}
		if err := os.Remove(path); err != nil {
			log.Warn("Cannot remove the pid file", "error", err)
		}
	}
}

// notifySocket is the variable in which systemd says where it listens.
const notifySocket = "NOTIFY_SOCKET"

func underSystemd(cfg *config.Config) bool {
	return (cfg.Supervised == "systemd" || cfg.Supervised == "auto") && os.Getenv(notifySocket) != ""
}

// notifySystemd reports readiness, as sd_notify(3) describes.
func notifySystemd(log *slog.Logger) {
	conn, err := net.Dial("unixgram", os.Getenv(notifySocket))
	if err == nil {
		defer conn.Close()
		_, err = io.WriteString(conn, "READY=1\n")
	}
	if err != nil {
		log.Warn("Cannot notify systemd", "error", err)
	}
}

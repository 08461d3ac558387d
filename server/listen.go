package server

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/redglass/redglass/config"
)

// Listen opens the TCP addresses and the Unix socket that the settings name.
func Listen(cfg *config.Config) (listeners []net.Listener, err error) {
	defer func() {
		if err != nil {
			closeAll(listeners)
		}
	}()
	for i, bind := range cfg.Bind {
		if cfg.Port == 0 || slices.Contains(cfg.Bind[:i], bind) {
			continue
		}
		host, optional := strings.CutPrefix(bind, "-")
		l, err := listenTCP(host, cfg.Port)
		switch {
		case err == nil:
			listeners = append(listeners, l)
		case !optional || !isUnavailable(err):
			return listeners, err
		}
	}
	if cfg.UnixSocket != "" {
		l, err := listenUnix(cfg.UnixSocket, cfg.UnixSocketPerm)
		if err != nil {
			return listeners, err
		}
		listeners = append(listeners, l)
	}
	if len(listeners) == 0 {
		return nil, errors.New("there is nothing to listen on: set port and bind, or unixsocket")
	}
	return listeners, nil
}

func closeAll(listeners []net.Listener) {
	for _, l := range listeners {
		l.Close()
	}
}

// listenTCP listens on IPv4 or on IPv6, never both: "*" must not open IPv6 too.
func listenTCP(host string, port int) (net.Listener, error) {
	network := "tcp4"
	if strings.Contains(host, ":") {
		network = "tcp6"
	}
	if host == "*" || host == "::*" {
		host = ""
	}
	l, err := net.Listen(network, net.JoinHostPort(host, strconv.Itoa(port)))
	if errors.Is(err, errAddressInUse) {
		return nil, fmt.Errorf("port %d is already in use: stop the program that has it, or choose another with --port", port)
	}
	return l, err
}

// isUnavailable reports whether the machine lacks the address, or all of IPv6.
func isUnavailable(err error) bool {
	return errors.Is(err, errNoSuchAddress) || errors.Is(err, errNoSuchFamily) || errors.Is(err, errNoSuchProtocol)
}

func listenUnix(path string, perm fs.FileMode) (net.Listener, error) {
	// A server that was killed leaves its socket behind. Take that over, but not
	// one that still answers, nor a file of some other kind.
	if info, err := os.Lstat(path); err == nil {
		if info.Mode().Type() != fs.ModeSocket {
			return nil, fmt.Errorf("unixsocket: %s exists, and is not a socket", path)
		}
		if conn, err := net.Dial("unix", path); err == nil {
			conn.Close()
			return nil, fmt.Errorf("the socket %s is already in use by another server", path)
		}
		os.Remove(path)
	}
	l, err := net.Listen("unix", path)
	if err != nil || perm == 0 {
		return l, err
	}
	if err := os.Chmod(path, perm); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

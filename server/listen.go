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

// Listen opens the plain TCP addresses and the Unix socket that the settings name. The Server
// opens those for TLS itself.
func Listen(cfg *config.Config) ([]net.Listener, error) {
	listeners, err := listenOnPort(cfg.Bind, cfg.Port)
	if err != nil {
		return nil, err
	}
	if cfg.UnixSocket != "" {
		l, err := listenUnix(cfg.UnixSocket, cfg.UnixSocketPerm)
		if err != nil {
			closeAll(listeners)
			return nil, err
		}
		listeners = append(listeners, l)
	}
	if len(listeners) == 0 && cfg.TLSPort == 0 {
		return nil, errNoListener
	}
	return listeners, nil
}

var errNoListener = errors.New("there is nothing to listen on: set bind and port or tls-port, or unixsocket")

func listenOnPort(binds []string, port int) (listeners []net.Listener, _ error) {
	for i, bind := range binds {
		if port == 0 || slices.Contains(binds[:i], bind) {
			continue
		}
		host, optional := strings.CutPrefix(bind, "-")
		l, err := listenTCP(host, port)
		switch {
		case err == nil:
			listeners = append(listeners, l)
		case !optional || !isUnavailable(err):
			closeAll(listeners)
			return nil, err
		}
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

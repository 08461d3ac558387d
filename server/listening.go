package server

import (
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"sync/atomic"

	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/server/eventloop"
	"github.com/redglass/redglass/server/secure"
)

// listening is the listeners of a running server, which CONFIG SET can change.
type listening struct {
	server        *Server
	plain, secure port
	others        []net.Listener // the Unix socket

	tls atomic.Pointer[tls.Config] // for the next connections; their listeners' goroutines read it
}

// A port is the listeners on one port number, one for each address of bind.
type port struct {
	setting   string
	listeners []net.Listener
}

// A tlsListener gives each connection the settings of the moment. Each tls.Config has its own keys
// for session tickets, so a session cannot be resumed once the settings have changed.
type tlsListener struct {
	net.Listener
	config *atomic.Pointer[tls.Config]
}

func (l *tlsListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return eventloop.Secure(conn, tls.Server, l.config.Load()), nil
}

// start takes over the listeners that Listen has opened, and opens those for TLS.
func (ls *listening) start(s *Server, listeners []net.Listener) error {
	ls.server, ls.plain.setting, ls.secure.setting = s, "port", "tls-port"
	for _, l := range listeners {
		if err := s.loop.Listen(l); err != nil {
			return err
		}
		if l.Addr().Network() == "tcp" {
			ls.plain.listeners = append(ls.plain.listeners, l)
		} else {
			ls.others = append(ls.others, l)
		}
	}
	defer ls.listAddresses()
	if s.config.TLSPort == 0 {
		return nil
	}
	loaded, err := secure.Load(s.config, readSmallFile)
	if err != nil {
		return err
	}
	ls.tls.Store(loaded)
	if err = ls.open(&ls.secure, s.config.Bind, s.config.TLSPort); err == nil && len(listeners)+len(ls.secure.listeners) == 0 {
		return errNoListener
	}
	return err
}

func (ls *listening) listAddresses() {
	ls.server.addresses = nil
	for _, l := range slices.Concat(ls.plain.listeners, ls.secure.listeners, ls.others) {
		ls.server.addresses = append(ls.server.addresses, l.Addr())
	}
}

// open adds listeners to a port.
func (ls *listening) open(p *port, binds []string, number int) error {
	listeners, err := listenOnPort(binds, number)
	for _, l := range listeners {
		if p == &ls.secure {
			l = &tlsListener{l, &ls.tls}
		}
		p.listeners, err = append(p.listeners, l), errors.Join(err, ls.server.loop.Listen(l))
	}
	return err
}

// shut closes a port's listeners, and returns a function that opens the same again.
func (ls *listening) shut(p *port) (reopen func()) {
	closed := p.listeners
	for _, l := range closed {
		ls.server.loop.Unlisten(l)
	}
	p.listeners = nil
	return func() {
		for _, l := range closed {
			address := l.Addr().(*net.TCPAddr)
			host, _, _ := net.SplitHostPort(address.String())
			if err := ls.open(p, []string{host}, address.Port); err != nil {
				ls.server.Log.Error("Cannot listen on the old address again", "error", err)
			}
		}
	}
}

// change listens as cfg says, and returns a function that undoes that. After an error of CONFIG SET
// it has been undone already. The old listeners are closed first, since the new may need their ports.
func (ls *listening) change(old, cfg *config.Config) (undo func(), _ error) {
	rebinds := !slices.Equal(old.Bind, cfg.Bind)
	numbers := map[*port]int{&ls.plain: cfg.Port, &ls.secure: cfg.TLSPort}
	var changed []*port
	if rebinds || cfg.Port != old.Port {
		changed = append(changed, &ls.plain)
	}
	if rebinds || cfg.TLSPort != old.TLSPort {
		changed = append(changed, &ls.secure)
	}

	var reopeners []func()
	for _, p := range changed {
		reopeners = append(reopeners, ls.shut(p))
	}
	undo = func() {
		for _, p := range changed {
			ls.shut(p)
		}
		for _, reopen := range reopeners {
			reopen()
		}
		ls.listAddresses()
	}
	for _, p := range changed {
		if err := ls.open(p, cfg.Bind, numbers[p]); err != nil {
			ls.server.Log.Warn("Cannot listen as CONFIG SET asks", "error", err)
			undo()
			if rebinds {
				return nil, setFailed("bind", "Failed to bind to specified addresses.")
			}
			return nil, setFailed(p.setting, "Unable to listen on this port. Check server logs.")
		}
	}
	ls.listAddresses()
	return undo, nil
}

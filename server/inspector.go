package server

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/server/eventloop"
	"github.com/redglass/redglass/server/inspect"
	"github.com/redglass/redglass/server/inspect/hotkeys"
	"github.com/redglass/redglass/server/inspect/web"
)

// This file joins the server to INSPECT (package inspect), and to its page (package web).

func (s *Server) inspectCommands() command.Family {
	d := &s.dispatcher
	d.hotKeys = hotkeys.New(rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())), s.now())
	return inspect.Inspector{Caller: func() inspect.Caller { return d.current }, HotKeys: &d.hotKeys}.Commands()
}

// sampleKeys counts the keys of a command that is a sample. A script's are counted by its commands.
func (d *dispatcher) sampleKeys(call *command.Call, from origin) {
	const argsPerSample = 128
	spec := call.Spec
	if spec.Flags&(command.ReadOnly|command.Write) != 0 && spec.Flags&command.Onlooker == 0 &&
		spec.Categories&command.CatScripting == 0 && from < fromWait {
		for name := range spec.KeysIn(call.Args) {
			d.hotKeys.Use(d.server.now(), call.DB.ID(), name, 1+len(call.Args)/argsPerSample)
		}
	}
	d.hotKeys.Rearm()
}

// MayRun is false of a command that has been renamed, too.
func (c *client) MayRun(request ...string) bool {
	var args [][]byte
	for _, word := range request {
		args = append(args, []byte(word))
	}
	spec := c.server.commands.Lookup(args)
	return spec != nil && c.login.user.Allows(spec, args)
}

func (c *client) MayRead(key []byte, cut bool) bool { return c.login.user.MayRead(key, cut) }

// openPage does nothing unless inspect-port is set.
func (s *Server) openPage() (err error) {
	listener := s.PageListener
	if listener == nil && s.config.InspectPort == 0 {
		return nil
	}
	if !s.admitsAnyProcess() {
		return errors.New("inspect-port: " + pageIsAWayRound)
	}
	if listener == nil {
		if listener, err = net.Listen("tcp4", fmt.Sprint("127.0.0.1:", s.config.InspectPort)); err != nil {
			return fmt.Errorf("inspect-port: %w", err)
		}
	}
	s.page = web.Serve(listener, func(conn net.Conn) {
		s.loop.Post(func() { _ = s.loop.Adopt(conn, s.acceptFromPage) }) // only a bare socket can fail
	}, s.Log)
	s.Log.Info("The inspector is at http://" + listener.Addr().String())
	return nil
}

const pageIsAWayRound = "the page would be a way round the client certificates, or the permissions of the Unix socket, " +
	"that every other client needs; it needs port, or tls-port without tls-auth-clients yes"

// admitsAnyProcess reports whether a process on this machine needs nothing but an address to connect.
func (s *Server) admitsAnyProcess() bool {
	return s.listening.plain.number() != 0 || s.listening.secure.number() != 0 && s.config.TLS.AuthClients != "yes"
}

// acceptFromPage asks again, since CONFIG SET may have closed the plain port.
func (s *Server) acceptFromPage(conn *eventloop.Conn) eventloop.Client {
	refusal := s.refusal(conn)
	if !s.admitsAnyProcess() {
		refusal = command.Error("DENIED " + pageIsAWayRound)
	}
	return s.accept(conn, refusal)
}

package main

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// listeners are the connections of an audience. They share the generator's epoll, and each must
// get one message for every request that the generator's own connections have had answered.
//
// All messages are equally long, so they are counted by their bytes, and only the first whole one
// of each read is compared. Framing them all would cost more than it costs a server to send them.
type listeners struct {
	conns    []conn
	received []int // bytes, by each
	message  request
	length   int // of a message, once one has come
	answered int // the generator's count when they joined
}

// invite subscribes an audience.
func (g *generator) invite(ctx context.Context, a audience) error {
	joining, err := dial(g.addr, a.size)
	if err != nil {
		return err
	}
	err = joining.onEach(ctx, a.subscribe)
	g.listeners = listeners{
		conns: joining.conns, received: make([]int, a.size), answered: g.answered,
		message: request{exchange: parseExchange("PUBLISH => " + a.message)},
	}
	for i, c := range joining.conns {
		event := unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLET, Fd: int32(len(g.conns) + i)}
		err = errors.Join(err, unix.EpollCtl(g.epoll, unix.EPOLL_CTL_ADD, c.fd, &event))
	}
	g.events = make([]unix.EpollEvent, len(g.conns)+a.size)
	return errors.Join(err, unix.Close(joining.epoll))
}

// dismiss closes the audience's connections, if there is one.
func (g *generator) dismiss() {
	for _, c := range g.listeners.conns {
		_ = c.Close() // nothing is left to lose
	}
	g.listeners = listeners{}
}

// messagesDue reports whether any listener has yet to get all that was published.
func (g *generator) messagesDue() bool {
	l := &g.listeners
	for _, received := range l.received {
		if received != (g.answered-l.answered)*max(l.length, 1) {
			return true
		}
	}
	return false
}

func (g *generator) listen(i int) error {
	l := &g.listeners
	in, err := g.read(&l.conns[i])
	if err != nil {
		return err
	}
	if l.length == 0 {
		if l.length = scanReplies(in, 1); l.length <= 0 {
			return fmt.Errorf("no whole message in %.400q", in)
		}
	}
	start := (l.length - l.received[i]%l.length) % l.length
	l.received[i] += len(in)
	if start+l.length > len(in) {
		return nil
	}
	if first := in[start : start+l.length]; scanReplies(first, 1) != l.length || !g.checker.matches(&l.message, first) {
		return l.message.wrongReply(first)
	}
	return nil
}

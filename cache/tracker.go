package cache

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/redis/rueidis"
)

// Over RESP2 the server would agree to track, and then say nothing.
var errNoRESP3 = errors.New("the local tier needs RESP3")

// A tracker reads keys on connections of its own, on which the server then says when they change.
type tracker struct {
	link      link
	changed   func(name string)
	lostTrack func() // after a flush or a broken connection, anything may have changed

	mutex sync.Mutex
	conns map[string]rueidis.DedicatedClient // in a cluster by address, and otherwise one under ""
}

// get returns a key's entry, and the time that it has left.
func (t *tracker) get(ctx context.Context, name string) (e entry, left time.Duration, err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	addr := ""
	if t.link.client.Mode() == rueidis.ClientModeCluster {
		for addr = range t.link.client.Nodes() {
			break // any node knows the right one
		}
	}
	err = t.link.try(ctx, func(ctx context.Context) (err error) {
		e, left, err = t.getFrom(ctx, addr, name)
		if reply, is := rueidis.IsRedisErr(err); is {
			if owner, moved := reply.IsMoved(); moved && t.link.client.Nodes()[owner] != nil {
				e, left, err = t.getFrom(ctx, owner, name)
			}
		}
		return err
	})
	return e, left, err
}

func (t *tracker) getFrom(ctx context.Context, addr, name string) (entry, time.Duration, error) {
	conn, err := t.connect(ctx, addr)
	if err != nil {
		return "", 0, err
	}
	b := conn.B()
	results := conn.DoMulti(ctx, b.Get().Key(name).Build(), b.Pttl().Key(name).Build())
	e, err := entryIn(results[0])
	if err != nil && !isReply(err) {
		conn.Close()
		delete(t.conns, addr)
		t.lostTrack() // Close may have removed the hook that would say so
	}
	left, _ := results[1].AsInt64() // without it the copy has no life
	return e, time.Duration(left) * time.Millisecond, err
}

func (t *tracker) connect(ctx context.Context, addr string) (rueidis.DedicatedClient, error) {
	if conn := t.conns[addr]; conn != nil {
		return conn, nil
	}
	node := t.link.client
	if other := node.Nodes()[addr]; other != nil {
		node = other
	}
	conn, _ := node.Dedicate() // Close releases it
	// Rueidis may have turned tracking on in another mode.
	b := conn.B()
	results := conn.DoMulti(ctx, b.Arbitrary("HELLO").Build(), b.ClientTracking().Off().Build(), b.ClientTracking().On().Build())
	hello, err := results[0].ToMessage()
	if err = cmp.Or(err, results[2].Error()); err == nil && !hello.IsMap() {
		err = errNoRESP3
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	conn.SetOnInvalidations(func(names []rueidis.RedisMessage) {
		if names == nil {
			t.lostTrack()
		}
		for _, message := range names {
			name, _ := message.ToString()
			t.changed(name)
		}
	})
	if t.conns == nil {
		t.conns = map[string]rueidis.DedicatedClient{}
	}
	t.conns[addr] = conn
	return conn, nil
}

func (t *tracker) close() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, conn := range t.conns {
		conn.Close()
	}
	t.conns = nil
}

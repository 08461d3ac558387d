package server

import (
	"bytes"
	"slices"

	"github.com/redglass/redglass/command"
)

// serveOthers takes a turn in the middle of a script that has run long, so that other clients are
// told BUSY, and one can kill it. The rest of the batch is given up, to be read again.
func (d *dispatcher) serveOthers() {
	s, outer, now, steady := d.server, d.execution, d.server.keyspace.Now(), d.server.now()
	c := outer.current
	if len(d.batch) > 0 {
		d.abandonBatch()
	}
	d.inTurn = slices.DeleteFunc(d.inTurn, func(other *client) bool { return other == c })
	obeying, keeping := s.keyspace.Replaying, s.keyspace.KeepExpired
	s.keyspace.Replaying = false
	d.busy, d.execution = c, execution{call: &command.Call{Env: outer.call.Env}}
	d.endTurns() // before the loop takes back their input
	if err := s.loop.Turn(); err != nil {
		s.Log.Error("Cannot serve other clients while a script runs", "error", err)
	}
	d.busy, d.execution, d.inTurn = nil, outer, append(d.inTurn, c)
	s.keyspace.SetClocks(now, steady) // no key may expire under the script
	s.keyspace.Replaying, s.keyspace.KeepExpired = obeying, keeping
}

// abandonBatch winds back every client whose request has yet to run. The running request's arguments
// are copied, since the turn that follows will reuse the read buffer.
func (d *dispatcher) abandonBatch() {
	r := &d.batch[d.next-1]
	for i, arg := range r.args {
		r.args[i] = bytes.Clone(arg)
	}
	if r.client.state == running {
		r.client.stepBack(yielding, r.unreadAfter)
	}
	r.client.reader.Keep()
	r.client.conn.Pause(true)
	for _, r := range d.batch[d.next:] {
		if r.client.state == running {
			r.client.stepBack(yielding, r.unreadBefore)
		}
	}
	d.prefetcher.Reset()
	d.batch, d.next, d.args = nil, 0, nil
}

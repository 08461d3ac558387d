package persist

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/resp"
)

// targets are MIGRATE's connections, by address. They are kept for a while, since moving a slot
// takes a great many calls.
type targets map[string]*target

const (
	maxTargets     = 64
	maxTargetIdle  = 10 * time.Second
	targetStepSize = 64 << 10 // bytes that must be taken within the timeout
)

// A target is a connection to another server, which blocks. After a failure it does nothing.
type target struct {
	conn     net.Conn
	in       *bufio.Reader
	out      *bufio.Writer
	patience time.Duration
	lastUsed time.Time
	db       int // negative until one is selected
	answers  int

	err   error
	doing string // "writing" or "reading", when it failed
}

func (p *Persister) target(address string, patience time.Duration) (*target, error) {
	ts := p.targets
	t := ts[address]
	if t == nil {
		dialing, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		conn, err := p.Dial(dialing, address)
		if err != nil {
			return nil, err
		}
		for other := range ts {
			if len(ts) >= maxTargets {
				ts.drop(other)
			}
		}
		t = &target{conn: conn, in: bufio.NewReader(conn), db: -1}
		t.out, ts[address] = bufio.NewWriterSize(t, targetStepSize), t
	}
	t.patience, t.lastUsed = patience, p.Now()
	return t, nil
}

func (ts targets) drop(address string) {
	ts[address].conn.Close()
	delete(ts, address)
}

func (ts targets) dropIdle(now time.Time) {
	for address, t := range ts {
		if now.Sub(t.lastUsed) > maxTargetIdle {
			ts.drop(address)
		}
	}
}

// Targets is the number of connections that MIGRATE has open.
func (p *Persister) Targets() int { return len(p.targets) }

// Write is for t.out.
func (t *target) Write(b []byte) (int, error) {
	for step := range slices.Chunk(b, targetStepSize) {
		if t.err == nil {
			t.doing, t.err = "writing", t.conn.SetWriteDeadline(time.Now().Add(t.patience))
		}
		if t.err == nil {
			_, t.err = t.conn.Write(step)
		}
	}
	if t.err != nil {
		return 0, t.err
	}
	return len(b), nil
}

// request does without a resp.Writer, which would make a second copy of each payload.
func (t *target) request(name string, args ...[]byte) {
	fmt.Fprintf(t.out, "*%d\r\n$%d\r\n%s\r\n", 1+len(args), len(name), name)
	for _, arg := range args {
		fmt.Fprintf(t.out, "$%d\r\n", len(arg))
		_, _ = t.out.Write(arg) // an error stays in t.err
		_, _ = t.out.WriteString("\r\n")
	}
}

// answer reads one, and returns it if it is an error. Only a true OK counts as one, since a key is
// deleted on its word.
func (t *target) answer() (refusal error) {
	if t.err != nil || t.out.Flush() != nil {
		return nil
	}
	var line string
	if t.doing, t.err = "reading", t.conn.SetReadDeadline(time.Now().Add(t.patience)); t.err == nil {
		line, t.err = resp.ReadLine(t.in)
	}
	if t.err != nil {
		return nil
	}
	t.answers++
	switch {
	case line[0] == '-':
		return command.Errorf("Target instance replied with error: %s", line[1:])
	case line != "+OK":
		t.err = errors.New("it is no Redis")
	}
	return nil
}

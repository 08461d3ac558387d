package main

import (
	"cmp"
	"context"
	"net"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/redcon"

	"github.com/redglass/redglass/internal/peer"
)

func connect(t *testing.T, addr string) *generator {
	g, err := dial(addr, connections)
	require.NoError(t, err)
	t.Cleanup(g.close)
	return g
}

// mock connects a generator to a server that answers with handle.
func mock(t *testing.T, handle func(redcon.Conn, redcon.Command)) *generator {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() { _ = redcon.Serve(listener, handle, nil, nil) }()
	return connect(t, listener.Addr().String())
}

func echo(c redcon.Conn, command redcon.Command) { c.WriteBulk(command.Args[1]) }

func echoes() source { return newFeed(row{do: "ECHO {k} => ${k}"}, minKeys).steady }

func TestEveryRequestIsCounted(t *testing.T) {
	var served atomic.Int64
	g := mock(t, func(c redcon.Conn, command redcon.Command) {
		served.Add(1)
		echo(c, command)
	})
	require.NoError(t, g.runFor(t.Context(), echoes(), 16, time.Millisecond))
	assert.GreaterOrEqual(t, g.answered, 16*connections)
	assert.EqualValues(t, served.Load(), g.answered)
}

func TestAWrongServerFailsTheRun(t *testing.T) {
	for message, handle := range map[string]func(redcon.Conn, redcon.Command){
		`got "-ERR no`:        func(c redcon.Conn, _ redcon.Command) { c.WriteError("ERR no") },
		`got "$-1`:            func(c redcon.Conn, _ redcon.Command) { c.WriteNull() },
		`got ":1`:             func(c redcon.Conn, _ redcon.Command) { c.WriteInt(1) },
		`got "$8\r\nstale...`: func(c redcon.Conn, _ redcon.Command) { c.WriteBulkString("stale...") },
		"closed a connection": func(c redcon.Conn, _ redcon.Command) { _ = c.Close() },
		"more replies than":   func(c redcon.Conn, command redcon.Command) { echo(c, command); echo(c, command) },
	} {
		t.Run(message, func(t *testing.T) {
			assert.ErrorContains(t, mock(t, handle).runFor(t.Context(), echoes(), 1, 10*time.Second), message)
		})
	}
}

func TestInterruptEndsTheWaitForAReply(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	g := mock(t, func(redcon.Conn, redcon.Command) { cancel() })
	assert.ErrorIs(t, g.runFor(ctx, echoes(), 1, time.Hour), context.Canceled)
}

// With all batches due at once, those that wait for a connection must be charged
// for the wait, so latencies can only rise.
func TestLatencyRunsFromTheTimetable(t *testing.T) {
	latencies, err := mock(t, echo).pace(t.Context(), echoes(), 3*connections, 0)
	require.NoError(t, err)
	assert.Len(t, latencies, 3*connections)
	assert.IsNonDecreasing(t, latencies)
}

func TestRowsExpectWhatRedisAnswers(t *testing.T) {
	s := &server{load: connect(t, peer.Redis74.Serve(t))}
	ctx := t.Context()
	for _, d := range slices.Concat(datasets, featureData, scriptData, otherData, familyData()) {
		keys := uint32(minKeys)
		if d.items > 0 {
			keys = min(keys, max(d.items/100, smallSize))
		}
		require.NoError(t, s.check(ctx, "FLUSHALL => +OK", minKeys))
		require.NoError(t, s.fill(ctx, d, 0, keys), d.name)
		for _, r := range d.rows {
			w := newFeed(r, keys)
			require.NoError(t, s.begin(ctx, r, w), d.title(r))
			require.NoError(t, s.load.runFor(ctx, w.steady, 1, 0), d.title(r))
			require.NoError(t, s.end(ctx, d, w), d.title(r))
		}
	}
}

func TestRedisAcceptsEveryGrowingCommand(t *testing.T) {
	s := &server{control: connect(t, peer.Redis74.Serve(t))}
	require.NoError(t, s.fillScaled(t.Context(), 20))
	for _, g := range growings() {
		first, timed, _ := g.exchanges(20)
		require.NoError(t, cmp.Or(s.play(t.Context(), first), s.play(t.Context(), timed)), g.text)
	}
}

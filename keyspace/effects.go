package keyspace

import (
	"github.com/redglass/redglass/resp"
	"github.com/redglass/redglass/scalar"
)

// Effects are the commands that would make the same changes again, encoded as a
// client would send them. They are what the AOF holds. Redis says that it
// *propagates* them.
//
// An effect is usually the command itself. But it must do the same at any later
// time and on any server, so it leaves nothing to chance or to the clock:
//
//	what happened               its effect
//	SPOP s                      SREM s the-member-that-was-drawn
//	EXPIRE k 10                 PEXPIREAT k 1700000010000
//	INCRBYFLOAT k 0.1           SET k the-sum KEEPTTL
//	k expired, or was evicted   DEL k
type Effects struct {
	// Wanted is false while nobody would take them. Then none are recorded.
	Wanted bool

	out      resp.Writer
	selected *DB // by the last SELECT among them
}

const maxKeptBuffer = 16 << 20 // bytes

// Take returns the effects since the last call. They are valid until the next change.
func (e *Effects) Take() []byte {
	taken := e.out.Swap(nil)
	if cap(taken) <= maxKeptBuffer {
		e.out.Swap(taken[:0])
	}
	return taken
}

// Restart is for a reader who begins here: the next effect says which database it
// is for.
func (e *Effects) Restart() { e.selected = nil }

// DropBuffer gives up the room that is kept for reuse.
func (e *Effects) DropBuffer() { e.out.Swap(append([]byte(nil), e.out.Swap(nil)...)) }

// An Effect is one that is being recorded.
type Effect struct{ out *resp.Writer } // nil if it is not wanted

// Effect starts to record a command. The caller adds that many arguments.
func (db *DB) Effect(command string, args int) Effect {
	e := &db.ks.Effects
	if !e.Wanted {
		return Effect{}
	}
	if e.selected != db {
		e.selected = db
		db.Effect("SELECT", 1).Add(scalar.Int(int64(db.id)))
	}
	e.out.Array(1 + args)
	e.out.BulkString(command)
	return Effect{&e.out}
}

// Add adds arguments.
func (e Effect) Add(args ...scalar.Value) {
	if e.out != nil {
		for _, arg := range args {
			e.out.Value(arg)
		}
	}
}

// AddAll adds arguments as they came from a client.
func (e Effect) AddAll(args [][]byte) {
	if e.out != nil {
		for _, arg := range args {
			e.out.Bulk(arg)
		}
	}
}

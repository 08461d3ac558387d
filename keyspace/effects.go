package keyspace

import (
	"slices"

	"github.com/redglass/redglass/resp"
	"github.com/redglass/redglass/scalar"
)

// Effects are the commands that would make the same changes again, encoded as a
// client would send them. They are what the AOF holds, and what replicas are
// sent. Redis says that it *propagates* them.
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

	// A *group* is the effects of a transaction or a script.
	depth        int // of the groups that are open
	groupStart   int // in out
	grouped      int // commands since then
	firstInGroup int // of the stretches

	// Most effects are for the AOF and the replicas alike. For the others, see audience.go.
	wantedBy, barred Audience
	stretches, taken []stretch // of out, and of what was last taken; most often there are none
	selectedBefore   *DB       // as the latest stretch began
}

const maxKeptBuffer = 16 << 20 // bytes

// Take returns the effects since the last call, but for those of a group that is still open.
// They are valid until the next change.
func (e *Effects) Take() []byte {
	taken := e.out.Swap(nil)
	switch {
	case e.InGroup():
		taken, rest := taken[:e.groupStart], taken[e.groupStart:]
		e.out.Swap(rest)
		e.groupStart = 0
		e.takeStretches(len(taken))
		return taken
	case cap(taken) <= maxKeptBuffer:
		e.out.Swap(taken[:0])
	}
	e.takeStretches(len(taken))
	return taken
}

// BeginGroup starts effects that must be replayed all or not at all. A group within another is
// part of that.
func (e *Effects) BeginGroup() {
	if e.depth++; e.depth == 1 {
		e.groupStart, e.grouped, e.firstInGroup = e.out.Len(), 0, len(e.stretches)
	}
}

// EndGroup puts MULTI and EXEC round the group, unless it is only one command.
func (e *Effects) EndGroup() {
	if e.depth--; e.depth == 0 && e.grouped > 1 {
		const multi = "*1\r\n$5\r\nMULTI\r\n"
		all := slices.Insert(e.out.Swap(nil), e.groupStart, []byte(multi)...)
		for i := e.firstInGroup; i < len(e.stretches); i++ {
			e.stretches[i].start += len(multi)
		}
		e.out.Swap(append(all, "*1\r\n$4\r\nEXEC\r\n"...))
	}
}

// InGroup reports whether one is open. A snapshot that is taken then holds part of it.
func (e *Effects) InGroup() bool { return e.depth > 0 }

// Uncommitted reports whether there are any that Take has not returned.
func (e *Effects) Uncommitted() bool { return e.out.Len() > 0 }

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
		e.start("SELECT", 1).Add(scalar.Int(int64(db.id)))
	}
	e.grouped++
	return e.start(command, args)
}

// OnNoKey is DB.Effect for a command that is the same in any database.
func (e *Effects) OnNoKey(command string, args int) Effect {
	if !e.Wanted {
		return Effect{}
	}
	e.grouped++
	return e.start(command, args)
}

func (e *Effects) start(command string, args int) Effect {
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

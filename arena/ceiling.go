package arena

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// # The ceiling
//
// Alloc cannot fail, or every structure would have to undo half a change. So whoever is about to
// need memory asks first, and the answer is no while some is still left. Three things run out:
//
//	page numbers         see the top of the package
//	the Allowance        past which a kernel would kill the process, as in a container
//	what can be mapped   under ulimit -v or -d, or strict overcommit; we find out by trying
//
// There are two questions. Room is for new data, and says no first. Afford is for what must go on
// after that: replies, a load, a primary's commands. It may use the *reserve* that Room has left.
//
//	0                                                                     Allowance
//	|------------------- data: Room ------------------|- free slots -|- reserve -|
//	|------------------------------------ Afford --------------------------------|
//
// To find out takes microseconds. So each yes comes with *credit*, a small part of what was left. New
// pages use it up, and until they have, a question costs one comparison.

// A Shortage is why the answer is no.
type Shortage string

func (s Shortage) Error() string { return string(s) }

// The shortages.
const (
	NoPageNumbers Shortage = "the server holds as much data as it can address"
	NoAllowance   Shortage = "the server is near the memory limit of its container or machine (process-memory-limit)"
	NoMappings    Shortage = "the system gives the server no more memory (ulimit -v or -d, or strict overcommit)"
)

// answers are what is known of one of the questions.
type answers struct {
	credit int // bytes

	// The latest no holds for as many bytes or more, until something is freed or Recheck is called.
	no             error
	noBytes, noUse int
}

const (
	minCredit, maxCredit = 1 << 20, 16 << 20
	minReserve           = 8 << 20

	// Go's heap takes address space in steps of this size, and ends the process if it cannot.
	heapStep = 64 << 20
)

// Room returns a Shortage unless so many bytes of new data may be added.
func (a *Arena) Room(bytes int) error {
	if bytes < a.room.credit {
		return nil
	}
	return a.ask(&a.room, bytes)
}

// Afford returns a Shortage unless the process can take so many more bytes, here or on the Go heap.
func (a *Arena) Afford(bytes int) error {
	if bytes < a.afford.credit {
		return nil
	}
	return a.ask(&a.afford, bytes)
}

// Spend uses up credit, for memory that is taken outside the arena.
func (a *Arena) Spend(bytes int) {
	a.room.credit -= bytes
	a.afford.credit -= bytes
}

// Recheck forgets all answers, since the rest of the process and its limits change too.
func (a *Arena) Recheck() { a.room, a.afford = answers{}, answers{} }

func (a *Arena) ask(known *answers, bytes int) error {
	if known.no != nil && bytes >= known.noBytes && a.used >= known.noUse {
		return known.no
	}
	credit, err := a.look(bytes, known == &a.room)
	if err != nil {
		known.no, known.noBytes, known.noUse = err, bytes, a.used
		return err
	}
	known.credit = credit
	return nil
}

func (a *Arena) look(bytes int, forData bool) (credit int, _ error) {
	numbers := fullAtPages - len(a.pages) + len(a.spareNumbers)
	if !forData {
		numbers += (maxPages - fullAtPages) / 2
	}
	if numbers <= 0 {
		return 0, NoPageNumbers
	}
	// Data stops a sixteenth short, so that to delete some makes room at once, though no page
	// has emptied. Free slots may take that sixteenth before defragmentation has to catch up.
	slots, reserve := a.paged, minReserve
	if forData {
		slots, reserve = a.used+a.used/16, 4*minReserve // a new thread's stack may take 8 MiB of it
	}
	credit = min(maxCredit, numbers*unitSize)

	if a.Allowance != nil {
		pages := max(a.paged, slots)
		wanted := pages + bytes
		if forData {
			wanted += minReserve + wanted/32
		}
		left := a.Allowance(wanted) - wanted
		if left < 0 {
			return 0, NoAllowance
		}
		credit = min(credit, left/4)
		a.TrimTo(pages + left/2)
	}

	toMap := bytes + max(slots-a.paged-a.chunks.freeUnits*unitSize+reserve, minReserve)
	if !canMap(toMap+4*maxCredit, heapStep) {
		// A hopeless request gets no further than the first try. A large one may be for the heap, and take it a step.
		if !canMap(toMap, 0) || !heapHasReserve() || !canMap(toMap, min(4*bytes, heapStep)) {
			return 0, NoMappings
		}
		credit = min(credit, minCredit)
	}
	if credit < maxCredit {
		a.chunks.supply.end() // nothing counts its chunks
	}
	return credit, nil
}

// heapHasReserve reports whether Go has mapped enough more than it uses to go on without the system's
// help. If not, it has Go do so while that is still possible. Go never unmaps its heap.
func heapHasReserve() bool {
	const least, ample = 24 << 20, 32 << 20
	samples := []metrics.Sample{{Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	if metrics.Read(samples); samples[0].Value.Uint64()+samples[1].Value.Uint64() >= least {
		return true
	}
	if !canMap(ample+minReserve, heapStep-ample) {
		return false
	}
	runtime.KeepAlive(make([]byte, ample))
	debug.FreeOSMemory()
	return true
}

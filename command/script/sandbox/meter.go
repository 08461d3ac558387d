package sandbox

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// A meter counts a script's work in *steps*: an instruction, or about as much of a built-in
// function's time. After each *slice* of steps, the script's memory is checked, and the program
// may interrupt it.
type meter struct {
	left  int // steps of this slice
	slice int

	checks   int // so far, in this run
	hadLarge bool

	// Go cannot say what one goroutine holds, so the script is charged with the growth of the
	// whole process since the first check.
	baseHeap, baseStacks int
	collectAt            int // bytes of heap
	samples              [2]metrics.Sample
}

const (
	sliceSteps   = 4096
	bytesPerStep = 16

	// MaxString is the length of the longest string.
	MaxString = 512 << 20

	// maxStacks is in bytes. Lua that calls itself through a built-in function, such as
	// string.gsub, uses Go's stack, and Go ends the process when that reaches a gigabyte.
	maxStacks = 200 << 20
)

// A counter is how gopher-lua lets us count instructions: before each one it asks its
// context whether it is done.
type counter struct {
	context.Context //nolint:containedctx // nil; only Done is called
	m               *Machine
}

func (c counter) Done() <-chan struct{} {
	c.m.Spend(1)
	return nil
}

func (m *meter) startMeter() {
	m.left, m.slice, m.checks, m.hadLarge = sliceSteps, sliceSteps, 0, false
}

// didMuch reports whether the run has been long, or has had a large string.
func (m *meter) didMuch() bool {
	const manySlices = 16
	return m.checks > manySlices || m.hadLarge
}

// Spend counts steps. It panics if the script must end.
func (m *Machine) Spend(steps int) {
	if m.left -= steps; m.left < 0 {
		m.check()
	}
}

// Scan counts the reading or writing of some bytes.
func (m *Machine) Scan(bytes int) {
	if bytes > sliceSteps*bytesPerStep {
		// From now on a single instruction, which compares two such strings, may take long.
		m.slice, m.hadLarge = min(m.slice, MaxString/bytes+1), true
	}
	m.Spend(1 + bytes/bytesPerStep)
}

// Reserve comes before the making of a string.
func (m *Machine) Reserve(length int) {
	if length > MaxString {
		panic(&Error{Value: lua.LString("not enough memory: a string can hold at most 512 MB")})
	}
	m.afford(length, length)
	m.Scan(length)
}

func (m *Machine) afford(taken, more int) {
	if err := m.Afford(taken, more); err != nil {
		panic(&Error{Value: lua.LString("not enough memory: " + err.Error()), final: true})
	}
}

func (m *Machine) check() {
	m.left = m.slice
	m.checkMemory()
	var err error
	m.Outside(func() { err = m.Interrupt() })
	if err != nil {
		panic(&Error{Value: lua.LString(err.Error()), final: true})
	}
}

func (m *Machine) checkMemory() {
	heap, stacks := m.memory()
	if m.checks++; m.checks == 1 {
		m.baseHeap, m.baseStacks, m.collectAt = heap, stacks, heap+m.MaxMemory
	}
	if stacks-m.baseStacks > min(maxStacks, m.MaxMemory) {
		panic(&Error{Value: lua.LString("stack overflow"), final: true})
	}
	if grown := heap - m.baseHeap; grown > 1<<20 { // a table that grows is copied whole
		m.afford(grown/8, grown/2)
	}
	if heap < m.collectAt {
		m.baseHeap = min(m.baseHeap, heap) // the rest was garbage
		m.collectAt = min(m.collectAt, m.baseHeap+m.MaxMemory*5/4)
		return
	}
	runtime.GC()
	if heap, _ = m.memory(); heap-m.baseHeap > m.MaxMemory {
		panic(&Error{Value: lua.LString("not enough memory: the script holds more than it may"), final: true})
	}
	m.collectAt = max(m.baseHeap+m.MaxMemory, heap+m.MaxMemory/4)
}

// giveBack returns the memory of a greedy script to the system. The collector would wait for the
// heap to double, or for minutes. Its work is in proportion to the heap, so the growth must be too.
func (m *Machine) giveBack() {
	if heap, _ := m.memory(); heap-m.baseHeap > max(m.MaxMemory/16, m.baseHeap) {
		debug.FreeOSMemory()
	}
}

// memory returns the bytes of the Go heap, garbage included, and of all stacks.
func (m *Machine) memory() (heap, stacks int) {
	m.samples[0].Name, m.samples[1].Name = "/memory/classes/heap/objects:bytes", "/memory/classes/heap/stacks:bytes"
	metrics.Read(m.samples[:])
	return int(m.samples[0].Value.Uint64()), int(m.samples[1].Value.Uint64())
}

// A Buffer builds a string, and counts the work.
type Buffer struct {
	m     *Machine
	built strings.Builder
}

// Buffer returns an empty Buffer.
func (m *Machine) Buffer() Buffer { return Buffer{m: m} }

func (b *Buffer) grow(n int) {
	if b.built.Len()+n > b.built.Cap() {
		b.m.Reserve(b.built.Len() + n)
		b.built.Grow(max(n, 64))
	}
	b.m.Spend(1 + n/bytesPerStep)
}

// Add appends s.
func (b *Buffer) Add(s string) {
	b.grow(len(s))
	b.built.WriteString(s)
}

// AddBytes appends bytes.
func (b *Buffer) AddBytes(bytes ...byte) {
	b.grow(len(bytes))
	b.built.Write(bytes)
}

// Len is the number of bytes so far.
func (b *Buffer) Len() int { return b.built.Len() }

// Value returns the string.
func (b *Buffer) Value() lua.LValue { return lua.LString(b.built.String()) }

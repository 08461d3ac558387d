// Package sandbox runs Lua 5.1 that nobody has vouched for. It knows nothing of Redis.
//
// The parser, compiler and virtual machine are gopher-lua's. That library was made to
// extend Go programs, and not to be Lua 5.1 to the letter or to hold a hostile script, so
// this package adds three things:
//
//	Lua 5.1's behaviour   lower.go and lowerexpr.go rewrite the syntax tree wherever gopher-lua
//	                      would do otherwise; errors.go gives Lua's messages
//	a standard library    base.go, strings.go, tables.go and so on. It reaches no file and
//	                      no process, and its tables are read-only (sealed.go)
//	limits                meter.go counts all work, so a script can be stopped anywhere
//
// # Threads
//
// A *thread* is gopher-lua's LState: a stack of calls. Each protected call has its own,
// taken from a pool. An error is a Go panic, and the thread that it leaves is thrown away
// with whatever is on it. gopher-lua's own way to unwind, PCall, would cut every closure
// off from the variables of the functions that are still running.
package sandbox

import (
	"crypto/rand"

	lua "github.com/yuin/gopher-lua"
)

const (
	maxCalls     = 20_000  // Lua calls within one another, on one thread
	maxRegisters = 1 << 19 // of all those calls
	maxNesting   = 200     // protected calls and coroutines within one another
	maxIdle      = 4       // threads

	// MaxResults is the most values that a built-in function returns.
	MaxResults = 8000
)

// A Machine runs one script at a time.
type Machine struct {
	// Interrupt is called many times a millisecond while a script runs, but not for a short
	// one. An error ends the script, whatever pcall it is in.
	Interrupt func() error
	// MaxMemory is how many bytes of the Go heap a script may hold.
	MaxMemory int

	// Afford is told that some bytes have been taken, and returns an error if the process has no room for more.
	Afford func(taken, more int) error

	meter
	root    *lua.LState // never runs; it has the metatables of the basic types
	idle    []*lua.LState
	nesting int
	outside bool // the program's own code is running, so a panic is no fault of the script

	globals *lua.LTable // of the script that is running
	env     *lua.LTable // every function's; it shows the globals

	marker     string                    // starts the name of a constant that Link fills in
	intrinsics map[string]*lua.LFunction // what the rewritten tree calls
	shortcuts  map[shortcut]*lua.LFunction

	library    Library     // the standard globals
	stringMeta *lua.LTable // as getmetatable shows it
	basicMeta  *lua.LTable // of nil, booleans and the like
	integers   [1024]lua.LValue
	random     rand48

	running   *coroutine // nil on the main thread
	suspended map[*coroutine]struct{}
}

// New returns a Machine.
func New() *Machine {
	m := &Machine{
		Interrupt: func() error { return nil }, MaxMemory: 1 << 30, Afford: func(int, int) error { return nil },
		marker: rand.Text(), env: NewTable(0, 0), random: firstSeed,
		shortcuts: map[shortcut]*lua.LFunction{}, suspended: map[*coroutine]struct{}{},
	}
	m.root = lua.NewState(lua.Options{
		SkipOpenLibs: true, CallStackSize: maxCalls, MinimizeStackMemory: true,
		RegistrySize: 256, RegistryGrowStep: maxRegisters / 64, RegistryMaxSize: maxRegisters,
	})
	m.root.G.MainThread = m.root // or the first thread to run would be kept for ever, with all that is on it
	for i := range m.integers {
		m.integers[i] = lua.LNumber(i)
	}
	m.startMeter()
	m.openOperators()
	m.library = m.standardLibrary()
	return m
}

// Run calls f with some globals, and gives its first result to use. That is still part of the
// script: it may Spend, and be interrupted.
func (m *Machine) Run(globals *lua.LTable, f *lua.LFunction, use func(lua.LValue), args ...lua.LValue) *Error {
	m.globals, m.env.Metatable = globals, globals.Metatable
	m.startMeter()
	failure := m.protect(func(t *lua.LState) {
		t.Push(f)
		for _, arg := range args {
			t.Push(arg)
		}
		t.Call(len(args), 1)
		use(t.Get(1))
	})
	if len(m.suspended) > 0 {
		m.endCoroutines()
	}
	if m.didMuch() {
		m.DropThreads()
		m.giveBack()
	}
	return failure
}

// DropThreads empties the pool. A thread keeps the size that it has grown to, and some of its last values.
func (m *Machine) DropThreads() { m.idle = nil }

// protect gives work a thread of its own, and returns the error that ended it, if any.
func (m *Machine) protect(work func(*lua.LState)) (failure *Error) {
	if m.nesting >= maxNesting {
		return &Error{Value: lua.LString("C stack overflow")}
	}
	t, nesting, finished := m.thread(), m.nesting, false
	m.nesting++
	defer func() {
		m.nesting = nesting
		if !finished && !m.outside {
			failure = caught(t, recover())
		}
	}()
	work(t)
	finished = true
	t.SetTop(0)
	if len(m.idle) < maxIdle {
		m.idle = append(m.idle, t)
	}
	return nil
}

func (m *Machine) thread() *lua.LState {
	if last := len(m.idle) - 1; last >= 0 {
		t := m.idle[last]
		m.idle[last], m.idle = nil, m.idle[:last]
		return t
	}
	t, _ := m.root.NewThread()
	t.SetContext(counter{m: m})
	t.Panic = raiseFault
	return t
}

// Outside runs code that is not the script's, such as a command. A panic there is a broken
// invariant, so it is not caught.
func (m *Machine) Outside(work func()) {
	m.outside = true
	work()
	m.outside = false
}

// Int returns n as a Lua value. A small one costs no allocation.
func (m *Machine) Int(n int) lua.LValue {
	if uint(n) < uint(len(m.integers)) {
		return m.integers[n]
	}
	return lua.LNumber(n)
}

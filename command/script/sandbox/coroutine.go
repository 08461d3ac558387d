package sandbox

import (
	"context"
	"iter"

	lua "github.com/yuin/gopher-lua"
)

// A coroutine runs on one of Go's own, from iter.Pull. It lasts no longer than the script.
//
// What the script holds is a *handle*: a thread that never runs, whose context is the coroutine.
type coroutine struct {
	context.Context //nolint:containedctx // nil, and never called
	handle          *lua.LState
	body            lua.LValue
	status          string

	passed  []lua.LValue // by resume or yield, to the other side
	failure *Error

	proceed func() (struct{}, bool) // nil until it is first resumed
	stop    func()
	yield   func(struct{}) bool
}

const (
	suspended = "suspended"
	dead      = "dead"
)

func (m *Machine) coroutineLibrary() Library {
	return m.Functions(map[string]Builtin{
		"wrap": wrap, "yield": yield,
		"create": func(c Call) int { return c.Return(c.newCoroutine().handle) },
		"status": func(c Call) int { return c.ReturnText(c.coroutine().status) },
		"resume": func(c Call) int {
			results, failure := c.resume(c.coroutine(), 2)
			if failure != nil {
				return c.Return(lua.LFalse, failure.Value)
			}
			return c.Return(lua.LTrue) + c.Return(results...)
		},
		"running": func(c Call) int {
			if m.running == nil {
				return c.Return(lua.LNil)
			}
			return c.Return(m.running.handle)
		},
	})
}

func (c Call) newCoroutine() *coroutine {
	f, isFunction := c.Get(1).(*lua.LFunction)
	c.Require(isFunction && !f.IsG, 1, "Lua function expected")
	co := &coroutine{handle: new(lua.LState), body: f, status: suspended}
	co.handle.SetContext(co)
	return co
}

func (c Call) coroutine() *coroutine {
	handle, isThread := c.Get(1).(*lua.LState)
	c.Require(isThread, 1, "coroutine expected")
	return handle.Context().(*coroutine)
}

func wrap(c Call) int {
	co := c.newCoroutine()
	return c.Return(c.M.Function(func(c Call) int {
		results, failure := c.resume(co, 1)
		if failure == nil {
			return c.Return(results...)
		}
		if message, isText := ToString(failure.Value); isText {
			panic(c.Failure("%s", message))
		}
		panic(failure)
	}))
}

// valuesFrom returns a thread's values from an index on.
func valuesFrom(t *lua.LState, first int) (values []lua.LValue) {
	for i := first; i <= t.GetTop(); i++ {
		values = append(values, t.Get(i))
	}
	return values
}

// resume passes a coroutine the arguments from first on, and runs it until it yields or ends.
func (c Call) resume(co *coroutine, first int) ([]lua.LValue, *Error) {
	const switchSteps = 20
	m := c.M
	switch {
	case co.status != suspended:
		return nil, &Error{Value: lua.LString("cannot resume " + co.status + " coroutine")}
	case co.proceed == nil:
		co.proceed, co.stop = iter.Pull(func(yield func(struct{}) bool) {
			co.yield = yield
			co.failure = m.protect(co.run)
		})
	}
	resumer, nesting := m.running, m.nesting
	if resumer != nil {
		resumer.status = "normal"
	}
	delete(m.suspended, co)
	m.running, co.status, co.passed = co, "running", valuesFrom(c.LState, first)
	if _, yielded := co.proceed(); yielded {
		co.status, m.suspended[co] = suspended, struct{}{}
	} else {
		co.status = dead
	}
	m.running, m.nesting = resumer, nesting
	if resumer != nil {
		resumer.status = "running"
	}
	if co.failure != nil {
		m.failed(co.failure)
	}
	m.Spend(switchSteps + len(co.passed))
	return co.passed, co.failure
}

func (co *coroutine) run(t *lua.LState) {
	t.Push(co.body)
	t.Call(Call{LState: t}.Return(co.passed...), lua.MultRet)
	co.passed = valuesFrom(t, 1)
}

func yield(c Call) int {
	co, nesting := c.M.running, c.M.nesting
	if co == nil {
		panic(&Error{Value: lua.LString("attempt to yield across metamethod/C-call boundary")})
	}
	co.passed = valuesFrom(c.LState, 1)
	if !co.yield(struct{}{}) {
		panic(&Error{Value: lua.LNil, final: true})
	}
	c.M.nesting = max(nesting, c.M.nesting)
	return c.Return(co.passed...)
}

// endCoroutines frees the goroutines of those that a script has left suspended.
func (m *Machine) endCoroutines() {
	for co := range m.suspended {
		co.status = dead
		co.stop()
	}
	m.suspended, m.nesting = map[*coroutine]struct{}{}, 0
}

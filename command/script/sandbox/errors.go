package sandbox

import (
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// An Error is what Lua code has raised. To raise one, panic with it.
type Error struct {
	Value lua.LValue

	// Where the innermost Lua function was. Source is empty if there was none.
	Source string
	Line   int

	final bool // pcall does not catch it
}

// caught turns the panic that has ended a thread into an Error.
func caught(t *lua.LState, cause any) *Error {
	failure, raised := cause.(*Error)
	here := place{}
	for level := 0; here.chunk == nil && level <= 2; level++ {
		here = placeOf(t, level)
	}
	switch {
	case raised:
	case cause == "lua callstack overflow":
		failure = &Error{Value: lua.LString(here.prefix() + "stack overflow")}
	default:
		failure = &Error{Value: lua.LString(fmt.Sprintf("%sthe Lua interpreter has failed: %v", here.prefix(), cause))}
	}
	if here.chunk != nil {
		failure.Source, failure.Line = here.chunk.source, here.line
	}
	return failure
}

// A site is an operation in the source, with what Lua's messages say of its operands.
//
// gopher-lua keeps only a line number for each instruction. So the rewriting gives an
// operation a negative line number, which stands for its site.
type site struct {
	line     int
	operands []operand
}

// An operand is such as: local 'x'. One that has no name is the zero value.
type operand struct{ kind, name string }

const firstSite = -2 // and downward; -1 is the line of a Go function

// A place is where a call in progress has got to. That of a Go function has no chunk.
type place struct {
	chunk *Chunk
	site
	tailCalled bool // so its caller is gone
}

// placeOf returns the place of the running function at level 0, of its caller at 1, and so on.
func placeOf(t *lua.LState, level int) place {
	frame, found := t.GetStack(level)
	if !found {
		return place{}
	}
	f, _ := t.GetInfo("Slf", frame, nil)
	proto := f.(*lua.LFunction).Proto
	if proto == nil {
		return place{}
	}
	chunk := chunkOf(proto)
	return place{chunk, chunk.siteAt(frame.CurrentLine), frame.What == "tail"}
}

func (p place) prefix() string {
	if p.chunk == nil {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", shortName(p.chunk.source), p.line)
}

func (p place) operand(i int) operand {
	if i < 0 || i >= len(p.operands) {
		return operand{}
	}
	return p.operands[i]
}

func (p place) fail(format string, args ...any) *Error {
	return &Error{Value: lua.LString(p.prefix() + fmt.Sprintf(format, args...))}
}

// misuse is the error for an operand of the wrong type.
func (p place) misuse(action string, i int, kind string) *Error {
	if o := p.operand(i); o.kind != "" {
		return p.fail("attempt to %s %s '%s' (a %s value)", action, o.kind, o.name, kind)
	}
	return p.fail("attempt to %s a %s value", action, kind)
}

const arithmetic = "perform arithmetic on"

// raiseFault raises an error that the virtual machine has found, in Lua's words.
func raiseFault(t *lua.LState) {
	_, message, _ := strings.Cut(t.Get(-1).String(), " ") // after the position
	p, words := placeOf(t, 0), strings.SplitN(message, " ", 9)
	starts := func(prefix string) bool { return strings.HasPrefix(message, prefix) }
	switch {
	case starts("attempt to index"): // ... a non-table object(nil) with key 'k'
		panic(p.misuse("index", len(p.operands)-1, strings.TrimSuffix(strings.TrimPrefix(words[5], "object("), ")")))
	case starts("cannot perform") && words[5] != "number": // ... add operation between nil and number
		panic(p.misuse(arithmetic, 0, words[5]))
	case starts("cannot perform"):
		panic(p.misuse(arithmetic, 1, words[7]))
	case starts("attempt to compare") && words[3] == words[5]: // ... nil with nil
		panic(p.fail("attempt to compare two %s values", words[3]))
	case starts("attempt to call"): // other types have a metamethod that says so
		panic(p.misuse("call", 0, "table"))
	case starts("__unm"):
		panic(p.misuse(arithmetic, 0, "table"))
	case starts("too many recursions"): // ... in gettable
		panic(p.fail("loop in %s", words[4]))
	case starts("registry overflow"):
		panic(p.fail("stack overflow"))
	}
	panic(p.fail("%s", message))
}

// shortName is how messages name a chunk. A name that starts with @ or = is shown as it is,
// and any other is taken for the code itself.
func shortName(source string) string {
	const maxName, maxCode = 59, 43
	if strings.HasPrefix(source, "@") || strings.HasPrefix(source, "=") {
		return source[1:min(len(source), 1+maxName)]
	}
	shown := source[:min(len(source), maxCode)]
	if end := strings.IndexAny(shown, "\r\n"); end >= 0 {
		shown = shown[:end]
	}
	if shown != source {
		shown += "..."
	}
	return `[string "` + shown + `"]`
}

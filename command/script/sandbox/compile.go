package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
)

// A Chunk is compiled code.
type Chunk struct {
	Main *lua.LFunction
	Size int // roughly, in bytes

	source string // its name, such as @user_script
	sites  []site
	links  []link
}

// A link is a constant that holds a function: an intrinsic, or a global one. Globals never
// change, so a call such as math.floor(x) need not look anything up.
type link struct {
	constant *lua.LValue
	name     string // "#concat", "tonumber" or "math.floor", and then any Fate
}

// A Fate is what becomes of the result of a call, where the script itself never sees it.
type Fate string

// The fates.
const (
	Ignored  Fate = ";ignored"  // the call is a statement
	Returned Fate = ";returned" // it is the script's own result
)

type shortcut struct {
	f    *lua.LFunction
	fate Fate
}

// maxTokens bounds the memory of the parser.
const maxTokens = 1 << 20

// Compile returns a chunk that is linked to some globals. Its main function takes params, which
// the code sees as read-only globals.
func (m *Machine) Compile(code, source string, globals *lua.LTable, params ...string) (_ *Chunk, err error) {
	chunk := &Chunk{source: source}
	defer func() {
		if cause := recover(); cause != nil {
			err = chunk.compileError(cause, code)
		}
	}()
	if len(code) > maxTokens && countTokens(code) > maxTokens {
		panic(refusal{1, "chunk has too many tokens"})
	}
	body, err := parse.Parse(strings.NewReader(code), "")
	if err != nil {
		panic(err)
	}
	l := lowering{marker: m.marker, globals: globals, chunk: chunk}
	outer, err := lua.Compile([]ast.Stmt{&ast.ReturnStmt{Exprs: []ast.Expr{l.main(body, params)}}}, "")
	if err != nil {
		panic(err)
	}
	chunk.Main = &lua.LFunction{Proto: outer.FunctionPrototypes[0], Env: m.env}
	chunk.finish(chunk.Main.Proto, m.marker, &lua.LUserData{Value: chunk})
	m.Link(chunk, globals)
	return chunk, nil
}

func countTokens(code string) (n int) {
	scanner := parse.NewScanner(strings.NewReader(code), "")
	for lexer := new(parse.Lexer); n <= maxTokens; n++ {
		if token, err := scanner.Scan(lexer); err != nil || token.Type == parse.EOF {
			break
		}
	}
	return n
}

// A refusal is why code does not compile.
type refusal struct {
	line    int
	message string
}

func (c *Chunk) compileError(cause any, code string) error {
	r := refusal{1, fmt.Sprint("the Lua compiler has failed: ", cause)}
	switch e := cause.(type) {
	case refusal:
		r = e
	case *lua.CompileError:
		r = refusal{max(c.siteAt(e.Line).line, 1), e.Message}
	case *parse.Error:
		r = syntaxError(e, code)
	}
	return errors.New(place{chunk: c, site: site{line: r.line}}.prefix() + r.message)
}

// syntaxError comes as near to Lua's message as it can. Lua would often say what it expected.
func syntaxError(e *parse.Error, code string) refusal {
	const maxToken = 80
	line, token, message := e.Pos.Line, e.Token[:min(len(e.Token), maxToken)], e.Message
	if line == parse.EOF {
		line, token = 1+strings.Count(code, "\n"), "<eof>"
	}
	switch message {
	case "syntax error", "Invalid token", "Invalid '~' token":
		message = "unexpected symbol"
	case "parse error":
		message = "'=' expected"
	case "unterminated string":
		message = "unfinished string"
	case "unterminated multiline string":
		message = "unfinished long string"
	case "invalid multiline comment":
		message = "unfinished long comment"
	case "illegal hexadecimal number":
		message = "malformed number"
	}
	return refusal{line, fmt.Sprintf("%s near '%s'", message, token)}
}

// finish readies a function, and those in it, to run. Its last constant becomes its chunk.
func (c *Chunk) finish(proto *lua.FunctionProto, marker string, self lua.LValue) {
	// The compiler leaves kilobytes of spare room in these.
	proto.Code, proto.DbgSourcePositions = slices.Clone(proto.Code), slices.Clone(proto.DbgSourcePositions)
	proto.Constants = slices.Concat(proto.Constants, []lua.LValue{self})
	proto.DbgLocals, proto.DbgCalls = nil, nil
	const perFunction, perInstruction, perConstant = 1024, 32, 48 // bytes
	c.Size += perFunction + perInstruction*len(proto.Code) + perConstant*len(proto.Constants)

	for i, instruction := range proto.Code {
		// A table with no room at all would make room for 32 items, and 32 fields, at the first.
		const opcodeShift, sizes, fieldsShift = 26, 1<<18 - 1, 9
		if int(instruction>>opcodeShift) == lua.OP_NEWTABLE && instruction&sizes == 0 {
			proto.Code[i] |= 1<<fieldsShift | 4
		}
	}
	for i, constant := range proto.Constants {
		text, _ := constant.(lua.LString)
		if name, marked := strings.CutPrefix(string(text), marker); marked {
			c.links = append(c.links, link{&proto.Constants[i], name})
		}
		c.Size += len(text)
	}
	for _, inner := range proto.FunctionPrototypes {
		c.finish(inner, marker, self)
	}
}

func chunkOf(proto *lua.FunctionProto) *Chunk {
	return proto.Constants[len(proto.Constants)-1].(*lua.LUserData).Value.(*Chunk)
}

func (c *Chunk) siteAt(position int) site {
	if position > firstSite {
		return site{line: position}
	}
	return c.sites[firstSite-position]
}

// Link makes a chunk's calls go to the functions of other globals.
func (m *Machine) Link(chunk *Chunk, globals *lua.LTable) {
	for _, l := range chunk.links {
		name, _, _ := strings.Cut(l.name, ";")
		f, missing := m.intrinsics[name], ""
		if f == nil {
			f, missing = resolve(globals, name)
		}
		if f == nil {
			f = m.Function(func(c Call) int { panic(c.noSuchGlobal(missing)) })
		}
		f = cmp.Or(m.shortcuts[shortcut{f, Fate(l.name[len(name):])}], f)
		*l.constant = f
	}
}

// resolve returns the function with a name such as math.floor, or else the part that is missing.
func resolve(globals *lua.LTable, name string) (f *lua.LFunction, missing string) {
	var found lua.LValue = globals
	for missing = range strings.SplitSeq(name, ".") {
		table, isTable := found.(*lua.LTable)
		if !isTable {
			return nil, missing
		}
		if found = Contents(table).RawGetString(missing); found == lua.LNil {
			break
		}
	}
	f, _ = found.(*lua.LFunction)
	return f, missing
}

// Shortcut has a cheaper function called in place of f, where f's result has some fate.
func (m *Machine) Shortcut(f *lua.LFunction, fate Fate, cheaper Builtin) {
	m.shortcuts[shortcut{f, fate}] = m.Function(cheaper)
}

package sandbox

import (
	"slices"
	"strconv"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// A lowering rewrites a syntax tree into one that gopher-lua 1.1.2 runs as Lua 5.1 would have run
// the first. Some operations become calls of *intrinsics*, which are Go functions (operators.go).
// Some statements become simpler ones, since its compiler gets them wrong.
//
//	this                          becomes                          or else
//	a .. b                        concat(a, b)                     1/3 has 16 digits, and strings no limit
//	#t, a % b                     length(t), modulo(a, b)          long lists and fractions come out wrong
//	g = 1                         setGlobal(1), which fails        a script changes the globals
//	for i = 1, n                  for i = 1, bound(n)              n cannot be a string
//	a, b = b, a                   local x, y = b, a; b = y; a = x  both get b
//	for k in next, t              local f, s, c = next, t; for...  c is whatever its register held
//	local f = function ... end    the same, and a nil after it     the function sees the new f
//	while c do                    while true do if not c then...   see padded
//
// e2e/scripts has a case for each rule, and makes up programs to find any that is missing.
type lowering struct {
	marker  string
	globals *lua.LTable
	chunk   *Chunk
	params  []string // of the main function

	scope *scope
	depth int // in the tree
	cost  int // of compiling, in comparisons of constants
}

// A scope is a function that is being lowered.
type scope struct {
	outer     *scope
	params    *ast.ParList
	locals    []string // those that are visible
	constants map[string]struct{}
	loop      *loop // the innermost
}

type loop struct{ hasBreak, hasClosure bool }

// These bound the compiler's stack, time and memory. It searches a list for each constant.
const (
	maxDepth     = 1000
	maxLocals    = 200
	maxCost      = 1 << 30
	functionCost = 1 << 16
)

func (l *lowering) main(body []ast.Stmt, params []string) ast.Expr {
	f := &ast.FunctionExpr{ParList: &ast.ParList{Names: params}, Stmts: body}
	l.params = params
	l.function(f)
	return f
}

func (l *lowering) function(f *ast.FunctionExpr) {
	l.charge(f, functionCost)
	if l.scope != nil && l.scope.loop != nil {
		l.scope.loop.hasClosure = true
	}
	l.scope = &scope{outer: l.scope, params: f.ParList, constants: map[string]struct{}{}}
	l.declare(f, f.ParList.Names...)
	if f.ParList.HasVargs {
		l.declare(f, "arg")
	}
	f.Stmts = l.statements(f.Stmts)
	l.scope = l.scope.outer
}

func (l *lowering) charge(at ast.PositionHolder, cost int) {
	if l.cost += cost; l.cost > maxCost {
		panic(refusal{at.Line(), "chunk has too many constants or functions"})
	}
}

func (l *lowering) descend(at ast.PositionHolder) {
	if l.depth++; l.depth > maxDepth {
		panic(refusal{at.Line(), "chunk has too many syntax levels"})
	}
}

func (l *lowering) declare(at ast.PositionHolder, names ...string) {
	if l.scope.locals = append(l.scope.locals, names...); len(l.scope.locals) > maxLocals {
		panic(refusal{l.chunk.siteAt(at.Line()).line, "function has more than 200 local variables"})
	}
}

// kindOf says whether a name is that of a local, an upvalue or a global.
func (l *lowering) kindOf(name string) string {
	for s, kind := l.scope, "local"; s != nil; s, kind = s.outer, "upvalue" {
		own := s.locals
		if s.outer == nil {
			own = own[len(l.params):]
		}
		if slices.Contains(own, name) {
			return kind
		}
	}
	return "global"
}

func (l *lowering) statements(list []ast.Stmt) []ast.Stmt {
	for i, s := range list {
		l.descend(s)
		list[i] = l.statement(s)
		l.depth--
	}
	return list
}

// block lowers statements that have a scope of their own, which starts with some names.
func (l *lowering) block(at ast.Stmt, list []ast.Stmt, names ...string) []ast.Stmt {
	visible := len(l.scope.locals)
	l.declare(at, names...)
	list = l.statements(list)
	l.scope.locals = l.scope.locals[:visible]
	return list
}

func (l *lowering) statement(statement ast.Stmt) ast.Stmt {
	switch s := statement.(type) {
	case *ast.AssignStmt:
		return l.assignment(s)
	case *ast.LocalAssignStmt:
		l.local(s)
	case *ast.FuncCallStmt:
		l.call(s.Expr.(*ast.FuncCallExpr), Ignored)
	case *ast.FuncDefStmt:
		return l.assignment(definition(s))
	case *ast.ReturnStmt:
		l.results(s.Exprs)
	case *ast.DoBlockStmt:
		s.Stmts = l.block(s, s.Stmts)
	case *ast.IfStmt:
		s.Condition = l.expression(s.Condition)
		s.Then = l.block(s, s.Then)
		s.Else = l.block(s, s.Else)
	case *ast.WhileStmt:
		exit := &ast.IfStmt{
			Condition: placed(&ast.UnaryNotOpExpr{Expr: l.expression(s.Condition)}, s), Then: []ast.Stmt{placed(&ast.BreakStmt{}, s)},
		}
		body := l.loop(s, func() []ast.Stmt { return l.block(s, s.Stmts) })
		s.Condition, s.Stmts = &ast.TrueExpr{}, padded(s, slices.Insert(body, 0, ast.Stmt(placed(exit, s))))
	case *ast.RepeatStmt:
		visible := len(l.scope.locals)
		s.Stmts = padded(s, l.loop(s, func() []ast.Stmt { return l.statements(s.Stmts) }))
		s.Condition = l.expression(s.Condition)
		l.scope.locals = l.scope.locals[:visible]
	case *ast.NumberForStmt:
		s.Init, s.Limit, s.Step = l.bound(s.Init, "initial value"), l.bound(s.Limit, "limit"), l.bound(s.Step, "step")
		s.Stmts = l.loop(s, func() []ast.Stmt { return l.block(s, s.Stmts, s.Name) })
	case *ast.GenericForStmt:
		var state temporaries
		l.expressions(s.Exprs)
		s.Exprs = state.hold(s, 3, s.Exprs...)
		s.Stmts = padded(s, l.loop(s, func() []ast.Stmt { return l.block(s, s.Stmts, s.Names...) }))
		return state.before(s, s)
	case *ast.BreakStmt:
		if l.scope.loop != nil {
			l.scope.loop.hasBreak = true
		}
	default:
		panic(refusal{s.Line(), "Lua 5.1 has no goto, and no labels"})
	}
	return statement
}

func (l *lowering) results(list []ast.Expr) {
	if len(list) == 1 && l.scope.outer == nil {
		if call, isCall := list[0].(*ast.FuncCallExpr); isCall {
			l.call(call, Returned)
			return
		}
	}
	l.expressions(list)
}

// loop lowers a loop's body. gopher-lua's break frees the variables that closures have captured
// only if one of those is at the top of the body. So that gets one: a function that names itself.
func (l *lowering) loop(at ast.Stmt, body func() []ast.Stmt) []ast.Stmt {
	outer, this := l.scope.loop, new(loop)
	l.scope.loop = this
	list := body()
	l.scope.loop = outer
	if !this.hasBreak || !this.hasClosure {
		return list
	}
	const name = "(captured)"
	f := &ast.FunctionExpr{ParList: &ast.ParList{}, Stmts: []ast.Stmt{&ast.ReturnStmt{Exprs: []ast.Expr{&ast.IdentExpr{Value: name}}}}}
	return slices.Insert(list, 0, ast.Stmt(&ast.LocalAssignStmt{Names: []string{name}, Exprs: []ast.Expr{placed(f, at)}}))
}

// padded makes sure that a loop does not start with a jump. The compiler follows a jump to a jump,
// and misreads the second if it comes earlier in the code.
func padded(at ast.Stmt, body []ast.Stmt) []ast.Stmt {
	return slices.Insert(body, 0, ast.Stmt(placed(&ast.LocalAssignStmt{Names: []string{"(padding)"}}, at)))
}

func (l *lowering) bound(e ast.Expr, what string) ast.Expr {
	switch e.(type) {
	case nil:
		return nil
	case *ast.NumberExpr:
		return l.expression(e)
	}
	return l.intrinsic("#bound", e.Line(), e, placed(&ast.StringExpr{Value: what}, e))
}

func (l *lowering) local(s *ast.LocalAssignStmt) {
	if s.LastLine() != 0 { // only "local function" has one
		l.declare(s, s.Names...)
		l.expressions(s.Exprs)
		return
	}
	l.expressions(s.Exprs)
	l.declare(s, s.Names...)
	if len(s.Exprs) == 1 {
		if _, isFunction := s.Exprs[0].(*ast.FunctionExpr); isFunction {
			s.Exprs = append(s.Exprs, placed(&ast.NilExpr{}, s))
		}
	}
}

// definition returns the assignment that "function a.b:c() end" stands for.
func definition(s *ast.FuncDefStmt) *ast.AssignStmt {
	target := s.Name.Func
	if target == nil {
		target = placed(&ast.AttrGetExpr{Object: s.Name.Receiver, Key: placed(&ast.StringExpr{Value: s.Name.Method}, s)}, s)
		s.Func.ParList.Names = slices.Insert(s.Func.ParList.Names, 0, "self")
	}
	return placed(&ast.AssignStmt{Lhs: []ast.Expr{target}, Rhs: []ast.Expr{s.Func}}, s)
}

func (l *lowering) assignment(s *ast.AssignStmt) ast.Stmt {
	l.expressions(s.Lhs)
	l.expressions(s.Rhs)
	// gopher-lua works out "x = a or b" in x's own register, while b may have yet to read x.
	_, isLogical := s.Rhs[0].(*ast.LogicalOpExpr)
	_, toVariable := s.Lhs[0].(*ast.IdentExpr)
	if len(s.Lhs) == 1 && len(s.Rhs) == 1 && (!isLogical || !toVariable) {
		return l.store(s.Lhs[0], s.Rhs[0])
	}
	var held temporaries
	for _, target := range s.Lhs {
		if field, isField := target.(*ast.AttrGetExpr); isField {
			both := held.hold(s, 2, field.Object, field.Key)
			field.Object, field.Key = both[0], both[1]
		}
	}
	var stores []ast.Stmt
	for i, value := range slices.Backward(held.hold(s, len(s.Lhs), s.Rhs...)) {
		stores = append(stores, l.store(s.Lhs[i], value))
	}
	return held.before(s, stores...)
}

// store returns the assignment of one value, which has been lowered, as has the target.
func (l *lowering) store(target, value ast.Expr) ast.Stmt {
	// In parentheses, a call would be made in the register of the variable, on top of those after it.
	truncate(value, false)
	if name, isName := target.(*ast.IdentExpr); isName && l.kindOf(name.Value) == "global" {
		fail := placed(&ast.FuncCallExpr{Func: l.linked("#setGlobal", name), Args: []ast.Expr{value}}, name)
		return placed(&ast.FuncCallStmt{Expr: fail}, name)
	}
	return placed(&ast.AssignStmt{Lhs: []ast.Expr{target}, Rhs: []ast.Expr{value}}, target)
}

// temporaries are local variables that the source cannot name.
type temporaries struct {
	declarations []ast.Stmt
	count        int
}

// hold works out some values into n new temporaries.
func (t *temporaries) hold(at ast.Stmt, n int, values ...ast.Expr) (variables []ast.Expr) {
	declaration := placed(&ast.LocalAssignStmt{Exprs: values}, at)
	for range n {
		t.count++
		name := "(" + strconv.Itoa(t.count) + ")"
		declaration.Names = append(declaration.Names, name)
		variables = append(variables, placed(&ast.IdentExpr{Value: name}, at))
	}
	t.declarations = append(t.declarations, declaration)
	return variables
}

// before returns a block of the temporaries and the statements that use them.
func (t *temporaries) before(at ast.Stmt, uses ...ast.Stmt) ast.Stmt {
	return placed(&ast.DoBlockStmt{Stmts: append(t.declarations, uses...)}, at)
}

// placed gives a new node the line of an old one.
func placed[Node ast.PositionHolder](node Node, at ast.PositionHolder) Node {
	node.SetLine(at.Line())
	return node
}

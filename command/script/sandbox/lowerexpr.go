package sandbox

import (
	"slices"
	"strconv"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

func (l *lowering) expressions(list []ast.Expr) {
	for i, e := range list {
		list[i] = l.expression(e)
	}
}

func (l *lowering) expression(expression ast.Expr) ast.Expr {
	l.descend(expression)
	defer func() { l.depth-- }()
	switch e := expression.(type) {
	case *ast.NumberExpr:
		n, ok := parseNumber(e.Value) // gopher-lua would read 0010 as octal
		if !ok {
			panic(refusal{e.Line(), "malformed number near '" + e.Value + "'"})
		}
		e.Value = strconv.FormatFloat(n, 'e', -1, 64)
		l.constant(e, e.Value)
	case *ast.StringExpr:
		l.constant(e, e.Value)
	case *ast.IdentExpr:
		l.constant(e, e.Value)
	case *ast.Comma3Expr:
		if l.scope.outer == nil {
			l.scope.params.HasVargs = true
		}
	case *ast.FunctionExpr:
		l.function(e)
	case *ast.TableExpr:
		return l.table(e)
	case *ast.FuncCallExpr:
		l.call(e, "")
	case *ast.AttrGetExpr:
		position := l.site(e.Line(), e.Object)
		e.Object, e.Key = l.expression(e.Object), l.expression(e.Key)
		e.SetLine(position)
	case *ast.LogicalOpExpr:
		e.Lhs, e.Rhs = l.expression(e.Lhs), l.expression(e.Rhs)
	case *ast.RelationalOpExpr:
		e.SetLine(e.Rhs.Line())
		e.Lhs, e.Rhs = l.expression(e.Lhs), l.expression(e.Rhs)
	case *ast.ArithmeticOpExpr:
		if e.Operator == "%" {
			return l.intrinsic("#modulo", e.Rhs.Line(), e.Lhs, e.Rhs)
		}
		position := l.site(e.Rhs.Line(), e.Lhs, e.Rhs)
		e.Lhs, e.Rhs = l.expression(e.Lhs), l.expression(e.Rhs)
		e.SetLine(position)
	case *ast.StringConcatOpExpr:
		parts := concatenated(e)
		return l.intrinsic("#concat", parts[len(parts)-1].Line(), parts...)
	case *ast.UnaryLenOpExpr:
		return l.intrinsic("#length", e.Line(), e.Expr)
	case *ast.UnaryMinusOpExpr:
		position := l.site(e.Line(), e.Expr)
		e.Expr = l.expression(e.Expr)
		e.SetLine(position)
	case *ast.UnaryNotOpExpr:
		e.Expr = l.expression(e.Expr)
	}
	return expression
}

// concatenated returns the operands of a .. b .. c.
func concatenated(e ast.Expr) (parts []ast.Expr) {
	for {
		pair, isPair := e.(*ast.StringConcatOpExpr)
		if !isPair {
			return append(parts, e)
		}
		parts, e = append(parts, pair.Lhs), pair.Rhs
	}
}

func (l *lowering) constant(at ast.Expr, text string) {
	l.scope.constants[text] = struct{}{}
	l.charge(at, len(l.scope.constants))
}

// site records an operation whose operands have yet to be lowered, and returns its position.
func (l *lowering) site(line int, operands ...ast.Expr) int {
	s := site{line, make([]operand, len(operands))}
	for i, e := range operands {
		s.operands[i] = l.describe(e)
	}
	l.chunk.sites = append(l.chunk.sites, s)
	return firstSite - (len(l.chunk.sites) - 1)
}

func (l *lowering) describe(expression ast.Expr) operand {
	switch e := expression.(type) {
	case *ast.IdentExpr:
		return operand{l.kindOf(e.Value), e.Value}
	case *ast.AttrGetExpr:
		if key, isString := e.Key.(*ast.StringExpr); isString {
			return operand{"field", key.Value}
		}
		return operand{"field", "?"}
	}
	return operand{}
}

// linked returns a constant that Link will fill in.
func (l *lowering) linked(name string, at ast.PositionHolder) ast.Expr {
	return placed(&ast.StringExpr{Value: l.marker + name}, at)
}

// intrinsic lowers some operands, and returns the call of an intrinsic on them.
func (l *lowering) intrinsic(name string, line int, operands ...ast.Expr) ast.Expr {
	call := &ast.FuncCallExpr{Args: operands, AdjustRet: true}
	call.SetLine(l.site(line, operands...))
	call.Func = l.linked(name, call)
	l.expressions(operands)
	truncate(operands[len(operands)-1], true)
	return call
}

// truncate says whether a call, or "...", gives just one value, as it does in parentheses.
func truncate(expression ast.Expr, toOne bool) {
	switch e := expression.(type) {
	case *ast.FuncCallExpr:
		e.AdjustRet = toOne
	case *ast.Comma3Expr:
		e.AdjustRet = toOne
	}
}

func givesMany(expression ast.Expr) bool {
	switch e := expression.(type) {
	case *ast.FuncCallExpr:
		return !e.AdjustRet
	case *ast.Comma3Expr:
		return !e.AdjustRet
	}
	return false
}

func (l *lowering) call(e *ast.FuncCallExpr, fate Fate) {
	if e.Func == nil {
		position := l.site(e.Line(), nil, e.Receiver)
		l.chunk.siteAt(position).operands[0] = operand{"method", e.Method}
		l.constant(e, e.Method)
		e.Receiver = l.expression(e.Receiver)
		e.SetLine(position)
	} else {
		position := l.site(e.Line(), e.Func)
		if name := l.globalFunction(e.Func); name != "" {
			e.Func = l.linked(name+string(fate), e)
		} else {
			e.Func = l.expression(e.Func)
		}
		e.SetLine(position)
	}
	l.expressions(e.Args)
}

// globalFunction returns the name of the global function that an expression spells, if it does.
func (l *lowering) globalFunction(e ast.Expr) string {
	if l.scope.outer == nil && len(l.params) == 0 {
		return "" // such code runs once, and perhaps with other globals
	}
	field := ""
	if index, isIndex := e.(*ast.AttrGetExpr); isIndex {
		key, isString := index.Key.(*ast.StringExpr)
		if !isString {
			return ""
		}
		e, field = index.Object, "."+key.Value
	}
	if name, isName := e.(*ast.IdentExpr); isName && l.kindOf(name.Value) == "global" {
		if f, last := resolve(l.globals, name.Value+field); f != nil && (field == "" || field[1:] == last) {
			return name.Value + field
		}
	}
	return ""
}

// table lowers a constructor. gopher-lua stores its items in batches, and loses count if a full
// batch is followed by a field, or by a call that gives many.
func (l *lowering) table(e *ast.TableExpr) ast.Expr {
	const maxBatches = 511
	var fields, items []*ast.Field
	for i, f := range e.Fields {
		if f.Key != nil {
			f.Key, fields = l.expression(f.Key), append(fields, f)
		} else {
			items = append(items, f)
		}
		f.Value = l.expression(f.Value)
		if f.Key != nil || i < len(e.Fields)-1 {
			truncate(f.Value, true)
		}
	}
	switch batch := lua.FieldsPerFlush; {
	case len(items) < batch:
		return e
	case len(items) > maxBatches*batch:
		panic(refusal{e.Line(), "constructor has more than " + strconv.Itoa(maxBatches*batch) + " items"})
	}
	e.Fields = slices.Concat(fields, items)
	last := items[len(items)-1].Value
	if !givesMany(last) {
		return e
	}
	e.Fields = e.Fields[:len(e.Fields)-1]
	from := placed(&ast.NumberExpr{Value: strconv.Itoa(len(items))}, e)
	return placed(&ast.FuncCallExpr{Func: l.linked("#fill", e), Args: []ast.Expr{e, from, last}, AdjustRet: true}, e)
}

package script

import (
	"math"
	"slices"
	"strconv"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/cellserver/cellserver/internal/script/lualib"
)

func (r *rewriter) expressions(list []ast.Expr) {
	for i, e := range list {
		list[i] = r.expression(e)
	}
}

func (r *rewriter) expression(expression ast.Expr) ast.Expr {
	if !r.descend(expression) {
		return expression
	}
	defer func() { r.depth-- }()
	switch e := expression.(type) {
	case *ast.NumberExpr:
		return r.number(e)
	case *ast.StringExpr:
		r.constant(e, e.Value)
		r.place(e)
	case *ast.IdentExpr:
		if r.kindOf(e.Value) == "global" {
			r.constant(e, e.Value)
		}
		r.place(e)
	case *ast.AttrGetExpr:
		return r.index(e)
	case *ast.FuncCallExpr:
		r.call(e)
	case *ast.FunctionExpr:
		r.function(e)
	case *ast.TableExpr:
		return r.table(e)
	case *ast.LogicalOpExpr:
		r.operation(e, &e.Lhs, &e.Rhs)
	case *ast.RelationalOpExpr:
		r.operation(e, &e.Lhs, &e.Rhs)
	case *ast.ArithmeticOpExpr:
		r.operation(e, &e.Lhs, &e.Rhs)
		if e.Operator == "%" {
			return r.operator(e, "%", modulo, e.Lhs, e.Rhs)
		}
	case *ast.StringConcatOpExpr:
		return r.concatenation(e)
	case *ast.UnaryMinusOpExpr:
		r.operation(e, &e.Expr)
	case *ast.UnaryNotOpExpr:
		r.operation(e, &e.Expr)
	case *ast.UnaryLenOpExpr:
		r.operation(e, &e.Expr)
		return r.operator(e, "#", length, e.Expr)
	default:
		r.place(e)
	}
	return expression
}

// operation rewrites a node's operands, and names them in its site.
func (r *rewriter) operation(node ast.Expr, operands ...*ast.Expr) {
	names := make([]string, len(operands))
	for i, operand := range operands {
		names[i] = r.describe(*operand)
		*operand = r.expression(*operand)
	}
	node.SetLine(r.sites[len(r.sites)-1].line) // Lua blames the line where the operands end
	r.place(node, names...)
}

func (r *rewriter) describe(operand ast.Expr) string {
	switch e := operand.(type) {
	case *ast.IdentExpr:
		return r.kindOf(e.Value) + " '" + e.Value + "'"
	case *ast.AttrGetExpr:
		if key, ok := e.Key.(*ast.StringExpr); ok {
			return "field '" + key.Value + "'"
		}
		return "field '?'"
	}
	return ""
}

func (r *rewriter) kindOf(name string) string {
	for s, kind := r.scope, "local"; s != nil; s, kind = s.outer, "upvalue" {
		if slices.Contains(s.locals, name) {
			return kind
		}
	}
	return "global"
}

func (r *rewriter) constant(node ast.Expr, text string) {
	r.scope.constants[text] = struct{}{}
	r.constantSearch += len(r.scope.constants)
	if r.constantSearch > maxConstantSearch {
		r.fail(node.Line(), "constant table overflow")
	}
}

// number spells a literal so that Go's rules read it as Lua's do: 010 is ten.
func (r *rewriter) number(e *ast.NumberExpr) ast.Expr {
	n, ok := lualib.ParseNumber(e.Value)
	if !ok {
		r.fail(e.Line(), "malformed number near '"+e.Value+"'")
	}
	e.Value = strconv.FormatFloat(n, 'e', -1, 64)
	if math.IsInf(n, 0) {
		e.Value = "inf"
	}
	r.constant(e, e.Value)
	r.place(e)
	return e
}

func (r *rewriter) call(e *ast.FuncCallExpr) {
	if e.Func != nil {
		r.operation(e, &e.Func)
	} else {
		r.constant(e, e.Method)
		receiver := r.describe(e.Receiver)
		e.Receiver = r.expression(e.Receiver)
		r.place(e, receiver, "method '"+e.Method+"'")
	}
	r.expressions(e.Args)
}

// operator returns a call of a Go function with one value for each operand.
func (r *rewriter) operator(origin ast.Expr, name string, run lua.LGFunction, operands ...ast.Expr) *ast.FuncCallExpr {
	name = r.secret + name
	if r.operators[name] == nil {
		r.operators[name] = &lua.LFunction{IsG: true, GFunction: run}
	}
	keepFirstValue(operands[len(operands)-1])
	return at(origin, &ast.FuncCallExpr{Func: at(origin, &ast.StringExpr{Value: name}), Args: operands, AdjustRet: true})
}

// keepFirstValue puts an expression in parentheses.
func keepFirstValue(expression ast.Expr) {
	switch e := expression.(type) {
	case *ast.FuncCallExpr:
		e.AdjustRet = true
	case *ast.Comma3Expr:
		e.AdjustRet = true
	}
}

// concatenation makes one call of a whole chain.
func (r *rewriter) concatenation(e *ast.StringConcatOpExpr) ast.Expr {
	var places []*ast.Expr
	for link, more := e, true; more; {
		places = append(places, &link.Lhs)
		rest := &link.Rhs
		link, more = link.Rhs.(*ast.StringConcatOpExpr)
		if !more {
			places = append(places, rest)
		}
	}
	r.operation(e, places...)
	operands := make([]ast.Expr, len(places))
	for i, place := range places {
		operands[i] = *place
	}
	return r.operator(e, "..", concatenate, operands...)
}

package script

import (
	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/cellserver/cellserver/internal/script/tables"
)

// The interpreter is left only the keys that it cannot misplace. See package tables.

func isName(key ast.Expr) bool {
	_, ok := key.(*ast.StringExpr)
	return ok
}

func getIndex(L *lua.LState) int { return give(L, tables.Index(L, L.Get(1), L.Get(2))) }

func setIndex(L *lua.LState) int {
	tables.Assign(L, L.Get(1), L.Get(2), L.Get(3))
	return 0
}

// target rewrites what is assigned to, and leaves it assignable.
func (r *rewriter) target(target ast.Expr) {
	if e, ok := target.(*ast.AttrGetExpr); ok {
		r.operation(e, &e.Object)
		e.Key = r.expression(e.Key)
	} else {
		r.expression(target)
	}
}

// store assigns one value to a rewritten target.
func (r *rewriter) store(origin ast.Stmt, target, value ast.Expr) ast.Stmt {
	if e, ok := target.(*ast.AttrGetExpr); ok && !isName(e.Key) {
		return at(origin, &ast.FuncCallStmt{Expr: r.operator(e, "[]=", setIndex, e.Object, e.Key, value)})
	}
	return at(origin, &ast.AssignStmt{Lhs: []ast.Expr{target}, Rhs: []ast.Expr{value}})
}

func (r *rewriter) index(e *ast.AttrGetExpr) ast.Expr {
	r.target(e)
	number, isNumber := e.Key.(*ast.NumberExpr)
	if isName(e.Key) || isNumber && number.Value == "1e+00" {
		return e
	}
	call := r.operator(e, "[]", getIndex, e.Object, e.Key)
	_, isVariable := e.Key.(*ast.IdentExpr)
	if list := r.describe(e.Object); (isNumber || isVariable) && (list == "global 'KEYS'" || list == "global 'ARGV'") {
		return at(e, &ast.LogicalOpExpr{Operator: "or", Lhs: e, Rhs: call})
	}
	return call
}

// table leaves the compiler only constructors with names for keys and less than one
// batch of items, since it misplaces what follows a full batch. Any other becomes
// filler()(true, items...)(false, key, value, key, value...)().
func (r *rewriter) table(e *ast.TableExpr) ast.Expr {
	const batch = 32
	items, onlyNames := 0, true
	for i, field := range e.Fields {
		if field.Key != nil {
			field.Key = r.expression(field.Key)
			onlyNames = onlyNames && isName(field.Key)
		} else {
			items++
		}
		field.Value = r.expression(field.Value)
		if field.Key != nil || i < len(e.Fields)-1 {
			keepFirstValue(field.Value)
		}
	}
	r.place(e)
	if items <= batch && onlyNames {
		return e
	}
	chain, links := r.operator(e, "{}", filler, at(e, &ast.NilExpr{})), 0
	for i, field := range e.Fields {
		keyed := field.Key != nil
		if i == 0 || len(chain.Args) > batch || keyed != (e.Fields[i-1].Key != nil) {
			var areItems ast.Expr = &ast.TrueExpr{}
			if keyed {
				areItems = &ast.FalseExpr{}
			}
			chain = at(e, &ast.FuncCallExpr{Func: chain, Args: []ast.Expr{at(e, areItems)}})
			links++
		}
		if keyed {
			chain.Args = append(chain.Args, field.Key)
		}
		chain.Args = append(chain.Args, field.Value)
	}
	if links > 10*maxSyntaxDepth {
		r.fail(r.sites[e.Line()].line, "too many items in a constructor")
	}
	return at(e, &ast.FuncCallExpr{Func: chain, AdjustRet: true})
}

// filler returns a function that takes items, or keys and values, as its first
// argument says, and returns itself. Given nothing, it returns the table of them all.
func filler(L *lua.LState) int {
	table := newTable(0, 0)
	var items []lua.LValue
	fill := &lua.LFunction{IsG: true}
	fill.GFunction = func(L *lua.LState) int {
		switch L.Get(1) {
		case lua.LTrue:
			for i := 2; i <= L.GetTop(); i++ {
				items = append(items, L.Get(i))
			}
		case lua.LFalse:
			for i := 2; i < L.GetTop(); i += 2 {
				tables.Assign(L, table, L.Get(i), L.Get(i+1))
			}
		default:
			tables.Fill(table, items)
			return give(L, table)
		}
		return give(L, fill)
	}
	return give(L, fill)
}

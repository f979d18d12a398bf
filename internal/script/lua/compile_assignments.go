package lua

import (
	"slices"

	"github.com/yuin/gopher-lua/ast"
)

// A place is what is assigned to: a variable with its index, or a key of a table. A global has only a key.
type place struct {
	kind       variableKind
	index      uint8
	table, key operand
}

func (c *compiler) place(e ast.Expr) place {
	if name, isName := e.(*ast.IdentExpr); isName {
		kind, index := c.resolve(name.Value)
		return place{kind: kind, index: index, key: constant(String(c.spelling(name.Value)))}
	}
	item := e.(*ast.AttrGetExpr)
	table := c.loaded(c.operand(item.Object))
	return place{kind: field, table: table, key: c.operand(item.Key)}
}

func (c *compiler) store(p place, value operand) {
	if p.kind == local {
		c.move(value, p.index)
		return
	}
	free := c.free
	from := c.loaded(value).register
	switch {
	case p.kind == captured:
		c.emit(instruction{op: opSetUpvalue, a: from, b: p.index})
	case p.kind == global:
		c.emit(instruction{op: opSetGlobal, a: from, d: c.constantIndex(p.key.value)})
	case p.key.isConstant && p.key.value.IsString():
		c.emit(instruction{op: opSetField, a: p.table.register, c: from, d: c.constantIndex(p.key.value)}, p.table)
	default:
		c.emit(instruction{op: opSetIndex, a: p.table.register, b: c.loaded(p.key).register, c: from}, p.table)
	}
	c.free = free
}

func (c *compiler) assignOne(p place, e ast.Expr) {
	if p.kind == local {
		c.into(e, p.index)
	} else {
		c.store(p, c.operand(e))
	}
}

// assignment works out the places and then the values, and stores from the right, as Lua 5.1 does.
func (c *compiler) assignment(s *ast.AssignStmt) {
	if len(s.Lhs) > maxRegisters {
		c.refuseMoreThan(c.scope, maxRegisters, "variables in assignment")
	}
	places := make([]place, len(s.Lhs))
	for i, e := range s.Lhs {
		places[i] = c.place(e)
		if places[i].kind == local {
			c.copyBeforeChange(places[i].index, places[:i])
		}
	}
	first, last := c.free, len(places)-1
	if len(s.Rhs) == len(places) {
		for _, e := range s.Rhs[:last] {
			c.push(e)
		}
		c.assignOne(places[last], s.Rhs[last])
		places = places[:last]
	} else {
		c.pushExactly(s.Rhs, len(places))
	}
	for i, p := range slices.Backward(places) {
		c.store(p, operand{register: first + uint8(i)})
	}
}

// copyBeforeChange lets the places that use a local as their table or key keep its old value.
func (c *compiler) copyBeforeChange(register uint8, places []place) {
	var copied operand
	for i := range places {
		for _, o := range []*operand{&places[i].table, &places[i].key} {
			if o.kind != local || o.register != register {
				continue
			}
			if copied.kind == unnamed {
				copied = c.move(*o, c.reserve(1))
			}
			*o = copied
		}
	}
}

func (c *compiler) localAssignment(s *ast.LocalAssignStmt) {
	// Only its last line tells "local function f", which can see itself, from "local f = function".
	if s.LastLine() != 0 {
		c.declareNew(s.Names...)
		c.into(s.Exprs[0], c.free-1)
		return
	}
	c.checkRoomForLocals(len(s.Names))
	c.pushExactly(s.Exprs, len(s.Names))
	c.declare(s.Names...)
}

func (c *compiler) definition(s *ast.FuncDefStmt) {
	name := s.Name.Func
	var self []string
	if name == nil {
		name, self = &ast.AttrGetExpr{Object: s.Name.Receiver, Key: &ast.StringExpr{Value: s.Name.Method}}, []string{"self"}
	}
	target, function := c.place(name), operand{register: c.reserve(1)}
	c.closure(c.function(s.Func, self...), function.register)
	c.store(target, function)
	c.lines[len(c.lines)-1] = int32(s.Line())
}

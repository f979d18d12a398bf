package lua

import (
	"math"

	"github.com/yuin/gopher-lua/ast"
)

// branch returns jumps that are taken if the expression's truth is when. Otherwise the code goes on.
func (c *compiler) branch(e ast.Expr, when bool) (jumps []int32) {
	c.descend(e)
	free := c.free
	switch e := e.(type) {
	case *ast.UnaryNotOpExpr:
		jumps = c.branch(e.Expr, !when)
	case *ast.LogicalOpExpr:
		jumps = c.branchOnEither(e, when)
	case *ast.RelationalOpExpr:
		jumps = []int32{c.compare(e, when)}
	default:
		jumps = c.test(c.operand(e), when)
	}
	c.free = free
	c.ascend()
	return jumps
}

func (c *compiler) branchOnEither(e *ast.LogicalOpExpr, when bool) []int32 {
	decisive := e.Operator == "or" // the truth of the left side that makes the right needless
	early := c.branch(e.Lhs, decisive)
	late := c.branch(e.Rhs, when)
	if when == decisive {
		return append(early, late...)
	}
	c.land(early...)
	return late
}

func (c *compiler) test(o operand, when bool) []int32 {
	switch {
	case !o.isConstant:
		return []int32{c.emitTest(instruction{op: opTest, a: o.register}, when)}
	case o.value.IsTrue() == when:
		return []int32{c.emit(instruction{op: opJump})}
	}
	return nil
}

func (c *compiler) emitTest(in instruction, when bool) int32 {
	if when {
		in.c = 1
	}
	return c.emit(in)
}

// A relation is the instructions for an operator.
type relation struct {
	ofRegisters, ofConstant opcode
	swapped, negated        bool
}

var relations = map[string]relation{
	"==": {ofRegisters: opEqual, ofConstant: opEqualConstant},
	"~=": {ofRegisters: opEqual, ofConstant: opEqualConstant, negated: true},
	"<":  {ofRegisters: opLess, ofConstant: opLessConstant},
	"<=": {ofRegisters: opLessOrEqual, ofConstant: opLessOrEqualConstant},
	">":  {ofRegisters: opLess, ofConstant: opGreaterConstant, swapped: true},
	">=": {ofRegisters: opLessOrEqual, ofConstant: opGreaterOrEqualConstant, swapped: true},
}

func (c *compiler) compare(e *ast.RelationalOpExpr, when bool) int32 {
	r := relations[e.Operator]
	when = when != r.negated
	left := c.loaded(c.operand(e.Lhs))
	right := c.operand(e.Rhs)
	if right.isNumeral() || right.isConstant && r.ofRegisters == opEqual {
		if index := c.constantIndex(right.value); index <= math.MaxUint8 {
			return c.emitTest(instruction{op: r.ofConstant, a: left.register, b: uint8(index)}, when)
		}
	}
	right = c.loaded(right)
	if r.swapped {
		left, right = right, left
	}
	return c.emitTest(instruction{op: r.ofRegisters, a: left.register, b: right.register}, when)
}

// truth makes a boolean of a comparison.
func (c *compiler) truth(e *ast.RelationalOpExpr, to uint8) {
	if c.isTemporary(to) && to == c.free-1 {
		c.free = to // for the left side
	}
	holds := c.compare(e, true)
	c.move(constant(False), to)
	end := c.emit(instruction{op: opJump})
	c.land(holds)
	c.move(constant(True), to)
	c.land(end)
}

// choice is the value of an and or an or.
func (c *compiler) choice(e *ast.LogicalOpExpr, to uint8) operand {
	decisive := e.Operator == "or"
	left := c.compute(e.Lhs, to)
	if left.isConstant && left.value.IsTrue() != decisive {
		return c.into(e.Rhs, to)
	}
	decided := c.test(c.move(left, to), decisive)
	c.into(e.Rhs, to)
	c.land(decided...)
	return operand{register: to}
}

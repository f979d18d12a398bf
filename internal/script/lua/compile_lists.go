package lua

import (
	"math/bits"

	"github.com/yuin/gopher-lua/ast"
)

// isMultiple is true of a call or ..., unless it is in parentheses.
func isMultiple(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.FuncCallExpr:
		return !e.AdjustRet
	case *ast.Comma3Expr:
		return !e.AdjustRet
	}
	return false
}

// pushMultiple leaves a number of an expression's values in new registers, or All above those in use.
func (c *compiler) pushMultiple(e ast.Expr, count int) {
	c.descend(e)
	first := c.reserve(1)
	if call, isCall := e.(*ast.FuncCallExpr); isCall {
		c.call(call, first, opCall, count)
	} else {
		c.varargs(first, count)
	}
	c.free = first
	c.reserve(max(count, 0))
	c.ascend()
}

// pushAll returns the number of values, or toTop.
func (c *compiler) pushAll(list []ast.Expr) uint8 {
	for i, e := range list {
		if i == len(list)-1 && isMultiple(e) {
			c.pushMultiple(e, All)
			return toTop
		}
		c.push(e)
	}
	return uint8(len(list))
}

// pushExactly drops the values beyond count, or adds nils.
func (c *compiler) pushExactly(list []ast.Expr, count int) {
	end := int(c.free) + count
	for i, e := range list {
		if i == len(list)-1 && isMultiple(e) {
			c.pushMultiple(e, max(count-i, 0))
		} else {
			c.push(e)
		}
	}
	if missing := end - int(c.free); missing > 0 {
		c.emit(instruction{op: opLoadNil, a: c.reserve(missing), b: uint8(missing)})
	}
	c.free = uint8(end)
}

func (c *compiler) varargs(to uint8, count int) {
	if !c.isVararg {
		c.refuse("cannot use '...' outside a vararg function near '...'")
	}
	c.usesVarargs = true
	c.emit(instruction{op: opVararg, a: to, d: int32(count)})
}

// call needs first to be the last register in use. The results begin there.
func (c *compiler) call(e *ast.FuncCallExpr, first uint8, op opcode, results int) {
	var callee operand
	if e.Func != nil {
		callee = c.into(e.Func, first)
		c.passLandmark()
	} else {
		callee = c.method(e.Receiver, c.spelling(e.Method), first)
	}
	line := c.line
	args := c.pushAll(e.Args)
	c.passLandmark()
	if args != toTop {
		args = c.free - first - 1
	}
	c.emitOnLine(line, instruction{op: op, a: first, b: args, d: int32(results)}, callee)
}

func (c *compiler) method(e ast.Expr, name string, first uint8) operand {
	receiver := c.compute(e, first)
	if receiver.isConstant {
		receiver = c.move(receiver, first)
	}
	c.reserve(1)
	c.passLandmark()
	c.emit(instruction{op: opSelf, a: first, b: receiver.register, d: c.constantIndex(String(name))}, receiver)
	return operand{register: first, kind: method, name: name}
}

// table needs its register to be the last in use. It stores the items in batches of Lua's
// size, since that decides which wins when a key is given twice.
func (c *compiler) table(e *ast.TableExpr, table uint8) {
	const batch = 50
	creation := c.emit(instruction{op: opNewTable, a: table})
	var stored, keyed int
	var pending uint8
	flush := func(count uint8) {
		c.emit(instruction{op: opSetList, a: table, b: count, d: int32(stored)})
		stored += int(pending)
		pending, c.free = 0, table+1
	}
	for i, f := range e.Fields {
		switch {
		case f.Key != nil:
			keyed++
			target := place{kind: field, table: operand{register: table}, key: c.operand(f.Key)}
			c.store(target, c.operand(f.Value))
			c.free = table + 1 + pending
		case i == len(e.Fields)-1 && isMultiple(f.Value):
			c.pushMultiple(f.Value, All)
			flush(toTop)
		default:
			c.push(f.Value)
			pending++
		}
		if pending == batch {
			flush(pending)
		}
	}
	c.passLandmark()
	if pending > 0 {
		flush(pending)
	}
	c.code[creation].d = int32(roundedUp(stored))
	if keyed > 0 {
		c.code[creation].b = uint8(1 + bits.Len(uint(keyed-1)))
	}
}

// roundedUp has four significant bits, like the size that Lua gives a constructor's array.
func roundedUp(n int) int {
	dropped := max(bits.Len(uint(n))-4, 0)
	return (n + 1<<dropped - 1) >> dropped << dropped
}

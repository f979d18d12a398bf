package lua

import (
	"math"
	"strings"

	"github.com/yuin/gopher-lua/ast"

	"github.com/cellserver/cellserver/internal/script/libc"
)

// An operand is the value of an expression: a constant, or else in a register.
type operand struct {
	isConstant bool
	value      Value
	register   uint8
	// kind and name are those of the variable that it was read from.
	kind variableKind
	name string
}

func constant(v Value) operand { return operand{isConstant: true, value: v} }

func (o operand) isNumeral() bool { return o.isConstant && o.value.IsNumber() }

// compute uses the register to if the value is neither a constant nor a local.
// If that register is a local's, only the last instruction writes it.
func (c *compiler) compute(e ast.Expr, to uint8) operand {
	c.descend(e)
	free := c.free
	o := c.computeByKind(e, to)
	c.free = free
	c.ascend()
	return o
}

func (c *compiler) computeByKind(e ast.Expr, to uint8) operand {
	switch e := e.(type) {
	case *ast.NilExpr:
		return constant(Nil)
	case *ast.TrueExpr:
		return constant(True)
	case *ast.FalseExpr:
		return constant(False)
	case *ast.NumberExpr:
		return c.numeral(e.Value)
	case *ast.StringExpr:
		return constant(String(c.spelling(e.Value)))
	case *ast.IdentExpr:
		return c.variable(e.Value, to)
	case *ast.AttrGetExpr:
		return c.field(e, to)
	case *ast.ArithmeticOpExpr:
		return c.arithmetic(e, to)
	case *ast.UnaryMinusOpExpr:
		return c.unary(opNegate, e.Expr, to)
	case *ast.UnaryNotOpExpr:
		return c.unary(opNot, e.Expr, to)
	case *ast.UnaryLenOpExpr:
		return c.unary(opLength, e.Expr, to)
	case *ast.StringConcatOpExpr:
		c.concat(e, to)
	case *ast.RelationalOpExpr:
		c.truth(e, to)
	case *ast.FunctionExpr:
		c.closure(c.function(e), to)
	case *ast.Comma3Expr:
		c.varargs(to, 1)
	default:
		return c.computeOnTop(e, to)
	}
	return operand{register: to}
}

// computeOnTop is for what writes its register early, or needs those after it.
func (c *compiler) computeOnTop(e ast.Expr, to uint8) operand {
	o := operand{register: c.onTop(to)}
	switch e := e.(type) {
	case *ast.LogicalOpExpr:
		o = c.choice(e, o.register)
	case *ast.TableExpr:
		c.table(e, o.register)
	case *ast.FuncCallExpr:
		c.call(e, o.register, opCall, 1)
	}
	return c.move(o, to)
}

// onTop returns a temporary register after which all are free: the given one if it can.
func (c *compiler) onTop(register uint8) uint8 {
	if c.isTemporary(register) && register == c.free-1 {
		return register
	}
	return c.reserve(1)
}

// operand reserves a register only if the value needs one.
func (c *compiler) operand(e ast.Expr) operand {
	to := c.reserve(1)
	o := c.compute(e, to)
	if o.isConstant || o.register != to {
		c.free = to
	}
	return o
}

// firstOperand is operand that may use the register of the result, so that a long chain needs no more.
func (c *compiler) firstOperand(e ast.Expr, result uint8) operand {
	if c.isTemporary(result) {
		return c.compute(e, result)
	}
	return c.operand(e)
}

// loaded puts a constant into a new register.
func (c *compiler) loaded(o operand) operand {
	if o.isConstant {
		return c.move(o, c.reserve(1))
	}
	return o
}

func (c *compiler) move(o operand, to uint8) operand {
	if o.isConstant {
		c.emit(instruction{op: opLoad, a: to, d: c.constantIndex(o.value)})
	} else if o.register != to {
		c.emit(instruction{op: opMove, a: to, b: o.register})
	}
	o.isConstant, o.register = false, to
	return o
}

// into leaves the value in the given register.
func (c *compiler) into(e ast.Expr, to uint8) operand { return c.move(c.compute(e, to), to) }

// push leaves the value in a new register.
func (c *compiler) push(e ast.Expr) operand { return c.into(e, c.reserve(1)) }

func (c *compiler) numeral(text string) operand {
	n, ok := libc.ParseNumber(text)
	if !ok {
		c.refuse("malformed number near '" + text + "'")
	}
	return constant(Number(n))
}

func (c *compiler) variable(name string, to uint8) operand {
	kind, index := c.resolve(name)
	name = c.spelling(name)
	switch kind {
	case local:
		to = index
	case captured:
		c.emit(instruction{op: opGetUpvalue, a: to, b: index})
	default:
		c.emit(instruction{op: opGetGlobal, a: to, d: c.constantIndex(String(name))})
	}
	return operand{register: to, kind: kind, name: name}
}

func (c *compiler) field(e *ast.AttrGetExpr, to uint8) operand {
	object := c.loaded(c.firstOperand(e.Object, to))
	key := c.operand(e.Key)
	in, name := instruction{a: to, b: object.register}, "?"
	switch n := key.value.Float(); {
	case key.isConstant && key.value.IsString():
		in.op, in.d, name = opGetField, c.constantIndex(key.value), key.value.text()
	case key.isNumeral() && 1 <= n && n <= math.MaxInt32 && n == math.Trunc(n):
		in.op, in.d = opGetItem, int32(n)
	default:
		in.op, in.c = opGetIndex, c.loaded(key).register
	}
	c.emit(in, object)
	return operand{register: to, kind: field, name: name}
}

func (c *compiler) arithmetic(e *ast.ArithmeticOpExpr, to uint8) operand {
	op := opAdd + opcode(strings.Index("+-*/%^", e.Operator))
	left := c.firstOperand(e.Lhs, to)
	right := c.operand(e.Rhs)
	if left.isNumeral() && right.isNumeral() {
		x, y := left.value.Float(), right.value.Float()
		if result := calculate(op, x, y); !math.IsNaN(result) && (op != opDivide || y != 0) {
			return constant(Number(result))
		}
	}
	if right.isNumeral() {
		index := c.constantIndex(right.value)
		left = c.loaded(left)
		c.emit(instruction{op: op - opAdd + opAddConstant, a: to, b: left.register, d: index}, left)
	} else {
		left, right = c.loaded(left), c.loaded(right)
		c.emit(instruction{op: op, a: to, b: left.register, c: right.register}, left, right)
	}
	return operand{register: to}
}

func (c *compiler) unary(op opcode, e ast.Expr, to uint8) operand {
	o := c.firstOperand(e, to)
	switch {
	case op == opNegate && o.isNumeral():
		return constant(Number(-o.value.Float()))
	case op == opNot && o.isConstant:
		return constant(Bool(!o.value.IsTrue()))
	}
	o = c.loaded(o)
	c.emit(instruction{op: op, a: to, b: o.register}, o)
	return operand{register: to}
}

// concat joins a whole chain at once.
func (c *compiler) concat(e *ast.StringConcatOpExpr, to uint8) {
	parts := []operand{c.into(e.Lhs, c.onTop(to))}
	for {
		rest, goesOn := e.Rhs.(*ast.StringConcatOpExpr)
		if !goesOn {
			break
		}
		e = rest
		parts = append(parts, c.push(e.Lhs))
	}
	parts = append(parts, c.push(e.Rhs))
	c.emit(instruction{op: opConcat, a: to, b: parts[0].register, c: c.free - 1}, parts...)
}

func (c *compiler) closure(p *Proto, to uint8) {
	c.emit(instruction{op: opClosure, a: to, d: int32(len(c.inner))})
	c.inner = append(c.inner, p)
}

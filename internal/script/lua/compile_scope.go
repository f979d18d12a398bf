package lua

import (
	"fmt"
	"slices"
)

const maxLocals, maxUpvalues = 200, 60

// A scope is a function that is being compiled.
type scope struct {
	*Proto
	outer     *scope
	firstLine int
	// locals have the first registers. Those after them, up to free, hold the parts of expressions.
	locals          []*variable
	free            uint8
	upvalues        []*variable
	constantIndexes map[constantKey]int32
	loop            *loop // the innermost, or nil
	usesVarargs     bool
}

// A variable is a local one.
type variable struct {
	name               string
	owner              *scope
	shadowed           *variable
	register           uint8
	isUsed, isCaptured bool
}

// reserve takes registers, and returns the first.
func (c *compiler) reserve(count int) uint8 {
	first := c.free
	if int(first)+count > maxRegisters {
		c.refuse("function or expression too complex")
	}
	c.free += uint8(count)
	c.registers = max(c.registers, int(c.free))
	return first
}

func (c *compiler) isTemporary(register uint8) bool { return int(register) >= len(c.locals) }

// declare names the registers that follow the locals, and have been reserved.
func (c *compiler) declare(names ...string) {
	for _, name := range names {
		v := &variable{name: name, owner: c.scope, shadowed: c.visible[name], register: uint8(len(c.locals))}
		c.locals, c.visible[name] = append(c.locals, v), v
	}
}

// declareNew reserves the registers too.
func (c *compiler) declareNew(names ...string) {
	c.checkRoomForLocals(len(names))
	c.reserve(len(names))
	c.declare(names...)
}

func (c *compiler) checkRoomForLocals(count int) {
	if len(c.locals)+count > maxLocals {
		c.refuseMoreThan(c.scope, maxLocals, "local variables")
	}
}

func (c *compiler) refuseMoreThan(s *scope, limit int, what string) {
	function := "main function"
	if s.outer != nil {
		function = fmt.Sprint("function at line ", s.firstLine)
	}
	c.refuse(fmt.Sprintf("%s has more than %d %s", function, limit, what))
}

// closeFrom gives closures their own copies of the locals from first on, if any has been captured so far.
func (c *compiler) closeFrom(first int) {
	if slices.ContainsFunc(c.locals[first:], func(v *variable) bool { return v.isCaptured }) {
		c.emit(instruction{op: opClose, a: uint8(first)})
	}
}

// forget ends the locals from first on.
func (c *compiler) forget(first int) {
	for _, v := range slices.Backward(c.locals[first:]) {
		c.visible[v.name] = v.shadowed
	}
	c.locals, c.free = c.locals[:first], uint8(first)
}

// resolve says what a name means, and the index of its register or upvalue.
func (c *compiler) resolve(name string) (kind variableKind, index uint8) {
	v := c.visible[name]
	if v == nil {
		return global, 0
	}
	v.isUsed = true
	if v.owner == c.scope {
		return local, v.register
	}
	return captured, c.capture(c.scope, v)
}

func (c *compiler) capture(s *scope, v *variable) uint8 {
	if i := slices.Index(s.upvalues, v); i >= 0 {
		return uint8(i)
	}
	if len(s.upvalues) == maxUpvalues {
		c.refuseMoreThan(s, maxUpvalues, "upvalues")
	}
	from := capture{index: v.register, isLocal: true}
	if v.owner != s.outer {
		from = capture{index: c.capture(s.outer, v)}
	}
	v.isCaptured = true
	s.upvalues, s.captures = append(s.upvalues, v), append(s.captures, from)
	return uint8(len(s.upvalues) - 1)
}

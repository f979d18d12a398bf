package lua

import "github.com/yuin/gopher-lua/ast"

// A loop is what a break needs to know.
type loop struct {
	outer      *loop
	firstLocal int
	exits      []int32
}

func (c *compiler) statements(list []ast.Stmt) {
	for _, s := range list {
		c.descend(s)
		c.statement(s)
		c.reach(s.LastLine())
		c.free = uint8(len(c.locals))
		c.ascend()
	}
}

// block runs statements whose locals, beginning with the named ones, end with it.
func (c *compiler) block(list []ast.Stmt, names ...string) {
	first := len(c.locals)
	c.declareNew(names...)
	c.statements(list)
	c.closeFrom(first)
	c.forget(first)
}

func (c *compiler) statement(s ast.Stmt) {
	switch s := s.(type) {
	case *ast.AssignStmt:
		c.assignment(s)
	case *ast.LocalAssignStmt:
		c.localAssignment(s)
	case *ast.FuncDefStmt:
		c.definition(s)
	case *ast.FuncCallStmt:
		if !isMultiple(s.Expr) {
			c.refuse("syntax error near '('")
		}
		c.pushMultiple(s.Expr, 0)
	case *ast.ReturnStmt:
		c.returnValues(s.Exprs)
	case *ast.DoBlockStmt:
		c.passLandmark()
		c.block(s.Stmts)
	case *ast.IfStmt:
		c.alternatives(s)
	case *ast.WhileStmt:
		c.whileLoop(s)
	case *ast.RepeatStmt:
		c.repeatLoop(s)
	case *ast.NumberForStmt:
		c.countingLoop(s)
	case *ast.GenericForStmt:
		c.iteratingLoop(s)
	case *ast.BreakStmt:
		c.breakLoop()
	default:
		c.refuse("unexpected statement")
	}
}

func (c *compiler) returnValues(list []ast.Expr) {
	in := instruction{op: opReturn, a: c.free}
	if len(list) != 1 {
		in.b = c.pushAll(list)
	} else if call, isCall := list[0].(*ast.FuncCallExpr); isCall && isMultiple(call) {
		c.call(call, c.reserve(1), opTailCall, All)
		in.b = toTop
	} else if isMultiple(list[0]) {
		in.b = c.pushAll(list)
	} else {
		in.a, in.b = c.loaded(c.operand(list[0])).register, 1
	}
	c.emit(in)
}

// alternatives follows each elseif without descending, so there may be any number.
func (c *compiler) alternatives(s *ast.IfStmt) {
	var ends []int32
	for s != nil {
		skips := c.branch(s.Condition, false)
		c.block(s.Then)
		rest := s.Else
		if len(rest) > 0 {
			ends = append(ends, c.emit(instruction{op: opJump}))
		}
		c.land(skips...)
		s = nil
		if len(rest) == 1 {
			s, _ = rest[0].(*ast.IfStmt)
		}
		if s == nil {
			c.block(rest)
		}
	}
	c.land(ends...)
}

func (c *compiler) beginLoop() { c.loop = &loop{outer: c.loop, firstLocal: len(c.locals)} }

func (c *compiler) endLoop() {
	c.land(c.loop.exits...)
	c.forget(c.loop.firstLocal)
	c.loop = c.loop.outer
}

func (c *compiler) breakLoop() {
	if c.loop == nil {
		c.refuse("no loop to break")
	}
	c.closeFrom(c.loop.firstLocal)
	c.loop.exits = append(c.loop.exits, c.emit(instruction{op: opJump}))
}

func (c *compiler) whileLoop(s *ast.WhileStmt) {
	start := c.here()
	c.beginLoop()
	c.loop.exits = c.branch(s.Condition, false)
	c.passLandmark()
	c.block(s.Stmts)
	c.emit(instruction{op: opLoop, d: start})
	c.endLoop()
}

// repeatLoop ends the locals of its body only after the condition, which can see them.
func (c *compiler) repeatLoop(s *ast.RepeatStmt) {
	start := c.here()
	c.beginLoop()
	c.statements(s.Stmts)
	done := c.branch(s.Condition, true)
	c.closeFrom(c.loop.firstLocal)
	c.emit(instruction{op: opLoop, d: start})
	c.land(done...)
	c.closeFrom(c.loop.firstLocal)
	c.endLoop()
}

// beginFor gives a loop three hidden locals, and returns the register of the first.
func (c *compiler) beginFor(values []ast.Expr) uint8 {
	const hidden = "(for)"
	first := c.free
	c.beginLoop()
	c.checkRoomForLocals(3)
	c.pushExactly(values, 3)
	c.declare(hidden, hidden, hidden)
	return first
}

// endFor compiles a body, which is entered through the instruction that follows it.
func (c *compiler) endFor(entry instruction, names []string, body []ast.Stmt, line int, again instruction) {
	c.passLandmark()
	jump := c.emit(entry)
	again.d = c.here()
	c.block(body, names...)
	c.land(jump)
	c.emitOnLine(line, again)
	c.endLoop()
}

func (c *compiler) countingLoop(s *ast.NumberForStmt) {
	step := s.Step
	if step == nil {
		step = &ast.NumberExpr{Value: "1"}
	}
	first := c.beginFor([]ast.Expr{s.Init, s.Limit, step})
	c.endFor(instruction{op: opPrepareCount, a: first}, []string{s.Name}, s.Stmts, s.Line(), instruction{op: opCount, a: first})
}

func (c *compiler) iteratingLoop(s *ast.GenericForStmt) {
	first := c.beginFor(s.Exprs)
	again := instruction{op: opIterate, a: first, b: uint8(len(s.Names))}
	c.endFor(instruction{op: opJump}, s.Names, s.Stmts, s.Exprs[0].Line(), again)
}

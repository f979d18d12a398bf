package script

import (
	"errors"
	"slices"
	"strconv"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// A rewriter turns a syntax tree into one that gopher-lua compiles to what
// Lua 5.1 means by the original.
type rewriter struct {
	*chunk
	// operators are the Go functions that the tree calls, by the string that stands
	// for each. The strings start with secret, so that no script contains one.
	operators map[string]lua.LValue
	secret    string

	scope          *scope
	depth          int
	closures       int // function expressions so far
	constantSearch int
	err            error
}

// A scope is the function being rewritten.
type scope struct {
	outer     *scope
	locals    []string
	constants map[string]struct{}
}

func (r *rewriter) fail(line int, message string) {
	if r.err == nil {
		r.err = errors.New(r.position(line) + message)
	}
}

// descend reports whether to go on. If so, decrement depth afterwards.
func (r *rewriter) descend(node ast.PositionHolder) bool {
	if r.depth >= maxSyntaxDepth {
		r.fail(node.Line(), "chunk has too many syntax levels")
	}
	if r.err == nil {
		r.depth++
	}
	return r.err == nil
}

// place replaces a node's line by a site.
func (r *rewriter) place(node ast.PositionHolder, operands ...string) {
	last := len(r.sites) - 1
	if last < 0 || r.sites[last].line != node.Line() || !slices.Equal(r.sites[last].operands, operands) {
		r.sites = append(r.sites, site{node.Line(), operands})
	}
	node.SetLine(len(r.sites) - 1)
	node.SetLastLine(len(r.sites) - 1)
}

// at gives a new node the position of another.
func at[Node ast.PositionHolder](origin ast.PositionHolder, node Node) Node {
	node.SetLine(origin.Line())
	node.SetLastLine(origin.Line())
	return node
}

func (r *rewriter) declare(node ast.PositionHolder, names ...string) {
	const maxLocals = 200
	r.scope.locals = append(r.scope.locals, names...)
	if len(r.scope.locals) > maxLocals {
		r.fail(node.Line(), "too many local variables")
	}
}

func (r *rewriter) function(f *ast.FunctionExpr) {
	r.closures++
	r.scope = &scope{outer: r.scope, constants: map[string]struct{}{}}
	r.declare(f, f.ParList.Names...)
	if f.ParList.HasVargs {
		r.declare(f, "arg")
	}
	r.place(f)
	r.block(f.Stmts)
	r.scope = r.scope.outer
}

// block rewrites statements in place, with the given variables in scope.
func (r *rewriter) block(statements []ast.Stmt, names ...string) {
	outside := len(r.scope.locals)
	r.scope.locals = append(r.scope.locals, names...)
	r.statements(statements)
	r.scope.locals = r.scope.locals[:outside]
}

func (r *rewriter) statements(statements []ast.Stmt) {
	for i, s := range statements {
		if r.descend(s) {
			statements[i] = r.statement(s)
			r.depth--
		}
	}
}

func (r *rewriter) statement(statement ast.Stmt) ast.Stmt {
	switch s := statement.(type) {
	case *ast.AssignStmt:
		return r.assignment(s)
	case *ast.LocalAssignStmt:
		r.local(s)
	case *ast.FuncCallStmt:
		s.Expr = r.expression(s.Expr)
	case *ast.DoBlockStmt:
		r.block(s.Stmts)
	case *ast.IfStmt:
		s.Condition = r.expression(s.Condition)
		r.block(s.Then)
		r.block(s.Else)
	case *ast.WhileStmt, *ast.RepeatStmt, *ast.NumberForStmt, *ast.GenericForStmt:
		return r.loop(s)
	case *ast.FuncDefStmt:
		return r.definition(s)
	case *ast.ReturnStmt:
		r.expressions(s.Exprs)
	case *ast.GotoStmt, *ast.LabelStmt:
		r.fail(s.Line(), "Lua 5.1 has no goto")
	}
	r.place(statement)
	return statement
}

func (r *rewriter) local(s *ast.LocalAssignStmt) {
	if isLocalFunction := s.LastLine() != 0; isLocalFunction {
		r.declare(s, s.Names...)
		r.expressions(s.Exprs)
		return
	}
	r.expressions(s.Exprs)
	r.declare(s, s.Names...)
	if len(s.Exprs) == 1 {
		if f, ok := s.Exprs[0].(*ast.FunctionExpr); ok {
			// Alone, it would be taken for "local function", which sees its own name.
			s.Exprs = append(s.Exprs, at(f, &ast.NilExpr{}))
		}
	}
}

func (r *rewriter) definition(s *ast.FuncDefStmt) ast.Stmt {
	target := s.Name.Func
	if target == nil {
		target = at(s, &ast.AttrGetExpr{Object: s.Name.Receiver, Key: at(s, &ast.StringExpr{Value: s.Name.Method})})
		s.Func.ParList.Names = slices.Insert(s.Func.ParList.Names, 0, "self")
	}
	return r.assignment(at(s, &ast.AssignStmt{Lhs: []ast.Expr{target}, Rhs: []ast.Expr{s.Func}}))
}

// temporaries is a do-block under construction, with variables that no script can name.
type temporaries struct {
	*ast.DoBlockStmt
	count int
}

func newTemporaries(origin ast.PositionHolder) *temporaries {
	return &temporaries{DoBlockStmt: at(origin, &ast.DoBlockStmt{})}
}

func (t *temporaries) add(s ast.Stmt) { t.Stmts = append(t.Stmts, at(t, s)) }

// hold evaluates values into count new variables.
func (t *temporaries) hold(count int, values ...ast.Expr) (variables []ast.Expr) {
	declaration := &ast.LocalAssignStmt{Exprs: values}
	for range count {
		t.count++
		name := "(temporary " + strconv.Itoa(t.count) + ")"
		declaration.Names = append(declaration.Names, name)
		variables = append(variables, at(t, &ast.IdentExpr{Value: name}))
	}
	t.add(declaration)
	return variables
}

// assignment evaluates everything before it assigns anything. Left alone, the
// compiler builds each value in its target, which later operands may still need.
func (r *rewriter) assignment(s *ast.AssignStmt) ast.Stmt {
	for _, target := range s.Lhs {
		r.target(target)
	}
	r.expressions(s.Rhs)
	r.place(s)
	if len(s.Lhs) == 1 && len(s.Rhs) == 1 && compilesWell(s.Lhs[0], s.Rhs[0]) {
		return r.store(s, s.Lhs[0], s.Rhs[0])
	}
	block := newTemporaries(s)
	for _, target := range s.Lhs {
		if field, ok := target.(*ast.AttrGetExpr); ok {
			held := block.hold(2, field.Object, field.Key)
			field.Object = held[0]
			if !isName(field.Key) {
				field.Key = held[1]
			}
		}
	}
	for i, value := range slices.Backward(block.hold(len(s.Lhs), s.Rhs...)) {
		block.add(r.store(s, s.Lhs[i], value))
	}
	return block.DoBlockStmt
}

// compilesWell picks out the common assignments that need no temporaries.
func compilesWell(target, value ast.Expr) bool {
	if field, ok := target.(*ast.AttrGetExpr); ok {
		_, ofVariable := field.Object.(*ast.IdentExpr)
		return ofVariable
	}
	_, arithmetic := value.(*ast.ArithmeticOpExpr)
	return arithmetic
}

func (r *rewriter) loop(loop ast.Stmt) ast.Stmt {
	closuresBefore := r.closures
	r.place(loop)
	block := newTemporaries(loop)
	switch s := loop.(type) {
	case *ast.WhileStmt:
		exit := at(s, &ast.IfStmt{Condition: r.expression(s.Condition), Else: []ast.Stmt{at(s, &ast.BreakStmt{})}})
		r.block(s.Stmts)
		s.Condition, s.Stmts = at(s, &ast.TrueExpr{}), withLanding(s, append([]ast.Stmt{exit}, s.Stmts...))
	case *ast.RepeatStmt:
		outside := len(r.scope.locals)
		r.statements(s.Stmts)
		s.Condition = r.expression(s.Condition)
		r.scope.locals = r.scope.locals[:outside]
		s.Stmts = withLanding(s, s.Stmts)
	case *ast.NumberForStmt:
		s.Init, s.Limit = r.bound(s.Init, "initial value"), r.bound(s.Limit, "limit")
		if s.Step != nil {
			s.Step = r.bound(s.Step, "step")
		}
		r.block(s.Stmts, s.Name)
	case *ast.GenericForStmt:
		// The compiler pads the list to the number of names, rather than to three.
		r.expressions(s.Exprs)
		s.Exprs = block.hold(3, s.Exprs...)
		r.block(s.Stmts, s.Names...)
		s.Stmts = withLanding(s, s.Stmts)
	}
	if r.closures > closuresBefore {
		// A break may leave captured variables open. A block closes all that are
		// inside it if one of its own is captured, even by code that never runs.
		capture := at(loop, &ast.FunctionExpr{ParList: &ast.ParList{}, Stmts: []ast.Stmt{
			at(loop, &ast.ReturnStmt{Exprs: block.hold(1, at(loop, &ast.FalseExpr{}))}),
		}})
		block.add(&ast.IfStmt{Condition: at(loop, &ast.FalseExpr{}), Then: []ast.Stmt{
			at(loop, &ast.ReturnStmt{Exprs: []ast.Expr{capture}}),
		}})
	}
	block.add(loop)
	return block.DoBlockStmt
}

// withLanding starts a loop's body with an instruction that does nothing. The
// compiler sends a jump astray if it goes back to another jump.
func withLanding(loop ast.Stmt, body []ast.Stmt) []ast.Stmt {
	landing := newTemporaries(loop)
	landing.hold(1)
	return append([]ast.Stmt{landing.DoBlockStmt}, body...)
}

// bound lets a string be a bound of a numeric for.
func (r *rewriter) bound(e ast.Expr, role string) ast.Expr {
	e = r.expression(e)
	if _, ok := e.(*ast.NumberExpr); ok {
		return e
	}
	return r.operator(e, "for", loopBound, e, at(e, &ast.StringExpr{Value: role}))
}

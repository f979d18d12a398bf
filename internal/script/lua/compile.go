package lua

import (
	"errors"
	"fmt"
	"strings"

	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
)

const (
	// MaxSourceSize is in bytes.
	MaxSourceSize = 4 << 20
	// maxSyntaxDepth bounds the compiler's recursion. Each operator in a chain is a level.
	maxSyntaxDepth = 1000
	maxRegisters   = toTop - 1
	// longestQuote is how much of a token an error shows.
	longestQuote = 128
)

// A compiler walks the syntax tree once, in the order of the source.
type compiler struct {
	*scope // of the function that it is in
	chunk  *chunk
	// visible has the local variable that each name means here.
	visible map[string]*variable
	// line is the last that has been reached, which is the one that Lua gives an instruction.
	line   int
	depth  int
	source *screening
}

// A refusal is the panic that ends compiling.
type refusal struct {
	line    int
	message string
}

// Compile takes a name such as "@user_script". The result keeps no hold on either string.
func Compile(source, name string) (p *Proto, err error) {
	c := &compiler{chunk: newChunk(name), visible: map[string]*variable{}, line: 1}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case refusal:
			err = fmt.Errorf("%s:%d: %s", c.chunk.title, cause.line, cause.message)
		default:
			panic(cause)
		}
	}()
	if len(source) > MaxSourceSize {
		c.refuse(fmt.Sprintf("script is longer than %d bytes", MaxSourceSize))
	}
	c.source = screen(source)
	return c.function(&ast.FunctionExpr{ParList: &ast.ParList{HasVargs: true}, Stmts: c.parse()}), nil
}

func (c *compiler) refuse(message string) { panic(refusal{c.line, message}) }

// parse reports the fault that comes first, be it the parser's or the screen's.
func (c *compiler) parse() []ast.Stmt {
	statements, err := parse.Parse(strings.NewReader(c.source.text), "")
	syntax, isSyntax := errors.AsType[*parse.Error](err)
	switch {
	case isSyntax && syntax.Pos.Line != parse.EOF:
		panic(refusal{syntax.Pos.Line, fmt.Sprintf("%s near '%.*s'", syntax.Message, longestQuote, c.spelling(syntax.Token))})
	case c.source.fault != "":
		panic(refusal{c.source.lastLine, c.source.fault})
	case isSyntax:
		panic(refusal{c.source.lastLine, syntax.Message + " near '<eof>'"})
	case err != nil:
		c.refuse(err.Error())
	}
	return statements
}

func (c *compiler) spelling(name string) string { return c.source.spelling(name) }

// descend is for each node of the tree, and ascend follows it.
func (c *compiler) descend(node ast.PositionHolder) {
	c.reach(node.Line())
	c.depth++
	if c.depth > maxSyntaxDepth {
		c.refuse(tooManyLevels)
	}
}

func (c *compiler) ascend() { c.depth-- }

func (c *compiler) reach(line int) { c.line = max(c.line, line) }

func (c *compiler) passLandmark() { c.reach(c.source.pass()) }

// function compiles the chunk itself too, which has no line.
func (c *compiler) function(e *ast.FunctionExpr, hiddenParameters ...string) *Proto {
	p := &Proto{chunk: c.chunk, isVararg: e.ParList.HasVargs, registers: 1}
	c.scope = &scope{Proto: p, outer: c.scope, firstLine: e.Line(), constantIndexes: map[constantKey]int32{}}
	c.declareNew(hiddenParameters...)
	c.declareNew(e.ParList.Names...)
	p.parameters = len(c.locals)
	hasArg := p.isVararg && c.outer != nil
	if hasArg {
		c.emit(instruction{op: opLoadNil, a: c.free, b: 1})
		c.declareNew("arg")
	}
	c.statements(e.Stmts)
	if hasArg && c.locals[p.parameters].isUsed && !c.usesVarargs {
		p.code[0].op = opArgTable
	}
	c.reach(e.LastLine())
	c.emit(instruction{op: opReturn})
	c.forget(0)
	c.chunk.size += p.ownSize()
	c.scope = c.outer
	return p
}

// emit returns the instruction's index. Errors can name the operands that it is given.
func (c *compiler) emit(in instruction, operands ...operand) int32 {
	return c.emitOnLine(c.line, in, operands...)
}

func (c *compiler) emitOnLine(line int, in instruction, operands ...operand) int32 {
	pc := c.here()
	for _, o := range operands {
		if o.kind != unnamed {
			c.origins = append(c.origins, origin{o.name, pc, o.register, o.kind})
		}
	}
	c.code, c.lines = append(c.code, in), append(c.lines, int32(line))
	return pc
}

func (c *compiler) here() int32 { return int32(len(c.code)) }

// land makes jumps go to the next instruction.
func (c *compiler) land(jumps ...int32) {
	for _, pc := range jumps {
		c.code[pc].d = c.here()
	}
}

// A constantKey takes -0 for 0, as Lua 5.1 does.
type constantKey struct {
	kind   Type
	number float64
	text   string
	truth  bool
}

func (c *compiler) constantIndex(v Value) int32 {
	key := constantKey{kind: v.Type(), text: v.Text(), truth: v.IsTrue()}
	if v.IsNumber() {
		key.number = v.Float()
	}
	index, known := c.constantIndexes[key]
	if known {
		return index
	}
	if v.IsString() {
		v = c.chunk.names.intern(v.text())
	}
	index = int32(len(c.constants))
	c.constants, c.constantIndexes[key] = append(c.constants, v), index
	return index
}

package script

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
)

const (
	maxSourceSize = 4 << 20
	// maxSyntaxDepth bounds the compiler's recursion. Each elseif, and each
	// operator in a chain, is a level.
	maxSyntaxDepth = 1000
	// maxConstantSearch bounds the compiler's time, since it looks for each
	// constant among all the earlier ones of its function.
	maxConstantSearch = 100_000_000
)

// A site is a place in the source where an instruction may fail. The compiler is
// given the index of a site in place of each line number, which is how an error
// comes to name the variable at fault.
type site struct {
	line int
	// operands are descriptions such as "local 'x'", or empty.
	operands []string
}

// A chunk is the last constant of each function that was compiled from it.
type chunk struct {
	name  string // as in "@user_script"
	sites []site
}

func chunkOf(proto *lua.FunctionProto) *chunk {
	return proto.Constants[len(proto.Constants)-1].(*lua.LUserData).Value.(*chunk)
}

// position is how a message about a line starts.
func (c *chunk) position(line int) string {
	const longest = 43
	name := c.name
	if strings.HasPrefix(name, "@") || strings.HasPrefix(name, "=") {
		return fmt.Sprintf("%s:%d: ", name[1:], line)
	}
	if end := strings.IndexAny(name+"\n", "\r\n"); end < len(name) || end > longest {
		name = name[:min(end, longest)] + "..."
	}
	return fmt.Sprintf(`[string "%s"]:%d: `, name, line)
}

func compile(source, name string) (*lua.FunctionProto, error) {
	r := &rewriter{chunk: &chunk{name: name}, secret: rand.Text(), operators: map[string]lua.LValue{}}
	if len(source) > maxSourceSize {
		return nil, fmt.Errorf("%sscript is longer than %d bytes", r.position(1), maxSourceSize)
	}
	r.screen(source)
	if r.err != nil {
		return nil, r.err
	}
	statements, err := parse.Parse(strings.NewReader(source), name)
	if syntax, ok := errors.AsType[*parse.Error](err); ok {
		line, token := syntax.Pos.Line, syntax.Token
		if line == parse.EOF {
			line, token = 1+strings.Count(source, "\n"), "<eof>"
		}
		return nil, fmt.Errorf("%s%s near '%.128s'", r.position(line), syntax.Message, token)
	} else if err != nil {
		return nil, err
	}
	main := &ast.FunctionExpr{ParList: &ast.ParList{}, Stmts: statements}
	main.SetLine(1)
	r.function(main)
	if r.err != nil {
		return nil, r.err
	}
	proto, err := lua.Compile(main.Stmts, "")
	if refusal, ok := errors.AsType[*lua.CompileError](err); ok {
		return nil, errors.New(r.position(r.sites[refusal.Line].line) + refusal.Message)
	} else if err != nil {
		return nil, err
	}
	// Only a function, never a chunk, has the table named arg.
	proto.IsVarArg &^= lua.VarArgNeedsArg
	r.link(proto, &lua.LUserData{Value: r.chunk})
	return proto, r.err
}

// link puts the operators' functions in the place of the strings that stood for them.
func (r *rewriter) link(proto *lua.FunctionProto, chunk lua.LValue) {
	// The compiler does not notice when these no longer fit in an instruction.
	const maxUpvalues, longestJump = 60, 1<<17 - 1
	if line := r.sites[proto.LineDefined].line; len(proto.DbgUpvalues) > maxUpvalues {
		r.fail(line, "function has more than 60 upvalues")
	} else if len(proto.Code) > longestJump {
		r.fail(line, "function or expression too complex")
	}
	for i, constant := range proto.Constants {
		if text, ok := constant.(lua.LString); ok && r.operators[string(text)] != nil {
			proto.Constants[i] = r.operators[string(text)]
		}
	}
	proto.Constants = append(proto.Constants, chunk)
	for _, inner := range proto.FunctionPrototypes {
		r.link(inner, chunk)
	}
}

func sizeOf(proto *lua.FunctionProto) int {
	const perFunction, perInstruction, perConstant = 5000, 100, 64
	size := perFunction + perInstruction*len(proto.Code) + perConstant*len(proto.Constants)
	for _, inner := range proto.FunctionPrototypes {
		size += sizeOf(inner)
	}
	return size
}

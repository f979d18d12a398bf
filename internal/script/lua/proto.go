package lua

import (
	"cmp"
	"slices"
	"strings"
	"unsafe"
)

// A Proto is a compiled function. It never changes, and any number of states may run it at once.
type Proto struct {
	code      []instruction
	constants []Value
	inner     []*Proto
	captures  []capture

	parameters, registers int
	isVararg              bool

	chunk   *chunk
	lines   []int32  // of each instruction
	origins []origin // in the order of their instructions
}

// A capture says where a closure finds an upvalue: in a register of the function that makes it, or among that one's.
type capture struct {
	index   uint8
	isLocal bool
}

// A chunk is what the functions from one source have in common.
type chunk struct {
	name  string // as in "@user_script"
	title string // as in a message
	names interner
	size  int
}

func newChunk(name string) *chunk {
	const longestName, longestSource = 59, 43
	name, _, _ = strings.Cut(name, "\x00")
	c := &chunk{name: strings.Clone(name), size: len(name)}
	if strings.HasPrefix(name, "@") || strings.HasPrefix(name, "=") {
		c.title = c.name[1:min(len(name), 1+longestName)]
		return c
	}
	if end := strings.IndexAny(name+"\n", "\r\n"); end < len(name) || end > longestSource {
		name = name[:min(end, longestSource)] + "..."
	}
	c.title = `[string "` + name + `"]`
	return c
}

// Size estimates the memory of a whole chunk, in bytes.
func (p *Proto) Size() int { return p.chunk.size }

func (p *Proto) ownSize() int {
	const perInstruction, perOrigin, perInterned = int(unsafe.Sizeof(instruction{})) + 4, int(unsafe.Sizeof(origin{})), 128
	size := int(unsafe.Sizeof(*p)) + cap(p.code)*perInstruction + cap(p.origins)*perOrigin + cap(p.constants)*valueSize
	for _, k := range p.constants {
		if k.IsString() {
			size += perInterned + len(k.text())
		}
	}
	return size
}

// An origin names the variable that a register of an instruction was read from, for errors.
type origin struct {
	name     string
	pc       int32
	register uint8
	kind     variableKind
}

type variableKind uint8

const (
	unnamed variableKind = iota
	local
	captured
	global
	field
	method
)

func (k variableKind) String() string {
	return [...]string{"", "local", "upvalue", "global", "field", "method"}[k]
}

func (p *Proto) originOf(pc, register int) origin {
	first, _ := slices.BinarySearchFunc(p.origins, int32(pc), func(o origin, pc int32) int { return cmp.Compare(o.pc, pc) })
	for _, o := range p.origins[first:] {
		if int(o.pc) > pc {
			break
		}
		if int(o.register) == register {
			return o
		}
	}
	return origin{}
}

// calleeAt names the function that an instruction calls, unless that is a metamethod.
func (p *Proto) calleeAt(pc int) origin {
	switch in := p.code[pc]; in.op {
	case opCall, opTailCall:
		return p.originOf(pc, int(in.a))
	case opIterate:
		return origin{kind: local, name: "(for generator)"}
	}
	return origin{}
}

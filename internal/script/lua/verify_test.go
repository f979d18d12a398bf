package lua

import (
	"errors"
	"fmt"
	"slices"
	"testing"
)

// Verify checks all that the interpreter takes on trust, in a function and those inside it.
func Verify(p *Proto) error {
	switch {
	case p.registers < max(p.parameters, 1) || p.registers > maxRegisters:
		return fmt.Errorf("%d registers for %d parameters", p.registers, p.parameters)
	case len(p.code) == 0 || p.code[len(p.code)-1].op != opReturn:
		return errors.New("the code runs off its end")
	case len(p.lines) != len(p.code):
		return errors.New("not every instruction has a line")
	}
	for pc, in := range p.code {
		if v := (verifier{p, int32(pc)}); !v.hasSoundOperands(in) || !v.pairsItsList(in) {
			return fmt.Errorf("instruction %d is %+v, with %d registers", pc, in, p.registers)
		}
	}
	for _, inner := range p.inner {
		for _, c := range inner.captures {
			if c.isLocal && int(c.index) >= p.registers || !c.isLocal && int(c.index) >= len(p.captures) {
				return fmt.Errorf("a closure captures %+v", c)
			}
		}
		if err := Verify(inner); err != nil {
			return err
		}
	}
	return nil
}

type verifier struct {
	*Proto
	pc int32
}

func (v verifier) hasSoundOperands(in instruction) bool {
	a, b, c := v.hasRun(in.a, 1), v.hasRun(in.b, 1), v.hasRun(in.c, 1)
	switch in.op {
	case opMove, opNegate, opNot, opLength:
		return a && b
	case opLoad:
		return a && v.hasConstant(in.d)
	case opLoadNil:
		return v.hasRun(in.a, int(in.b))
	case opGetUpvalue, opSetUpvalue:
		return a && int(in.b) < len(v.captures)
	case opGetGlobal, opSetGlobal:
		return a && v.hasName(in.d)
	case opGetIndex, opSetIndex, opAdd, opSubtract, opMultiply, opDivide, opModulo, opPower:
		return a && b && c
	case opGetField:
		return a && b && v.hasName(in.d)
	case opGetItem:
		return a && b && in.d >= 1
	case opSetField:
		return a && c && v.hasName(in.d)
	case opSelf:
		return v.hasRun(in.a, 2) && b && v.hasName(in.d)
	case opNewTable:
		return a && in.d >= 0 && in.b <= maxTableBits
	case opSetList:
		return v.hasList(in, 1) && in.d >= 0
	case opAddConstant, opSubtractConstant, opMultiplyConstant, opDivideConstant, opModuloConstant, opPowerConstant:
		return a && b && v.hasNumber(in.d)
	case opConcat:
		return a && c && in.b < in.c
	case opJump:
		return v.jumpsAhead(in.d)
	case opLoop:
		return v.mayLandOn(in.d)
	case opTest:
		return a && v.jumpsAhead(in.d)
	case opEqual, opLess, opLessOrEqual:
		return a && b && v.jumpsAhead(in.d)
	case opEqualConstant:
		return a && v.hasConstant(int32(in.b)) && v.jumpsAhead(in.d)
	case opLessConstant, opLessOrEqualConstant, opGreaterConstant, opGreaterOrEqualConstant:
		return a && v.hasNumber(int32(in.b)) && v.jumpsAhead(in.d)
	case opPrepareCount:
		return v.jumpsAhead(in.d) && v.code[in.d] == instruction{op: opCount, a: in.a, d: v.pc + 1}
	case opCount:
		return v.hasRun(in.a, 4) && v.mayLandOn(in.d)
	case opIterate:
		return in.b >= 1 && v.hasRun(in.a, 3+int(in.b)) && v.mayLandOn(in.d)
	case opCall, opTailCall:
		return v.hasList(in, 1) && v.hasResults(in)
	case opReturn:
		return v.hasList(in, 0)
	case opClosure:
		return a && 0 <= in.d && int(in.d) < len(v.inner)
	case opClose:
		return a
	case opVararg:
		return v.isVararg && v.hasResults(in)
	case opArgTable:
		return v.isVararg && a
	}
	return false
}

func (v verifier) hasRun(first uint8, count int) bool { return int(first)+count <= v.registers }
func (v verifier) hasConstant(i int32) bool           { return 0 <= i && int(i) < len(v.constants) }
func (v verifier) hasNumber(i int32) bool             { return v.hasConstant(i) && v.constants[i].IsNumber() }

func (v verifier) hasName(i int32) bool {
	return v.hasConstant(i) && v.constants[i].IsString() && v.constants[i].hash() == Name(v.constants[i].text()).hash()
}

// hasList is for an instruction whose list begins so many registers after A.
func (v verifier) hasList(in instruction, offset int) bool {
	if in.b != toTop {
		return v.hasRun(in.a, offset+int(in.b))
	}
	return v.pc > 0 && leavesList(v.code[v.pc-1]) && int(v.code[v.pc-1].a) >= int(in.a)+offset
}

func (v verifier) hasResults(in instruction) bool {
	return in.d >= All && v.hasRun(in.a, max(int(in.d), 1))
}

// jumpsAhead holds of every jump that does not look for an interrupt.
func (v verifier) jumpsAhead(to int32) bool { return to > v.pc && v.mayLandOn(to) }

func (v verifier) mayLandOn(pc int32) bool {
	return 0 <= pc && int(pc) < len(v.code) && !takesList(v.code[pc])
}

// pairsItsList wants a list of any length to be used at once, since other instructions move the top.
func (v verifier) pairsItsList(in instruction) bool {
	return !leavesList(in) || takesList(v.code[v.pc+1])
}

func leavesList(in instruction) bool {
	return in.d == All && (in.op == opCall || in.op == opTailCall || in.op == opVararg)
}

func takesList(in instruction) bool {
	return in.b == toTop && (in.op == opCall || in.op == opTailCall || in.op == opReturn || in.op == opSetList)
}

// Leftover names what a state still has of a run that has ended, if anything.
func (L *State) Leftover() string {
	switch a := &L.arena; {
	case !allZero(a.bytes.items) || !allZero(a.values.items) || !allZero(a.nodes.items) || !allZero(a.captures.items):
		return "the arena"
	case slices.ContainsFunc(a.tables.items, func(t *Table) bool { return t.array != nil || t.nodes != nil || t.meta != nil }):
		return "a table"
	case slices.ContainsFunc(a.functions.items, func(f *function) bool { return f.proto != nil || f.native != nil }):
		return "a function"
	case slices.ContainsFunc(a.upvalues.items, func(u *upvalue) bool { return *u != upvalue{} }):
		return "an upvalue"
	case !allZero(L.stack[:cap(L.stack)]) || len(L.frames) > 0 || L.top > 0 || L.open != nil:
		return "the stack"
	case L.Running() != nil || L.nesting != 0 || L.protected != 0 || L.unwinding:
		return "a call"
	case len(L.buffers) > 0:
		return "a buffer"
	}
	return ""
}

func allZero[T comparable](items []T) bool {
	var zero T
	return !slices.ContainsFunc(items, func(item T) bool { return item != zero })
}

func TestTheVerifierNoticesBadCode(t *testing.T) {
	end := instruction{op: opReturn}
	for name, code := range map[string][]instruction{
		"a register":           {{op: opMove, a: 2}, end},
		"a constant":           {{op: opLoad, d: 1}, end},
		"a number as a name":   {{op: opGetField}, end},
		"an upvalue":           {{op: opGetUpvalue}, end},
		"a jump":               {{op: opJump, d: 2}, end},
		"an endless jump":      {{op: opJump}, end},
		"no end":               {{op: opLoad}},
		"too many results":     {{op: opCall, d: 3}, end},
		"a list from nowhere":  {{op: opReturn, b: toTop}},
		"a list that is left":  {{op: opCall, d: All}, end},
		"an unknown operation": {{op: 255}, end},
	} {
		if Verify(&Proto{code: code, lines: make([]int32, len(code)), registers: 2, constants: []Value{Int(1)}}) == nil {
			t.Errorf("%s passed", name)
		}
	}
}

func (b *Budget) Reserved() int64 { return b.reserved.Load() }

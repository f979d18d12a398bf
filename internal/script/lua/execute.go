package lua

import (
	"math"
	"unsafe"
)

// These two index without checking, which saves a tenth of the time. The compiler names only
// constants and instructions that exist, and registers for which enter has made room.
type (
	values  struct{ first unsafe.Pointer }
	program struct{ first unsafe.Pointer }
)

func valuesOf(s []Value) values { return values{unsafe.Pointer(unsafe.SliceData(s))} }

func (v values) at(i uint8) *Value   { return (*Value)(unsafe.Add(v.first, int(i)*valueSize)) }
func (v values) wide(i int32) *Value { return (*Value)(unsafe.Add(v.first, int(i)*valueSize)) }

func (p program) at(pc int32) *instruction {
	return (*instruction)(unsafe.Add(p.first, int(pc)*int(unsafe.Sizeof(instruction{}))))
}

// registers are good until the stack grows.
func (L *State) registers(f *frame) values { return values{unsafe.Pointer(&L.stack[f.base])} }

// jumpIf returns the instruction after a test, given the one that follows it.
func (in *instruction) jumpIf(result bool, pc int32) int32 {
	if result == (in.c != 0) {
		return in.d
	}
	return pc
}

func modulo(x, y float64) float64 { return x - float64(math.Floor(x/y)*y) }

// execute runs Lua functions until only depth frames are left. It does the common case of each
// instruction and goes on with continue. A case that ends otherwise leaves the instruction to step.
func (L *State) execute(depth int) outcome {
frames:
	for len(L.frames) > depth {
		f := L.frame()
		fn := L.functionOf(f)
		code := program{unsafe.Pointer(unsafe.SliceData(fn.proto.code))}
		k, r := valuesOf(fn.proto.constants), L.registers(f)
		for pc := f.pc; ; {
			in := code.at(pc)
			pc++
			switch in.op {
			case opMove:
				*r.at(in.a) = *r.at(in.b)
				continue
			case opLoad:
				*r.at(in.a) = *k.wide(in.d)
				continue
			case opLoadNil:
				for i := range in.b {
					*r.at(in.a + i) = Value{}
				}
				continue
			case opGetUpvalue:
				*r.at(in.a) = *fn.upvalues[in.b].at
				continue
			case opSetUpvalue:
				if u := fn.upvalues[in.b]; u.guard == unguarded {
					*u.at = *r.at(in.a)
					continue
				}

			case opGetGlobal:
				if v := L.Globals.findString(*k.wide(in.d)); v != nil && !v.IsNil() {
					*r.at(in.a) = *v
					continue
				}
			case opGetField:
				if b := r.at(in.b); b.IsTable() {
					if v := b.table().findString(*k.wide(in.d)); v != nil && !v.IsNil() {
						*r.at(in.a) = *v
						continue
					}
				}
			case opGetItem:
				if b := r.at(in.b); b.IsTable() {
					if t := b.table(); int(in.d) <= len(t.array) && !t.array[in.d-1].IsNil() {
						*r.at(in.a) = t.array[in.d-1]
						continue
					}
				}
			case opGetIndex:
				if b := r.at(in.b); b.IsTable() {
					if v := b.table().arraySlot(*r.at(in.c)); v != nil && !v.IsNil() {
						*r.at(in.a) = *v
						continue
					}
				}
			case opSetField:
				if a := r.at(in.a); a.IsTable() && a.table().guard == unguarded {
					if v := a.table().findString(*k.wide(in.d)); v != nil && !v.IsNil() {
						*v = *r.at(in.c)
						continue
					}
				}
			case opSetIndex:
				if a := r.at(in.a); a.IsTable() && a.table().guard == unguarded && a.table().meta == nil {
					if v := a.table().arraySlot(*r.at(in.b)); v != nil {
						*v = *r.at(in.c)
						continue
					}
				}

			case opAdd:
				if b, c := r.at(in.b), r.at(in.c); b.IsNumber() && c.IsNumber() {
					*r.at(in.a) = Number(b.Float() + c.Float())
					continue
				}
			case opSubtract:
				if b, c := r.at(in.b), r.at(in.c); b.IsNumber() && c.IsNumber() {
					*r.at(in.a) = Number(b.Float() - c.Float())
					continue
				}
			case opMultiply:
				if b, c := r.at(in.b), r.at(in.c); b.IsNumber() && c.IsNumber() {
					*r.at(in.a) = Number(b.Float() * c.Float())
					continue
				}
			case opDivide:
				if b, c := r.at(in.b), r.at(in.c); b.IsNumber() && c.IsNumber() {
					*r.at(in.a) = Number(b.Float() / c.Float())
					continue
				}
			case opModulo:
				if b, c := r.at(in.b), r.at(in.c); b.IsNumber() && c.IsNumber() {
					*r.at(in.a) = Number(modulo(b.Float(), c.Float()))
					continue
				}
			case opAddConstant:
				if b := r.at(in.b); b.IsNumber() {
					*r.at(in.a) = Number(b.Float() + k.wide(in.d).Float())
					continue
				}
			case opSubtractConstant:
				if b := r.at(in.b); b.IsNumber() {
					*r.at(in.a) = Number(b.Float() - k.wide(in.d).Float())
					continue
				}
			case opMultiplyConstant:
				if b := r.at(in.b); b.IsNumber() {
					*r.at(in.a) = Number(b.Float() * k.wide(in.d).Float())
					continue
				}
			case opDivideConstant:
				if b := r.at(in.b); b.IsNumber() {
					*r.at(in.a) = Number(b.Float() / k.wide(in.d).Float())
					continue
				}
			case opModuloConstant:
				if b := r.at(in.b); b.IsNumber() {
					*r.at(in.a) = Number(modulo(b.Float(), k.wide(in.d).Float()))
					continue
				}
			case opNegate:
				if b := r.at(in.b); b.IsNumber() {
					*r.at(in.a) = Number(-b.Float())
					continue
				}
			case opNot:
				*r.at(in.a) = Bool(!r.at(in.b).IsTrue())
				continue
			case opLength:
				if b := r.at(in.b); b.IsTable() {
					*r.at(in.a) = Int(b.table().Len())
					continue
				}

			case opJump:
				pc = in.d
				continue
			case opLoop:
				if !L.interrupted.Load() {
					pc = in.d
					continue
				}
			case opTest:
				pc = in.jumpIf(r.at(in.a).IsTrue(), pc)
				continue
			case opEqual:
				if a, b := r.at(in.a), r.at(in.b); !a.IsTable() || a.table().meta == nil {
					pc = in.jumpIf(Equal(*a, *b), pc)
					continue
				}
			case opEqualConstant:
				pc = in.jumpIf(Equal(*r.at(in.a), *k.at(in.b)), pc)
				continue
			case opLess:
				if a, b := r.at(in.a), r.at(in.b); a.IsNumber() && b.IsNumber() {
					pc = in.jumpIf(a.Float() < b.Float(), pc)
					continue
				}
			case opLessOrEqual:
				if a, b := r.at(in.a), r.at(in.b); a.IsNumber() && b.IsNumber() {
					pc = in.jumpIf(a.Float() <= b.Float(), pc)
					continue
				}
			case opLessConstant:
				if a := r.at(in.a); a.IsNumber() {
					pc = in.jumpIf(a.Float() < k.at(in.b).Float(), pc)
					continue
				}
			case opLessOrEqualConstant:
				if a := r.at(in.a); a.IsNumber() {
					pc = in.jumpIf(a.Float() <= k.at(in.b).Float(), pc)
					continue
				}
			case opGreaterConstant:
				if a := r.at(in.a); a.IsNumber() {
					pc = in.jumpIf(a.Float() > k.at(in.b).Float(), pc)
					continue
				}
			case opGreaterOrEqualConstant:
				if a := r.at(in.a); a.IsNumber() {
					pc = in.jumpIf(a.Float() >= k.at(in.b).Float(), pc)
					continue
				}
			case opCount:
				if L.interrupted.Load() {
					break
				}
				counter, limit, step := r.at(in.a), r.at(in.a+1).Float(), r.at(in.a+2).Float()
				if n := counter.Float() + step; step > 0 && n <= limit || !(step > 0) && n >= limit {
					counter.bits = math.Float64bits(n)
					*r.at(in.a + 3) = Number(n)
					pc = in.d
				}
				continue

			case opCall:
				f.pc = pc
				slot, callee := L.listAfter(f, in), r.at(in.a)
				if !callee.IsFunction() || L.interrupted.Load() {
					o := L.startCall(slot, int(in.d))
					if o != returned {
						return o
					}
					continue frames
				}
				if p := callee.function().proto; p != nil {
					L.enter(p, slot, int(in.d))
					continue frames
				}
				o := L.callNative(callee.function().native, slot, int(in.d))
				if o != returned {
					return o
				}
				f = L.frame()
				r = L.registers(f)
				continue
			case opTailCall:
				f.pc = pc
				o := L.tailCall(L.listAfter(f, in))
				if o != returned {
					return o
				}
				continue frames
			case opReturn:
				first, count := int(f.base)+int(in.a), int(in.b)
				if count == toTop {
					count = L.top - first
				}
				if L.open != nil {
					L.closeUpvalues(int(f.base))
				}
				L.finishCall(first, count)
				continue frames
			}
			f.pc = pc
			L.step(in, fn, int(f.base))
			f = L.frame()
			pc, r = f.pc, L.registers(f)
		}
	}
	return returned
}

// listAfter puts the top after the b registers that follow A, and returns the slot of A.
func (L *State) listAfter(f *frame, in *instruction) int {
	slot := int(f.base) + int(in.a)
	if in.b != toTop {
		L.top = slot + 1 + int(in.b)
	}
	return slot
}

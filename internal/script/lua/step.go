package lua

// step does an instruction that may allocate, call or fail. Any of that can move
// the stack, so registers are known here by their slots.
func (L *State) step(in *instruction, fn *function, base int) {
	a, b, c := base+int(in.a), base+int(in.b), base+int(in.c)
	if in.op == opSetList {
		L.listAfter(L.frame(), in)
		L.setList(L.stack[a].table(), int(in.d), L.stack[a+1:L.top])
		return
	}
	p := fn.proto
	L.top = base + p.registers
	switch in.op {
	case opSetUpvalue:
		u := fn.upvalues[in.b]
		L.beforeWrite(&u.header)
		*u.at = L.stack[a]
	case opGetGlobal:
		L.put(a, L.index(L.Globals.Value(), p.constants[in.d], noSlot))
	case opSetGlobal:
		L.assign(L.Globals.Value(), p.constants[in.d], L.stack[a], noSlot)
	case opGetIndex:
		L.put(a, L.index(L.stack[b], L.keyAt(c), b))
	case opGetField:
		L.put(a, L.index(L.stack[b], p.constants[in.d], b))
	case opGetItem:
		L.put(a, L.index(L.stack[b], Int(int(in.d)), b))
	case opSetIndex:
		if t := L.stack[a].Table(); t != nil && t.meta == nil {
			L.Set(t, L.keyAt(b), L.stack[c])
		} else {
			L.assign(L.stack[a], L.keyAt(b), L.stack[c], a)
		}
	case opSetField:
		L.assign(L.stack[a], p.constants[in.d], L.stack[c], a)
	case opSelf:
		L.stack[a+1] = L.stack[b]
		L.put(a, L.index(L.stack[b], p.constants[in.d], b))
	case opNewTable:
		L.put(a, L.NewTable(int(in.d), 1<<in.b/2).Value())

	case opAdd, opSubtract, opMultiply, opDivide, opModulo, opPower:
		L.put(a, L.arithmetic(in.op, b, L.stack[c], c))
	case opAddConstant, opSubtractConstant, opMultiplyConstant, opDivideConstant, opModuloConstant, opPowerConstant:
		L.put(a, L.arithmetic(in.op-opAddConstant+opAdd, b, p.constants[in.d], noSlot))
	case opNegate:
		L.put(a, L.arithmetic(opNegate, b, L.stack[b], b))
	case opLength:
		if !L.stack[b].IsString() {
			L.misuse("get length of", L.stack[b], b)
		}
		L.put(a, Int(len(L.stack[b].text())))
	case opConcat:
		L.put(a, L.concat(b, c))

	case opLoop, opCount:
		L.abort()
	case opEqual:
		L.branch(in, L.equal(L.stack[a], L.stack[b]))
	case opLess:
		L.branch(in, L.Less(L.stack[a], L.stack[b]))
	case opLessOrEqual:
		L.branch(in, L.lessOrEqual(L.stack[a], L.stack[b]))
	case opLessConstant, opLessOrEqualConstant:
		L.refuseOrder(L.stack[a], p.constants[in.b])
	case opGreaterConstant, opGreaterOrEqualConstant:
		L.refuseOrder(p.constants[in.b], L.stack[a])
	case opPrepareCount:
		L.prepareCount(a)
		L.frame().pc = in.d
	case opIterate:
		L.iterate(a, int(in.b))
		if !L.stack[a+3].IsNil() {
			L.stack[a+2], L.frame().pc = L.stack[a+3], in.d
		}

	case opClosure:
		L.put(a, L.newClosure(p.inner[in.d], fn, base))
	case opClose:
		L.closeUpvalues(a)
	case opVararg:
		L.copyVarargs(a, int(in.d))
	case opArgTable:
		L.put(a, L.argTable())
	default:
		panic("lua: an instruction was not executed")
	}
}

// put looks at the stack only after its argument has been worked out.
func (L *State) put(slot int, v Value) { L.stack[slot] = v }

// keyAt leaves a string's hash in its register, since a key is often used again.
func (L *State) keyAt(slot int) Value {
	key := &L.stack[slot]
	if key.IsString() {
		*key = key.hashed()
	}
	return *key
}

func (L *State) branch(in *instruction, result bool) {
	f := L.frame()
	f.pc = in.jumpIf(result, f.pc)
}

func (L *State) prepareCount(slot int) {
	for i, role := range [...]string{"initial value", "limit", "step"} {
		n, ok := L.stack[slot+i].ToNumber()
		if !ok {
			L.raiseHere("'for' " + role + " must be a number")
		}
		L.stack[slot+i] = Number(n)
	}
	L.stack[slot] = Number(L.stack[slot].Float() - L.stack[slot+2].Float())
}

// iterate sets the variables of a for loop, which follow its function, subject and last key.
func (L *State) iterate(slot, variables int) {
	L.Poll()
	iterator, subject, previous := L.stack[slot], L.stack[slot+1], L.stack[slot+2]
	var known iteration
	if iterator.IsFunction() && subject.IsTable() && variables <= 2 {
		known = iterator.function().iterates
	}
	var key, value Value
	switch {
	case known == overEntries:
		key, value = L.Next(subject.table(), previous)
	case known == overItems && previous.IsNumber() && previous.Float() == float64(int32(previous.Float())):
		index := int(previous.Float()) + 1
		value = subject.table().Item(index)
		if !value.IsNil() {
			key = Int(index)
		}
	default:
		first := L.top
		L.pushAll(L.stack[slot : slot+3])
		L.Call(2, variables)
		copy(L.stack[slot+3:], L.stack[first:L.top])
		return
	}
	L.stack[slot+3] = key
	if variables == 2 {
		L.stack[slot+4] = value
	}
}

func (L *State) copyVarargs(slot, wanted int) {
	if wanted == All {
		wanted = len(L.varargs())
		L.needStack(slot + wanted)
		L.top = slot + wanted
	}
	to := L.stack[slot : slot+wanted]
	copied := copy(to, L.varargs())
	clear(to[copied:])
}

func (L *State) argTable() Value {
	t := L.NewTable(len(L.varargs()), 1)
	copy(t.array, L.varargs())
	L.Set(t, String("n"), Int(len(t.array)))
	return t.Value()
}

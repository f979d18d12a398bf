package lua

// An instruction works on the registers of its function. In the comments below,
// A, B and C are those that its fields name, and K is the constant that d names.
type instruction struct {
	op      opcode
	a, b, c uint8
	d       int32
}

type opcode uint8

// toTop stands for a count: there are as many values as the instruction before has left.
const toTop = 255

const (
	opMove       opcode = iota // A = B
	opLoad                     // A = K
	opLoadNil                  // b registers from A on = nil
	opGetUpvalue               // A = upvalue b
	opSetUpvalue               // upvalue b = A
	opGetGlobal                // A = globals[K]
	opSetGlobal                // globals[K] = A
	opGetIndex                 // A = B[C]
	opGetField                 // A = B[K], for a string
	opGetItem                  // A = B[d]
	opSetIndex                 // A[B] = C
	opSetField                 // A[K] = C, for a string
	opSelf                     // A+1 = B, and A = B[K]
	opNewTable                 // A = a table for d items, and 2^(b-1) other keys or none
	opSetList                  // A[d+1] and up = the b registers after A

	opAdd // A = B + C
	opSubtract
	opMultiply
	opDivide
	opModulo
	opPower
	opAddConstant // A = B + K, for a number
	opSubtractConstant
	opMultiplyConstant
	opDivideConstant
	opModuloConstant
	opPowerConstant
	opNegate // A = -B
	opNot    // A = not B
	opLength // A = #B
	opConcat // A = B .. and so on up to C

	// A jump goes to instruction d. A test jumps if its result is true and c is 1, or false and c is 0.
	opJump
	opLoop  // a jump backwards
	opTest  // A
	opEqual // A == B
	opLess
	opLessOrEqual
	opEqualConstant // A == constant b
	opLessConstant  // A < constant b, for a number
	opLessOrEqualConstant
	opGreaterConstant
	opGreaterOrEqualConstant

	opPrepareCount // checks A, A+1 and A+2 as a loop's start, limit and step, and jumps to its opCount
	opCount        // steps A, and within the limit copies it to A+3 and jumps
	opIterate      // the b registers from A+3 on = A(A+1, A+2), and unless that ends the loop, jumps

	opCall     // d registers from A on, or All = A(the b registers after it)
	opTailCall // the same for All, and then opReturn unless the function was Lua's
	opReturn   // b registers from A on
	opClosure  // A = inner function d
	opClose    // ends the variables from A up
	opVararg   // d registers from A on, or All = ...
	opArgTable // A = the table that Lua 5.0 had for ...
)

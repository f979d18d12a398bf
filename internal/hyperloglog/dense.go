package hyperloglog

// Dense registers are six bits each, from the low bits of a byte up. So four of them fill three bytes.
const (
	registerBits = 6
	registerMask = 1<<registerBits - 1
	denseSize    = headerSize + registerCount*registerBits/8
)

// group returns the bytes that a register shares with three others, their value, and the register's place in that.
func (s Sketch) group(index int) (shared []byte, value uint32, shift int) {
	shared = s[headerSize+index/4*3:][:3]
	return shared, uint32(shared[0]) | uint32(shared[1])<<8 | uint32(shared[2])<<16, index % 4 * registerBits
}

func (s Sketch) register(index int) uint8 {
	_, value, shift := s.group(index)
	return uint8(value >> shift & registerMask)
}

func (s Sketch) setRegister(index int, rank uint8) {
	shared, value, shift := s.group(index)
	value = value&^(registerMask<<shift) | uint32(rank)<<shift
	shared[0], shared[1], shared[2] = byte(value), byte(value>>8), byte(value>>16)
}

// toDense returns a dense copy.
func (s Sketch) toDense() (Sketch, error) {
	var u Union
	if err := u.Include(s); err != nil {
		return nil, err
	}
	return u.dense(s), nil
}

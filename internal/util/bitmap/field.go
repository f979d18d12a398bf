package bitmap

import "math"

// Overflow says what becomes of a number that does not fit its field.
type Overflow uint8

// The overflow modes of BITFIELD.
const (
	Wrap     Overflow = iota // keep the low bits
	Saturate                 // take the field's limit
	Fail                     // refuse
)

// Field is an integer stored at any bit offset, most significant bit first.
type Field struct {
	Offset int64
	Width  uint8 // 1 to 64 if signed, 1 to 63 if not
	Signed bool
}

// End returns the length of the shortest string that holds the field.
func (f Field) End() int { return int((f.Offset + int64(f.Width) + 7) / 8) }

// Get returns the field's value. Bits past the end of b are clear.
func (f Field) Get(b []byte) int64 {
	index, skip := int(f.Offset/8), f.Offset%8
	word := loadWord(b, index)<<skip | loadWord(b, index+wordSize)>>(64-skip)
	return f.wrap(int64(word >> (64 - f.Width)))
}

// Put stores the low bits of value in b, which must hold the field.
func (f Field) Put(b []byte, value int64) {
	for i := range int64(f.Width) {
		Set(b, f.Offset+i, value>>(int64(f.Width)-1-i)&1 != 0)
	}
}

// Fit returns what setting the field to value stores, or false if mode refuses.
func (f Field) Fit(value int64, mode Overflow) (int64, bool) {
	low, high := f.limits()
	// Redis takes some negative values for too high: all of them if the field is
	// unsigned, and otherwise those whose distance to the limit overflows.
	tooHigh := value > high || value < low && (!f.Signed || high-value < 0)
	return f.settle(value, value < low, tooHigh, mode)
}

// Add returns what adding delta to the field's value stores, or false if mode refuses.
func (f Field) Add(value, delta int64, mode Overflow) (int64, bool) {
	low, high := f.limits()
	// The distances to the limits need all 64 bits, so they are compared unsigned.
	tooLow := delta < 0 && uint64(-delta) > uint64(value-low)
	tooHigh := delta > 0 && uint64(delta) > uint64(high-value)
	return f.settle(value+delta, tooLow, tooHigh, mode)
}

func (f Field) settle(value int64, tooLow, tooHigh bool, mode Overflow) (int64, bool) {
	low, high := f.limits()
	switch {
	case mode == Wrap || !tooLow && !tooHigh:
		return f.wrap(value), true
	case mode == Fail:
		return 0, false
	case tooHigh:
		return high, true
	}
	return low, true
}

func (f Field) limits() (low, high int64) {
	if f.Signed {
		return math.MinInt64 >> (64 - f.Width), math.MaxInt64 >> (64 - f.Width)
	}
	return 0, math.MaxInt64 >> (63 - f.Width)
}

// wrap returns the number that the low bits of value mean in this field.
func (f Field) wrap(value int64) int64 {
	unused := 64 - f.Width
	if f.Signed {
		return value << unused >> unused
	}
	return int64(uint64(value) << unused >> unused)
}

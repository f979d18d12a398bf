// Package bitmap treats byte strings as arrays of bits, as Redis's bit
// commands do. Bit 0 is the most significant bit of the first byte.
package bitmap

import (
	"encoding/binary"
	"math/bits"
)

const wordSize = 8

// Get returns the bit at offset. Bits past the end are clear.
func Get(b []byte, offset int64) bool {
	return offset/8 < int64(len(b)) && b[offset/8]&(0x80>>(offset%8)) != 0
}

// Set changes the bit at offset, which must lie within b.
func Set(b []byte, offset int64, bit bool) {
	if mask := byte(0x80) >> (offset % 8); bit {
		b[offset/8] |= mask
	} else {
		b[offset/8] &^= mask
	}
}

// Count returns how many of the bits from first to last, inclusive, are set.
// The range must lie within b, or be empty.
func Count(b []byte, first, last int64) int64 {
	if first > last {
		return 0
	}
	b = b[first/8 : last/8+1]
	before, after := b[0]>>(8-first%8), b[len(b)-1]<<(last%8+1)
	count := -int64(bits.OnesCount8(before) + bits.OnesCount8(after))
	for ; len(b) >= wordSize; b = b[wordSize:] {
		count += int64(bits.OnesCount64(binary.LittleEndian.Uint64(b)))
	}
	for _, c := range b {
		count += int64(bits.OnesCount8(c))
	}
	return count
}

// Find returns the offset of the first such bit from first to last, inclusive,
// or -1. The range must lie within b, or be empty.
func Find(b []byte, bit bool, first, last int64) int64 {
	var unwanted uint64
	if !bit {
		unwanted = ^unwanted
	}
	wanted := ^uint64(0) >> (first % 8)
	for offset := first &^ 7; offset <= last; offset += 64 {
		if matches := (loadWord(b, int(offset/8)) ^ unwanted) & wanted; matches != 0 {
			if found := offset + int64(bits.LeadingZeros64(matches)); found <= last {
				return found
			}
		}
		wanted = ^uint64(0)
	}
	return -1
}

// loadWord returns the 64 bits from byte index on, with zeros past the end.
func loadWord(b []byte, index int) uint64 {
	if index+wordSize <= len(b) {
		return binary.BigEndian.Uint64(b[index:])
	}
	var padded [wordSize]byte
	copy(padded[:], b[min(index, len(b)):])
	return binary.BigEndian.Uint64(padded[:])
}

// storeWord writes as much of word at byte index as fits in b.
func storeWord(b []byte, index int, word uint64) {
	if index+wordSize <= len(b) {
		binary.BigEndian.PutUint64(b[index:], word)
		return
	}
	var whole [wordSize]byte
	binary.BigEndian.PutUint64(whole[:], word)
	copy(b[index:], whole[:])
}

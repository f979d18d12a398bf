// Package hyperloglog estimates how many different elements there have been, in strings that are Redis's byte for byte.
//
// A string is a header and 16,384 registers. The header is "HYLL", a byte for the form, three unused bytes, and
// the last count, whose top bit says that it is out of date. The registers are sparse at first, and dense later.
package hyperloglog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/cellserver/cellserver/internal/util/murmur"
)

const (
	indexBits     = 14
	registerCount = 1 << indexBits
	// rankBits is what an element's hash has left after the index.
	rankBits = 64 - indexBits
	hashSeed = 0xadc83b19

	magic      = "HYLL"
	formAt     = 4
	denseForm  = 0
	sparseForm = 1
	// CountAt is where the header keeps the last count.
	CountAt    = 8
	headerSize = 16
	staleBit   = 0x80 // of the header's last byte
)

// The ways in which a string can fail to be a sketch.
var (
	ErrNotASketch = errors.New("the string is not a HyperLogLog")
	ErrCorrupt    = errors.New("the registers of the HyperLogLog do not add up")
)

// A Sketch is a string whose header is sound. Sparse registers are checked as they are used.
type Sketch []byte

// New returns a sketch of no elements, with no count yet.
func New() Sketch {
	s := make(Sketch, headerSize)
	copy(s, magic)
	s[formAt] = sparseForm
	s.forgetCount()
	return appendRun(s, 0, registerCount)
}

// Parse returns the same bytes as a sketch.
func Parse(text []byte) (Sketch, error) {
	if len(text) < headerSize || !bytes.HasPrefix(text, []byte(magic)) {
		return nil, ErrNotASketch
	}
	if form := text[formAt]; form != sparseForm && (form != denseForm || len(text) != denseSize) {
		return nil, ErrNotASketch
	}
	return text, nil
}

// IsDense reports whether the sketch has its final size.
func (s Sketch) IsDense() bool { return s[formAt] == denseForm }

// locate gives an element's register, and the least that it must hold.
func locate(element []byte) (index int, rank uint8) {
	hash := murmur.Sum64A(element, hashSeed)
	return int(hash % registerCount), uint8(bits.TrailingZeros64(hash>>indexBits|1<<rankBits) + 1)
}

// Covers reports whether adding the element would succeed and change nothing.
func (s Sketch) Covers(element []byte) bool {
	index, rank := locate(element)
	if s.IsDense() {
		return s.register(index) >= rank
	}
	found, _, err := s.findRun(index)
	return err == nil && found.rank >= rank
}

// Add returns the sketch with an element, and its count marked as out of date. Like append, it may use the bytes of s:
// a dense sketch always changes in place. A sparse one becomes dense rather than grow past maxSparse bytes.
func (s Sketch) Add(element []byte, maxSparse int64) (Sketch, error) {
	index, rank := locate(element)
	s.forgetCount()
	return s.raise(index, rank, maxSparse)
}

// raise makes a register hold at least rank.
func (s Sketch) raise(index int, rank uint8, maxSparse int64) (Sketch, error) {
	if !s.IsDense() {
		return s.raiseSparse(index, rank, maxSparse)
	}
	if s.register(index) < rank {
		s.setRegister(index, rank)
	}
	return s, nil
}

func (s Sketch) forgetCount() { s[headerSize-1] |= staleBit }

// StoredCount returns the count in the header, unless it is out of date.
func (s Sketch) StoredCount() (count int64, current bool) {
	return int64(binary.LittleEndian.Uint64(s[CountAt:])), s[headerSize-1]&staleBit == 0
}

// EncodeCount gives the bytes that store a count at [CountAt].
func EncodeCount(count int64) []byte { return binary.LittleEndian.AppendUint64(nil, uint64(count)) }

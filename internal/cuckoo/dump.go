package cuckoo

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"sort"
)

// A Header is all of a filter but its slots. The fields are in the order of CF.SCANDUMP's first chunk.
type Header struct {
	Items      uint64
	Buckets    uint64 // of the oldest sub-filter
	Deletes    uint64 // since the last compaction
	SubFilters uint64
	BucketSize uint16
	Iterations uint16
	Expansion  uint16
}

// ParseHeader is the inverse of [Header.Bytes]. It checks only the length.
func ParseHeader(chunk []byte) (h Header, ok bool) {
	n, err := binary.Decode(chunk, binary.LittleEndian, &h)
	return h, err == nil && n == len(chunk)
}

// Bytes returns the header as CF.SCANDUMP does.
func (h Header) Bytes() []byte {
	chunk, _ := binary.Append(nil, binary.LittleEndian, h) // a struct of fixed size always encodes
	return chunk
}

// Lengths yields the number of buckets and of slots of each sub-filter, oldest first.
func (h Header) Lengths() iter.Seq2[uint64, int64] {
	return func(yield func(uint64, int64) bool) {
		buckets := h.Buckets
		for range h.SubFilters {
			if !yield(buckets, int64(buckets)*int64(h.BucketSize)) {
				return
			}
			buckets *= uint64(h.Expansion)
		}
	}
}

// Slots counts the slots of all sub-filters, or fails with ErrInvalid if no filter has this header.
func (h Header) Slots() (total int64, err error) {
	switch {
	case bits.OnesCount64(h.Buckets) != 1, h.Buckets > maxSlots,
		h.SubFilters == 0, h.SubFilters > MaxSubFilters,
		h.BucketSize == 0, h.BucketSize > MaxBucketSize,
		h.Iterations == 0,
		bits.OnesCount16(h.Expansion) > 1, h.Expansion == 0 && h.SubFilters > 1:
		return 0, ErrInvalid
	}
	for _, slots := range h.Lengths() {
		total += slots
		if total > maxSlots {
			return 0, ErrInvalid
		}
	}
	return total, nil
}

// FromHeader returns a filter whose slots are all free, or ErrInvalid or ErrTooLarge.
func FromHeader(h Header, maxSize int64) (*Filter, error) {
	slots, err := h.Slots()
	if err != nil {
		return nil, err
	}
	if !fits(slots, int(h.SubFilters), maxSize) {
		return nil, ErrTooLarge
	}
	f := &Filter{items: h.Items, deletes: h.Deletes, iterations: h.Iterations, expansion: h.Expansion}
	f.subFilters = make([]subFilter, 0, h.SubFilters)
	for buckets := range h.Lengths() {
		f.appendSubFilter(buckets, int(h.BucketSize))
	}
	return f, nil
}

// Header describes the filter as it is now.
func (f *Filter) Header() Header {
	oldest := &f.subFilters[0]
	return Header{
		Items: f.items, Buckets: oldest.mask + 1, Deletes: f.deletes, SubFilters: uint64(len(f.subFilters)),
		BucketSize: uint16(oldest.bucketSize), Iterations: f.iterations, Expansion: f.expansion,
	}
}

// SlotsAround returns the slots of the sub-filter that holds offset, and the offset's place in them.
// Offsets count through all sub-filters, oldest first. The slots must not be changed, and are nil outside the filter.
func (f *Filter) SlotsAround(offset int64) (slots []byte, at int) {
	s := f.locate(offset)
	if s == nil {
		return nil, 0
	}
	return s.slots, int(offset - s.offset)
}

// LoadChunk overwrites the slots from offset on, or fails with ErrChunk.
func (f *Filter) LoadChunk(offset int64, chunk []byte) error {
	s := f.locate(offset)
	if s == nil || len(chunk) == 0 || int64(len(chunk)) > s.end()-offset {
		return ErrChunk
	}
	s.overwrite(int(offset-s.offset), chunk)
	return nil
}

func (f *Filter) locate(offset int64) *subFilter {
	if offset < 0 || offset >= f.Slots() {
		return nil
	}
	return &f.subFilters[sort.Search(len(f.subFilters), func(i int) bool { return offset < f.subFilters[i].end() })]
}

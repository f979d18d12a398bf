package seen

import (
	"encoding/binary"
	"errors"
	"iter"
	"time"
)

// docs/formats.md describes the stored form.
const (
	formatVersion = 1
	blocksPerPart = 64
)

// The errors of [Decode] and [Filter.AppendPart].
var (
	ErrDamaged = errors.New("the state of CL.SEEN is not valid")
	ErrNewer   = errors.New("the state of CL.SEEN is of a later version")
)

type storedHead struct {
	Version      uint8
	Seed         uint32
	Clock        int64
	WindowMillis int64
	ErrorRate    float64
	Cohorts      uint8
}

type storedCohort struct{ Latest, Deadline, Limit int64 }

// Blocks counts them.
func (f *Filter) Blocks() int { return len(f.blocks) }

// LeastStoredSize is most of the bytes in [Filter.Parts].
func (f *Filter) LeastStoredSize() int { return len(f.blocks)*buckets + f.entries*minWidth }

// Parts gives the stored form in pieces, each with the number of its first block and valid until the next.
func (f *Filter) Parts() iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		part := f.appendHead(nil)
		for first := 0; first < len(f.blocks); first += blocksPerPart {
			for i := first; i < min(first+blocksPerPart, len(f.blocks)); i++ {
				width := f.blocks[i].neededWidth(minWidth)
				part = f.blocks[i].appendLive(append(part, width), width)
			}
			if !yield(first, part) {
				return
			}
			part = part[:0]
		}
	}
}

// Drain is [Filter.Parts] for a clone that has no further use. It lets go of each block that it has given.
func (f *Filter) Drain() iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for first, part := range f.Parts() {
			clear(f.blocks[first:min(first+blocksPerPart, len(f.blocks))])
			if !yield(first, part) {
				return
			}
		}
	}
}

func (f *Filter) appendHead(dst []byte) []byte {
	head := storedHead{formatVersion, f.seed, f.clock, f.terms.Window.Milliseconds(), f.terms.ErrorRate, uint8(len(f.cohorts))}
	// Append fails only for types without a fixed size.
	dst, _ = binary.Append(dst, binary.LittleEndian, &head)
	for _, c := range f.cohorts {
		dst, _ = binary.Append(dst, binary.LittleEndian, &storedCohort{c.latest, c.deadline, c.limit})
	}
	return dst
}

// Decode makes a filter of its first part. It answers rightly once it has all the others.
func Decode(part []byte) (*Filter, error) {
	if len(part) > 0 && part[0] > formatVersion {
		return nil, ErrNewer
	}
	var head storedHead
	n, err := binary.Decode(part, binary.LittleEndian, &head)
	if err != nil || !head.isValid() {
		return nil, ErrDamaged
	}
	part = part[n:]
	f := New(head.Seed, Terms{time.Duration(head.WindowMillis) * time.Millisecond, head.ErrorRate})
	f.clock, f.cohorts, f.blocks = head.Clock, make([]cohort, head.Cohorts), f.blocks[:0]
	for t := range f.cohorts {
		var c storedCohort
		n, err := binary.Decode(part, binary.LittleEndian, &c)
		if err != nil || !c.isValidAt(f.clock) {
			return nil, ErrDamaged
		}
		f.cohorts[t], part = cohort{latest: c.Latest, deadline: c.Deadline, limit: c.Limit}, part[n:]
		f.deadline = max(f.deadline, c.Deadline)
	}
	if err := f.AppendPart(part); err != nil {
		return nil, err
	}
	return f, nil
}

func (h *storedHead) isValid() bool {
	return h.Version == formatVersion && 0 <= h.Clock && h.Clock <= lastMoment &&
		validWindow(h.WindowMillis) && validErrorRate(h.ErrorRate) && h.Cohorts <= maxCohorts
}

func (c storedCohort) isValidAt(clock int64) bool {
	isFree := c == storedCohort{}
	return isFree || 0 <= c.Latest && c.Latest <= clock && c.Latest < c.Deadline &&
		c.Deadline <= c.Limit && c.Limit <= clock+2*int64(maxWindow)
}

// AppendPart adds the blocks of a later part, or on an error none of them.
func (f *Filter) AppendPart(part []byte) error {
	var decoded []block
	var entries [maxCohorts]int
	for len(decoded) == 0 || len(part) > 0 {
		b, ok := decodeBlock(part, &entries)
		if !ok {
			return ErrDamaged
		}
		decoded, part = append(decoded, b), part[1+len(b.data):]
	}
	for t, count := range entries {
		if count > 0 && (t >= len(f.cohorts) || !f.cohorts[t].inUse()) {
			return ErrDamaged
		}
	}
	for t := range f.cohorts {
		f.count(tag(t), entries[t])
	}
	for _, b := range decoded {
		f.blocks = append(f.blocks, f.adopt(b))
	}
	return nil
}

// decodeBlock returns the block that part starts with, in part's memory, and adds its entries to their cohorts' counts.
func decodeBlock(part []byte, entries *[maxCohorts]int) (b block, ok bool) {
	if len(part) < 1+buckets || part[0] < minWidth || part[0] > maxWidth {
		return b, false
	}
	b.width, b.data = part[0], part[1:]
	_, end := b.bounds(buckets - 1)
	if end > len(b.data) {
		return b, false
	}
	b.data = b.data[:end]
	for at := buckets; at < end; at += int(b.width) {
		e := b.entryAt(at)
		if e.fingerprint() < noBits {
			return b, false
		}
		b.tags = b.tags.with(e.tag())
		entries[e.tag()]++
	}
	return b, true
}

// adopt copies a decoded block into memory of its own.
func (f *Filter) adopt(decoded block) (b block) {
	if decoded.tags != 0 {
		b.tags, b.width = decoded.tags, decoded.width
		f.setData(&b, append(allocate(len(decoded.data)), decoded.data...))
	}
	return b
}

package hyperloglog

import "slices"

// Sparse registers are runs of equal ones. Each number is stored less one:
//
//	00llllll           up to 64 zeros
//	01llllll llllllll  up to 16,384 zeros
//	1rrrrrll           up to 4 registers with a rank of up to 32
const (
	longZerosTag  = 0x40
	rankedTag     = 0x80
	maxShortZeros = 64
	maxRankedRun  = 4
	maxSparseRank = 32
)

type run struct {
	rank   uint8
	length int // in registers
	size   int // in bytes
}

func (s Sketch) runAt(offset int) run {
	switch b := s[offset]; {
	case b >= rankedTag:
		return run{rank: (b-rankedTag)/maxRankedRun + 1, length: int(b%maxRankedRun) + 1, size: 1}
	case b < longZerosTag:
		return run{length: int(b) + 1, size: 1}
	case offset+1 == len(s): // Redis takes the missing byte for zero
		return run{length: int(b-longZerosTag)<<8 + 1, size: 1}
	default:
		return run{length: int(b-longZerosTag)<<8 + int(s[offset+1]) + 1, size: 2}
	}
}

func rankedRun(rank uint8, length int) byte {
	return rankedTag + (rank-1)*maxRankedRun + byte(length-1)
}

func appendRun(dst []byte, rank uint8, length int) []byte {
	switch {
	case length == 0:
		return dst
	case rank > 0:
		return append(dst, rankedRun(rank, length))
	case length <= maxShortZeros:
		return append(dst, byte(length-1))
	}
	return append(dst, longZerosTag+byte((length-1)>>8), byte(length-1))
}

// eachRun fails unless the runs make up exactly the registers. It visits none that goes beyond them.
func (s Sketch) eachRun(visit func(firstIndex int, r run)) error {
	index := 0
	for offset := headerSize; offset < len(s); {
		r := s.runAt(offset)
		if index+r.length > registerCount {
			return ErrCorrupt
		}
		visit(index, r)
		index, offset = index+r.length, offset+r.size
	}
	if index < registerCount {
		return ErrCorrupt
	}
	return nil
}

// A place is where a run lies.
type place struct {
	firstIndex, offset int
	// previous is the offset of the run before it, or its own if there is none.
	previous int
}

func (s Sketch) findRun(index int) (run, place, error) {
	at := place{offset: headerSize, previous: headerSize}
	for at.offset < len(s) {
		r := s.runAt(at.offset)
		if index < at.firstIndex+r.length {
			return r, at, nil
		}
		at = place{firstIndex: at.firstIndex + r.length, offset: at.offset + r.size, previous: at.offset}
	}
	return run{}, at, ErrCorrupt
}

func (s Sketch) raiseSparse(index int, rank uint8, maxSparse int64) (Sketch, error) {
	if rank > maxSparseRank {
		return s.raiseAsDense(index, rank)
	}
	old, at, err := s.findRun(index)
	if err != nil || old.rank >= rank {
		return s, err
	}
	before := index - at.firstIndex
	var room [5]byte
	pieces := appendRun(room[:0], old.rank, before)
	pieces = appendRun(pieces, rank, 1)
	pieces = appendRun(pieces, old.rank, old.length-before-1)
	if growth := len(pieces) - old.size; growth > 0 && int64(len(s)+growth) > maxSparse {
		return s.raiseAsDense(index, rank)
	}
	s = slices.Replace(s, at.offset, at.offset+old.size, pieces...)
	return s.joinRuns(at.previous), nil
}

func (s Sketch) raiseAsDense(index int, rank uint8) (Sketch, error) {
	dense, err := s.toDense()
	if err != nil {
		return nil, err
	}
	return dense.raise(index, rank, 0)
}

// joinRuns makes one of equal neighbours. It takes as many steps as Redis does, since the bytes depend on that.
func (s Sketch) joinRuns(offset int) Sketch {
	const steps = 5
	for range steps {
		if offset+1 >= len(s) {
			break
		}
		left, right := s.runAt(offset), s.runAt(offset+1)
		if length := left.length + right.length; left.rank > 0 && left.rank == right.rank && length <= maxRankedRun {
			s = slices.Replace(s, offset, offset+2, rankedRun(left.rank, length))
		} else {
			offset += left.size
		}
	}
	return s
}

package cuckoo

import (
	"bytes"

	"github.com/cellserver/cellserver/internal/util/murmur"
	"github.com/cellserver/cellserver/internal/util/pageview"
)

// free is what a slot without a fingerprint holds.
const free = 0

// A mark is a fingerprint, and a hash whose low bits number one of its two buckets.
type mark struct {
	hash        uint64
	fingerprint byte
}

func markOf(item []byte) mark {
	hash := murmur.Sum64A(item, 0)
	return mark{hash, byte(hash%255 + 1)}
}

// otherHash leads from either bucket to the other.
func (m mark) otherHash() uint64 { return m.hash ^ uint64(m.fingerprint)*0x5bd1e995 }

// A subFilter is a table of buckets, whose number is a power of two.
type subFilter struct {
	slots      []byte
	mask       uint64 // the number of buckets, less one
	bucketSize int
	occupied   int
	offset     int64          // of its first slot, among those of the whole filter
	view       *pageview.View // nil, or maybe still being read
}

func (s *subFilter) end() int64 { return s.offset + int64(len(s.slots)) }

func (s *subFilter) isFull() bool { return s.occupied == len(s.slots) }

func (s *subFilter) bucketStart(hash uint64) int { return int(hash&s.mask) * s.bucketSize }

func (s *subFilter) bucket(hash uint64) []byte { return s.slots[s.bucketStart(hash):][:s.bucketSize] }

// findInBucket returns the first slot that holds content, or -1.
func (s *subFilter) findInBucket(hash uint64, content byte) int {
	start, bucket := s.bucketStart(hash), s.bucket(hash)
	// IndexByte loads this many bytes at once, which in a smaller bucket may cost a second cache line.
	const vector = 16
	if len(bucket) >= vector {
		if i := bytes.IndexByte(bucket, content); i >= 0 {
			return start + i
		}
		return -1
	}
	for i, held := range bucket {
		if held == content {
			return start + i
		}
	}
	return -1
}

// find is findInBucket for both of a mark's buckets in turn.
func (s *subFilter) find(m mark, content byte) int {
	if at := s.findInBucket(m.hash, content); at >= 0 {
		return at
	}
	return s.findInBucket(m.otherHash(), content)
}

// place stores the mark, if one of its buckets has room.
func (s *subFilter) place(m mark) bool {
	if s.isFull() {
		return false
	}
	at := s.find(m, free)
	if at >= 0 {
		s.occupy(at, m.fingerprint)
	}
	return at >= 0
}

// displace stores a mark whose buckets are full, by moving a chain of up to limit
// fingerprints to their other buckets. If the chain ends in no free slot, it is moved back.
func (s *subFilter) displace(carried mark, limit int) bool {
	if s.isFull() {
		return false
	}
	victim := 0
	for range limit {
		carried.fingerprint = s.exchange(s.bucketStart(carried.hash)+victim, carried.fingerprint)
		carried.hash = carried.otherHash()
		if at := s.findInBucket(carried.hash, free); at >= 0 {
			s.occupy(at, carried.fingerprint)
			return true
		}
		victim++
		if victim == s.bucketSize {
			victim = 0
		}
	}
	for range limit {
		if victim == 0 {
			victim = s.bucketSize
		}
		victim--
		carried.hash = carried.otherHash()
		carried.fingerprint = s.exchange(s.bucketStart(carried.hash)+victim, carried.fingerprint)
	}
	return false
}

func (s *subFilter) occupy(at int, fingerprint byte) {
	s.exchange(at, fingerprint)
	s.occupied++
}

func (s *subFilter) vacate(at int) {
	s.exchange(at, free)
	s.occupied--
}

func (s *subFilter) exchange(at int, content byte) (former byte) {
	if s.view != nil {
		s.preserve(at, at+1)
	}
	former, s.slots[at] = s.slots[at], content
	return former
}

func (s *subFilter) overwrite(at int, contents []byte) {
	if s.view != nil {
		s.preserve(at, at+len(contents))
	}
	former := s.slots[at:][:len(contents)]
	s.occupied += bytes.Count(former, []byte{free}) - bytes.Count(contents, []byte{free})
	copy(former, contents)
}

func (s *subFilter) preserve(start, end int) {
	if reading := s.view.Preserve(start, end); !reading {
		s.view = nil
	}
}

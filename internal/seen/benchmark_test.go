package seen

import (
	"encoding/binary"
	"math"
	"math/bits"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/bits-and-blooms/bitset"
)

// A structure answers whether it has seen one item, and records it.
type structure interface {
	see(now int64, item Hashes) bool
	Memory() int64
}

type fingerprints struct{ *Filter }

func (f fingerprints) see(now int64, item Hashes) (seen bool) {
	f.Record(now, usual, item, func(answer bool) { seen = answer })
	return seen
}

// A ring is Bloom filters of one size, of which the oldest is cleared at each turn.
type ring struct {
	filters []*bitset.BitSet
	turn    int64
}

func newRing(filters int, size float64) (r ring) {
	for range filters {
		r.filters = append(r.filters, bitset.New(uint(size)&^(lineBits-1)))
	}
	return r
}

func (r *ring) Memory() int64 { return int64(len(r.filters)) * int64(r.filters[0].Len()/8) }

// aged returns the filter that was the newest so many turns ago, and its place.
func (r *ring) aged(turns int) (*bitset.BitSet, uint64) {
	place := (r.turn - int64(turns)) % int64(len(r.filters))
	return r.filters[place], uint64(place)
}

func (r *ring) advance(now int64, turnsPerWindow int) {
	if turn := now / (int64(window) / int64(turnsPerWindow)); turn != r.turn {
		r.turn = turn
		newest, _ := r.aged(0)
		newest.ClearAll()
	}
}

func below(limit uint, hash uint64) uint {
	high, _ := bits.Mul64(hash, uint64(limit))
	return uint(high)
}

// generations are five filters, each for a quarter of a window, with all of an item's bits in one cache line.
type generations struct{ ring }

const lineBits, lineProbes = 512, 11

func (g *generations) see(now int64, item Hashes) (seen bool) {
	g.advance(now, len(g.filters)-1)
	low, high := item.at(0)
	var probes [lineProbes]uint
	for i := range probes {
		high *= 0x9e3779b97f4a7c15
		probes[i] = below(g.filters[0].Len()/lineBits, low)*lineBits + below(lineBits, high)
	}
	for _, filter := range g.filters {
		found := 0
		for found < lineProbes && filter.Test(probes[found]) {
			found++
		}
		seen = seen || found == lineProbes
	}
	newest, _ := g.aged(0)
	for _, probe := range probes {
		newest.Set(probe)
	}
	return seen
}

// agePartitioned sets one bit in each of the newest filters, and looks for as many in a row.
type agePartitioned struct{ ring }

const inARow, turnsPerWindow = 15, 60

func (a *agePartitioned) see(now int64, item Hashes) (seen bool) {
	a.advance(now, turnsPerWindow)
	low, high := item.at(0)
	probe := func(age int) (*bitset.BitSet, uint) {
		filter, place := a.aged(age)
		return filter, below(filter.Len(), low+place*high)
	}
	// A run is tried from its old end, so that a clear bit rules out all the runs that it is in.
	for first := 0; first <= turnsPerWindow && !seen; {
		age := first + inARow - 1
		for ; age >= first; age-- {
			if filter, bit := probe(age); !filter.Test(bit) {
				break
			}
		}
		seen, first = age < first, age+1
	}
	for age := range inARow {
		filter, bit := probe(age)
		filter.Set(bit)
	}
	return seen
}

// BenchmarkStructures compares the filter with two others, at a million distinct items a window and a rate of 0.001.
// The others cannot size themselves, so they are told how many distinct items come in a quarter of a window.
func BenchmarkStructures(b *testing.B) {
	const items = 1_000_000
	streams := []struct {
		name      string
		perWindow int
		inQuarter float64
	}{{"distinct", items, items / 4}, {"repeating", 8 * items, items * (1 - math.Exp(-2))}}
	for _, stream := range streams {
		structures := []struct {
			name string
			structure
		}{
			{"fingerprints", fingerprints{New(7, usual)}},
			{"generations", &generations{newRing(5, 20.5*stream.inQuarter)}},
			{"age-partitioned", &agePartitioned{newRing(inARow+turnsPerWindow, stream.inQuarter/math.Ln2)}},
		}
		for _, s := range structures {
			b.Run(stream.name+"/"+s.name, func(b *testing.B) { measure(b, s, stream.perWindow, items) })
		}
	}
}

func measure(b *testing.B, s structure, perWindow, distinct int) {
	random := rand.New(rand.NewPCG(1, 2))
	now, next, peak := start, uint64(distinct), int64(0)
	text, hash := make([]byte, 8), make(Hashes, HashSize)
	see := func(item uint64) bool {
		binary.LittleEndian.PutUint64(text, item)
		return s.see(now, hash[:0].Append(7, text))
	}
	seeNew := func() bool {
		next++
		return see(next)
	}
	step := func() {
		now += int64(window) / int64(perWindow)
		if perWindow == distinct {
			seeNew()
		} else {
			see(random.Uint64N(uint64(distinct)))
		}
	}
	for range 2 * perWindow {
		step()
		peak = max(peak, s.Memory())
	}
	wrong, asked := 0, distinct/10
	for range asked {
		for range 10 {
			step()
		}
		if seeNew() {
			wrong++
		}
	}
	for b.Loop() {
		step()
	}
	b.ReportMetric(float64(peak)/float64(distinct), "B/item")
	b.ReportMetric(float64(wrong)/float64(asked), "errors/item")
}

// BenchmarkSlowestCall reports the longest that a call of 100 items takes: while a key grows, while it forgets
// as much as it records, and while it shrinks to a hundredth.
func BenchmarkSlowestCall(b *testing.B) {
	const batch = 100
	for _, perWindow := range []int{1_000_000, 10_000_000, 100_000_000} {
		b.Run(strconv.Itoa(perWindow), func(b *testing.B) {
			f, now := New(7, usual), start
			random, hashes := rand.NewChaCha8([32]byte{}), make(Hashes, batch*HashSize)
			slowest := func(items, windows int) float64 {
				var longest time.Duration
				for range windows * items / batch {
					now += int64(window) / int64(items/batch)
					_, _ = random.Read(hashes)
					began := time.Now()
					f.Record(now, usual, hashes, func(bool) {})
					longest = max(longest, time.Since(began))
				}
				return longest.Seconds() * 1000
			}
			for b.Loop() {
				b.ReportMetric(slowest(perWindow, 1), "ms-growing")
				b.ReportMetric(f.ExpectedErrorRate(), "errors/item")
				b.ReportMetric(slowest(perWindow, 1), "ms-ageing")
				b.ReportMetric(slowest(perWindow/100, 3), "ms-shrinking")
			}
		})
	}
}

package cuckoo

import (
	"bytes"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/cellserver/cellserver/internal/util/murmur"
)

// A model follows RedisBloom's rules with no shortcut.
type model struct {
	Header
	tables [][]byte
}

func hashAndFingerprint(item []byte) (uint64, byte) {
	hash := murmur.Sum64A(item, 0)
	return hash, byte(hash%255 + 1)
}

func alternate(hash uint64, fingerprint byte) uint64 { return hash ^ uint64(fingerprint)*0x5bd1e995 }

func (m *model) bucket(table []byte, hash uint64) []byte {
	size := uint64(m.BucketSize)
	return table[hash%(uint64(len(table))/size)*size:][:size]
}

// replace changes the first slot of the two buckets that holds old.
func (m *model) replace(table []byte, hash uint64, fingerprint, old, content byte) bool {
	for _, h := range []uint64{hash, alternate(hash, fingerprint)} {
		if i := bytes.IndexByte(m.bucket(table, h), old); i >= 0 {
			m.bucket(table, h)[i] = content
			return true
		}
	}
	return false
}

func (m *model) add(item []byte) bool {
	hash, fingerprint := hashAndFingerprint(item)
	for _, table := range slices.Backward(m.tables) {
		if m.replace(table, hash, fingerprint, 0, fingerprint) {
			m.Items++
			return true
		}
	}
	trial := bytes.Clone(m.tables[len(m.tables)-1])
	for round := range int(m.Iterations) {
		slot := &m.bucket(trial, hash)[round%int(m.BucketSize)]
		*slot, fingerprint = fingerprint, *slot
		hash = alternate(hash, fingerprint)
		if i := bytes.IndexByte(m.bucket(trial, hash), 0); i >= 0 {
			m.bucket(trial, hash)[i] = fingerprint
			m.tables[len(m.tables)-1] = trial
			m.Items++
			return true
		}
	}
	if m.Expansion == 0 {
		return false
	}
	m.tables = append(m.tables, make([]byte, len(trial)*int(m.Expansion)))
	return m.add(item)
}

func (m *model) delete(item []byte) bool {
	hash, fingerprint := hashAndFingerprint(item)
	for _, table := range slices.Backward(m.tables) {
		if m.replace(table, hash, fingerprint, fingerprint, 0) {
			m.Items--
			m.Deletes++
			if len(m.tables) > 1 && 10*m.Deletes > m.Items {
				m.compact(false)
			}
			return true
		}
	}
	return false
}

func (m *model) compact(all bool) {
	m.Deletes = 0
	for n := len(m.tables) - 1; n > 0; n-- {
		for i, fingerprint := range m.tables[n] {
			takes := func(older []byte) bool {
				return m.replace(older, uint64(i/int(m.BucketSize)), fingerprint, 0, fingerprint)
			}
			if fingerprint != 0 && slices.ContainsFunc(m.tables[:n], takes) {
				m.tables[n][i] = 0
			}
		}
		switch empty := slices.Max(m.tables[n]) == 0; {
		case empty && n == len(m.tables)-1:
			m.tables = m.tables[:n]
		case !empty && !all:
			return
		}
	}
}

func (m *model) dump() string {
	m.SubFilters = uint64(len(m.tables))
	return string(m.Bytes()) + string(slices.Concat(m.tables...))
}

func TestAFilterAndItsViewsFollowTheModel(t *testing.T) {
	longest := 0
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 1))
		oneOf := func(choices ...int64) int64 { return choices[random.IntN(len(choices))] }
		f := mustNew(t, Params{Capacity: oneOf(2, 8, 40, 600), BucketSize: oneOf(1, 2, 3, 17), Iterations: oneOf(1, 7, 50), Expansion: oneOf(0, 1, 1, 2)})
		m := &model{Header: f.Header(), tables: [][]byte{make([]byte, f.Slots())}}
		var added [][]byte
		view, viewed := f.View(), m.dump()
		for step := range 1200 {
			addsPerTen := 9 - 8*(step/300%2) // it grows and shrinks twice
			switch before := m.dump(); {
			case random.IntN(50) == 0:
				m.compact(true)
				if changed := f.Compact(); changed != (m.dump() != before) {
					t.Fatalf("seed %d, step %d: Compact gave %v", seed, step, changed)
				}
			case random.IntN(10) < addsPerTen || len(added) == 0:
				item := []byte(strconv.Itoa(random.IntN(2000)))
				if f.Slots() > 1<<12 {
					continue
				}
				if err := f.Add(item, testLimit); (err == nil) != m.add(item) {
					t.Fatalf("seed %d, step %d: Add gave %v", seed, step, err)
				} else if err == nil {
					added = append(added, item)
				}
			default:
				i := random.IntN(len(added))
				if !f.Exists(added[i]) || f.Count(added[i]) == 0 || !f.Delete(added[i]) || !m.delete(added[i]) {
					t.Fatalf("seed %d, step %d: %q is lost", seed, step, added[i])
				}
				added = slices.Delete(added, i, i+1)
			}
			if dump(f) != m.dump() {
				t.Fatalf("seed %d, step %d: the filter differs from the model", seed, step)
			}
			longest = max(longest, f.SubFilters())
			if step%100 == 99 {
				if slots, err := io.ReadAll(view); err != nil || string(view.Header.Bytes())+string(slots) != viewed {
					t.Fatalf("seed %d, step %d: the view has changed, %v", seed, step, err)
				}
				view, viewed = f.View(), m.dump()
			}
		}
	}
	if longest < 60 {
		t.Errorf("the longest chain had only %d sub-filters", longest)
	}
}

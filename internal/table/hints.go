package table

// A Hint is where a Prefetcher has seen a record that may be a key's. It can be wrong, or out of date.
type Hint struct {
	Hash  uint64
	Place Place
}

// HasPlace is false if no record was seen.
func (h Hint) HasPlace() bool { return h.Place != nowhere }

// Hints are those of a batch's lookups, in order.
type Hints struct {
	all []Hint
	// These count those that Next and Ahead have passed.
	taken, lookedAt int
}

// Reset begins a batch.
func (h *Hints) Reset() { *h = Hints{all: h.all[:0]} }

// Next returns the hint of the next lookup, if there is one.
func (h *Hints) Next() Hint {
	if h.taken == len(h.all) {
		return Hint{Place: nowhere}
	}
	h.taken++
	return h.all[h.taken-1]
}

// Ahead returns up to so many hints from the last one taken on. It then returns none until all of those have been taken.
func (h *Hints) Ahead(most int) []Hint {
	if h.taken <= h.lookedAt {
		return nil
	}
	h.lookedAt = min(h.taken-1+most, len(h.all))
	return h.all[h.taken-1 : h.lookedAt]
}

// A Hop is one of the waits for memory between a record and its object's contents.
type Hop int

const (
	toBox Hop = iota
	toObject
	toContents
	toEntries // only of a value.Seen
	// Hops is their number.
	Hops
)

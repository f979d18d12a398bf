package ownership_test

import "slices"

// samples are the slots that clients write to: one in each part that a move of the greatest size can take.
var samples = [...]int{1000, 3000, 5000, 7000, 9000, 11000, 13000, 16000}

// writes is a set of one slot's writes, by their numbers.
type writes []uint64

func (w *writes) add(number int) {
	for len(*w) <= number/64 {
		*w = append(*w, 0)
	}
	(*w)[number/64] |= 1 << (number % 64)
}

func (w writes) word(i int) uint64 {
	if i < len(w) {
		return w[i]
	}
	return 0
}

func (w writes) with(other writes) writes {
	both := make(writes, max(len(w), len(other)))
	for i := range both {
		both[i] = w.word(i) | other.word(i)
	}
	return both
}

func (w writes) without(other writes) writes {
	rest := slices.Clone(w)
	for i := range rest {
		rest[i] &^= other.word(i)
	}
	return rest
}

func (w writes) includes(other writes) bool {
	for i, word := range other {
		if word&^w.word(i) != 0 {
			return false
		}
	}
	return true
}

func (w writes) isEmpty() bool { return writes(nil).includes(w) }

func (w writes) numbers() (numbers []int) {
	for n := range 64 * len(w) {
		if w[n/64]&(1<<(n%64)) != 0 {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// keys are indexed as samples is.
type keys [len(samples)]writes

func (k keys) clone() keys {
	for i := range k {
		k[i] = slices.Clone(k[i])
	}
	return k
}

// An effect is one entry of a replication stream or an export.
type effect struct {
	kind           effectKind
	sample, number int
}

type effectKind byte

const (
	askForAck effectKind = iota
	addWrite
	emptySlot
)

func (k *keys) apply(e effect) {
	switch e.kind {
	case addWrite:
		k[e.sample].add(e.number)
	case emptySlot:
		k[e.sample] = nil
	}
}

package bitmap

// Op says which bits are set in the result of Combine.
type Op uint8

// The operations of BITOP.
const (
	And   Op = iota // in every source
	Or              // in any source
	Xor             // in an odd number of sources
	Not             // not in the only source
	Diff            // in the first source and in no other
	Diff1           // not in the first source, but in another
	AndOr           // in the first source and in another
	One             // in exactly one source
)

// Combine applies op to count sources, at least one, and returns a new string as
// long as the longest. Shorter sources count as padded with zeros. What source
// returns need stay valid only until its next call. Time follows the sources'
// total length, however many short ones stand beside a long one.
func Combine(op Op, count int, source func(i int) []byte) []byte {
	longest, shortest := 0, len(source(0))
	for i := range count {
		length := len(source(i))
		longest, shortest = max(longest, length), min(shortest, length)
	}
	mergeRest := func(result []byte, fold func(r, s uint64) uint64) {
		for i := 1; i < count; i++ {
			merge(result, fold, source(i))
		}
	}
	result := make([]byte, longest)
	switch op {
	case And:
		mergeRest(result[:copy(result[:shortest], source(0))], and)
	case Or:
		copy(result, source(0))
		mergeRest(result, or)
	case Xor:
		copy(result, source(0))
		mergeRest(result, func(r, s uint64) uint64 { return r ^ s })
	case Not:
		merge(result, func(_, s uint64) uint64 { return ^s }, source(0))
	case Diff:
		mergeRest(result[:copy(result, source(0))], andNot)
	case Diff1:
		mergeRest(result, or)
		merge(result, andNot, source(0))
	case AndOr:
		mergeRest(result[:len(source(0))], or)
		merge(result, and, source(0))
	case One:
		repeated := make([]byte, longest)
		for i := range count {
			tally(result, repeated, source(i))
		}
		merge(result, andNot, repeated)
	}
	return result
}

func and(r, s uint64) uint64    { return r & s }
func or(r, s uint64) uint64     { return r | s }
func andNot(r, s uint64) uint64 { return r &^ s }

// merge folds source into result, as far as both reach.
func merge(result []byte, fold func(r, s uint64) uint64, source []byte) {
	for i := 0; i < min(len(result), len(source)); i += wordSize {
		storeWord(result, i, fold(loadWord(result, i), loadWord(source, i)))
	}
}

// tally adds the bits of source to seen, and to repeated if they were seen before.
func tally(seen, repeated, source []byte) {
	for i := 0; i < len(source); i += wordSize {
		before, word := loadWord(seen, i), loadWord(source, i)
		storeWord(repeated, i, loadWord(repeated, i)|before&word)
		storeWord(seen, i, before|word)
	}
}

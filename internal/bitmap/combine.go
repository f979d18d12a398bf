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

// Combine applies op to at least one source and returns a new string as long
// as the longest. Shorter sources count as padded with zeros. Time follows the
// sources' total length, however many short ones stand beside a long one.
func Combine(op Op, sources [][]byte) []byte {
	longest, shortest := 0, len(sources[0])
	for _, source := range sources {
		longest, shortest = max(longest, len(source)), min(shortest, len(source))
	}
	result := make([]byte, longest)
	switch op {
	case And:
		copy(result, sources[0][:shortest])
		merge(result[:shortest], func(r, s uint64) uint64 { return r & s }, sources[1:]...)
	case Or:
		merge(result, or, sources...)
	case Xor:
		merge(result, func(r, s uint64) uint64 { return r ^ s }, sources...)
	case Not:
		merge(result, func(_, s uint64) uint64 { return ^s }, sources[0])
	case Diff:
		first := result[:copy(result, sources[0])]
		merge(first, andNot, sources[1:]...)
	case Diff1:
		merge(result, or, sources[1:]...)
		merge(result, andNot, sources[0])
	case AndOr:
		overlap := result[:len(sources[0])]
		merge(overlap, or, sources[1:]...)
		merge(overlap, func(r, s uint64) uint64 { return r & s }, sources[0])
	case One:
		keepUnique(result, sources)
	}
	return result
}

func or(r, s uint64) uint64     { return r | s }
func andNot(r, s uint64) uint64 { return r &^ s }

// merge folds each source into result, as far as both reach.
func merge(result []byte, fold func(r, s uint64) uint64, sources ...[]byte) {
	for _, source := range sources {
		for i := 0; i < min(len(result), len(source)); i += wordSize {
			storeWord(result, i, fold(loadWord(result, i), loadWord(source, i)))
		}
	}
}

// keepUnique sets the bits of result that are set in exactly one source.
func keepUnique(result []byte, sources [][]byte) {
	repeated := make([]byte, len(result))
	for _, source := range sources {
		for i := 0; i < len(source); i += wordSize {
			seen, word := loadWord(result, i), loadWord(source, i)
			storeWord(repeated, i, loadWord(repeated, i)|seen&word)
			storeWord(result, i, seen|word)
		}
	}
	merge(result, andNot, repeated)
}

package commands

import (
	"fmt"

	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/util/words"
)

// A keySpec says which arguments are keys.
type keySpec struct {
	first, step int
	toEnd       bool
	// counted means that the argument at first is the number of keys after it.
	counted bool
	// use is Redis's flags for what happens to the keys, such as "RW access update".
	use string
}

// firstKey is the spec of a command whose only key is its first argument.
func firstKey(use string) []keySpec { return []keySpec{keyAt(1, use)} }

func keyAt(index int, use string) keySpec { return keySpec{first: index, step: 1, use: use} }

// keysFrom covers every step'th argument from first to the last.
func keysFrom(first, step int, use string) keySpec {
	return keySpec{first: first, step: step, toEnd: true, use: use}
}

// span returns the keys' indexes as first, first+step and so on, below end.
func (spec *keySpec) span(args [][]byte) (first, end int) {
	switch {
	case spec.first >= len(args):
		return 0, 0
	case spec.toEnd:
		return spec.first, len(args)
	case spec.counted:
		count, ok := number.ParseInt(args[spec.first])
		if !ok {
			// The command will fail, but Redis names its keys by the leading digits.
			count, ok = leadingInt(args[spec.first])
		}
		if !ok || count < 0 || count >= int64(len(args)-spec.first) {
			return 0, 0
		}
		return spec.first + 1, spec.first + 1 + int(count)
	}
	return spec.first, spec.first + 1
}

func leadingInt(arg []byte) (n int64, ok bool) {
	_, err := fmt.Sscanf(words.Quote(arg), "%d", &n)
	return n, err == nil
}

// keyIndexes iterates over the positions of the keys in args.
func (cmd *command) keyIndexes(args [][]byte, visit func(int)) {
	for _, spec := range cmd.keys {
		for i, end := spec.span(args); i < end; i += spec.step {
			visit(i)
		}
	}
}

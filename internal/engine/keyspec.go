package engine

import (
	"fmt"

	"github.com/cellserver/cellserver/internal/acl"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/util/words"
)

// A KeySpec says which arguments are keys.
type KeySpec struct {
	First, Step int
	ToEnd       bool
	// Spared is how many arguments at the end are no keys, in spite of ToEnd.
	Spared int
	// Counted means that the argument at First is the number of keys after it.
	Counted bool
	// Use is Redis's flags for what happens to the keys, such as "RW access update".
	Use string
	// AccessFor, if set, tells what one request needs of the keys, where its options narrow Use.
	AccessFor func(args [][]byte) acl.Access
}

// span returns the keys' indexes as first, first+step and so on, below end.
func (spec *KeySpec) span(args [][]byte) (first, end int) {
	switch {
	case spec.First >= len(args):
		return 0, 0
	case spec.ToEnd:
		return spec.First, len(args) - spec.Spared
	case spec.Counted:
		count, ok := number.ParseInt(args[spec.First])
		if !ok {
			// The command will fail, but Redis names its keys by the leading digits.
			count, ok = leadingInt(args[spec.First])
		}
		if !ok || count < 0 || count >= int64(len(args)-spec.First) {
			return 0, 0
		}
		return spec.First + 1, spec.First + 1 + int(count)
	}
	return spec.First, spec.First + 1
}

func leadingInt(arg []byte) (n int64, ok bool) {
	_, err := fmt.Sscanf(words.Quote(arg), "%d", &n)
	return n, err == nil
}

// KeyIndexes iterates over the positions of the keys in args.
func (cmd *Command) KeyIndexes(args [][]byte, visit func(int)) {
	for n := range cmd.Keys {
		spec := &cmd.Keys[n]
		for i, end := spec.span(args); i < end; i += spec.Step {
			visit(i)
		}
	}
}

package engine

import (
	"fmt"
	"slices"

	"github.com/cellserver/cellserver/internal/acl"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/util/words"
)

// A KeySpec says which arguments are keys.
type KeySpec struct {
	First, Step int
	// More is how many keys follow the first, if their number is fixed.
	More  int
	ToEnd bool
	// Spared is how many arguments at the end are no keys, in spite of ToEnd.
	Spared int
	// Counted means that the argument at First is the number of keys after it.
	Counted bool
	// Locate, if set, finds a key that has no fixed place. It returns 0 if the request names none.
	Locate func(args [][]byte) int
	// Use is Redis's flags for what happens to the keys, such as "RW access update".
	Use string
	// AccessFor, if set, tells what one request needs of the keys, where its options narrow Use.
	AccessFor func(args [][]byte) acl.Access
}

// span returns the keys' indexes as first, first+step and so on, below end.
func (spec *KeySpec) span(args [][]byte) (first, end int) {
	switch {
	case spec.Locate != nil:
		if at := spec.Locate(args); at > 0 {
			return at, at + 1
		}
		return 0, 0
	case spec.First >= len(args):
		return 0, 0
	case spec.ToEnd:
		return spec.First, len(args) - spec.Spared
	case spec.Counted:
		return spec.countedSpan(args)
	}
	return spec.First, min(spec.First+1+spec.More, len(args))
}

func (spec *KeySpec) countedSpan(args [][]byte) (first, end int) {
	count, ok := number.ParseInt(args[spec.First])
	if !ok && spec.Step == 1 {
		// The command will fail, but Redis names a plain list of keys by the leading digits.
		count, ok = leadingInt(args[spec.First])
	}
	if !ok || count <= 0 || count > int64(len(args)) {
		return 0, 0
	}
	first = spec.First + 1
	last := first + (int(count)-1)*spec.Step
	if last >= len(args) {
		return 0, 0
	}
	return first, last + 1
}

func leadingInt(arg []byte) (n int64, ok bool) {
	_, err := fmt.Sscanf(words.Quote(arg), "%d", &n)
	return n, err == nil
}

// MiscountsKeys reports whether args give a number of keys that names none, or more than follow.
func (cmd *Command) MiscountsKeys(args [][]byte) bool {
	return slices.ContainsFunc(cmd.Keys, func(spec KeySpec) bool {
		first, end := spec.span(args)
		return spec.Counted && first == end
	})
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

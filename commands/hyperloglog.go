package commands

import (
	"slices"
	"strconv"

	"github.com/cellserver/cellserver/internal/event"
	"github.com/cellserver/cellserver/internal/hyperloglog"
	"github.com/cellserver/cellserver/keyspace"
)

const (
	errNotASketch    replyError = "WRONGTYPE Key is not a valid HyperLogLog string value."
	errCorruptSketch replyError = "INVALIDOBJ Corrupted HLL object detected"
)

func hyperLogLogCommands() []command {
	return []command{
		{Name: "pfadd", Arity: -2, Flags: write | denyOOM | fast, ACL: aclHyperLogLog, Keys: firstKey("RW insert"), Run: pfAdd,
			Syntax: "key [element [element ...]]", Summary: "Adds elements to a HyperLogLog, and tells whether it changed."},
		// Redis passes on a PFCOUNT that has stored its count, and so bars it from read-only scripts.
		{Name: "pfcount", Arity: -2, Flags: readOnly | memoizes | logged | publishes, ACL: aclHyperLogLog, Run: pfCount,
			Keys:   []keySpec{keysFrom(1, 1, "RW access")},
			Syntax: "key [key ...]", Summary: "Estimates how many different elements some HyperLogLogs have together."},
		// unite announces the missing keys, so that the destination comes first.
		{Name: "pfmerge", Arity: -2, Flags: write | denyOOM | inspects, ACL: aclHyperLogLog, Run: pfMerge,
			Keys:   []keySpec{keyAt(1, "RW access insert"), keysFrom(2, 1, "RO access")},
			Syntax: "destkey [sourcekey [sourcekey ...]]", Summary: "Adds the elements of other HyperLogLogs to one."},
	}
}

// getSketch returns a key that must be a HyperLogLog, or an empty one if it is missing.
func getSketch(c *call, key keyspace.Key) (hyperloglog.Sketch, keyspace.Value, error) {
	v, err := getString(c, key)
	if !v.Exists {
		return hyperloglog.New(), v, err
	}
	sketch, err := hyperloglog.Parse(v.Text)
	if err != nil {
		return nil, v, errNotASketch
	}
	return sketch, v, nil
}

func pfAdd(c *call) error {
	key, elements := c.Key(1), c.Args[2:]
	sketch, v, err := getSketch(c, key)
	if err != nil {
		return err
	}
	for len(elements) > 0 && sketch.Covers(elements[0]) {
		elements = elements[1:]
	}
	if len(elements) == 0 && v.Exists {
		return c.ReplyFlag(false)
	}
	inPlace := sketch.IsDense()
	if inPlace {
		sketch = c.Tx.EditString(key, len(sketch))
	} else {
		sketch = slices.Clone(sketch)
	}
	for _, element := range elements {
		sketch, err = sketch.Add(element, c.Settings().MaxSparseBytes)
		if err != nil {
			return errCorruptSketch
		}
	}
	switch {
	case inPlace:
		c.EmitRequest()
	case sketch.IsDense() || len(sketch) < len(v.Text):
		// A setting decides when it becomes dense, and a string cannot shrink in place.
		c.Tx.SetString(key, sketch, v.Expiry)
	default:
		copy(c.Tx.EditString(key, len(sketch)), sketch)
		c.EmitRequest()
	}
	c.Tx.Notify(event.String, "pfadd", key)
	return c.ReplyFlag(true)
}

func pfCount(c *call) error {
	if len(c.Args) == 2 {
		return countAndStore(c, c.Key(1))
	}
	var union hyperloglog.Union
	if err := unite(c, &union); err != nil {
		return err
	}
	return c.ReplyInt(union.Count())
}

func countAndStore(c *call, key keyspace.Key) error {
	sketch, v, err := getSketch(c, key)
	switch {
	case err != nil:
		return err
	case !v.Exists:
		c.Tx.Notify(event.KeyMiss, "keymiss", key)
		return c.ReplyInt(0)
	}
	count, current := sketch.StoredCount()
	if current {
		return c.ReplyInt(count)
	}
	count, err = sketch.Count()
	if err != nil {
		return errCorruptSketch
	}
	const at = hyperloglog.CountAt
	stored, hits := hyperloglog.EncodeCount(count), c.Tx.Hits
	copy(c.Tx.EditParts(key, len(sketch), [2]int{at, at + len(stored)})[at:], stored)
	c.Tx.Hits = hits // it is still one lookup
	c.Tx.Emit(effectOnKey(c, "SETRANGE", []byte(strconv.Itoa(at)), stored)...)
	return c.ReplyInt(count)
}

// unite includes every key of the request.
func unite(c *call, union *hyperloglog.Union) error {
	for i := 1; i < len(c.Args); i++ {
		sketch, v, err := getSketch(c, c.Key(i))
		if err != nil {
			return err
		}
		if !v.Exists {
			c.Tx.Notify(event.KeyMiss, "keymiss", c.Key(i))
		}
		if err := union.Include(sketch); err != nil {
			return errCorruptSketch
		}
	}
	return nil
}

func pfMerge(c *call) error {
	var union hyperloglog.Union
	if err := unite(c, &union); err != nil {
		return err
	}
	key := c.Key(1)
	sketch, v, err := getSketch(c, key)
	if err != nil {
		return err
	}
	merged, err := union.Onto(sketch, c.Settings().MaxSparseBytes)
	if err != nil {
		return errCorruptSketch
	}
	c.Tx.SetString(key, merged, v.Expiry)
	c.Tx.Notify(event.String, "pfadd", key)
	return c.OK()
}

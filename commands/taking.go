package commands

import (
	"math"
	"strings"
	"time"

	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/util/number"
)

// A taking is a request for elements from the first of some keys that has any.
// If the row is flagged as blocking, it waits for them.
type taking struct {
	first, end int // the keys' arguments
	typeName   string
	timeoutAt  int
	// nothing writes the reply of a request that finds no element and may not wait.
	nothing func()
}

// run calls take with the argument of a key that has elements, now or later.
func (t taking) run(c *call, take func(keyAt int) error) (err error) {
	var timeout time.Duration
	blocks := c.Cmd.Flags&blocking != 0
	if blocks {
		if timeout, err = parseSeconds(c, c.Args[t.timeoutAt]); err != nil {
			return err
		}
	}
	mayWait := blocks && !c.Nested()
	for i := t.first; i < t.end; i++ {
		switch v := c.Tx.Inspect(c.Key(i)); {
		case !v.Exists:
		case v.Type() != t.typeName:
			return errWrongType
		case mayWait && c.Tx.Awaited(c.Key(i), t.typeName): // those who came earlier are about to be served
		default:
			return take(i)
		}
	}
	if mayWait {
		c.Block(t.first, t.end, t.typeName, timeout)
	} else {
		t.nothing()
	}
	return nil
}

// parseSeconds reads a timeout, which is rounded up to milliseconds.
func parseSeconds(c *call, arg []byte) (time.Duration, error) {
	seconds, ok := number.ParseLongDouble(arg)
	if !ok {
		return 0, replyError("ERR timeout is not a float or out of range")
	}
	millis := math.Ceil(seconds.Float64() * 1000)
	if millis >= math.MaxInt64 {
		return 0, errTimeoutRange
	}
	return timeoutOf(c, int64(max(millis, -1)))
}

// takingFromAny is for BLPOP and its like: keys, and then a timeout.
func takingFromAny(c *call, typeName string) taking {
	last := len(c.Args) - 1
	return taking{first: 1, end: last, typeName: typeName, timeoutAt: last, nothing: c.Out.NullArray}
}

// A takingMany is the arguments of LMPOP and its like: [timeout] numkeys key [key ...] end [COUNT count].
type takingMany struct {
	taking
	count int64
	// fromBack says that the second of the two words for the ends was given.
	fromBack bool
}

func parseTakingMany(c *call, typeName, frontWord, backWord string) (t takingMany, err error) {
	t.taking = taking{first: c.Cmd.Keys[0].First + 1, typeName: typeName, timeoutAt: 1, nothing: c.Out.NullArray}
	keys, ok := number.ParseInt(c.Args[t.first-1])
	switch {
	case !ok || keys < 1:
		return t, replyError("ERR numkeys should be greater than 0")
	case keys >= int64(len(c.Args)-t.first):
		return t, errSyntax
	}
	t.end = t.first + int(keys)
	t.count, t.fromBack = 1, is(c.Args[t.end], backWord)
	if !t.fromBack && !is(c.Args[t.end], frontWord) {
		return t, errSyntax
	}
	options := c.Args[t.end+1:]
	if len(options) >= 2 && is(options[0], "count") {
		if t.count, ok = number.ParseInt(options[1]); !ok || t.count < 1 {
			return t, replyError("ERR count should be greater than 0")
		}
		options = options[2:]
	}
	if len(options) > 0 {
		return t, errSyntax
	}
	return t, nil
}

// popEffect is what any server understands as taking n elements from the key at an argument.
func popEffect(c *call, command string, keyAt, n int) effect {
	return effect{[]byte(command), c.Args[keyAt], number.AppendInt(nil, int64(n))}
}

// takingCommands gives the rows that lists and sorted sets both have.
func takingCommands(prefix string, acl engine.Categories, ends string, takeMany func(*call) error) []command {
	syntax := "numkeys key [key ...] " + ends + " [COUNT count]"
	return []command{
		{Name: prefix + "mpop", Arity: -4, Flags: write, ACL: acl, Keys: []keySpec{countedKeys(1, "RW access delete")}, Run: takeMany,
			Syntax: syntax, Summary: "Takes from an end of the first key that is not empty."},
		{Name: "b" + prefix + "mpop", Arity: -5, Flags: write | blocking | endsBatch, ACL: acl,
			Keys: []keySpec{countedKeys(2, "RW access delete")}, Run: takeMany,
			Syntax: "timeout " + syntax, Summary: "Is " + strings.ToUpper(prefix) + "MPOP that waits some seconds for something to take; 0 is for ever."},
	}
}

// blockingPopCommand gives the row of BLPOP and its like.
func blockingPopCommand(name string, flags engine.Flags, acl engine.Categories, what string, run func(*call) error) command {
	return command{Name: name, Arity: -3, Flags: flags | write | blocking | endsBatch, ACL: acl, Run: run,
		Keys:   []keySpec{{First: 1, Step: 1, ToEnd: true, Spared: 1, Use: "RW access delete"}},
		Syntax: "key [key ...] timeout", Summary: "Takes " + what + " of the first key that is not empty, and waits some seconds for one; 0 is for ever."}
}

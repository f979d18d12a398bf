package commands

import (
	"strconv"
	"strings"

	"github.com/cellserver/cellserver/internal/reply"
	"github.com/cellserver/cellserver/internal/util/glob"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/util/words"
	"github.com/cellserver/cellserver/keyspace"
)

func scanCommands() []command {
	return []command{
		{Name: "keys", Arity: 2, Flags: readOnly | allShards, ACL: aclKeyspace | aclDangerous, Run: keys,
			Syntax: "pattern", Summary: "Lists the keys that match. Everything else waits meanwhile."},
		{Name: "scan", Arity: -2, Flags: readOnly | allShards, ACL: aclKeyspace, Run: scan,
			Syntax: "cursor [MATCH pattern] [COUNT count] [TYPE type]", Summary: "Lists the keys, a few at a time."},
		{Name: "randomkey", Arity: 1, Flags: readOnly | allShards, ACL: aclKeyspace, Run: randomKey,
			Summary: "Picks a key."},
	}
}

// matches is glob.Match, except that a lone * also takes the empty name.
func matches(pattern, name []byte) bool { return string(pattern) == "*" || glob.Match(pattern, name) }

func keys(c *call) error {
	found := newBulkList(c)
	c.Tx.Keys(func(name []byte) {
		if matches(c.Args[1], name) {
			found.add(name)
		}
	})
	found.finish()
	return nil
}

type scanOptions struct {
	pattern  []byte
	count    int64
	typeName []byte // nil for any
	noValues bool
}

// parseCursor refuses a plainly written negative number, and reads the rest as
// C's strtoull does, which is what Redis accepts.
func parseCursor(arg []byte) (uint64, error) {
	digits, negative := strings.CutPrefix(strings.TrimLeft(words.Quote(arg), " \t\n\v\f\r"), "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	cursor, err := strconv.ParseUint(digits, 10, 64)
	if _, plain := number.ParseInt(arg); err != nil || plain && negative {
		return 0, replyError("ERR invalid cursor")
	}
	if negative {
		cursor = -cursor
	}
	return cursor, nil
}

// A scanned is what a command of the SCAN family goes through, which decides its options.
type scanned int

const (
	scansKeys scanned = iota
	scansFields
	scansMembers
)

// parseScanOptions reads what follows the cursor of any command of the SCAN family.
func parseScanOptions(what scanned, args [][]byte) (options scanOptions, err error) {
	options = scanOptions{pattern: []byte("*"), count: 10}
	for ; len(args) > 0; args = args[1:] {
		switch word := args[0]; {
		case is(word, "novalues"):
			if what != scansFields {
				return options, replyError("ERR NOVALUES option can only be used in HSCAN")
			}
			options.noValues = true
			continue
		case len(args) == 1:
			return options, errSyntax
		case is(word, "count"):
			if options.count, err = parseInt(args[1]); err != nil {
				return options, err
			}
			if options.count < 1 {
				return options, errSyntax
			}
		case is(word, "match"):
			options.pattern = args[1]
		case is(word, "type") && what == scansKeys:
			options.typeName = args[1]
		default:
			return options, errSyntax
		}
		args = args[1:]
	}
	return options, nil
}

func replyScan(c *call, cursor uint64, found *bulkList) error {
	c.Out.Insert(found.start, func(head *reply.Writer) {
		head.Array(2)
		head.BulkString(strconv.FormatUint(cursor, 10))
		head.Array(found.count)
	})
	return nil
}

func scan(c *call) error {
	cursor, err := parseCursor(c.Args[1])
	if err != nil {
		return err
	}
	options, err := parseScanOptions(scansKeys, c.Args[2:])
	if err != nil {
		return err
	}
	found := newBulkList(c)
	typeName := string(options.typeName)
	cursor = c.Tx.Scan(cursor, options.count, func(name []byte, v keyspace.Value) {
		if matches(options.pattern, name) && (options.typeName == nil || strings.EqualFold(typeName, v.Type())) {
			found.add(name)
		}
	})
	return replyScan(c, cursor, found)
}

func randomKey(c *call) error {
	if name, ok := c.Tx.RandomKey(); ok {
		c.Out.Bulk(name)
	} else {
		c.Out.Null()
	}
	return nil
}

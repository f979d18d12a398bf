package commands

import (
	"strconv"
	"strings"

	"github.com/cellserver/cellserver/internal/util/glob"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/util/words"
	"github.com/cellserver/cellserver/keyspace"
	"github.com/cellserver/cellserver/resp"
)

func scanCommands() []command {
	return []command{
		{name: "keys", arity: 2, flags: readOnly | allShards, acl: aclKeyspace | aclDangerous, run: keys,
			syntax: "pattern", summary: "Lists the keys that match. Everything else waits meanwhile."},
		{name: "scan", arity: -2, flags: readOnly | allShards, acl: aclKeyspace, run: scan,
			syntax: "cursor [MATCH pattern] [COUNT count] [TYPE type]", summary: "Lists the keys, a few at a time."},
		{name: "randomkey", arity: 1, flags: readOnly | allShards, acl: aclKeyspace, run: randomKey,
			summary: "Picks a key."},
	}
}

// A bulkList collects the elements of an array whose length is not yet known.
type bulkList struct {
	elements resp.Writer
	count    int
}

func (l *bulkList) add(text []byte) {
	l.elements.Bulk(text)
	l.count++
}

func (l *bulkList) writeTo(out *resp.Writer) {
	out.Array(l.count)
	out.Buf = append(out.Buf, l.elements.Buf...)
}

// matches is glob.Match, except that a lone * also takes the empty name.
func matches(pattern, name []byte) bool { return string(pattern) == "*" || glob.Match(pattern, name) }

func keys(c *call) error {
	var found bulkList
	c.tx.Keys(func(name []byte) {
		if matches(c.args[1], name) {
			found.add(name)
		}
	})
	found.writeTo(&c.out)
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

// parseScanOptions reads what follows the cursor of any command of the SCAN family.
func (c *call) parseScanOptions(args [][]byte) (options scanOptions, err error) {
	options = scanOptions{pattern: []byte("*"), count: 10}
	for ; len(args) > 0; args = args[1:] {
		switch word := args[0]; {
		case is(word, "novalues"):
			if c.cmd.name != "hscan" {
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
		case is(word, "type") && c.cmd.name == "scan":
			options.typeName = args[1]
		default:
			return options, errSyntax
		}
		args = args[1:]
	}
	return options, nil
}

func (c *call) replyScan(cursor uint64, found *bulkList) error {
	c.out.Array(2)
	c.out.BulkString(strconv.FormatUint(cursor, 10))
	found.writeTo(&c.out)
	return nil
}

func scan(c *call) error {
	cursor, err := parseCursor(c.args[1])
	if err != nil {
		return err
	}
	options, err := c.parseScanOptions(c.args[2:])
	if err != nil {
		return err
	}
	var found bulkList
	typeName := string(options.typeName)
	cursor = c.tx.Scan(cursor, options.count, func(name []byte, v keyspace.Value) {
		if matches(options.pattern, name) && (options.typeName == nil || strings.EqualFold(typeName, v.Type())) {
			found.add(name)
		}
	})
	return c.replyScan(cursor, &found)
}

func randomKey(c *call) error {
	if name, ok := c.tx.RandomKey(); ok {
		c.out.Bulk(name)
	} else {
		c.out.Null()
	}
	return nil
}

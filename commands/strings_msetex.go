package commands

import (
	"math"

	"github.com/cellserver/cellserver/internal/event"
	"github.com/cellserver/cellserver/keyspace"
)

func msetExpiring(c *call) error {
	const firstPair = 2
	count, err := parseInt(c.Args[1])
	switch {
	case err != nil || count < 1 || count > math.MaxInt32:
		return replyError("ERR invalid numkeys value")
	case firstPair+2*count > int64(len(c.Args)):
		return replyError("ERR wrong number of key-value pairs")
	}
	end := firstPair + 2*int(count)
	var options setOptions
	if err := options.parse(c.Args[end:]); err != nil || options.returnOld || options.comparison.kind != noComparison {
		return errSyntax
	}
	expiry, err := resolveExpiry(c, options.expiry)
	if err != nil {
		return err
	}
	if options.ifMissing || options.ifExists {
		for i := firstPair; i < end; i += 2 {
			if c.Tx.Get(c.Key(i)).Exists != options.ifExists {
				return c.ReplyFlag(false)
			}
		}
	}
	for i := firstPair; i < end; i += 2 {
		storeOneOfMany(c, c.Key(i), c.Args[i+1], options.expiry, expiry)
	}
	return c.ReplyFlag(true)
}

// storeOneOfMany has the events in the order of MSETEX, which is not that of SET.
func storeOneOfMany(c *call, key keyspace.Key, text []byte, option expiryOption, expiry int64) {
	if option.timed && c.Tx.HasPassed(expiry) {
		deleteKey(c, key)
		return
	}
	if option.flagged {
		expiry = c.Tx.Inspect(key).Expiry
	}
	replaced := replacedType(c, key)
	c.Tx.SetString(key, text, expiry)
	announceReplaced(c, key, replaced)
	if option.timed {
		c.Tx.Notify(event.Generic, "expire", key)
	}
	c.Tx.Notify(event.String, "set", key)
}

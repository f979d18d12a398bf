package commands

import (
	"github.com/cellserver/cellserver/internal/event"
	"github.com/cellserver/cellserver/internal/value"
)

func hashDelete(c *call) error {
	var deleted [][]byte
	announced := c.Tx.Announces(event.Hash)
	change := func(hash *value.Hash) (effect, error) {
		before := hash.Len()
		for _, field := range c.Args[2:] {
			existed := hash.Delete(field)
			if existed && announced {
				deleted = append(deleted, field)
			}
		}
		return requestIf(c, hash.Len() < before), c.ReplyInt(int64(before - hash.Len()))
	}
	return editAndAnnounce(c, c.Key(1), change, func() { c.Tx.NotifyFields(event.Hash, "hdel", c.Key(1), deleted) })
}

func hashGetDelete(c *call) error {
	var deleted [][]byte
	change := func(hash *value.Hash) (effect, error) {
		fields, err := parseCountedFields(c.Args[2:]) // after the key's type, as in Redis
		if err != nil {
			return nil, err
		}
		c.Out.Array(len(fields))
		for _, field := range fields {
			replyField(c, hash, field)
			existed := hash.Delete(field)
			if existed {
				deleted = append(deleted, field)
			}
		}
		if len(deleted) == 0 {
			return nil, nil
		}
		return effectOnKey(c, "HDEL", deleted...), nil
	}
	return editAndAnnounce(c, c.Key(1), change, func() { c.Tx.NotifyFields(event.Hash, "hdel", c.Key(1), deleted) })
}

// parseCountedFields reads "FIELDS numfields field [field ...]".
func parseCountedFields(args [][]byte) (fields [][]byte, err error) {
	count, err := parseInt(args[1])
	fields = args[2:]
	switch {
	case !is(args[0], "fields"):
		return nil, replyError("ERR Mandatory argument FIELDS is missing or not at the right position")
	case err != nil || count < 1:
		return nil, replyError("ERR Number of fields must be a positive integer")
	case count != int64(len(fields)):
		return nil, replyError("ERR The `numfields` parameter must match the number of arguments")
	}
	return fields, nil
}

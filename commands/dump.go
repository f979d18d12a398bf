package commands

import (
	"errors"
	"strconv"

	"github.com/cellserver/cellserver/bloom"
	"github.com/cellserver/cellserver/internal/event"
	"github.com/cellserver/cellserver/internal/rdb"
	"github.com/cellserver/cellserver/keyspace"
)

func dumpCommands() []command {
	return []command{
		{Name: "dump", Arity: 2, Flags: readOnly, ACL: aclKeyspace, Keys: firstKey("RO access"), Run: dump,
			Syntax: "key", Summary: "Gives a key's value in the form that RESTORE takes."},
		{Name: "restore", Arity: -4, Flags: write | denyOOM, ACL: aclKeyspace | aclDangerous, Keys: firstKey("OW update"),
			Run: restore, Syntax: "key ttl serialized-value [REPLACE] [ABSTTL] [IDLETIME seconds] [FREQ frequency]",
			Summary: "Makes a key from what DUMP gave, here or in Redis or Valkey."},
	}
}

func dump(c *call) error {
	v := c.Tx.Get(c.Key(1))
	key := &rdb.Key{Text: v.Text, Object: v.Object}
	c.Out.Expect(func() int { return rdb.LeastPayloadSize(key) })
	switch {
	case !v.Exists:
		c.Out.Null()
	case !c.Out.Overflowed:
		c.Out.Bulk(rdb.AppendPayload(nil, key))
	}
	return nil
}

func restore(c *call) error {
	options, err := parseRestoreOptions(c.Args[4:])
	if err != nil {
		return err
	}
	key, payload := c.Key(1), c.Args[3]
	if !options.replace && c.Tx.Get(key).Exists {
		return replyError("BUSYKEY Target key name already exists.")
	}
	expiry, err := parseInt(c.Args[2])
	if err != nil {
		return err
	}
	if expiry < 0 {
		return replyError("ERR Invalid TTL value, must be >= 0")
	}
	if c.Settings().TriesNewerVersions() {
		payload = rdb.Relabel(payload)
	}
	restored, err := rdb.DecodePayload(payload, maxStringLength, maxFilterSize(c))
	if err != nil {
		return payloadError(err)
	}
	if expiry != keyspace.NoExpiry {
		if expiry, err = expiryAt(c, expiry, options.unit); err != nil {
			return err
		}
	}
	if expiry != keyspace.NoExpiry && c.Tx.HasPassed(expiry) {
		deleteKey(c, key)
		return c.OK()
	}
	replaced := existingType(c, key)
	if replaced != "" {
		c.Tx.Notify(event.New, "new", key) // as in Redis, which deletes it first
	}
	if restored.Object == nil {
		c.Tx.SetString(key, restored.Text, expiry)
	} else {
		c.Tx.SetObject(key, restored.Object, expiry)
		c.Tx.Emit([]byte("RESTORE"), c.Args[1], strconv.AppendInt(nil, expiry, 10), rdb.Relabel(payload), []byte("REPLACE"), []byte("ABSTTL"))
	}
	c.Tx.SetUsage(key, options.idleSeconds, options.frequency)
	c.Tx.Notify(event.Generic, "restore", key)
	announceReplaced(c, key, replaced)
	return c.OK()
}

type restoreOptions struct {
	replace                bool
	unit                   timeUnit
	idleSeconds, frequency int64 // -1 if not given
}

func parseRestoreOptions(args [][]byte) (o restoreOptions, err error) {
	o = restoreOptions{unit: millisFromNow, idleSeconds: -1, frequency: -1}
	for ; len(args) > 0 && err == nil; args = args[1:] {
		switch {
		case is(args[0], "replace"):
			o.replace = true
		case is(args[0], "absttl"):
			o.unit = unixMillis
		case is(args[0], "idletime") && len(args) > 1 && o.frequency < 0:
			args = args[1:]
			o.idleSeconds, err = parseInt(args[0])
			if o.idleSeconds < 0 {
				err = replyError("ERR Invalid IDLETIME value, must be >= 0")
			}
		case is(args[0], "freq") && len(args) > 1 && o.idleSeconds < 0:
			args = args[1:]
			o.frequency, err = parseInt(args[0])
			if o.frequency < 0 || o.frequency > 255 {
				err = replyError("ERR Invalid FREQ value, must be >= 0 and <= 255")
			}
		default:
			err = errSyntax
		}
	}
	return o, err
}

func payloadError(err error) error {
	var unsupported *rdb.UnsupportedError
	switch {
	case errors.Is(err, rdb.ErrVersion), errors.Is(err, rdb.ErrChecksum):
		return replyError("ERR DUMP payload version or checksum are wrong")
	case errors.Is(err, bloom.ErrTooLarge):
		return errFilterTooLarge
	case errors.As(err, &unsupported):
		return errorf("ERR Bad data format: unsupported type: %s", unsupported.Type)
	}
	return replyError("ERR Bad data format")
}

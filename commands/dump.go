package commands

import (
	"errors"
	"strconv"

	"github.com/cellserver/cellserver/bloom"
	"github.com/cellserver/cellserver/internal/rdb"
	"github.com/cellserver/cellserver/keyspace"
)

func dumpCommands() []command {
	return []command{
		{name: "dump", arity: 2, flags: readOnly, acl: aclKeyspace, keys: firstKey("RO access"), run: dump,
			syntax: "key", summary: "Gives a key's value in the form that RESTORE takes."},
		{name: "restore", arity: -4, flags: write | denyOOM, acl: aclKeyspace | aclDangerous, keys: firstKey("OW update"),
			run: restore, syntax: "key ttl serialized-value [REPLACE] [ABSTTL] [IDLETIME seconds] [FREQ frequency]",
			summary: "Makes a key from what DUMP gave, here or in Redis or Valkey. IDLETIME and FREQ have no effect."},
	}
}

func dump(c *call) error {
	if v := c.tx.Get(c.key(1)); v.Exists {
		c.out.Bulk(rdb.AppendPayload(nil, &rdb.Key{Text: v.Text, Object: v.Object}))
	} else {
		c.out.Null()
	}
	return nil
}

func restore(c *call) error {
	replace, unit, err := parseRestoreOptions(c.args[4:])
	if err != nil {
		return err
	}
	key, payload := c.key(1), c.args[3]
	if !replace && c.tx.Get(key).Exists {
		return replyError("BUSYKEY Target key name already exists.")
	}
	expiry, err := parseInt(c.args[2])
	if err != nil {
		return err
	}
	if expiry < 0 {
		return replyError("ERR Invalid TTL value, must be >= 0")
	}
	restored, err := rdb.DecodePayload(payload, maxStringLength, c.maxFilterSize())
	if err != nil {
		return payloadError(err)
	}
	if expiry != keyspace.NoExpiry {
		if expiry, err = c.expiryAt(expiry, unit); err != nil {
			return err
		}
	}
	switch {
	case expiry != keyspace.NoExpiry && c.tx.HasPassed(expiry):
		c.tx.Delete(key)
	case restored.Object == nil:
		c.tx.SetString(key, restored.Text, expiry)
	default:
		c.tx.SetObject(key, restored.Object, expiry)
		c.tx.Emit([]byte("RESTORE"), c.args[1], strconv.AppendInt(nil, expiry, 10), payload, []byte("REPLACE"), []byte("ABSTTL"))
	}
	return c.ok()
}

func parseRestoreOptions(args [][]byte) (replace bool, unit timeUnit, err error) {
	unit = millisFromNow
	var hasIdleTime, hasFrequency bool
	for ; len(args) > 0 && err == nil; args = args[1:] {
		var n int64
		switch {
		case is(args[0], "replace"):
			replace = true
		case is(args[0], "absttl"):
			unit = unixMillis
		case is(args[0], "idletime") && len(args) > 1 && !hasFrequency:
			args, hasIdleTime = args[1:], true
			if n, err = parseInt(args[0]); n < 0 {
				err = replyError("ERR Invalid IDLETIME value, must be >= 0")
			}
		case is(args[0], "freq") && len(args) > 1 && !hasIdleTime:
			args, hasFrequency = args[1:], true
			if n, err = parseInt(args[0]); n < 0 || n > 255 {
				err = replyError("ERR Invalid FREQ value, must be >= 0 and <= 255")
			}
		default:
			err = errSyntax
		}
	}
	return replace, unit, err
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

package rdb

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// MagicSize is how many bytes [HasMagic] needs.
const MagicSize = 9

// A version is what the first bytes of a file say. Valkey has numbered its own since its release 9.
type version struct {
	valkey bool
	number uint64
}

func parseMagic(magic string) (v version, ok bool) {
	digits, redis := strings.CutPrefix(magic, "REDIS")
	if !redis {
		digits, v.valkey = strings.CutPrefix(magic, "VALKEY")
	}
	number, err := strconv.ParseUint(digits, 10, 16)
	v.number = number
	return v, err == nil && (redis || v.valkey)
}

// HasMagic reports whether start is that of a snapshot, of any version.
func HasMagic(start []byte) bool {
	if len(start) < MagicSize {
		return false
	}
	_, ok := parseMagic(string(start[:MagicSize]))
	return ok
}

func (d *decoder) magic() version {
	v, ok := parseMagic(string(d.take(MagicSize)))
	switch {
	case !ok:
		d.stop(&DamageError{0, "this is not an RDB file"})
		return version{}
	case v.number < oldestVersion, v.valkey && v.number < valkeyVersion:
		d.stop(fmt.Errorf("%w %d: no server has written such a file", ErrVersion, v.number))
	}
	d.valkey = v.valkey
	return v
}

func (v version) isNewer() bool {
	if v.valkey {
		return v.number > valkeyVersion
	}
	return v.number > newestVersion
}

func (v version) describeNewer() string {
	newest, writer := newestVersion, "Redis 8.8"
	if v.valkey {
		newest, writer = valkeyVersion, "Valkey 9.1"
	}
	return fmt.Sprintf("%d: it is newer than the %d of %s, the newest that this cellserver knows", v.number, newest, writer)
}

func (v version) errNewer() error {
	return fmt.Errorf("%w %s (--rdb-version-check relaxed tries it)", ErrVersion, v.describeNewer())
}

// explain keeps what is new in a newer version from passing for damage, which a repair would cut off.
func (v version) explain(err error) error {
	if damage, ok := errors.AsType[*DamageError](err); ok && v.isNewer() {
		return fmt.Errorf("%w %s, and cannot be read at offset %d: %s", ErrVersion, v.describeNewer(), damage.Offset, damage.Reason)
	}
	return err
}

package rdb

import (
	"errors"
	"fmt"
)

// ErrChecksum matches the DamageError of data that is well formed but has the
// wrong checksum.
var ErrChecksum = errors.New("the checksum does not match")

// ErrVersion matches the error for a version of the format that is not read.
var ErrVersion = errors.New("unsupported RDB version")

// A DamageError tells where data stops making sense.
type DamageError struct {
	Offset int64
	Reason string
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("damaged at offset %d: %s", e.Offset, e.Reason)
}

// Is matches ErrChecksum.
func (e *DamageError) Is(target error) bool {
	return target == ErrChecksum && e.Reason == ErrChecksum.Error()
}

// An UnsupportedError names something well formed that cellserver does not
// serve. Reading can go on after it.
type UnsupportedError struct {
	DB   int
	Key  []byte // nil for what is not a key, such as a module's own data
	Type string // in words
}

func (e *UnsupportedError) Error() string {
	if e.Key == nil {
		return "unsupported data: " + e.Type
	}
	return fmt.Sprintf("key %.200q in database %d has an unsupported type: %s", e.Key, e.DB, e.Type)
}

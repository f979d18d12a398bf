package logfile

import (
	"errors"
	"fmt"
)

// ErrNewerFormat marks a sound file that this version cannot read. It is not damage, and must not be repaired.
var ErrNewerFormat = errors.New("a newer cellserver wrote this log")

// TornError says that a crash cut short what was written from Offset on. Nothing shows that any of it was synced.
type TornError struct {
	Offset int64
}

func (e *TornError) Error() string { return fmt.Sprintf("unfinished write at offset %d", e.Offset) }

// DamageError says that the frame or file header at Offset is bad in a way that no crash explains.
type DamageError struct {
	Offset int64
	Reason string
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("damaged at offset %d: %s", e.Offset, e.Reason)
}

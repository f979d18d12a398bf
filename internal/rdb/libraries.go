package rdb

import "errors"

// The errors of DecodeLibraries that are not those of any payload.
var (
	ErrNotLibrary   = errors.New("a record is not a library of functions")
	ErrDraftLibrary = errors.New("a library is in the format of the release candidates of Redis 7.0")
)

// Libraries are a server's libraries of functions, as those see them who save and load its snapshots.
// They change only in an exclusive transaction, so a snapshot has those of its own moment.
type Libraries interface {
	Sources() []string
	Add(source string) error
	Flush()
	// Changes counts all changes since the start. Like NewRehearsal, it needs no transaction.
	Changes() int64
	// NewRehearsal returns an Add that only tells whether libraries can be loaded together.
	NewRehearsal() (add func(source string) error)
}

// WriteLibraries adds libraries of functions, by their sources. Redis has them before the keys.
func (w *Writer) WriteLibraries(sources []string) error {
	for _, source := range sources {
		w.put(appendLibrary(w.out.AvailableBuffer(), source))
	}
	return w.err
}

func appendLibrary(dst []byte, source string) []byte {
	return append(appendNumber(append(dst, opFunctions), uint64(len(source))), source...)
}

// EncodeLibraries returns what FUNCTION DUMP gives for libraries with these sources.
func EncodeLibraries(sources []string) (payload []byte) {
	for _, source := range sources {
		payload = appendLibrary(payload, source)
	}
	return appendFooter(payload, 0)
}

// DecodeLibraries returns the sources in a payload of FUNCTION DUMP. Together they may have maxSize bytes.
// The error is ErrVersion, a *DamageError, ErrNotLibrary or ErrDraftLibrary.
func DecodeLibraries(payload []byte, maxSize int64) (sources []string, err error) {
	d, err := openPayload(payload)
	if err != nil {
		return nil, err
	}
	d.maxStringSize = maxSize
	for d.remaining() > 0 && d.err == nil {
		switch d.byte() {
		case opFunctions:
			source := d.string(&d.first)
			d.maxStringSize -= int64(len(source))
			sources = append(sources, string(source))
		case opDraftFunctions:
			return nil, ErrDraftLibrary
		default:
			return nil, ErrNotLibrary
		}
	}
	if d.err != nil {
		return nil, d.err
	}
	return sources, nil
}

package rdb

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/cellserver/cellserver/bloom"
)

// A Reader gives the keys of a snapshot file.
type Reader struct {
	// Aux holds the fields that lead the file, such as "redis-ver".
	Aux map[string]string
	// Libraries has the sources of the libraries of functions that Next has passed.
	Libraries []string
	// TryNewer lets Next read a version newer than those known, as far as it holds nothing new.
	TryNewer bool

	d          decoder
	version    version
	db         int
	name, text []byte
}

// NewReader reads the start of a file of at most size bytes. It may read past
// the end of the snapshot: see [Reader.Offset].
func NewReader(r io.Reader, size, maxFilterSize int64) (*Reader, error) {
	reader := &Reader{Aux: map[string]string{}, d: decoder{
		source:        r,
		size:          size,
		window:        make([]byte, 0, min(size, blockSize)),
		maxStringSize: math.MaxInt,
		maxFilterSize: maxFilterSize,
	}}
	d := &reader.d
	reader.version = d.magic()
	for d.peek() == opAux {
		d.byte()
		name := string(d.string(&d.first))
		reader.Aux[name] = string(d.string(&d.first))
	}
	if d.err != nil {
		return nil, reader.version.explain(d.err)
	}
	return reader, nil
}

// Offset is the number of bytes used so far. After io.EOF it is the snapshot's size.
func (r *Reader) Offset() int64 { return r.d.offset() }

// Next reads a key, whose Name and Text are valid until the next call. It gives
// expired keys too, and passes over empty collections.
//
// It returns io.EOF once the checksum has matched. After an *UnsupportedError
// it may be called again. Any other error is final: a *DamageError,
// ErrVersion, bloom.ErrTooLarge, or that of the source.
func (r *Reader) Next(k *Key) error {
	switch {
	case !r.version.isNewer():
		return r.next(k)
	case r.TryNewer:
		return r.version.explain(r.next(k))
	}
	return r.version.errNewer()
}

func (r *Reader) next(k *Key) error {
	d := &r.d
	var expiry int64
	var hasMetadata bool
	for d.err == nil {
		var unsupported string
		switch op := d.byte(); op {
		case opExpiry:
			expiry = max(int64(d.uint64()), 1)
		case opExpirySeconds:
			expiry = max(signed(d.take(4))*1000, 1)
		case opSelect:
			r.selectDatabase()
		case opEnd:
			d.end(r.version)
		case opKeyMetadata:
			if d.valkey {
				unsupported = d.skipRecord(op)
			} else {
				d.skipKeyMetadata()
				hasMetadata = true
			}
		case opFunctions:
			r.library()
		case opSlotInfo, opModuleAux, opIdleTime, opFrequency, opAux, opSizes:
			unsupported = d.skipRecord(op)
		default:
			*k = Key{DB: r.db, Expiry: expiry}
			if err := r.key(k, op, hasMetadata); err != nil || !isEmpty(k.Object) {
				return err
			}
			expiry, hasMetadata = 0, false
		}
		if unsupported != "" && d.err == nil {
			return &UnsupportedError{DB: r.db, Type: unsupported}
		}
	}
	return d.err
}

func (r *Reader) library() {
	source := r.d.string(&r.text)
	if r.d.err == nil {
		r.Libraries = append(r.Libraries, string(source))
	}
}

func (r *Reader) selectDatabase() {
	db := r.d.number()
	if db > math.MaxInt32 {
		r.d.fail("there can be no database %d", db)
	}
	r.db = int(db)
}

func (r *Reader) key(k *Key, kind byte, hasMetadata bool) error {
	d := &r.d
	var unsupported string
	k.Name = d.string(&r.name)
	if kind == typeString {
		k.Text = d.string(&r.text)
	} else {
		k.Object, unsupported = d.object(kind)
	}
	if hasMetadata && unsupported == "" {
		unsupported = "key with a module's metadata"
	}
	switch {
	case d.err == nil && unsupported != "":
		return &UnsupportedError{k.DB, append([]byte{}, k.Name...), unsupported}
	case d.err != nil && errors.Is(d.err, bloom.ErrTooLarge):
		d.err = fmt.Errorf("key %.200q in database %d: %w", k.Name, k.DB, d.err)
	}
	return d.err
}

func (d *decoder) end(v version) {
	offset, want := d.offset(), d.checksum()
	// An old version with room for a checksum may be a later one whose number is damaged.
	hasChecksum := v.number >= firstSummedVersion || d.remaining() == checksumSize
	if hasChecksum && !checksumAgrees(d.uint64(), want) {
		d.stop(&DamageError{offset, ErrChecksum.Error()})
	}
	d.stop(io.EOF)
}

// skipRecord walks past a record that is not a key, and names it unless
// nothing of the user's is lost with it.
func (d *decoder) skipRecord(op byte) (unsupported string) {
	switch op {
	case opIdleTime:
		d.number()
	case opFrequency:
		d.byte()
	case opSizes:
		d.skipNumbers(2)
	case opSlotInfo:
		d.skipNumbers(3)
	case opAux:
		d.skipString()
		d.skipString()
	case opModuleAux:
		return d.skipModuleAux()
	case opSlotImport:
		d.skipSlotImport()
		return "unfinished import of cluster slots"
	}
	return ""
}

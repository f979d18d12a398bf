package rdb

import (
	"encoding/binary"
	"iter"

	"github.com/cellserver/cellserver/internal/value"
)

// A payload ends with its version, in two bytes, and a checksum.
const footerSize = 2 + checksumSize

// AppendPayload appends the value of k as DUMP gives it.
func AppendPayload(dst []byte, k *Key) []byte {
	start := len(dst)
	return appendFooter(appendValue(append(dst, kindOf(k.Object)), k), start)
}

// appendFooter ends the payload that begins at start.
func appendFooter(dst []byte, start int) []byte {
	dst = binary.LittleEndian.AppendUint16(dst, writtenVersion)
	return binary.LittleEndian.AppendUint64(dst, updateChecksum(0, dst[start:]))
}

// Relabel returns payload, or if it is intact and of a later version than the one
// written, a copy that claims the one written. No encoding that is served differs
// between them, and every server that reads our snapshots takes the copy.
func Relabel(payload []byte) []byte {
	size := len(payload) - footerSize
	if size < 0 || binary.LittleEndian.Uint16(payload[size:]) <= writtenVersion || !isIntact(payload) {
		return payload
	}
	relabelled := append(make([]byte, 0, len(payload)), payload[:size]...)
	return appendFooter(relabelled, 0)
}

func isIntact(payload []byte) bool {
	summed := len(payload) - checksumSize
	return checksumAgrees(binary.LittleEndian.Uint64(payload[summed:]), updateChecksum(0, payload[:summed]))
}

// LeastPayloadSize is most of what AppendPayload would append, found without allocating that.
func LeastPayloadSize(k *Key) (size int) {
	switch object := k.Object.(type) {
	case value.Cuckoo:
		size = int(object.Slots())
	case value.Filter:
		for _, layer := range object.Layers() {
			size += int(layer.Bits / 8)
		}
	case interface{ All() iter.Seq[[]byte] }:
		for item := range object.All() {
			size += 1 + len(item)
		}
	case value.Seen:
		size = object.LeastStoredSize()
	case *value.Hash:
		for field, text := range object.All() {
			size += 2 + len(field) + len(text)
		}
	case *value.SortedSet:
		for member := range object.All() {
			size += 9 + len(member)
		}
	}
	return size + len(k.Text)
}

// DecodePayload returns a key with only its Text or Object, which share no memory
// with payload. The error is ErrVersion, a *DamageError, an *UnsupportedError or
// bloom.ErrTooLarge.
func DecodePayload(payload []byte, maxStringSize, maxFilterSize int64) (k Key, err error) {
	d, err := openPayload(payload)
	if err != nil {
		return k, err
	}
	d.maxStringSize, d.maxFilterSize = maxStringSize, maxFilterSize
	var unsupported string
	if kind := d.byte(); kind == typeString {
		d.string(&k.Text)
	} else {
		k.Object, unsupported = d.object(kind)
	}
	if isEmpty(k.Object) {
		d.fail("an empty collection")
	}
	if d.err == nil && unsupported != "" {
		return k, &UnsupportedError{Type: unsupported}
	}
	return k, d.err
}

// openPayload checks the footer, and returns a decoder of what comes before it.
func openPayload(payload []byte) (*decoder, error) {
	size := len(payload) - footerSize
	if size < 0 {
		return nil, ErrVersion
	}
	version := binary.LittleEndian.Uint16(payload[size:])
	if version > newestVersion && version != valkeyVersion {
		return nil, ErrVersion
	}
	if !isIntact(payload) {
		return nil, &DamageError{int64(len(payload) - checksumSize), ErrChecksum.Error()}
	}
	return &decoder{size: int64(size), window: payload[:size], valkey: version == valkeyVersion}, nil
}

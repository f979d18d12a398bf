package rdb

import (
	"errors"
	"fmt"

	"github.com/cellserver/cellserver/internal/seen"
	"github.com/cellserver/cellserver/internal/value"
)

// seenID is cell-seen, version 1.
const seenID moduleID = 0x71e965fac79e9c01

// seen applies no limit of size: the value takes about as much memory as its parts have bytes.
func (d *decoder) seen(version int) (object value.Object, unsupported string) {
	if version != seenID.version() {
		return nil, fmt.Sprintf("state of CL.SEEN in encoding %d", version)
	}
	var part []byte
	nextPart := func() []byte {
		d.expectTag(tagString)
		return d.string(&part)
	}
	blocks := d.unsignedField()
	filter, err := seen.Decode(nextPart())
	if errors.Is(err, seen.ErrNewer) {
		return nil, "state of CL.SEEN from a later cellserver"
	}
	for err == nil && uint64(filter.Blocks()) < blocks {
		err = filter.AppendPart(nextPart())
	}
	if err != nil || uint64(filter.Blocks()) != blocks {
		d.fail("%v", seen.ErrDamaged)
		return nil, ""
	}
	return value.Seen{Filter: filter}, ""
}

func appendSeenHead(dst []byte, filter *seen.Filter) []byte {
	dst = appendNumber(dst, uint64(seenID))
	return appendUnsignedFields(dst, uint64(filter.Blocks()))
}

func appendSeen(dst []byte, filter value.Seen) []byte {
	dst = appendSeenHead(dst, filter.Filter)
	for _, part := range filter.Parts() {
		dst = appendString(append(dst, tagString), part)
	}
	return append(dst, tagEnd)
}

// A seenView is a clone, which shares the blocks that have not changed.
type seenView struct{ clone *seen.Filter }

func viewSeen(filter value.Seen) view { return seenView{filter.Filter.Clone()} }

func (seenView) Close() {}

func (v seenView) writeTo(w *Writer, k *Key) error {
	w.put(appendSeenHead(appendKeyHead(nil, k, typeModule), v.clone))
	for _, part := range v.clone.Drain() {
		if w.err != nil {
			break
		}
		w.put([]byte{tagString})
		w.putString(part)
	}
	w.put([]byte{tagEnd})
	return w.err
}

func (v seenView) rebuild(w *CommandWriter, name []byte) {
	for first, part := range v.clone.Drain() {
		if w.err != nil {
			break
		}
		w.putCommand("CL.SEENLOAD", name, decimal(int64(first)), part)
	}
}

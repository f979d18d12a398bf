package rdb

import (
	"bytes"
	"io"

	"github.com/cellserver/cellserver/internal/value"
)

// A view is a value as it was at one moment, while the value goes on changing.
type view interface {
	writeTo(w *Writer, k *Key) error
	// rebuild writes commands that make the value, and leaves any error in w.
	rebuild(w *CommandWriter, name []byte)
	Close()
}

// A LargeKey is written later, straight from its value and under no lock.
type LargeKey struct {
	key  Key
	view view
}

// AsLarge returns nil unless k's value has at least size bytes, and can be written
// in pieces. viewText must keep a string as it is now.
func AsLarge(k *Key, size int, viewText func([]byte) io.ReadCloser) *LargeKey {
	var moment view
	switch {
	case len(k.Text) >= size:
		moment = textView{viewText(k.Text), len(k.Text)}
	case k.Object != nil && k.Object.Memory() >= int64(size):
		if viewOf := typeOf(k.Object).view; viewOf != nil {
			moment = viewOf(k.Object)
		}
	}
	if moment == nil {
		return nil
	}
	return &LargeKey{Key{DB: k.DB, Name: bytes.Clone(k.Name), Expiry: k.Expiry}, moment}
}

// Close lets go of the value, written or not.
func (k *LargeKey) Close() { k.view.Close() }

// WriteLarge selects the key's database, and writes the key.
func (w *Writer) WriteLarge(k *LargeKey) error {
	if _, err := w.Write(AppendSelect(nil, k.key.DB)); err != nil {
		return err
	}
	return k.view.writeTo(w, &k.key)
}

type textView struct {
	text   io.ReadCloser
	length int
}

func (v textView) Close() { v.text.Close() }

func (v textView) writeTo(w *Writer, k *Key) error {
	head := appendNumber(appendKeyHead(nil, k, typeString), uint64(v.length))
	w.putFrom(head, v.text, int64(v.length))
	return w.err
}

type collectionView struct {
	elements     *value.View
	kind         byte
	writeElement func(*Writer, value.Element)
	add          adder
}

func (v collectionView) Close() { v.elements.Close() }

func (v collectionView) writeTo(w *Writer, k *Key) error {
	w.put(appendNumber(appendKeyHead(nil, k, v.kind), uint64(v.elements.Len)))
	for element := range v.elements.Elements {
		if w.err != nil {
			break
		}
		v.writeElement(w, element)
	}
	return w.err
}

func (w *Writer) writeMember(e value.Element) { w.putString(e.Text) }

func (w *Writer) writeField(e value.Element) {
	w.putString(e.Text)
	w.putString(e.Value)
}

func (w *Writer) writeScored(e value.Element) {
	w.putString(e.Text)
	w.put(appendDouble(w.out.AvailableBuffer(), e.Score))
}

package rdb

import "bytes"

// A view is an object as it was at one moment, while the object goes on changing.
type view interface {
	writeTo(w *Writer, k *Key) error
	Close()
}

// A LargeKey is written later, straight from its value and under no lock.
type LargeKey struct {
	key  Key
	view view // nil for a string
}

// AsLarge returns nil unless k's value has at least size bytes, and can be written
// in pieces. The Text of a string must not change until Close.
func AsLarge(k *Key, size int) *LargeKey {
	var moment view
	if k.Object != nil && k.Object.Memory() >= int64(size) {
		if viewOf := typeOf(k.Object).view; viewOf != nil {
			moment = viewOf(k.Object)
		}
	}
	if moment == nil && len(k.Text) < size {
		return nil
	}
	return &LargeKey{Key{DB: k.DB, Name: bytes.Clone(k.Name), Expiry: k.Expiry, Text: k.Text}, moment}
}

// Close lets go of the value, written or not.
func (k *LargeKey) Close() {
	if k.view != nil {
		k.view.Close()
	}
}

// WriteLarge selects the key's database, and writes the key.
func (w *Writer) WriteLarge(k *LargeKey) error {
	if _, err := w.Write(AppendSelect(nil, k.key.DB)); err != nil {
		return err
	}
	if k.view == nil {
		return w.writeString(&k.key)
	}
	return k.view.writeTo(w, &k.key)
}

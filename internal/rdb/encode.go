package rdb

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/cellserver/cellserver/internal/value"
)

// AppendSelect appends the record that puts the keys after it in a database.
func AppendSelect(dst []byte, db int) []byte {
	return appendNumber(append(dst, opSelect), uint64(db))
}

// AppendKey appends the records of a key. It does not look at k.DB.
func AppendKey(dst []byte, k *Key) []byte {
	return appendValue(appendKeyHead(dst, k, typeOf(k.Object)), k)
}

func appendKeyHead(dst []byte, k *Key, kind byte) []byte {
	if k.Expiry != 0 {
		dst = binary.LittleEndian.AppendUint64(append(dst, opExpiry), uint64(k.Expiry))
	}
	return appendString(append(dst, kind), k.Name)
}

// typeOf chooses the plain encodings. Redis makes them compact as it loads them.
func typeOf(object value.Object) byte {
	switch object.(type) {
	case nil:
		return typeString
	case *value.List:
		return typeList
	case *value.Set:
		return typeSet
	case *value.Hash:
		return typeHash
	case *value.SortedSet:
		return typeSortedSet
	case value.Filter:
		return typeModule
	default:
		panic(fmt.Sprintf("rdb: no encoding for a %s", object.Type()))
	}
}

func appendValue(dst []byte, k *Key) []byte {
	if k.Object == nil {
		return appendString(dst, k.Text)
	}
	// Apart, because its loops move dst to the heap.
	return appendObject(dst, k.Object)
}

func appendObject(dst []byte, object value.Object) []byte {
	switch object := object.(type) {
	case *value.List:
		dst = appendNumber(dst, uint64(object.Len()))
		for item := range object.All() {
			dst = appendString(dst, item)
		}
	case *value.Set:
		dst = appendNumber(dst, uint64(object.Len()))
		for member := range object.All() {
			dst = appendString(dst, member)
		}
	case *value.Hash:
		dst = appendNumber(dst, uint64(object.Len()))
		for field, text := range object.All() {
			dst = appendString(appendString(dst, field), text)
		}
	case *value.SortedSet:
		dst = appendNumber(dst, uint64(object.Len()))
		for member, score := range object.All() {
			dst = appendDouble(appendString(dst, member), score)
		}
	case value.Filter:
		dst = appendFilter(dst, object.Filter)
	}
	return dst
}

func appendNumber(dst []byte, n uint64) []byte {
	switch {
	case n < 1<<6:
		return append(dst, byte(n))
	case n < 1<<14:
		return append(dst, length14|byte(n>>8), byte(n))
	case n <= math.MaxUint32:
		return binary.BigEndian.AppendUint32(append(dst, length32), uint32(n))
	default:
		return binary.BigEndian.AppendUint64(append(dst, length64), n)
	}
}

func appendString(dst, text []byte) []byte {
	return append(appendNumber(dst, uint64(len(text))), text...)
}

func appendDouble(dst []byte, x float64) []byte {
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(x))
}

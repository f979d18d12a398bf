package rdb

import (
	"encoding/binary"
	"math"
)

// AppendSelect appends the record that puts the keys after it in a database.
func AppendSelect(dst []byte, db int) []byte {
	return appendNumber(append(dst, opSelect), uint64(db))
}

// AppendKey appends the records of a key. It does not look at k.DB.
func AppendKey(dst []byte, k *Key) []byte {
	return appendValue(appendKeyHead(dst, k, kindOf(k.Object)), k)
}

func appendKeyHead(dst []byte, k *Key, kind byte) []byte {
	if k.Expiry != 0 {
		dst = binary.LittleEndian.AppendUint64(append(dst, opExpiry), uint64(k.Expiry))
	}
	return appendString(append(dst, kind), k.Name)
}

func appendValue(dst []byte, k *Key) []byte {
	if k.Object == nil {
		return appendString(dst, k.Text)
	}
	return typeOf(k.Object).write(dst, k.Object)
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

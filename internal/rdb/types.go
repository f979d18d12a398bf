package rdb

import (
	"fmt"
	"slices"

	"github.com/cellserver/cellserver/internal/value"
)

// types has an entry for each type of package value. Snapshots, DUMP, RESTORE, full
// synchronisation and the commands that rebuild a key follow from it.
var types = []valueType{
	collection(appendList, (*Writer).writeMember, adder{"RPUSH", memberArgs}, (*decoder).list,
		typeList, typeListZiplist, typeQuicklist, typeQuicklist2),
	collection(appendSet, (*Writer).writeMember, adder{"SADD", memberArgs}, (*decoder).set,
		typeSet, typeSetIntset, typeSetListpack),
	collection(appendHash, (*Writer).writeField, adder{"HSET", fieldArgs}, (*decoder).hash,
		typeHash, typeHashZipmap, typeHashZiplist, typeHashListpack),
	collection(appendSortedSet, (*Writer).writeScored, adder{"ZADD", scoredArgs}, (*decoder).sortedSet,
		typeSortedSet, typeSortedSetText, typeSortedSetZiplist, typeSortedSetListpack),
	module(cuckooID, appendCuckoo, (*decoder).cuckoo, viewCuckoo),
	module(filterID, appendFilter, (*decoder).filter, viewFilter),
	module(seenID, appendSeen, (*decoder).seen, viewSeen),
}

type valueType struct {
	holds func(value.Object) bool
	// kinds are the bytes that announce such a value in a file. The first is the one written.
	kinds []byte
	// module tells apart the types whose kind is typeModule.
	module moduleID
	write  func(dst []byte, object value.Object) []byte
	// read is given the kind, or a module's version. It names a variant that is not served.
	read func(d *decoder, variant int) (object value.Object, unsupported string)
	// view is nil for a type that is always encoded in one piece, and returns nil for such a value.
	view func(value.Object) view
}

// collection describes one of Redis's own types. Write the plain encoding: Redis makes it compact as it loads it.
// writeElement and add are for a large value, which is written from a view.
func collection[T value.Collection](write func([]byte, T) []byte, writeElement func(*Writer, value.Element), add adder,
	read func(d *decoder, kind byte) T, kinds ...byte) valueType {
	t := writtenBy(write)
	t.kinds = kinds
	t.view = func(object value.Object) view {
		if elements := object.(T).View(); elements != nil {
			return collectionView{elements, kinds[0], writeElement, add}
		}
		return nil
	}
	t.read = func(d *decoder, kind int) (value.Object, string) { return read(d, byte(kind)), "" }
	return t
}

// module describes a module's type. viewOf may be nil.
func module[T value.Object](id moduleID, write func([]byte, T) []byte,
	read func(d *decoder, version int) (value.Object, string), viewOf func(T) view) valueType {
	t := writtenBy(write)
	t.kinds, t.module, t.read = []byte{typeModule}, id, read
	if viewOf != nil {
		t.view = func(object value.Object) view { return viewOf(object.(T)) }
	}
	return t
}

func writtenBy[T value.Object](write func([]byte, T) []byte) valueType {
	return valueType{
		holds: func(object value.Object) bool {
			_, ok := object.(T)
			return ok
		},
		write: func(dst []byte, object value.Object) []byte { return write(dst, object.(T)) },
	}
}

func findType(matches func(*valueType) bool) *valueType {
	for i := range types {
		if matches(&types[i]) {
			return &types[i]
		}
	}
	return nil
}

func typeOf(object value.Object) *valueType {
	t := findType(func(t *valueType) bool { return t.holds(object) })
	if t == nil {
		panic(fmt.Sprintf("rdb: the table of types has no %s", object.Type()))
	}
	return t
}

func typeOfModule(id moduleID) *valueType {
	return findType(func(t *valueType) bool {
		return t.module != 0 && t.module>>moduleVersionBits == id>>moduleVersionBits
	})
}

// kindOf takes nil for a string.
func kindOf(object value.Object) byte {
	if object == nil {
		return typeString
	}
	return typeOf(object).kinds[0]
}

// object reads any value but a string. If it is of a type that is not served,
// it walks past it and names the type.
func (d *decoder) object(kind byte) (object value.Object, unsupported string) {
	if kind == typeModule {
		return d.module()
	}
	if t := findType(func(t *valueType) bool { return slices.Contains(t.kinds, kind) }); t != nil {
		return t.read(d, int(kind))
	}
	return nil, d.skipValue(kind)
}

// isEmpty is true of a value that no key may hold. Old versions of Redis have saved some.
func isEmpty(object value.Object) bool { return object != nil && object.Empty() }

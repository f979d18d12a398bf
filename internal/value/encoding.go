package value

// The Encoding methods name a collection's form by Redis's word for the like of it.

// Encoding is the reply of OBJECT ENCODING.
func (h *Hash) Encoding() string { return packedOr(h.large == nil, "hashtable") }

// Encoding is the reply of OBJECT ENCODING.
func (s *Set) Encoding() string {
	if len(s.integers) > 0 {
		return "intset"
	}
	return packedOr(s.large == nil, "hashtable")
}

// Encoding is the reply of OBJECT ENCODING.
func (z *SortedSet) Encoding() string { return packedOr(z.Packed(), "skiplist") }

// Encoding is the reply of OBJECT ENCODING.
func (l *List) Encoding() string { return packedOr(l.head == l.tail, "quicklist") }

func packedOr(packed bool, large string) string {
	if packed {
		return "listpack"
	}
	return large
}

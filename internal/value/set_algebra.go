package value

// Union returns the members that any operand has.
func Union(operands []Operand) *Set {
	result := new(Set)
	for _, operand := range operands {
		for member := range operand.All() {
			result.Add(member)
		}
	}
	return result
}

// Difference returns the members that only the first operand has.
func Difference(operands []Operand) *Set {
	result := new(Set)
	subtract(operands, func(member []byte, _ float64) { result.Add(member) }, func(member []byte) { result.Delete(member) })
	return result
}

// Intersection returns the members that every operand has. As in Redis, a small
// result has the order of the smallest operand, unless it is all integers.
func Intersection(operands []Operand) *Set {
	result := new(Set)
	var inOrder packed
	for member := range Common(operands) {
		result.Add(member)
		if result.large == nil && result.Len() <= maxPackedMembers {
			inOrder.insert(inOrder.end(), member)
		}
	}
	if result.small.len() > 0 {
		result.small = inOrder
	}
	return result
}

package table

// Objects visits the records with an object among the first limit boxes, and
// returns how many boxes there are.
func (t *Table) Objects(limit int, visit func(Record)) int {
	for i := range min(limit, len(t.boxes)) {
		if t.boxes[i].object != nil {
			visit(t.at(t.boxes[i].owner))
		}
	}
	return len(t.boxes)
}

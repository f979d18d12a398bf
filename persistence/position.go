package persistence

import (
	"cmp"
	"fmt"
)

// A position is a place between two frames of the log. Generations count from 1,
// so the zero position is none, and comes before all others.
type position struct {
	generation uint64
	offset     int64
}

func (p position) before(other position) bool {
	return cmp.Or(cmp.Compare(p.generation, other.generation), cmp.Compare(p.offset, other.offset)) < 0
}

func (p position) String() string { return fmt.Sprint(p.generation, p.offset) }

func parsePosition(text string) (p position) {
	if _, err := fmt.Sscan(text, &p.generation, &p.offset); err != nil {
		return position{}
	}
	return p
}

// A mark is the moment of a snapshot, in the journal.
type mark struct {
	appended uint64
	reached  position // set when the frame before it is written
}

// mark does no I/O.
func (j *journal) mark() *mark {
	j.filling.Lock()
	defer j.filling.Unlock()
	m := &mark{appended: j.appended.Load()}
	if !j.broken.Load() {
		j.closeFrame(nil, nil)
		j.full[len(j.full)-1].mark = m
	}
	return m
}

// yieldTo gives up a failing journal in favour of a snapshot taken at m, unless
// the journal holds later changes, which may have been acknowledged.
func (j *journal) yieldTo(m *mark, cause error) bool {
	j.writing.Lock()
	defer j.writing.Unlock()
	return j.written.Load() <= m.appended && j.abandon(cause) != nil
}

package value

import (
	"slices"
	"unsafe"

	"github.com/cellserver/cellserver/internal/util/reuse"
)

// A dictJournal is the part of a Journal for the dicts with one type of value.
type dictJournal[V any] struct {
	followed []followedDict[V]
	steps    []dictStep[V]
	size     int
}

// A followedDict has a dict's former capacities, on which its memory depends.
type followedDict[V any] struct {
	dict             *dict[V]
	pages, lastSlots int
}

type dictStep[V any] struct {
	dict *dict[V]
	was  formerEntry[V]
}

// A formerEntry is what a key had before a change.
type formerEntry[V any] struct {
	value V
	key   string
	at    link // 0 if the key was missing
}

// follow takes nil too.
func (j *dictJournal[V]) follow(d *dict[V]) {
	if d != nil && d.journal == nil {
		d.journal = j
		j.followed = append(j.followed, followedDict[V]{d, cap(d.pages), d.lastSlots()})
	}
}

// note must precede a change to the entry at a link, and follow the addition of one, for which at is 0.
func (d *dict[V]) note(e *dictEntry[V], at link) {
	if d.journal != nil {
		d.journal.add(d, e, at)
	}
}

func (j *dictJournal[V]) add(d *dict[V], e *dictEntry[V], at link) {
	j.steps = append(j.steps, dictStep[V]{d, formerEntry[V]{e.value, e.key, at}})
	text, _ := any(e.value).(string)
	j.size += int(unsafe.Sizeof(dictStep[V]{})) + len(e.key) + len(text)
}

func (j *dictJournal[V]) undo(revert func(*dict[V], formerEntry[V])) {
	j.stopFollowing()
	for _, step := range slices.Backward(j.steps) {
		revert(step.dict, step.was)
	}
	for _, f := range j.followed {
		d := f.dict
		if cap(d.pages) != f.pages {
			d.pages = withCapacity(d.pages, f.pages)
		}
		if last := len(d.pages) - 1; d.lastSlots() != f.lastSlots {
			d.pages[last] = withCapacity(d.pages[last], f.lastSlots)
		}
	}
}

func (j *dictJournal[V]) stopFollowing() {
	for _, f := range j.followed {
		f.dict.journal = nil
	}
}

func (j *dictJournal[V]) forget() {
	if len(j.followed) == 0 {
		return
	}
	j.stopFollowing()
	reuse.Empty(&j.followed)
	reuse.Empty(&j.steps)
	j.size = 0
}

// revert takes back the latest change.
func (d *dict[V]) revert(was formerEntry[V]) {
	if was.at == 0 {
		d.delete(bytesOf(was.key))
		return
	}
	wasDeleted := d.set(bytesOf(was.key), was.value)
	if wasDeleted {
		d.swapWithLast(was.at)
	}
}

// revert takes back the latest change.
func (t *scoreTree) revert(was formerEntry[float64]) {
	member := bytesOf(was.key)
	if e := t.scores.find(member); e != nil {
		t.order.Delete(scoredMember{e.value, e.key})
	}
	t.scores.revert(was)
	if e := t.scores.find(member); e != nil {
		t.order.Set(scoredMember{e.value, e.key})
	}
}

// swapWithLast returns to the end the entry that filled a hole, so that a scan in progress goes on as if nothing had happened.
func (d *dict[V]) swapWithLast(l link) {
	if l == d.count {
		return
	}
	d.preserve(l)
	d.preserve(d.count)
	e, last := d.entry(l), d.entry(d.count)
	*d.linkTo(e) = e.next
	*d.linkTo(last) = last.next
	*e, *last = *last, *e
	d.chain(l)
	d.chain(d.count)
}

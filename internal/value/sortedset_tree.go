package value

import (
	"sort"
	"unsafe"

	"github.com/tidwall/btree"
)

// A scoreTree is the large form of a sorted set. Its two halves share each
// member's bytes.
type scoreTree struct {
	scores *dict[float64]
	order  *btree.BTreeG[scoredMember]
}

type scoredMember struct {
	score  float64
	member string
}

// Finding a rank reads every child of a node, so nodes are narrower than the default.
const treeDegree = 16

// newScoreTree leaves the order to be filled. The shard's lock protects it.
func newScoreTree(scores *dict[float64]) *scoreTree {
	less := func(a, b scoredMember) bool { return precedes(bytesOf(a.member), a.score, bytesOf(b.member), b.score) }
	return &scoreTree{scores, btree.NewBTreeGOptions(less, btree.Options{Degree: treeDegree, NoLocks: true})}
}

// memory takes the tree's nodes to be half full.
func (t *scoreTree) memory() int64 {
	return t.scores.memory() + int64(unsafe.Sizeof(*t.order)) + 2*int64(t.order.Len())*int64(unsafe.Sizeof(scoredMember{}))
}

// clone does not use the tree's lazy Copy, which makes later writes to both slower.
func (t *scoreTree) clone() *scoreTree {
	copied := newScoreTree(t.scores.clone())
	for item := range t.order.Scan {
		copied.order.Load(item)
	}
	return copied
}

// newView shares the tree's nodes, each until it first changes.
func (t *scoreTree) newView() *View {
	order := t.order.Copy()
	return &View{Len: order.Len(), Close: func() {}, Elements: func(yield func(Element) bool) {
		order.Scan(func(item scoredMember) bool { return yield(Element{Text: bytesOf(item.member), Score: item.score}) })
	}}
}

func (t *scoreTree) set(member []byte, score float64) {
	e, added := t.scores.ensure(member)
	if !added {
		t.order.Delete(scoredMember{e.value, e.key})
	}
	e.value = score
	t.order.Set(scoredMember{score, e.key})
}

func (t *scoreTree) remove(member []byte) bool {
	e := t.scores.find(member)
	if e == nil {
		return false
	}
	t.order.Delete(scoredMember{e.value, e.key})
	t.scores.delete(member)
	return true
}

func (t *scoreTree) removeRange(start, end int) {
	for range end - start {
		item, _ := t.order.DeleteAt(start)
		t.scores.delete(bytesOf(item.member))
	}
}

// search bisects the ranks, since the tree cannot tell the rank of an item.
func (t *scoreTree) search(reached func([]byte, float64) bool) int {
	reachedAt := func(rank int) bool {
		item, _ := t.order.GetAt(rank)
		return reached(bytesOf(item.member), item.score)
	}
	// Most ranges are open at one end.
	switch n := t.order.Len(); {
	case n == 0 || reachedAt(0):
		return 0
	case !reachedAt(n - 1):
		return n
	default:
		return sort.Search(n, reachedAt)
	}
}

func (t *scoreTree) walk(start, end int, reverse bool, yield func([]byte, float64) bool) {
	left := end - start
	visit := func(item scoredMember) bool {
		left--
		return yield(bytesOf(item.member), item.score) && left > 0
	}
	if reverse {
		last, _ := t.order.GetAt(end - 1)
		t.order.Descend(last, visit)
	} else {
		first, _ := t.order.GetAt(start)
		t.order.Ascend(first, visit)
	}
}

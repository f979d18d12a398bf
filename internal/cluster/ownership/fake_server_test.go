package ownership_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/cellserver/cellserver/internal/cluster/layout"
)

var errTermEnded = errors.New("this node is no longer its shard's primary, or is about to stop")

// accepts is the engine's admission. It is true of a paused process that would accept a request on waking now.
func (p *process) accepts(sample int) bool {
	v := p.view
	isOpen := v.Term != nil && v.Mine.Slots.Has(samples[sample]) && !v.Held.Has(samples[sample])
	return isOpen && !p.dead && !p.stopped && !p.loading && v.Term.Lasts()
}

func (p *process) isInTerm(term *layout.Term) bool { return p.view.Term == term && !p.stopped }

// commit makes a change as a primary.
func (p *process) commit(e effect) {
	p.keys.apply(e)
	p.extendStream(e)
	if p.tap != nil && p.tap.slots.Has(samples[e.sample]) {
		p.tap.changes = append(p.tap.changes, e)
	}
}

func (p *process) Place(context.Context) (layout.Place, error) {
	p.sleep(0)
	return layout.Place{IP: fmt.Sprint("10.0.0.", p.address), Port: firstPort + int64(p.address)}, nil
}

func (p *process) Contents() (contents layout.Contents) {
	for sample, held := range p.keys {
		if !held.isEmpty() {
			contents.HasKeys = true
			contents.Occupied.Add(samples[sample])
		}
	}
	p.sleep(0)
	return contents
}

func (p *process) Assume(view *layout.View) {
	before := p.view
	p.view = view
	p.step("assumes version", int(view.Version))
	if view.Term != before.Term {
		p.dropFeeds()
	}
	switch {
	case view.Mine != nil && view.Mine.Primary.Node != p.self.Node:
		p.follow(addressOf(view.Node(view.Mine.Primary.Node)), view.Mine.Primary.Run, view.Mine.Epoch)
	case view.Mine != nil || before.Mine != nil:
		p.unfollow()
	}
}

func (p *process) Offset() int64 {
	offset := p.stream.length()
	if p.loading || p.stopped {
		offset = -1
	}
	p.sleep(0)
	return offset
}

func (p *process) MayStand() bool { return !p.refusesToStand }

func (p *process) RemoveForeign(_ context.Context, term *layout.Term) error {
	p.sleep(0)
	for sample, n := range samples {
		if !p.isInTerm(term) || p.view.HandingOver {
			return errTermEnded
		}
		if !p.view.Mine.Slots.Has(n) && !p.keys[sample].isEmpty() {
			p.commit(effect{kind: emptySlot, sample: sample})
			p.linger("removes foreign keys", 5*ms)
		}
	}
	return nil
}

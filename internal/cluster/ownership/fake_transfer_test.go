package ownership_test

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/cluster/ownership"
	"github.com/cellserver/cellserver/internal/slot"
)

const (
	// Changes count as large, so that a few are enough to put the hold off.
	bytesPerChange, changesPerFetch = 64 << 10, 16
	encodedSize                     = 6
)

type export struct {
	server        *process
	slots         slot.Set
	copy, changes []effect
	copied        bool
	failure       error
}

func (p *process) Export(term *layout.Term, slots slot.Set, _ bool) ownership.Export {
	p.linger("opens an export", 0)
	x := &export{server: p, slots: slots}
	p.later(p.between(0, 5*ms), func() {
		if !p.isInTerm(term) {
			x.failure = errTermEnded
		}
		p.tap, x.copied = x, true
		for sample, n := range samples {
			if slots.Has(n) {
				x.copySlot(sample)
			}
		}
	})
	return x
}

func (x *export) copySlot(sample int) {
	for _, number := range x.server.keys[sample].numbers() {
		x.copy = append(x.copy, effect{addWrite, sample, number})
	}
}

func (x *export) Next(context.Context) (data []byte, left int64, err error) {
	x.server.linger("reads the export", 3*ms)
	defer x.server.sleep(0)
	switch {
	case x.failure != nil:
		return nil, 0, x.failure
	case !x.copied || len(x.copy) > 0:
		return takeEncoded(&x.copy, max(len(x.copy)/2, 100)), ownership.Copying, nil
	case x.server.tap != x:
		return nil, 0, errors.New("another export has taken the changes")
	}
	data = takeEncoded(&x.changes, changesPerFetch)
	return data, int64(len(x.changes)) * bytesPerChange, nil
}

func takeEncoded(queue *[]effect, most int) (data []byte) {
	count := min(most, len(*queue))
	for _, e := range (*queue)[:count] {
		data = binary.BigEndian.AppendUint32(append(data, byte(e.kind), byte(e.sample)), uint32(e.number))
	}
	*queue = (*queue)[count:]
	return data
}

func (x *export) Close() {
	x.failure = errors.New("the export is closed")
	x.server.await(never, func() bool { return x.copied })
	if x.server.tap == x {
		x.server.tap = nil
	}
}

type intake struct {
	server *process
	term   *layout.Term
}

func (p *process) Import(term *layout.Term) ownership.Import {
	if p.isInTerm(term) {
		p.world.checkNothingForeign(p, "begins an import")
	}
	return &intake{p, term}
}

func (in *intake) Apply(_ context.Context, data []byte) error {
	p := in.server
	p.linger("applies an import", 2*ms)
	for ; len(data) > 0; data = data[encodedSize:] {
		for p.view.HandingOver && p.isInTerm(in.term) {
			p.await(never, func() bool { return !p.view.HandingOver })
		}
		if !p.isInTerm(in.term) {
			return errTermEnded
		}
		p.commit(effect{effectKind(data[0]), int(data[1]), int(binary.BigEndian.Uint32(data[2:]))})
	}
	return nil
}

func (in *intake) Sync(context.Context) error {
	in.server.linger("syncs an import", 20*ms)
	return nil
}

func (in *intake) Finish() error {
	in.server.linger("finishes an import", 0)
	return nil
}

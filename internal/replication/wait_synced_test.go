package replication

import (
	"bytes"
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/durable"
)

func TestAnAckIsWhatRequestsSay(t *testing.T) {
	for request, want := range map[string]Ack{
		"REPLCONF ACK 7":         {7, -1},
		"replconf ack 7 fack 5":  {7, 5},
		"REPLCONF ACK 7 FACK x":  {7, -1},
		"REPLCONF ACK 7 FACK":    {7, -1},
		"REPLCONF ACK 7 OTHER 5": {7, -1},
		"REPLCONF ACK":           NoAck(),
		"SET ACK 7 FACK 5":       NoAck(),
	} {
		got := NoAck()
		got.Hear(bytes.Fields([]byte(request)))
		if got != want {
			t.Errorf("%s: %+v", request, got)
		}
	}
}

func TestWaitSyncedCountsOnlyASyncThatCoversTheWrite(t *testing.T) {
	withPrimary(t, "", func(t *testing.T, p primary) {
		p.set(1)
		mark := p.LastWriteToSync()
		end := mark.stream.offset
		for _, c := range []struct{ synced, want int64 }{{-1, 0}, {end - 1, 0}, {end, 1}} {
			time.AfterFunc(time.Millisecond, func() { p.feed.Heard(Ack{Applied: end, Synced: c.synced}) })
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			if got, err := p.WaitSynced(ctx, mark, Copies{Replicas: 1}); got != (Copies{Replicas: c.want}) || err != nil {
				t.Errorf("synced to %d of %d: %+v, %v", c.synced, end, got, err)
			}
			cancel()
		}
	})
}

func TestWaitSyncedEndsWithTheRole(t *testing.T) {
	n := New(newHost(t, ""))
	mark, tx := n.LastWriteToSync(), n.host.Keyspace.NewTx()
	tx.Exclusively(func() { n.Follow(tx, config.Address{Host: "primary", Port: 1}) })
	if _, err := n.WaitSynced(t.Context(), mark, Copies{Replicas: 1}); !errors.Is(err, ErrDemoted) {
		t.Error(err)
	}
}

func TestSyncsAreAcknowledgedUnderSteadyWrites(t *testing.T) {
	var transactions atomic.Uint64
	progress := durable.NewProgress()
	progress.Follow(&transactions)
	acks := newAcknowledger(progress)
	write := func(offset int64, asked bool) durable.Mark {
		transactions.Add(1)
		acks.applied(offset, asked)
		return progress.Mark()
	}
	expect := func(want Ack, wantOwed bool) {
		t.Helper()
		if got, owed := acks.current(); got != want || owed != wantOwed {
			t.Errorf("%+v, owing %v; want %+v, %v", got, owed, want, wantOwed)
		}
	}
	expect(NoAck(), false)
	first, second := write(10, true), write(20, true)
	last := write(30, false)
	expect(Ack{30, -1}, true)
	progress.Reach(first)
	expect(Ack{30, 10}, true)
	progress.Reach(second)
	expect(Ack{30, 20}, false)
	write(40, false)
	progress.Reach(last)
	expect(Ack{40, 30}, false)

	for i := range int64(10 * maxUnsynced) {
		last = write(41+i, true)
	}
	if len(acks.unsynced) > maxUnsynced {
		t.Errorf("%d places are kept", len(acks.unsynced))
	}
	progress.Reach(last)
	expect(Ack{40 + 10*maxUnsynced, 40 + 10*maxUnsynced}, false)
}

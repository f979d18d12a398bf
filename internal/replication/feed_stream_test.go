package replication

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/spool"
)

// writeMegabytes returns the stream that it makes.
func (p primary) writeMegabytes(count int) (stream []byte) {
	for i := range count * 8 {
		size := 128<<10 + i
		p.set(size)
		stream = testkit.AppendCommand(stream, "SET", "key", string(make([]byte, size)))
		p.after(time.Millisecond)
	}
	return stream
}

func TestTheStreamWaitsOnDiskForAReplicaThatIsTakingItsSnapshot(t *testing.T) {
	withNewReplica(t, "--client-output-buffer-limit replica 8mb 0 0", Replica{TakesEndMark: true}, func(t *testing.T, p primary) {
		want := append(testkit.AppendCommand(nil, "SELECT", "0"), p.writeMegabytes(12)...)
		status := p.Status()
		waiting, onDisk := p.feed.overflow.Len()
		if held := status.Offset - status.BacklogStart; held > 1<<20+keptForFeeds+2*blockSize || waiting-onDisk > spool.InMemory {
			t.Errorf("%d bytes in the backlog, and %d of %d others on disk", held, onDisk, waiting)
		}
		p.takeSnapshot(t)
		got := make([]byte, len(want))
		if _, err := io.ReadFull(p.replica, got); err != nil || !bytes.Equal(got, want) {
			t.Errorf("the stream differs: %v", err)
		}

		p.writeMegabytes(9)
		if status := p.after(time.Second); status.TooSlow != 1 {
			t.Errorf("it is excused after it has caught up: %+v", status)
		}
	})
}

func TestTheSpoolHasItsSize(t *testing.T) {
	for megabytes, want := range map[int]int64{1: 1, 8: 0} {
		flags := fmt.Sprintf("--client-output-buffer-limit replica 8mb 0 0 --repl-sync-spool-size %dmb", megabytes)
		withNewReplica(t, flags, Replica{TakesEndMark: true}, func(t *testing.T, p primary) {
			p.writeMegabytes(12)
			if status := p.after(time.Second); status.TooSlow != want {
				t.Errorf("with %d MB: %+v", megabytes, status)
			}
		})
	}
}

func TestASlowBackupHoldsUpNoOtherSnapshot(t *testing.T) {
	withNewReplica(t, "", Replica{TakesEndMark: true, OnlySnapshot: true}, func(t *testing.T, p primary) {
		p.after(time.Second)
		tx := p.host.Keyspace.NewTx()
		defer tx.Release()
		if p.host.Store.Status(tx).Saving {
			t.Error("the snapshot waits for its reader")
		}
	})
}

func TestOnlyAFewSnapshotsWaitForTheirReaders(t *testing.T) {
	withNewReplica(t, "", Replica{TakesEndMark: true}, func(t *testing.T, p primary) {
		var last *Feed
		for range maxTransfers {
			ours, theirs := net.Pipe()
			last, _ = p.NewFeed(Replica{TakesEndMark: true}, "?", -1, func() { theirs.Close() })
			last.Start(ours)
			defer last.Close()
			p.after(time.Millisecond)
		}
		if last.state != awaitingSnapshot {
			t.Errorf("one more is in state %s", last.state)
		}
		p.takeSnapshot(t)
		if p.after(time.Millisecond); last.state != sendingSnapshot {
			t.Errorf("in its turn, it is in state %s", last.state)
		}
	})
}

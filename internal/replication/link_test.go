package replication

import (
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/keyspace"
)

// dialPrimary connects to a primary that sends the snapshot and nothing more.
func dialPrimary(snapshot string) func(context.Context, string, string) (net.Conn, error) {
	return func(context.Context, string, string) (net.Conn, error) {
		ours, theirs := net.Pipe()
		go func() { _, _ = io.Copy(io.Discard, theirs) }()
		go fmt.Fprintf(theirs, "+OK\r\n+OK\r\n+FULLRESYNC %s 0\r\n$%d\r\n%s", strings.Repeat("a", idLength), len(snapshot), snapshot)
		return ours, nil
	}
}

type idleApplier struct{}

func (idleApplier) Deliver() {}

func (idleApplier) Prepare([]Unit) bool      { return false }
func (idleApplier) Apply(*keyspace.Tx) error { return nil }
func (idleApplier) Close()                   {}

// REPLICAOF is refused while the server is loading, so nothing could start the link again.
func TestALinkDoesNotStopWithHalfASnapshotLoaded(t *testing.T) {
	const withAFunction = "REDIS0011\xf5\x04code\xff\x00\x00\x00\x00\x00\x00\x00\x00"
	synctest.Test(t, func(t *testing.T) {
		host := newHost(t, "--skip-unsupported yes --replicaof primary 1")
		skip := func(yes bool) {
			_ = host.Settings.Update(func(next *config.Settings) error { next.SkipUnsupported = yes; return nil })
		}
		var loading atomic.Bool
		host.SetLoading = func(now bool) {
			if !loading.Swap(now) {
				skip(false) // after the snapshot has been checked
			}
		}
		host.Dial, host.NewApplier = dialPrimary(withAFunction), func(net.Conn) Applier { return idleApplier{} }
		n := New(host)
		defer inBackground(n.Run)()

		time.Sleep(5 * slowestRetry)
		if link := n.Status().Link; !loading.Load() || link.Stopped || !strings.Contains(fmt.Sprint(link.Failure), "skip-unsupported") {
			t.Fatalf("loading is %v, and the link %+v", loading.Load(), link)
		}
		skip(true)
		time.Sleep(2 * slowestRetry)
		if loading.Load() || !n.LinkUp() {
			t.Errorf("loading is %v, and the link %+v", loading.Load(), n.Status().Link)
		}
	})
}

// A cluster does not wait for a load, as REPLICAOF does.
func TestANodeThatIsPromotedWhileLoadingKeepsItsOwnStream(t *testing.T) {
	const empty = "REDIS0011\xff\x00\x00\x00\x00\x00\x00\x00\x00"
	synctest.Test(t, func(t *testing.T) {
		var n *Node
		host := newHost(t, "--replicaof primary 1")
		host.SetLoading = func(loading bool) {
			if loading {
				tx := host.Keyspace.NewTx()
				go tx.Exclusively(func() { n.Promote(tx) })
				synctest.Wait()
			}
		}
		host.Dial, host.NewApplier = dialPrimary(empty), func(net.Conn) Applier { return idleApplier{} }
		n = New(host)
		defer inBackground(n.Run)()

		time.Sleep(slowestRetry)
		if s := n.Status(); s.Link != nil || s.HasBacklog || s.ID == strings.Repeat("a", idLength) {
			t.Errorf("it has the stream %+v", s)
		}
	})
}

// Package ownership is the protocol by which the nodes of a cluster agree who serves which slots.
//
// Each node runs an [Agent]. It does no I/O and reads no clock but through its [Host], so that a
// simulation can run it. docs/cluster-design.md gives the rules, and why they are enough.
package ownership

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/slot"
)

// A Host is what an Agent works with. Every call that waits gives up by itself in good time.
type Host struct {
	Self layout.Process
	// Lease is the length to ask etcd for, and that of a confirmation.
	Lease  time.Duration
	Store  Store
	Peers  Peers
	Server Server
	Clock  Clock
	Log    *slog.Logger
}

// ErrLeaseGone is Renew's answer for a lease that has run out.
var ErrLeaseGone = errors.New("the lease has run out")

// A Store is etcd.
type Store interface {
	Read(context.Context) (*layout.State, error)
	// Write stores next unless the layout has changed since from, and returns the state afterwards. With
	// a presence, it records that in the same step. After an error, the write may yet happen at any time.
	Write(ctx context.Context, from *layout.State, next *layout.Layout, presence *Presence) (after *layout.State, written bool, err error)
	// AwaitChange returns when there may be a later state.
	AwaitChange(ctx context.Context, since *layout.State)

	Grant(ctx context.Context, length time.Duration) (layout.Lease, error)
	// Renew tells how long the lease now lasts.
	Renew(context.Context, layout.Lease) (time.Duration, error)
	Revoke(context.Context, layout.Lease) error
}

// A Presence is a run's entry among the leases.
type Presence struct {
	Run   string
	Lease layout.Lease
}

// Peers carries a request to another node's [Agent.Answer], at most once.
type Peers interface {
	Ask(ctx context.Context, to *layout.Node, r Request) (Reply, error)
}

// A Server has the keys.
type Server interface {
	Place(context.Context) (layout.Place, error)
	Contents() layout.Contents
	// Assume returns when no request that the view forbids is in progress.
	Assume(*layout.View)
	// Offset is how much of its primary's stream a replica has. In any role, it is negative if the keys are not whole.
	Offset() int64
	// LinkFailure is why a replica is not receiving its primary's stream, if that is known.
	LinkFailure() error
	// MayStand is false if the operator wants no automatic failover to this node.
	MayStand() bool
	// Progress is the length of a primary's stream, and how much of it a replica has acknowledged. That is negative unless it is being sent the stream.
	Progress(replica layout.Process) (length, acknowledged int64)
	// AwaitReplicas returns those that have every write so far.
	AwaitReplicas(context.Context, []layout.Process) []layout.Process

	// The rest fail once the server has assumed another term.

	// RemoveForeign deletes the keys of the slots that the shard does not have.
	RemoveForeign(context.Context, *layout.Term) error
	// Export with scripts is for a shard that has served no slot yet.
	Export(term *layout.Term, slots slot.Set, withScripts bool) Export
	Import(*layout.Term) Import
}

// An Export is the keys of some slots as a stream: a copy, and then the changes since.
type Export interface {
	// Next also tells how much of the changes is still waiting, or Copying.
	Next(context.Context) (data []byte, left int64, err error)
	Close()
}

// Copying is what is left of an Export that has not come to the changes.
const Copying = -1

// An Import takes an Export's stream.
type Import interface {
	Apply(ctx context.Context, data []byte) error
	// Sync returns when a power cut would not lose what has been applied, as far as the server keeps a log.
	Sync(context.Context) error
	// Finish fails unless the server still has all that has been applied.
	Finish() error
}

// A Clock is monotonic, and runs while the process is stopped.
type Clock interface {
	Now() time.Duration
	// Sleep ends early when wake is closed, or ctx ends.
	Sleep(ctx context.Context, d time.Duration, wake <-chan struct{})
}

package replication

import (
	"context"
	"slices"
)

// The methods in this file are for a node of a cluster, whose replicas have said which runs they are.

// AwaitRuns returns those of the runs that have acknowledged all of the stream so far, since the
// call. It waits for those that are online, until ctx ends.
func (n *Node) AwaitRuns(ctx context.Context, runs []string) (caughtUp []string) {
	var mark Mark
	n.locked(func() { mark = Mark{n.roleChanges, n.offset + 1} }) // only the request to acknowledge reaches it
	n.await(ctx, mark, func() (done bool) {
		caughtUp, done = nil, true
		if n.Following() || n.roleChanges != mark.roleChanges {
			return true
		}
		for f := range n.liveFeeds {
			switch {
			case f.state != online || !slices.Contains(runs, f.Run):
			case f.has(mark):
				caughtUp = append(caughtUp, f.Run)
			default:
				done = false
			}
		}
		return done
	})
	return caughtUp
}

// DropMembers ends the feeds of the cluster's nodes, which were let in by a primary that this node no longer is.
func (n *Node) DropMembers() {
	n.lock.Lock()
	defer n.lock.Unlock()
	for f := range n.liveFeeds {
		if f.Run != "" {
			f.drop("this node's role has changed")
		}
	}
}

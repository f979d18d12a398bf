package ownership

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cellserver/cellserver/internal/cluster/layout"
)

// So many rounds take a replica out of the synced ones: without a link, and without reaching where the stream was.
// A replica that trails a busy primary is better than none. A pause of the primary's own makes only one round.
const roundsWithoutLink, roundsBehind = 4, 20

// A lag is how long a replica has been behind.
type lag struct {
	goal             int64 // an offset that it has yet to reach
	unlinked, behind int   // rounds
}

func (l lag) isTooLong() bool { return l.unlinked >= roundsWithoutLink || l.behind >= roundsBehind }

// afterRound is for a round in which the replica has not caught up.
func (l lag) afterRound(length, acknowledged int64) lag {
	switch {
	case acknowledged < 0:
		return lag{l.goal, l.unlinked + 1, l.behind + 1}
	case acknowledged >= l.goal:
		return lag{goal: length, behind: 1}
	}
	return lag{goal: l.goal, behind: l.behind + 1}
}

// tendReplicas keeps the record of who has synced.
func (a *Agent) tendReplicas(ctx context.Context, s *layout.State, shard *layout.Shard) error {
	var alive, synced []layout.Process
	for _, id := range shard.Replicas {
		if s.IsUp(id) {
			alive = append(alive, s.Node(id).Process())
		}
	}
	if !a.assume().IsPrimaryIn(shard.Epoch) {
		return nil
	}
	caughtUp := a.host.Server.AwaitReplicas(ctx, alive)
	lags := map[layout.Process]lag{}
	var unreachable error
	for _, replica := range alive {
		isLevel := slices.Contains(caughtUp, replica)
		if !isLevel {
			lags[replica] = a.lags[replica].afterRound(a.host.Server.Progress(replica))
		}
		if shard.HasSynced(replica) && !lags[replica].isTooLong() {
			synced = append(synced, replica)
		} else if isLevel {
			// One that could not confirm would stop this primary whenever etcd does.
			if _, err := a.ask(ctx, s, replica, Request{Kind: Greet}); err == nil {
				synced = append(synced, replica)
			} else {
				unreachable = fmt.Errorf("cannot reach the replica at %w", err)
			}
		}
	}
	a.lags = lags
	needed := a.propose(s, synced)
	if !needed {
		return unreachable
	}
	written, err := a.write(ctx, s, func(l *layout.Layout) { l.Shard(shard.ID).Synced = synced })
	if written {
		a.host.Log.Info("the replicas that may take this primary's place have changed", "replicas", names(s, synced))
	}
	return cmp.Or(err, unreachable)
}

// propose counts the replicas before they are recorded, and reports whether there is anything to write.
// A write whose outcome is unknown is, since the next version settles it.
func (a *Agent) propose(s *layout.State, synced []layout.Process) (needed bool) {
	a.lock.Lock()
	defer a.lock.Unlock()
	if a.state.Version != s.Version {
		return false
	}
	recorded := s.LedBy(a.host.Self).Synced
	for _, replica := range synced {
		if !slices.Contains(a.counted(), replica) {
			a.proposed, a.proposedAt = append(a.proposed, replica), s.Version
		}
	}
	a.reviewTerm()
	return len(a.proposed) > 0 || len(synced) != len(recorded)
}

func names(s *layout.State, processes []layout.Process) string {
	var all []string
	for _, p := range processes {
		all = append(all, s.Node(p.Node).Name())
	}
	return fmt.Sprint(all)
}

package engine

import (
	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/overview"
)

// whyUnready is empty if clients may be sent here, be it only to read or to use the limiters that exist.
func (e *Engine) whyUnready() string {
	switch {
	case e.Loading():
		return "loading the data"
	case e.Stopped():
		return "stopped"
	case e.diskRefusal() != nil:
		return "refusing writes, because the disk is failing"
	case e.isStale():
		return "a replica without a link to its primary"
	}
	if view := e.View(); view != nil {
		return whyUnreadyInCluster(view)
	}
	return ""
}

// WhyUndecided is empty if a front door can have its questions decided, here or by another node of the cluster.
// It passes over what soon ends, and over a full memory, in which the keys that exist still work.
func (e *Engine) WhyUndecided() string {
	switch why, view := e.whyUnready(), e.View(); {
	case why != "":
		return why
	case view != nil && len(view.Shards) == 0:
		return "the cluster has no shards"
	case view != nil && view.Term == nil:
		return ""
	case e.node.Following():
		return overview.ReadOnly.Reason()
	case e.node.LacksReplicas():
		return overview.FewReplicas.Reason()
	}
	return ""
}

// whyUnreadyInCluster is empty for a spare, or a roll-out would wait for a resize that needs its later
// nodes. It is not for a replica that is syncing, or a roll-out would go on to stop that one's primary.
func whyUnreadyInCluster(view *layout.View) string {
	record := view.Node(view.Self.Node)
	switch {
	case record == nil || record.Process() != view.Self:
		return "not a member of its cluster"
	case view.Mine == nil:
		return ""
	case view.Term != nil && !view.Term.Lasts():
		return "a primary that has neither its lease nor its replicas' confirmations"
	case view.Term != nil && view.Overdue:
		return "a primary that cannot tell who has its slots"
	case view.Term != nil:
		return ""
	case view.Mine.Primary.Node == view.Self.Node:
		return "a primary that has restarted, and not taken its slots up again"
	case !view.Mine.HasSynced(view.Self):
		return "a replica that has not synced"
	}
	return ""
}

// obstacles foretells what [Call.admit] and the limiter would do with a new key, and waits for no request.
func (e *Engine) obstacles() (present []overview.Obstacle) {
	primary := !e.node.Following()
	for _, check := range []struct {
		obstacle overview.Obstacle
		applies  bool
	}{
		{overview.Stopped, e.Stopped()},
		{overview.Loading, e.Loading()},
		{overview.DiskFailing, e.diskRefusal() != nil},
		{overview.Busy, e.scripts.runner.IsBusy()},
		{overview.ClusterDown, e.isOutOfCluster()},
		{overview.ReadOnly, !primary},
		{overview.Stale, e.isStale()},
		{overview.FewReplicas, primary && e.node.LacksReplicas()},
		{overview.Paused, e.WritesPaused()},
		{overview.MemoryFull, primary && e.keyspace.Full()},
	} {
		if check.applies {
			present = append(present, check.obstacle)
		}
	}
	return present
}

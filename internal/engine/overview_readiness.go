package engine

import "github.com/cellserver/cellserver/internal/overview"

// whyUnready is empty if clients may be sent here, be it only to read or to use the limiters that exist.
func (e *Engine) whyUnready() string {
	switch {
	case e.Loading():
		return "loading the data"
	case e.Stopped():
		return "stopped"
	case e.diskRefusal() != nil:
		return "refusing writes, because the disk is failing"
	case e.isOutOfCluster():
		return "serving no slots of its cluster"
	case e.isStale():
		return "a replica without a link to its primary"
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

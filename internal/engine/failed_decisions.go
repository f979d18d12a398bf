package engine

import (
	"slices"
	"strings"
	"sync/atomic"
)

// failureCauses are the codes of errors, in lower case. The last stands for all the rest.
var failureCauses = [...]string{
	"oom", "readonly", "noreplicas", "misconf", "loading", "masterdown", "busy", "noauth", "noperm", "wrongtype",
	"crossslot", "clusterdown", "other",
}

func arisesOnlyInCluster(cause string) bool { return cause == "crossslot" || cause == "clusterdown" }

// failureCounts are of the decisions that ended in an error, by their place in failureCauses.
type failureCounts [len(failureCauses)]atomic.Int64

func (counts *failureCounts) add(err error) {
	code, _, _ := strings.Cut(err.Error(), " ")
	if code == "MOVED" {
		return // the client asks the right node, which decides
	}
	cause := slices.IndexFunc(failureCauses[:], func(name string) bool { return strings.EqualFold(name, code) })
	if cause < 0 {
		cause = len(failureCauses) - 1
	}
	counts[cause].Add(1)
}

func (counts *failureCounts) addAll(more *failureCounts) {
	for cause := range more {
		addAny(&counts[cause], more[cause].Load())
	}
}

// FailedDecisions counts the decisions that have ended in an error since the start. It has every cause that can arise.
func (e *Engine) FailedDecisions() map[string]int64 {
	byCause := map[string]int64{}
	for cause, name := range failureCauses {
		if e.View() != nil || !arisesOnlyInCluster(name) {
			byCause[name] = e.failedDecisions[cause].Load()
		}
	}
	return byCause
}

// decides is false of a request that only peeks.
func (r *Request) decides() bool {
	cmd := r.Cmd
	return cmd != nil && cmd.Flags&Decides != 0 && (!cmd.Accepts(len(r.Args)) || cmd.flagsFor(r.Args)&Decides != 0)
}

// countIfDecision is for a request that has ended in err.
func (c *Call) countIfDecision(r *Request, err error) {
	if !r.decides() || c.source == fromPrimary || c.source == fromLog {
		return
	}
	if !c.onTrial() {
		c.Engine.failedDecisions.add(err)
		return
	}
	if c.meter.failedDecisions == nil {
		c.meter.failedDecisions = new(failureCounts)
	}
	c.meter.failedDecisions.add(err)
}

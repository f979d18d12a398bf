package ownership

import (
	"cmp"
	"fmt"
	"time"
)

// A trouble is a failure that has not ended. It keeps its first words, so that it costs the layout one write.
type trouble struct {
	text  string
	since time.Duration
}

// troubles are those that an operator's command cannot find out from etcd by itself.
type troubles struct{ governing, confirming, following trouble }

// note takes each outcome of the same step.
func (a *Agent) note(t *trouble, err error) error {
	a.lock.Lock()
	defer a.lock.Unlock()
	if err == nil {
		*t = trouble{}
	} else if t.text == "" {
		*t = trouble{fmt.Sprintf("%.300s", err), a.host.Clock.Now()}
	}
	return err
}

// lastingTrouble leaves out what may pass by itself, as a link's failure does during a failover.
func (a *Agent) lastingTrouble() (text string) {
	const leasesToLast = 2
	_ = a.note(&a.following, a.host.Server.LinkFailure())
	a.lock.Lock()
	defer a.lock.Unlock()
	for _, t := range []trouble{a.governing, a.confirming, a.following} {
		if a.host.Clock.Now()-t.since > leasesToLast*a.host.Lease {
			text = cmp.Or(text, t.text)
		}
	}
	return text
}

package limit

import (
	"sync/atomic"

	"github.com/cellserver/cellserver/internal/limit/top"
	"github.com/cellserver/cellserver/keyspace"
)

// Totals are what all of a server's deciders have decided since the start.
type Totals struct {
	Counts
	Top *top.Tracker
}

// Counts are decisions by their outcome. Of calls, ShadowRefused are among those
// Allowed. Of a rule, each decision is in one count.
type Counts struct{ Allowed, Refused, ShadowRefused atomic.Int64 }

// A tally is Counts that one goroutine has yet to add.
type tally struct{ allowed, refused, shadowRefused int64 }

func (t *tally) moveTo(counts *Counts) {
	if t.allowed != 0 {
		counts.Allowed.Add(t.allowed)
	}
	if t.refused != 0 {
		counts.Refused.Add(t.refused)
	}
	if t.shadowRefused != 0 {
		counts.ShadowRefused.Add(t.shadowRefused)
	}
	*t = tally{}
}

func (t *tally) addCall(v *Verdict) {
	switch {
	case v.Limited:
		t.refused++
	case v.shadowed >= 0:
		t.shadowRefused++
		t.allowed++
	default:
		t.allowed++
	}
}

// passOverRefusal makes the latest refusal a shadow's.
func (t *tally) passOverRefusal() {
	t.refused--
	t.shadowRefused++
	t.allowed++
}

// A policyTally is of a policy's calls, and of each of its rules.
type policyTally struct {
	policy *Policy
	calls  tally
	rules  [MaxPolicyRules]tally
}

// NewTotals starts from nothing.
func NewTotals() *Totals { return &Totals{Top: top.New()} }

// tallyOf gives a trial entries of its own, which can be dropped.
func (d *Decider) tallyOf(policy *Policy) *policyTally {
	for i := d.trial.firstPolicy; i < len(d.policies); i++ {
		if d.policies[i].policy == policy {
			return &d.policies[i]
		}
	}
	d.policies = append(d.policies, policyTally{policy: policy})
	return &d.policies[len(d.policies)-1]
}

// countPolicy leaves out the rules that only an override has, since their names have no bound.
func (d *Decider) countPolicy(policy *Policy, r *Request, rulesWereAsked bool) {
	t := d.tallyOf(policy)
	t.calls.addCall(&r.Verdict)
	if !rulesWereAsked {
		return
	}
	for i := range policy.Rules {
		switch check := &r.Checks[i]; {
		case check.refuses():
			t.rules[i].refused++
		case check.Decision.Limited:
			t.rules[i].shadowRefused++
		case !r.Verdict.Limited:
			t.rules[i].allowed++
		}
	}
}

// noteRefusal is for the list of the most refused keys.
func (d *Decider) noteRefusal(tx *keyspace.Tx, name []byte) {
	if d.Totals == nil {
		return
	}
	d.refusals++
	switch weight := d.Totals.Top.Weight(tx.Now(), d.refusals); {
	case weight == 0:
	case d.trial.running:
		d.trial.hold(tx.Now(), weight, tx.DB, name)
	default:
		d.Totals.Top.Add(tx.Now(), weight, tx.DB, name)
	}
}

// Flush adds the decisions so far to Totals. Call it once for many, since all cores share those.
func (d *Decider) Flush() {
	d.calls.moveTo(&d.Totals.Counts)
	if len(d.policies) > 0 {
		d.flushPolicies()
	}
	const maxKeptStates = 64 << 10
	if cap(d.states) > maxKeptStates {
		d.states, d.subject, d.soleCheck = nil, subject{}, Check{}
	}
}

func (d *Decider) flushPolicies() {
	for i := range d.policies {
		t := &d.policies[i]
		t.calls.moveTo(t.policy.Counts)
		for i := range t.policy.Rules {
			t.rules[i].moveTo(t.policy.Rules[i].Counts)
		}
		t.policy = nil
	}
	d.policies = d.policies[:0]
}

package limit

import (
	"fmt"
	"time"

	"github.com/cellserver/cellserver/internal/util/words"
	"github.com/cellserver/cellserver/keyspace"
)

// A Report is all that a limiter's key can tell. Its JSON has the names of CL.INFO.
type Report struct {
	// Kind is POLICY, THROTTLE, or an algorithm's word.
	Kind string `json:"kind"`
	// Policy is the one that was in force at the last check.
	Policy    string           `json:"policy,omitzero"`
	Rules     []RuleReport     `json:"rules"`
	Overrides []OverrideReport `json:"overrides"`
}

// A RuleReport is of one rule, as it was at the last check. What the key cannot tell is zero or nil.
type RuleReport struct {
	Name string `json:"name,omitzero"`
	Kind string `json:"kind"`
	Text string `json:"rule,omitzero"`
	// Retired means that the subject's plan no longer has the rule.
	Retired bool `json:"retired,omitzero"`

	Limit            int64  `json:"limit,omitzero"`
	Remaining        *int64 `json:"remaining,omitzero"`
	Spent            *int64 `json:"spent,omitzero"`
	ResetAfterMillis int64  `json:"reset_after_ms"`

	Count        int64  `json:"count,omitzero"`
	PeriodMillis int64  `json:"period_ms,omitzero"`
	Cells        int64  `json:"cells,omitzero"`
	Calendar     string `json:"calendar,omitzero"`
	// WarmthMillis is as of the last use.
	WarmthMillis *int64 `json:"warmth_ms,omitzero"`

	// PenaltyRemainingMillis is what is left of the latest lock-out, until that is forgiven.
	PenaltyRemainingMillis *int64 `json:"penalty_remaining_ms,omitzero"`
	LastPenaltyMillis      int64  `json:"last_penalty_ms,omitzero"`

	Leases []LeaseReport `json:"leases,omitzero"`
}

// A LeaseReport is of a live lease.
type LeaseReport struct {
	ID                 string `json:"id"`
	Cost               int64  `json:"cost"`
	AgeMillis          int64  `json:"age_ms"`
	ExpiresAfterMillis int64  `json:"expires_after_ms"`
}

// An OverrideReport is of an override in force.
type OverrideReport struct {
	Kind string `json:"kind"`
	Name string `json:"name,omitzero"`
	Text string `json:"rule,omitzero"`
	// ExpiresAfterMillis is -1 for good.
	ExpiresAfterMillis int64 `json:"expires_after_ms"`
}

// Inspect reports on a key, and needs none of the policies. It returns nil for a missing key.
func (c *Catalog) Inspect(tx *keyspace.Tx, name []byte, key keyspace.Key) (report *Report, err error) {
	v := tx.Inspect(key).Value
	state := v.Text
	err = checkText(name, state, v.Object, v.Exists)
	switch {
	case err != nil || !v.Exists:
		return nil, err
	case isLimiter(state):
		var rule RuleReport
		err = rule.inspect(&Rule{}, state, tx.Now())
		report = &Report{Kind: rule.Kind, Rules: []RuleReport{rule}, Overrides: []OverrideReport{}}
	default:
		report, err = c.inspectSubject(state, tx.Now())
	}
	if err != nil {
		return nil, errAboutKey(name, err)
	}
	return report, nil
}

func (c *Catalog) inspectSubject(state []byte, now int64) (*Report, error) {
	var s subject
	if err := s.read(state, now); err != nil {
		return nil, err
	}
	report := &Report{Kind: "POLICY", Policy: string(s.policy), Rules: make([]RuleReport, len(s.accounts)), Overrides: []OverrideReport{}}
	for i := range s.accounts {
		if err := report.Rules[i].inspectAccount(&s.accounts[i], &c.Calendars, now); err != nil {
			return nil, err
		}
	}
	for _, o := range s.overrides {
		left := o.millisLeft(time.Duration(now).Milliseconds())
		report.Overrides = append(report.Overrides, OverrideReport{overrideWords[o.kind], string(o.name), string(o.text), left})
	}
	return report, nil
}

func (report *RuleReport) inspectAccount(a *account, calendars *Calendars, now int64) error {
	var rule Rule
	if err := new(parser).ruleText(&rule, a.text, calendars); err != nil {
		return fmt.Errorf("has a rule '%s' that cannot be read: %w", words.Quote(a.name), err)
	}
	var d Decision
	if err := rule.look(&d, nil, a.state, now); err != nil {
		return err
	}
	if err := report.inspect(&rule, a.state, now); err != nil {
		return err
	}
	// The text says all that the state says of the rule.
	report.Count, report.PeriodMillis, report.Cells, report.Calendar = 0, 0, 0, ""
	report.Name, report.Kind, report.Text, report.Retired = string(a.name), rule.Algorithm.String(), string(a.text), a.retired
	report.Limit, report.Remaining = d.Limit, &d.Remaining
	return nil
}

// inspect takes the state of CL.LIMIT or CL.THROTTLE, or nil.
func (report *RuleReport) inspect(r *Rule, state []byte, now int64) error {
	p, own, err := splitPenalty(state, now)
	report.Kind, report.Spent = "PENALTY", new(int64)
	fullAt, throttled := throttleState(own)
	switch kind := kindOf(own); {
	case err != nil || own == nil:
	case throttled:
		report.Kind, report.Spent, report.ResetAfterMillis = "THROTTLE", nil, millisUntil(fullAt, now)
	case kind == nil || !hasHeader(own, kind.tag):
		err = whyUnreadable(own)
	default:
		report.Kind = kind.word
		err = kind.inspect(report, r, own, now)
	}
	if report.Limit > 0 {
		report.Remaining = new(left(report.Limit, uint64(*report.Spent)))
	}
	if p != (penalty{}) {
		report.PenaltyRemainingMillis, report.LastPenaltyMillis = new(millisUntil(p.endsAt, now)), WholeMillis(time.Duration(p.length))
		report.ResetAfterMillis = max(report.ResetAfterMillis, *report.PenaltyRemainingMillis)
	}
	if now < p.endsAt {
		report.Remaining = new(int64)
	}
	return err
}

func (report *RuleReport) tellSpent(spent uint64, resetAfter int64) {
	report.Spent, report.ResetAfterMillis = new(later(0, spent)), millisUntil(resetAfter, 0)
}

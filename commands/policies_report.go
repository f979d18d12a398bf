package commands

import (
	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/reply"
	"github.com/cellserver/cellserver/internal/value"
)

func describeLimiter(c *call) error {
	if filter, isSeen := c.Tx.Inspect(c.Key(1)).Object.(value.Seen); isSeen {
		describeSeen(c, filter)
		return nil
	}
	report, err := c.Engine.Policies().Inspect(c.Tx, c.Args[1], c.Key(1))
	switch {
	case err != nil:
		return engine.LimitError(err)
	case report == nil:
		c.Out.Null()
		return nil
	}
	m := newSparseMap(c)
	m.text("kind", report.Kind)
	m.text("policy", report.Policy)
	m.key("rules")
	c.Out.Array(len(report.Rules))
	for i := range report.Rules {
		describeRule(c, &report.Rules[i])
	}
	m.key("overrides")
	describeOverrides(c, report.Overrides)
	m.finish()
	return nil
}

func describeRule(c *call, rule *limit.RuleReport) {
	m := newSparseMap(c)
	m.text("name", rule.Name)
	m.text("kind", rule.Kind)
	m.text("rule", rule.Text)
	m.nonZero("retired", oneIf(rule.Retired))
	m.nonZero("limit", rule.Limit)
	m.number("remaining", rule.Remaining)
	m.number("spent", rule.Spent)
	m.number("reset_after_ms", &rule.ResetAfterMillis)
	m.nonZero("count", rule.Count)
	m.nonZero("period_ms", rule.PeriodMillis)
	m.nonZero("cells", rule.Cells)
	m.text("calendar", rule.Calendar)
	m.number("warmth_ms", rule.WarmthMillis)
	m.number("penalty_remaining_ms", rule.PenaltyRemainingMillis)
	m.nonZero("last_penalty_ms", rule.LastPenaltyMillis)
	if rule.Leases != nil {
		m.key("leases")
		describeLeases(c, rule.Leases)
	}
	m.finish()
}

func describeLeases(c *call, leases []limit.LeaseReport) {
	c.Out.Array(len(leases))
	for _, lease := range leases {
		c.Out.Map(4)
		textField(c, "id", lease.ID)
		intField(c, "cost", lease.Cost)
		intField(c, "age_ms", lease.AgeMillis)
		intField(c, "expires_after_ms", lease.ExpiresAfterMillis)
	}
}

func listOverrides(c *call) error {
	report, err := c.Engine.Policies().Inspect(c.Tx, c.Args[1], c.Key(1))
	switch {
	case err != nil:
		return engine.LimitError(err)
	case report == nil:
		c.Out.Array(0)
	default:
		describeOverrides(c, report.Overrides)
	}
	return nil
}

func describeOverrides(c *call, overrides []limit.OverrideReport) {
	c.Out.Array(len(overrides))
	for _, o := range overrides {
		m := newSparseMap(c)
		m.text("kind", o.Kind)
		m.text("name", o.Name)
		m.text("rule", o.Text)
		m.number("expires_after_ms", &o.ExpiresAfterMillis)
		m.finish()
	}
}

// A sparseMap is a reply that leaves out the fields that have nothing to say.
type sparseMap struct {
	out           *reply.Writer
	start, fields int
}

func newSparseMap(c *call) *sparseMap { return &sparseMap{out: &c.Out, start: len(c.Out.Buf)} }

// key is followed by the caller's value.
func (m *sparseMap) key(name string) {
	m.fields++
	m.out.BulkString(name)
}

func (m *sparseMap) text(name, text string) {
	if text != "" {
		m.key(name)
		m.out.BulkString(text)
	}
}

func (m *sparseMap) number(name string, n *int64) {
	if n != nil {
		m.key(name)
		m.out.Int(*n)
	}
}

func (m *sparseMap) nonZero(name string, n int64) {
	if n != 0 {
		m.number(name, &n)
	}
}

func (m *sparseMap) finish() {
	m.out.Insert(m.start, func(head *reply.Writer) { head.Map(m.fields) })
}

package client

import (
	"context"
	"time"
)

// Info is all that the key of a limiter or a SeenSet can tell.
type Info struct {
	// Kind is POLICY, THROTTLE, the word of an Algorithm, PENALTY for a key that holds only a lock-out, or SEEN.
	Kind string
	// Policy is the one that the key was last checked against.
	Policy    string
	Rules     []RuleInfo
	Overrides []Override
	// Seen is set if Kind is SEEN.
	Seen *SeenInfo
}

// RuleInfo is one rule of a key. What the key cannot tell is zero: only a policy's key is sure to have the first six fields.
type RuleInfo struct {
	Name string
	// Rule is the text, as in a policy file.
	Rule                    string
	Limit, Remaining, Spent int64
	ResetAfter              time.Duration

	// Retired is set if the subject's plan no longer has the rule.
	Retired bool

	// Kind is as in Info.
	Kind     string
	Count    int64
	Period   time.Duration
	Cells    int
	Calendar string
	Warmth   time.Duration
	// PenaltyRemaining is what is left of a lock-out, and LastPenalty is its whole length.
	PenaltyRemaining, LastPenalty time.Duration
	Leases                        []LeaseInfo
}

// LeaseInfo is one lease of a CONCURRENT rule.
type LeaseInfo struct {
	ID                string
	Cost              int64
	Age, ExpiresAfter time.Duration
}

// Info describes the key of any limiter or SeenSet, and changes nothing. It returns nil for a missing key.
func (c *Client) Info(ctx context.Context, key string) (*Info, error) {
	return ask(ctx, c, newRequest("CL.INFO", key), readInfo)
}

// Reset forgets what a key has spent, keeps its overrides, and tells whether there was anything to forget.
func (c *Client) Reset(ctx context.Context, key string) (bool, error) {
	return ask(ctx, c, newRequest("CL.RESET", key), (*reader).flag)
}

// ResetRule is Reset for one rule of a policy's key.
func (c *Client) ResetRule(ctx context.Context, key, rule string) (bool, error) {
	return ask(ctx, c, newRequest("CL.RESET", key, rule), (*reader).flag)
}

func readInfo(r *reader, reply any) *Info {
	if reply == nil {
		return nil
	}
	f := r.fields(reply)
	kind := f.text("kind")
	if kind == "SEEN" {
		return &Info{Kind: kind, Seen: readSeenInfo(f)}
	}
	return &Info{
		Kind:      kind,
		Policy:    f.text("policy"),
		Rules:     readListField(f, "rules", readRuleInfo),
		Overrides: readListField(f, "overrides", readOverride),
	}
}

func readRuleInfo(r *reader, reply any) RuleInfo {
	f := r.fields(reply)
	return RuleInfo{
		Name:             f.text("name"),
		Rule:             f.text("rule"),
		Limit:            f.integer("limit"),
		Remaining:        f.integer("remaining"),
		Spent:            f.integer("spent"),
		ResetAfter:       f.milliseconds("reset_after_ms"),
		Retired:          readField(f, "retired", (*reader).flag),
		Kind:             f.text("kind"),
		Count:            f.integer("count"),
		Period:           f.milliseconds("period_ms"),
		Cells:            int(f.integer("cells")),
		Calendar:         f.text("calendar"),
		Warmth:           f.milliseconds("warmth_ms"),
		PenaltyRemaining: f.milliseconds("penalty_remaining_ms"),
		LastPenalty:      f.milliseconds("last_penalty_ms"),
		Leases:           readListField(f, "leases", readLeaseInfo),
	}
}

func readLeaseInfo(r *reader, reply any) LeaseInfo {
	f := r.fields(reply)
	return LeaseInfo{
		ID:           f.text("id"),
		Cost:         f.integer("cost"),
		Age:          f.milliseconds("age_ms"),
		ExpiresAfter: f.milliseconds("expires_after_ms"),
	}
}

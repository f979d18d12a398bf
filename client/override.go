package client

import (
	"context"
	"time"
)

// An OverrideKind is what an Override does.
type OverrideKind string

// The kinds, of which an earlier one wins over a later.
const (
	OverrideBlock  OverrideKind = "BLOCK"  // refuse every check
	OverrideExempt OverrideKind = "EXEMPT" // allow every check, and charge nothing
	OverrideRule   OverrideKind = "RULE"   // replace one rule of the policy
	OverridePolicy OverrideKind = "POLICY" // use another policy
)

// An Override changes how one key is checked.
type Override struct {
	Kind OverrideKind
	// Name is that of the rule or the policy, for those two kinds.
	Name string
	// Rule is the new rule's text, as in a policy file or from [Rule.String].
	Rule string
	// ExpiresAfter is 0 for an override that lasts for good.
	ExpiresAfter time.Duration
}

// SetOverride puts an override on a policy's key, in place of any of the same kind, or for the same rule.
func (c *Client) SetOverride(ctx context.Context, key string, override Override) error {
	r := newRequest("CL.OVERRIDE", key, string(override.Kind))
	if override.Kind == OverrideRule || override.Kind == OverridePolicy || override.Name != "" {
		r.add(override.Name)
	}
	if override.Kind == OverrideRule || override.Rule != "" {
		r.add(override.Rule)
	}
	switch {
	case override.ExpiresAfter > 0:
		r.add("PX", max(override.ExpiresAfter.Milliseconds(), 1))
	case override.ExpiresAfter < 0:
		r.add("PX", -1) // an error: a moment that has passed must not become for good
	}
	_, err := ask(ctx, c, r, (*reader).text)
	return err
}

// Overrides lists those of a key.
func (c *Client) Overrides(ctx context.Context, key string) ([]Override, error) {
	return ask(ctx, c, newRequest("CL.OVERRIDE", key), func(r *reader, reply any) []Override {
		return readEach(r, reply, readOverride)
	})
}

// ClearOverride removes the override of that Kind, and for a rule of that Name. It tells whether there was one.
func (c *Client) ClearOverride(ctx context.Context, key string, override Override) (bool, error) {
	r := newRequest("CL.OVERRIDE", key, "CLEAR", string(override.Kind))
	if override.Kind == OverrideRule {
		r.add(override.Name)
	}
	return ask(ctx, c, r, (*reader).flag)
}

// ClearOverrides removes all those of a key, and tells how many there were.
func (c *Client) ClearOverrides(ctx context.Context, key string) (int64, error) {
	return ask(ctx, c, newRequest("CL.OVERRIDE", key, "CLEAR"), (*reader).integer)
}

func readOverride(r *reader, reply any) Override {
	f := r.fields(reply)
	return Override{
		Kind:         OverrideKind(f.text("kind")),
		Name:         f.text("name"),
		Rule:         f.text("rule"),
		ExpiresAfter: max(f.milliseconds("expires_after_ms"), 0),
	}
}

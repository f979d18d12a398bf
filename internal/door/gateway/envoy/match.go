package envoy

import (
	"math"
	"slices"
	"time"

	common "github.com/envoyproxy/go-control-plane/envoy/extensions/common/ratelimit/v3"

	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/limit/domains"
)

// A match is what applies to one descriptor.
type match struct {
	// limit is nil if nothing does.
	limit *domains.Limit
	// units is how many of the limit's unit make a window.
	units uint32
	// sharedValues is nil, or has for each entry the pattern that is counted in place of its value, if any.
	sharedValues []string
	// question is nil unless the limit counts.
	question *limit.Question
}

// match takes a domain that may be nil, and sets the call's matches and questions.
func (c *Call) match(domain *domains.Domain) (err error) {
	descriptors := c.Request.Descriptors
	c.matches = slices.Grow(c.matches, len(descriptors))[:len(descriptors)]
	if domain == nil {
		return nil
	}
	for i, descriptor := range descriptors {
		if descriptor.Limit == nil {
			c.matches[i] = matchInTree(domain, descriptor)
		} else if c.matches[i], err = ownLimit(domain, descriptor.Limit); err != nil {
			return err
		}
	}
	c.dropReplaced()
	c.questions = slices.Grow(c.questions, len(descriptors)) // so that pointers to them hold
	for i := range c.matches {
		if m := &c.matches[i]; m.limit != nil && !m.limit.Unlimited {
			c.ask(m, descriptors[i])
		}
	}
	return nil
}

func matchInTree(domain *domains.Domain, descriptor *common.RateLimitDescriptor) match {
	m, node := match{units: 1}, &domain.Root
	for i, entry := range descriptor.Entries {
		if node = node.Next(entry.Key, entry.Value); node == nil {
			return match{}
		}
		if node.SharedValue != "" && m.sharedValues == nil {
			m.sharedValues = make([]string, len(descriptor.Entries))
		}
		if m.sharedValues != nil {
			m.sharedValues[i] = node.SharedValue
		}
	}
	m.limit = node.Limit
	return m
}

func ownLimit(domain *domains.Domain, own *common.RateLimitDescriptor_RateLimitOverride) (match, error) {
	if own.Unit <= 0 || int(own.Unit) >= len(domains.Units) {
		return match{}, Invalid("a descriptor's own limit has no known unit")
	}
	unit, units := &domains.Units[own.Unit], uint32(1)
	if own.UnitMultiplier != nil {
		units = own.UnitMultiplier.Value
	}
	if units == 0 || time.Duration(units) > limit.MaxDuration/unit.Length {
		return match{}, Invalid("a descriptor's own limit has a unit_multiplier of 0, or a window of over 31 years")
	}
	return match{limit: &domains.Limit{PerUnit: own.RequestsPerUnit, Unit: unit, Counts: domain.OwnLimits}, units: units}, nil
}

// dropReplaced leaves an unlimited one, whose status the original does not change either.
func (c *Call) dropReplaced() {
	var replaced map[string]bool
	for _, m := range c.matches {
		if m.limit == nil || len(m.limit.Replaces) == 0 {
			continue
		}
		if replaced == nil {
			replaced = map[string]bool{}
		}
		for _, name := range m.limit.Replaces {
			replaced[name] = true
		}
	}
	for i, m := range c.matches {
		if m.limit != nil && !m.limit.Unlimited && replaced[m.limit.Name] {
			c.matches[i].limit = nil
		}
	}
}

func (c *Call) ask(m *match, descriptor *common.RateLimitDescriptor) {
	start := len(c.keys)
	c.keys = appendKey(c.keys, c.Request.Domain, m, descriptor)
	q := limit.Question{Key: c.keys[start:], Cost: c.costOf(descriptor), Shadow: m.limit.Shadow || c.settings.ShadowMode}
	if m.limit.Policy != nil {
		q.Policy, q.ChargesRefusal = m.limit.Policy, m.limit.ChargesRefusals
	} else {
		q.Limit, q.Period = int64(m.limit.PerUnit), time.Duration(m.units)*m.limit.Unit.Length
	}
	c.questions = append(c.questions, q)
	m.question = &c.questions[len(c.questions)-1]
}

func (c *Call) costOf(descriptor *common.RateLimitDescriptor) int64 {
	cost := int64(max(c.Request.HitsAddend, 1))
	if descriptor.HitsAddend != nil {
		cost = int64(min(descriptor.HitsAddend.Value, math.MaxInt64))
	}
	if descriptor.IsNegativeHits {
		return -cost
	}
	return cost
}

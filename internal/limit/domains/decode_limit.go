package domains

import (
	"strings"

	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/limit/yamlfile"
)

const unitWords = "second, minute, hour, day, week, month or year"

// limitOf is nil if the descriptor has no rate_limit. It leaves a fault with the descriptor.
func (d *decoder) limitOf(descriptor *mapping) *Limit {
	shadow, quota, metadata := descriptor.flag("shadow_mode"), descriptor.flag("quota_mode"), descriptor.metadata()
	layers := descriptor.layers("rate_limit")
	if len(layers) == 0 {
		return nil
	}
	m := d.mappingOf(limitLevel, layers...)
	l := &Limit{Name: m.text("name"), Shadow: shadow, Quota: quota, Metadata: metadata, Counts: new(limit.Counts)}
	if m.has("policy") {
		d.readPolicy(m, l)
	} else {
		readRate(m, l)
	}
	d.readReplaces(m, l)
	descriptor.fail(m.err)
	return l
}

func readRate(m *mapping, l *Limit) {
	word := m.text("unit")
	l.Unlimited, l.PerUnit, l.Unit = m.flag("unlimited"), m.count("requests_per_unit"), unitOf(word)
	switch {
	case m.has("charge_refusals"):
		m.failAt("charge_refusals", "charge_refusals goes only with policy; for other limits, see the setting ratelimit-charge-refusals")
	case l.Unlimited && l.Unit != nil:
		m.failAt("unit", "a limit that is unlimited takes no unit")
	case l.Unlimited, l.Unit != nil:
	case word == "":
		m.failAt("unit", "a rate_limit needs a unit, a policy, or unlimited: true")
	default:
		m.failAt("unit", "unknown unit %.64q; expected %s", word, unitWords)
	}
}

// unitOf is nil if there is none of that word.
func unitOf(word string) *Unit {
	for i := 1; i < len(Units); i++ {
		if strings.EqualFold(Units[i].Word, word) {
			return &Units[i]
		}
	}
	return nil
}

func (d *decoder) readPolicy(m *mapping, l *Limit) {
	name := m.text("policy")
	l.Policy, l.ChargesRefusals = []byte(name), m.flag("charge_refusals")
	for _, word := range []string{"unit", "requests_per_unit", "unlimited"} {
		if m.has(word) {
			m.failAt(word, "a limit that names a policy takes no %s", word)
		}
	}
	if err := limit.CheckName(name); err != nil {
		m.failAt("policy", "policy: %v", err)
	}
	policy, err := d.catalog.Require(name)
	switch {
	case err != nil:
		m.failAt("policy", "%v", err)
	case policy.NeedsLease():
		m.failAt("policy", "policy %q has a CONCURRENT rule, whose lease Envoy would never release", name)
	}
}

func (d *decoder) readReplaces(m *mapping, l *Limit) {
	for _, item := range m.list("replaces") {
		replaced := d.mappingOf(replacesLevel, yamlfile.WithoutAlias(item))
		name := replaced.text("name")
		switch name {
		case "":
			replaced.failAt("name", "an item of replaces needs a name")
		case l.Name:
			replaced.failAt("name", "the limit %.64q replaces itself", name)
		}
		m.fail(replaced.err)
		l.Replaces = append(l.Replaces, name)
	}
}

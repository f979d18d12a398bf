package limit

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/cellserver/cellserver/internal/util/words"
)

// A plan is what applies to one subject now.
type plan struct {
	// policy is the one that the caller has named, or that an override gives in its place.
	policy *Policy
	block  *override
	exempt bool
}

// follow starts afresh, and gives the request a check for each of a policy's rules.
func (p *plan) follow(policy *Policy, r *PolicyRequest) {
	*p = plan{policy: policy}
	r.All = true
	r.Checks = slices.Grow(r.Checks[:0], len(policy.Rules))[:len(policy.Rules)]
	for i := range r.Checks {
		check, rule := &r.Checks[i], &policy.Rules[i]
		check.Name, check.text, check.idle = rule.name, rule.Text, false
		check.Rule = rule.Rule
	}
}

// adapt applies what the subject has of its own. A rule that an override adds comes last.
func (p *plan) adapt(r *PolicyRequest, s *subject, file *edition, calendars *Calendars) error {
	if o := s.override(otherPolicy, nil); o != nil {
		p.follow(cmp.Or(file.find(o.name), p.policy), r) // the file may have dropped it since
	}
	p.block, p.exempt = s.override(block, nil), s.override(exemption, nil) != nil
	for i := range s.overrides {
		if o := &s.overrides[i]; o.kind == otherRule {
			if err := r.useRule(o.name, o.text, calendars); err != nil {
				return err
			}
		}
	}
	if !r.settles {
		return nil
	}
	// Settling changes no plan. The caller may name the one of a check that was long ago.
	for i := range s.accounts {
		if err := r.useRule(s.accounts[i].name, s.accounts[i].text, calendars); err != nil {
			return err
		}
	}
	return nil
}

// useRule replaces the request's rule of that name, or adds one.
func (r *PolicyRequest) useRule(name, text []byte, calendars *Calendars) error {
	i := r.checkIndex(name)
	if i < 0 {
		i = len(r.Checks)
		r.Checks = append(r.Checks, Check{Name: name})
	} else if bytes.Equal(r.Checks[i].text, text) {
		return nil
	}
	r.Checks[i].text = text
	if err := r.textParser.ruleText(&r.Checks[i].Rule, text, calendars); err != nil {
		return r.errAboutRule(name, fmt.Errorf("cannot be read: %w", err))
	}
	return nil
}

func (r *PolicyRequest) checkIndex(rule []byte) int {
	for i := range r.Checks {
		if bytes.Equal(r.Checks[i].Name, rule) {
			return i
		}
	}
	return -1
}

// setTerms tells each rule what the request asks of it.
func (p *plan) setTerms(r *PolicyRequest, file *edition) error {
	switch {
	case r.question != nil:
		r.setCosts(r.question.costOfEachRule())
	case r.settles:
		r.setCosts(0)
	}
	for _, c := range r.costs {
		// One caller serves all plans, and cannot know of overrides. Only a name that none has must be a mistake.
		if i := r.checkIndex(c.rule); i >= 0 {
			r.Checks[i].Rule.Cost = c.cost
		} else if !file.hasRule(c.rule) {
			return fmt.Errorf("no policy has a rule '%s'", words.Quote(c.rule))
		}
	}
	charges := false
	for i := range r.Checks {
		rule := &r.Checks[i].Rule
		rule.MaxWait, rule.ID = r.maxWait, r.id
		if r.settles {
			rule.At, rule.HasAt, rule.Force = r.At, true, true
		}
		switch leases := rule.Algorithm == Concurrent; {
		case leases && r.settles:
			rule.Cost = wholeLease
		case leases && r.id == nil && !rule.Shadow && p.block == nil && !p.exempt:
			return fmt.Errorf("ID is needed, because rule '%s' of policy '%s' is CONCURRENT", r.Checks[i].Name, p.policy.Name)
		case leases && r.id == nil, p.exempt:
			rule.Cost = 0
		}
		charges = charges || rule.Cost > 0
	}
	for i := range r.Checks {
		r.Checks[i].Rule.besideCharge = charges
	}
	return nil
}

func (r *PolicyRequest) setCosts(cost int64) {
	for i := range r.Checks {
		rule := &r.Checks[i].Rule
		rule.Cost, rule.Force = cost, r.forces
	}
}

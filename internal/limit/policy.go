package limit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"github.com/cellserver/cellserver/internal/util/words"
)

const (
	// MaxPolicyRules bounds the rules of a policy, and those that overrides give one subject.
	MaxPolicyRules = 32

	maxNameSize = 64
	maxRuleSize = 256
)

// A Policy is a set of rules with a name. It does not change once a Catalog has it.
type Policy struct {
	Name  string
	Rules []NamedRule
	// SubjectHeader tells the HTTP check whose limit is spent. It is in canonical form, or empty for the client's address.
	SubjectHeader string
	// Counts are of the calls under a policy of this name. The Catalog sets them.
	Counts *Counts

	heading []byte // of a steady subject's state
}

// A NamedRule is a rule of a policy.
type NamedRule struct {
	Name string
	// Text has one space between words.
	Text []byte
	Rule Rule
	// Counts are of what this rule has said. The Catalog sets them.
	Counts *Counts

	name []byte // Name, as checks have it
}

// CheckName takes the name of a policy or of a rule.
func CheckName(name string) error {
	isOdd := func(r rune) bool { return r == ' ' || r == utf8.RuneError || !unicode.IsPrint(r) }
	if name == "" || len(name) > maxNameSize || strings.ContainsFunc(name, isOdd) {
		return fmt.Errorf("a name has from 1 to %d bytes of UTF-8, with no space or control character, unlike %.70q", maxNameSize, name)
	}
	return nil
}

// ParseNamedRule reads a rule as a policy file or an override gives it.
func ParseNamedRule(name, text string, calendars *Calendars) (NamedRule, error) {
	if err := CheckName(name); err != nil {
		return NamedRule{}, err
	}
	rule := NamedRule{Name: name, name: []byte(name)}
	err := new(parser).ruleText(&rule.Rule, []byte(text), calendars)
	if err == nil {
		rule.Text = []byte(strings.Join(strings.Fields(text), " "))
	}
	return rule, err
}

// NeedsLease is true of a policy whose checks take a lease, which the caller must release.
func (p *Policy) NeedsLease() bool { return p.enforces(Concurrent) }

// HasQueue is true of a policy whose checks may have to wait their turn.
func (p *Policy) HasQueue() bool { return p.enforces(Leaky) }

func (p *Policy) enforces(a Algorithm) bool {
	for i := range p.Rules {
		if rule := &p.Rules[i].Rule; rule.Algorithm == a && !rule.Shadow {
			return true
		}
	}
	return false
}

// rule is nil if the policy has none of that name.
func (p *Policy) rule(name []byte) *NamedRule {
	for i := range p.Rules {
		if p.Rules[i].Name == string(name) {
			return &p.Rules[i]
		}
	}
	return nil
}

// A Catalog has the policies that are in force. The zero value has none, and is ready for many goroutines.
type Catalog struct {
	Calendars Calendars
	current   atomic.Pointer[edition]
}

// An edition is the policies of one version of the file.
type edition struct {
	all       []*Policy
	byName    map[string]*Policy
	ruleNames map[string]bool
}

// find is nil if there is no such policy.
func (e *edition) find(name []byte) *Policy {
	if e == nil {
		return nil
	}
	return e.byName[string(name)]
}

func (e *edition) hasRule(name []byte) bool { return e != nil && e.ruleNames[string(name)] }

func (e *edition) errNoPolicy(name []byte) error {
	if e == nil {
		return fmt.Errorf("there is no policy '%s', since the server has no policy-file", words.Quote(name))
	}
	return fmt.Errorf("there is no policy '%s'", words.Quote(name))
}

// Replace puts policies in force, each with from 1 to MaxPolicyRules rules. They take over the
// counts of those with the same names. Only one goroutine may call it at a time.
func (c *Catalog) Replace(policies []*Policy) {
	old := c.current.Load()
	next := &edition{all: policies, byName: map[string]*Policy{}, ruleNames: map[string]bool{}}
	for _, policy := range policies {
		earlier := cmp.Or(old.find([]byte(policy.Name)), &Policy{Counts: new(Counts)})
		policy.countAs(earlier)
		policy.heading = headingOf(policy)
		next.byName[policy.Name] = policy
		for _, rule := range policy.Rules {
			next.ruleNames[rule.Name] = true
		}
	}
	c.current.Store(next)
}

func (p *Policy) countAs(earlier *Policy) {
	p.Counts = earlier.Counts
	p.Rules = slices.Clone(p.Rules) // policies may share them
	for i := range p.Rules {
		rule := &p.Rules[i]
		if same := earlier.rule(rule.name); same != nil {
			rule.Counts = same.Counts
		} else {
			rule.Counts = new(Counts)
		}
	}
}

// Find is nil if there is no such policy.
func (c *Catalog) Find(name string) *Policy { return c.current.Load().find([]byte(name)) }

// Require is Find, with an error for a policy that is missing.
func (c *Catalog) Require(name string) (*Policy, error) {
	e := c.current.Load()
	if policy := e.find([]byte(name)); policy != nil {
		return policy, nil
	}
	return nil, e.errNoPolicy([]byte(name))
}

// All returns the policies in force, in the order in which they were given.
func (c *Catalog) All() []*Policy {
	if e := c.current.Load(); e != nil {
		return e.all
	}
	return nil
}

// Package domains reads the files of envoyproxy/ratelimit, and finds the limit of a descriptor in them.
package domains

import (
	"cmp"
	"strconv"
	"time"

	"github.com/cellserver/cellserver/internal/limit"
)

// A Set is one version of the files. It does not change once it is shared.
type Set struct {
	// Version is the start of a SHA-256 of the files' names and contents, in hexadecimal.
	Version string
	// Warnings tell of what was passed over, each with its path.
	Warnings []string

	all     []*Domain
	domains map[string]*Domain
}

// Domain is nil if no file has it.
func (s *Set) Domain(name string) *Domain { return s.domains[name] }

// All returns the domains in the order of their files.
func (s *Set) All() []*Domain { return s.all }

// LimitCount is of all the domains.
func (s *Set) LimitCount() (count int) {
	for _, domain := range s.all {
		count += len(domain.Limits)
	}
	return count
}

// countAs takes over the counts of the limits that an earlier set has in the same places.
func (s *Set) countAs(earlier *Set) {
	for name, before := range earlier.domains {
		domain := s.domains[name]
		if domain == nil {
			continue
		}
		domain.OwnLimits = before.OwnLimits
		counts := make(map[string]*limit.Counts, len(before.Limits))
		for _, l := range before.Limits {
			counts[l.Place] = l.Counts
		}
		for _, l := range domain.Limits {
			l.Counts = cmp.Or(counts[l.Place], l.Counts)
		}
	}
}

// A Domain is a tree of descriptors.
type Domain struct {
	// Label is its name as monitoring shows it: printable UTF-8, and unlike any other domain's.
	Label string
	Root  Node
	// Limits are all those of the tree, in the order of the files.
	Limits []*Limit
	// OwnLimits counts the descriptors that bring a limit of their own.
	OwnLimits *limit.Counts
}

// A Limit is a rate_limit, with what its descriptor says about it.
type Limit struct {
	// Place is the way to it, such as plan=pro,route: printable UTF-8, and unlike any other in its domain.
	Place string

	Name     string
	Replaces []string

	// A limit is Unlimited, or names a Policy, or else is so many PerUnit.
	Unlimited bool
	Policy    []byte
	// ChargesRefusals goes only with a Policy.
	ChargesRefusals bool
	PerUnit         uint32
	Unit            *Unit

	Shadow, Quota bool
	// Metadata holds only what JSON can: maps of string to any, lists of any, strings in UTF-8, finite float64s, bools and nil.
	Metadata map[string]any
	Counts   *limit.Counts
}

// Text is such as "6 per day".
func (l *Limit) Text() string {
	switch {
	case l.Unlimited:
		return "unlimited"
	case l.Policy != nil:
		return "policy " + string(l.Policy)
	}
	return strconv.FormatUint(uint64(l.PerUnit), 10) + " per " + l.Unit.Word
}

// A Unit is the length of a fixed window.
type Unit struct {
	Word   string
	Length time.Duration
}

const day = 24 * time.Hour

// Units are at their numbers in Envoy's protocol, where 0 is none.
var Units = [...]Unit{
	1: {"second", time.Second}, 2: {"minute", time.Minute}, 3: {"hour", time.Hour}, 4: {"day", day},
	5: {"month", 30 * day}, 6: {"year", 365 * day}, 7: {"week", 7 * day},
}

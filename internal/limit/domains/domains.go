// Package domains reads the files of envoyproxy/ratelimit, and finds the limit of a descriptor in them.
package domains

import (
	"time"

	"github.com/cellserver/cellserver/internal/limit"
)

// A Set is one version of the files. It does not change once it is shared.
type Set struct{ domains map[string]*Domain }

// Domain is nil if no file has it.
func (s *Set) Domain(name string) *Domain { return s.domains[name] }

// A Domain is a tree of descriptors.
type Domain struct {
	Root Node
	// OwnLimits counts the descriptors that bring a limit of their own.
	OwnLimits *limit.Counts
}

// A Node is a descriptor of a file.
type Node struct {
	// Limit is nil if it has none.
	Limit *Limit
	// SharedValue is the node's pattern if it has share_threshold, and stands for every value that fits.
	SharedValue string
}

// Next finds the child for an entry, or nil.
func (n *Node) Next(key, value string) *Node { return nil }

// A Limit is a rate_limit, with what its descriptor says about it.
type Limit struct {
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

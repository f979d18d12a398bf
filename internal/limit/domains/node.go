package domains

import "strings"

const wildcard = "*"

// A Node is a descriptor of a file.
type Node struct {
	// Limit is nil if it has none.
	Limit *Limit
	// SharedValue is the node's pattern if it has share_threshold, and stands for every value that fits.
	SharedValue string

	byKey map[string]*siblings
	path  string // of its file
	line  int
}

// siblings are the children that have one key.
type siblings struct {
	byValue  map[string]*Node // with the patterns too, as they are written
	patterns []pattern
	anyValue *Node
}

// Next finds the child for an entry, or nil.
func (n *Node) Next(key, value string) *Node {
	s := n.byKey[key]
	if s == nil {
		return nil
	}
	if child := s.byValue[value]; child != nil {
		return child
	}
	for i := range s.patterns {
		if s.patterns[i].fits(value) {
			return s.patterns[i].node
		}
	}
	return s.anyValue
}

// add takes an empty value for none. If the place is taken, it returns who has it.
func (n *Node) add(key, value string, child *Node) (holder *Node) {
	s := n.siblingsOf(key)
	if value == "" {
		if s.anyValue != nil {
			return s.anyValue
		}
		s.anyValue = child
		return nil
	}
	if holder := s.byValue[value]; holder != nil {
		return holder
	}
	if s.byValue == nil {
		s.byValue = map[string]*Node{}
	}
	s.byValue[value] = child
	if strings.Contains(value, wildcard) {
		s.patterns = append(s.patterns, newPattern(value, child))
	}
	return nil
}

func (n *Node) siblingsOf(key string) *siblings {
	if n.byKey == nil {
		n.byKey = map[string]*siblings{}
	}
	if n.byKey[key] == nil {
		n.byKey[key] = new(siblings)
	}
	return n.byKey[key]
}

// A pattern is a value, cut at its first and its last wildcard.
type pattern struct {
	prefix, middle, suffix string
	node                   *Node
}

func newPattern(value string, node *Node) pattern {
	first, last := strings.Index(value, wildcard), strings.LastIndex(value, wildcard)
	return pattern{prefix: value[:first], middle: value[first+1 : last+1], suffix: value[last+1:], node: node}
}

// fits never goes back, since the earliest place for each part leaves the most for the rest.
func (p *pattern) fits(value string) bool {
	value, found := strings.CutPrefix(value, p.prefix)
	if found {
		value, found = strings.CutSuffix(value, p.suffix)
	}
	for parts := p.middle; found && parts != ""; {
		var part string
		part, parts, _ = strings.Cut(parts, wildcard)
		_, value, found = strings.Cut(value, part)
	}
	return found
}

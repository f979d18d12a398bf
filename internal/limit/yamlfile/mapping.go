package yamlfile

import (
	"slices"

	"go.yaml.in/yaml/v4"
)

// An Entry is a name of a mapping, with its value, which is no alias.
type Entry struct {
	Name  string
	Line  int
	Value *yaml.Node
}

// WithoutAlias is the node that an alias stands for, or else the node itself.
func WithoutAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// EntriesOf applies a mapping's merge key, which the library does only for Go's maps, and so
// without order or lines. A name stands where it first appears. Its value is the mapping's own,
// or else that of the first merged mapping that has it. An empty value has no entries.
func EntriesOf(mapping *yaml.Node) ([]Entry, error) {
	var entries []Entry
	places := map[string]int{}
	ownLines := map[string]int{}
	put := func(e Entry, wins bool) {
		place, present := places[e.Name]
		if !present {
			places[e.Name] = len(entries)
			entries = append(entries, e)
		} else if wins {
			entries[place] = e
		}
	}
	for i := 0; i < len(mapping.Content); i += 2 {
		own, isMerge, err := entryAt(mapping, i)
		firstLine, repeated := ownLines[own.Name]
		switch {
		case err != nil:
			return nil, err
		case repeated && isMerge:
			return nil, FaultAt(own.Line, "<< is already on line %d; merge several with <<: [*first, *second]", firstLine)
		case repeated:
			return nil, FaultAt(own.Line, "%.64q is already on line %d", own.Name, firstLine)
		}
		ownLines[own.Name] = own.Line
		if !isMerge {
			put(own, true)
			continue
		}
		merged, err := mergedBy(own)
		if err != nil {
			return nil, err
		}
		for _, e := range merged {
			put(e, false)
		}
	}
	return entries, nil
}

func mergedBy(merge Entry) ([]Entry, error) {
	sources, err := sourcesOf(merge)
	if err != nil {
		return nil, err
	}
	var merged []Entry
	for _, source := range sources {
		entries, err := EntriesOf(source)
		if err != nil {
			return nil, err
		}
		merged = append(merged, entries...)
	}
	return merged, nil
}

// AppendAssignments lists a mapping's entries in the order in which version 2 of the library assigns
// them, so that a later one wins. A name may repeat, and a merge wins over what stands before it.
func AppendAssignments(entries []Entry, mapping *yaml.Node) ([]Entry, error) {
	for i := 0; i < len(mapping.Content); i += 2 {
		own, isMerge, err := entryAt(mapping, i)
		if err != nil {
			return nil, err
		}
		if !isMerge {
			entries = append(entries, own)
			continue
		}
		sources, err := sourcesOf(own)
		if err != nil {
			return nil, err
		}
		for _, source := range slices.Backward(sources) {
			if entries, err = AppendAssignments(entries, source); err != nil {
				return nil, err
			}
		}
	}
	return entries, nil
}

func entryAt(mapping *yaml.Node, i int) (e Entry, isMerge bool, err error) {
	key := WithoutAlias(mapping.Content[i])
	e = Entry{Name: key.Value, Line: mapping.Content[i].Line, Value: WithoutAlias(mapping.Content[i+1])}
	if key.Kind != yaml.ScalarNode {
		return e, false, FaultAt(e.Line, "expected a name, not %s", Describe(key))
	}
	return e, key.Tag == "!!merge", nil
}

func sourcesOf(merge Entry) ([]*yaml.Node, error) {
	sources := []*yaml.Node{merge.Value}
	if merge.Value.Kind == yaml.SequenceNode {
		sources = slices.Clone(merge.Value.Content)
	}
	for i, source := range sources {
		sources[i] = WithoutAlias(source)
		if sources[i].Kind != yaml.MappingNode {
			return nil, FaultAt(merge.Line, "<< takes a mapping or a list of mappings, not %s", Describe(sources[i]))
		}
	}
	return sources, nil
}

// Describe quotes no text, since a wrong path may name a file of secrets.
func Describe(node *yaml.Node) string {
	switch {
	case node.Kind == yaml.MappingNode:
		return "a mapping"
	case node.Kind == yaml.SequenceNode:
		return "a list"
	case IsNull(node):
		return "an empty value"
	}
	return "text"
}

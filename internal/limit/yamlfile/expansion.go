package yamlfile

import "go.yaml.in/yaml/v4"

// An Expansion counts the nodes that documents would have with their aliases written out.
type Expansion struct {
	// Whole is what errors call all those documents, such as "the file".
	Whole                   string
	MaxNodes, MaxScalarSize int

	nodes    int
	anchored map[*yaml.Node]int // the count of each anchor that has ended
}

// Check adds a document. It bounds the work of all that follows aliases, without following any itself.
func (e *Expansion) Check(root *yaml.Node) error {
	e.anchored = map[*yaml.Node]int{}
	return e.add(root)
}

func (e *Expansion) add(node *yaml.Node) error {
	before := e.nodes
	if node.Kind == yaml.AliasNode {
		count, ended := e.anchored[node.Alias]
		if !ended {
			return FaultAt(node.Line, "the alias %.64q is inside its own anchor", node.Value)
		}
		e.nodes += count
	} else {
		e.nodes++
	}
	if e.nodes > e.MaxNodes {
		return FaultAt(node.Line, "%s has more than %d names and values, counting each alias as all that it stands for", e.Whole, e.MaxNodes)
	}
	if len(node.Value) > e.MaxScalarSize {
		return FaultAt(node.Line, "a name or value is longer than %d bytes", e.MaxScalarSize)
	}
	for _, child := range node.Content {
		if err := e.add(child); err != nil {
			return err
		}
	}
	if node.Anchor != "" {
		e.anchored[node] = e.nodes - before
	}
	return nil
}

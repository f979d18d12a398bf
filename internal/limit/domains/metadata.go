package domains

import (
	"go.yaml.in/yaml/v4"

	"github.com/cellserver/cellserver/internal/limit/yamlfile"
)

// metadata is nil if the descriptor has none.
func (m *mapping) metadata() map[string]any {
	layers := m.layers("metadata")
	if len(layers) == 0 {
		return nil
	}
	for _, layer := range layers {
		if layer.Kind != yaml.MappingNode {
			m.fail(yamlfile.FaultAt(layer.Line, "metadata takes a mapping, not %s", yamlfile.Describe(layer)))
		}
	}
	return m.jsonObject(layers...)
}

func (m *mapping) jsonObject(layers ...*yaml.Node) map[string]any {
	object := map[string]any{}
	for _, e := range m.assignmentsOf(layers...) {
		object[e.Name] = m.jsonValue(e.Value)
	}
	return object
}

func (m *mapping) jsonValue(node *yaml.Node) any {
	switch node.Kind {
	case yaml.MappingNode:
		return m.jsonObject(node)
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			items[i] = m.jsonValue(yamlfile.WithoutAlias(item))
		}
		return items
	}
	return jsonScalar(node)
}

// jsonScalar leaves as text what JSON has no type for, such as a date or an infinity.
func jsonScalar(node *yaml.Node) any {
	if yamlfile.IsNull(node) {
		return nil
	}
	if number, is := numberOf(node); is {
		return number
	}
	if set, is := boolOf(node); is {
		return set
	}
	return node.Value
}

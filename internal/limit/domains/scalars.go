package domains

import (
	"math"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/cellserver/cellserver/internal/limit/yamlfile"
)

// text takes any scalar as it is written.
func (m *mapping) text(word string) string {
	value := m.value(word)
	switch {
	case value == nil:
		return ""
	case value.Kind != yaml.ScalarNode:
		m.failAt(word, "%s takes text, not %s", word, yamlfile.Describe(value))
	case !m.isUTF8 && strings.ContainsRune(value.Value, utf8.RuneError): // it would never match
		m.failAt(word, "the %s is not UTF-8; save the file as that", word)
	case value.Tag == "!!binary":
		var decoded string
		if value.Decode(&decoded) != nil {
			m.failAt(word, "the %s is not base64, as !!binary says", word)
		}
		return decoded
	}
	return value.Value
}

func (m *mapping) flag(word string) bool {
	value := m.value(word)
	if value == nil {
		return false
	}
	set, is := boolOf(value)
	if !is {
		m.failAt(word, "%s takes true or false, without quotes", word)
	}
	return set
}

// boolOf also takes YAML 1.1's words, such as yes and off.
func boolOf(node *yaml.Node) (set, is bool) {
	if isPlain := node.Style == 0; !isPlain && node.Tag != "!!bool" {
		return false, false
	}
	untagged := yaml.Node{Kind: node.Kind, Value: node.Value}
	err := untagged.Decode(&set)
	return set, err == nil
}

func (m *mapping) count(word string) uint32 {
	value := m.value(word)
	if value == nil {
		return 0
	}
	number, is := numberOf(value)
	if !is || number < 0 || number > math.MaxUint32 || number != math.Trunc(number) {
		m.failAt(word, "%s takes a whole number from 0 to %d, without quotes", word, uint32(math.MaxUint32))
		return 0
	}
	return uint32(number)
}

// numberOf takes only finite ones.
func numberOf(node *yaml.Node) (number float64, is bool) {
	if node.Tag != "!!int" && node.Tag != "!!float" {
		return 0, false
	}
	err := node.Decode(&number)
	return number, err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
}

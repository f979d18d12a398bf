package domains

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/limit/yamlfile"
)

const (
	maxDepth         = 128
	maxExpandedNodes = 2_000_000
	maxScalarSize    = 8 << 10
	maxWarnings      = 20
)

// A decoder adds files to a set. The errors of all its methods but file begin with the line.
type decoder struct {
	merge     bool
	catalog   *limit.Catalog
	set       *Set
	expansion yamlfile.Expansion

	// These are of the file at hand.
	path   string
	isUTF8 bool
	domain *Domain
}

func newDecoder(merge bool, catalog *limit.Catalog) *decoder {
	return &decoder{
		merge: merge, catalog: catalog, set: &Set{domains: map[string]*Domain{}},
		expansion: yamlfile.Expansion{Whole: "the folder", MaxNodes: maxExpandedNodes, MaxScalarSize: maxScalarSize},
	}
}

func (d *decoder) warn(warning string) {
	if len(d.set.Warnings) < maxWarnings && !slices.Contains(d.set.Warnings, warning) { // aliases repeat them
		d.set.Warnings = append(d.set.Warnings, warning)
	}
}

func (d *decoder) warnAt(line int, format string, args ...any) {
	d.warn(fmt.Sprintf("%s:%v", d.path, yamlfile.FaultAt(line, format, args...)))
}

func (d *decoder) file(path string, content []byte) error {
	d.path, d.isUTF8 = path, utf8.Valid(content)
	root, err := d.firstDocument(content)
	if err == nil {
		err = d.topLevel(root)
	}
	if err != nil {
		return fmt.Errorf("%s:%w", path, err)
	}
	return nil
}

func (d *decoder) firstDocument(content []byte) (root *yaml.Node, err error) {
	for document, err := range yamlfile.Documents(content, "ratelimit's files", maxDepth) {
		if root != nil {
			d.warnAt(root.Line, "only this document is read, and not what follows it; give each domain a file")
			break
		}
		if err != nil {
			return nil, err
		}
		root = document.Content[0]
	}
	if root == nil {
		return nil, yamlfile.FaultAt(1, "the file is empty, but every file of the folder needs a domain")
	}
	return root, d.expansion.Check(root)
}

func (d *decoder) topLevel(root *yaml.Node) error {
	m := d.mappingOf(fileLevel, root)
	name, descriptors := m.text("domain"), m.list("descriptors")
	if m.err != nil {
		return m.err
	}
	line := m.lineOf("domain")
	d.domain = d.set.domains[name]
	switch {
	case name == "":
		return yamlfile.FaultAt(line, "the domain is missing or empty")
	case d.domain == nil:
		d.domain = &Domain{Label: label(name), Root: Node{path: d.path}, OwnLimits: new(limit.Counts)}
		d.set.domains[name] = d.domain
		d.set.all = append(d.set.all, d.domain)
	case !d.merge:
		return yamlfile.FaultAt(line, "the domain %.64q is already in %s; to join them, set ratelimit-merge-domains", name, d.domain.Root.path)
	}
	return d.descriptors(&d.domain.Root, "", descriptors)
}

func (d *decoder) descriptors(parent *Node, parentPlace string, items []*yaml.Node) error {
	for _, item := range items {
		if err := d.descriptor(parent, parentPlace, item); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) descriptor(parent *Node, parentPlace string, item *yaml.Node) error {
	m := d.mappingOf(descriptorLevel, yamlfile.WithoutAlias(item))
	key, value, children := m.text("key"), m.text("value"), m.list("descriptors")
	shared := m.flag("share_threshold")
	m.flag("detailed_metric")
	m.flag("value_to_metric")
	node := &Node{Limit: d.limitOf(m), path: d.path, line: item.Line}
	switch {
	case m.err != nil:
		return m.err
	case key == "":
		return yamlfile.FaultAt(m.lineOf("key"), "a descriptor's key is missing or empty")
	case value == "" && strings.HasSuffix(key, wildcard): // a pattern to the original, which joins key and value
		d.warnAt(m.lineOf("key"), "the key %.64q fits only itself, since * is special only in a value", key)
	case shared && !strings.Contains(value, wildcard):
		return yamlfile.FaultAt(m.lineOf("share_threshold"), "share_threshold needs a value with a *")
	case shared:
		node.SharedValue = value
	}
	place := placeOf(parentPlace, key, value)
	if holder := parent.add(key, value, node); holder != nil {
		return yamlfile.FaultAt(node.line, "the descriptor %s is already at %s:%d", place, holder.path, holder.line)
	}
	if node.Limit != nil {
		node.Limit.Place = place
		d.domain.Limits = append(d.domain.Limits, node.Limit)
	}
	return d.descriptors(node, place, children)
}

// Package yamlfile reads YAML into nodes within bounds, and words its faults with their lines.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// FaultAt makes every error about the content, so that each begins with its line.
func FaultAt(line int, format string, args ...any) error {
	return fmt.Errorf("%d: %s", line, fmt.Sprintf(format, args...))
}

// Documents yields those that are not empty, up to the first error. Their aliases are not expanded.
// kind is what errors call such a file.
func Documents(content []byte, kind string, maxDepth int) iter.Seq2[*yaml.Node, error] {
	return func(yield func(*yaml.Node, error) bool) {
		text, err := textOf(content, kind)
		if err != nil {
			yield(nil, err)
			return
		}
		shallow := loaderlimits.New(loaderlimits.DepthValue(maxDepth))
		loader, err := yaml.NewLoader(bytes.NewReader(text), yaml.WithPlugin(shallow))
		for err == nil {
			var document yaml.Node
			err = loader.Load(&document)
			if err != nil || IsNull(document.Content[0]) { // templates leave a stray ---
				continue
			}
			if !yield(&document, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(nil, syntaxFault(text, err))
		}
	}
}

func textOf(content []byte, kind string) ([]byte, error) {
	// The YAML library reads UTF-16 too, but the search below does not.
	text, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), unicode.UTF8.NewDecoder()), content)
	if err != nil {
		return nil, FaultAt(1, "not plain text: %v", err)
	}
	// The library copies a directive's prefix to each use of it, which can turn 1 MB into gigabytes.
	if at := bytes.Index(text, []byte("%TAG")); at >= 0 {
		return nil, FaultAt(lineAt(text, at), "%%TAG has no use in %s", kind)
	}
	return text, nil
}

// IsNull is true of an empty value, and of ~ and null.
func IsNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

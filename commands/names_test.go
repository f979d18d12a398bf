package commands

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestTheEngineKnowsNoCommandByName(t *testing.T) {
	// The log's fields, a kind of delay, a kind of client and the code of an error happen to have these names too.
	otherWords := []string{"command", "client", "pubsub", "readonly"}
	files, err := filepath.Glob("../internal/engine/*.go")
	if err != nil || len(files) == 0 {
		t.Fatal("no source:", err)
	}
	table, positions := newTable(), token.NewFileSet()
	for _, path := range slices.DeleteFunc(files, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(positions, path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, spec := range file.Imports {
			spec.Path.Value = `""`
		}
		for node := range ast.Preorder(file) {
			literal, ok := node.(*ast.BasicLit)
			if !ok || literal.Kind != token.STRING {
				continue
			}
			if text, _ := strconv.Unquote(literal.Value); table.Named(text) != nil && !slices.Contains(otherWords, text) {
				t.Errorf("%s names %q: give its row a flag or a function instead", positions.Position(literal.Pos()), text)
			}
		}
	}
}

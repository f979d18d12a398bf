package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

// These are invisible in an editor, and the library's words do not point to them.
var (
	tabIndent    = regexp.MustCompile(`(?m)^ *\t[ \t]*[^\s#]`)
	noBreakSpace = regexp.MustCompile(`(?m)^[^#\n]*:\x{a0}`)
)

func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(offset, len(text))], []byte("\n"))
}

// syntaxFault words an error of the library.
func syntaxFault(text []byte, err error) error {
	syntax, is := errors.AsType[*yaml.LoadError](err)
	if !is {
		return FaultAt(1, "not valid YAML: %v", err)
	}
	if syntax.Stage == yaml.ReaderStage { // which counts only bytes
		return FaultAt(lineAt(text, syntax.Mark.Index), "not plain text: %s", syntax.Message)
	}
	line, start := syntax.Mark.Line, syntax.ContextMark.Line
	if at := tabIndent.FindIndex(text); at != nil && lineAt(text, at[0]) == line {
		return FaultAt(line, "not valid YAML: indent with spaces, not tabs")
	}
	if at := noBreakSpace.FindIndex(text); at != nil && lineAt(text, at[0]) <= line {
		return FaultAt(lineAt(text, at[0]), "not valid YAML: a no-break space follows the colon; type an ordinary one")
	}
	cause := fmt.Sprintf("%.200s", syntax.Message) // it may quote an anchor of any length
	switch {
	case strings.HasSuffix(cause, "cannot start any token"):
		return FaultAt(line, "not valid YAML: a name or value cannot begin with a tab, `, @ or %%")
	case syntax.ContextMsg == "":
		return FaultAt(line, "not valid YAML: %s", cause)
	case start == line, isNoticedLate(syntax):
		return FaultAt(start, "not valid YAML: %s %s", cause, syntax.ContextMsg)
	}
	return FaultAt(line, "not valid YAML: %s %s from line %d", cause, syntax.ContextMsg, start)
}

// isNoticedLate is true of a missing colon or closing quote, which the scanner seeks in the lines that follow.
func isNoticedLate(syntax *yaml.LoadError) bool {
	return strings.HasSuffix(syntax.ContextMsg, "simple key") || strings.HasSuffix(syntax.ContextMsg, "quoted scalar")
}

package engine

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/cellserver/cellserver/internal/acl"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/util/words"
)

const maxCommandName = 256

// rename changes the names by which clients and scripts call commands.
func (t *Table) rename(renames []config.Rename) error {
	if len(renames) == 0 {
		return nil
	}
	t.callable = maps.Clone(t.byName)
	for _, r := range renames {
		if err := t.move(lowerASCII(r.From), lowerASCII(r.To)); err != nil {
			return fmt.Errorf("%s: %w", r.Where, err)
		}
	}
	return nil
}

func (t *Table) move(from, to string) error {
	cmd := t.callable[from]
	delete(t.callable, from)
	switch {
	case cmd == nil && (!acl.IsCommand(from) || strings.Contains(from, "|")):
		// Redis's other commands may be renamed. Any other name is a mistake, which would leave the intended one exposed.
		return fmt.Errorf("no such command as %.64q", from)
	case t.callable[to] != nil:
		return errors.New("the new name is taken")
	case len(to) > maxCommandName:
		return fmt.Errorf("the new name is longer than %d bytes", maxCommandName)
	case cmd != nil && to != "":
		t.callable[to] = cmd
	}
	return nil
}

func lowerASCII(name string) string {
	lower := []byte(name)
	for i, b := range lower {
		lower[i] = words.Lower(b)
	}
	return string(lower)
}

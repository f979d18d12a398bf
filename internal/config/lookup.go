package config

import (
	"slices"
	"strings"
	"sync"
)

var builtInRows = sync.OnceValue(func() []Setting { return slices.Concat(Table(), Foreign()) })

// Known lists every setting that CONFIG knows.
func (s *Settings) Known() []Setting { return slices.Concat(builtInRows(), s.learned) }

// Find returns the row with the given name or alias, in any letter case.
func (s *Settings) Find(name string) (Setting, bool) {
	name = strings.ToLower(name)
	for _, rows := range [][]Setting{builtInRows(), s.learned} {
		if i := slices.IndexFunc(rows, func(row Setting) bool { return row.isNamed(name) }); i >= 0 {
			return rows[i], true
		}
	}
	return Setting{}, false
}

package config

import (
	"fmt"
	"slices"
	"strings"
)

// Find returns the row with the given name, in any letter case.
func Find(name string) (Setting, bool) {
	rows := Table()
	i := slices.IndexFunc(rows, func(row Setting) bool { return strings.EqualFold(row.Name, name) })
	if i < 0 {
		return Setting{}, false
	}
	return rows[i], true
}

// FromFlags reads a command line as redis-server does: each --name is followed
// by its values, up to the next --name.
func FromFlags(args []string) (*Settings, error) {
	settings, err := Defaults()
	if err != nil {
		return nil, err
	}
	for len(args) > 0 {
		flag := args[0]
		name, isFlag := strings.CutPrefix(flag, "--")
		row, known := Find(name)
		if !isFlag || !known {
			return nil, fmt.Errorf("unknown flag %q (--help lists the flags)", flag)
		}
		if len(args) == 1 {
			return nil, fmt.Errorf("%s needs a value", flag)
		}
		// The first value may itself start with --, as a password can.
		end := 2
		for end < len(args) && !strings.HasPrefix(args[end], "--") {
			end++
		}
		if _, single := row.field(settings).(text); single && end > 2 {
			return nil, fmt.Errorf("%s takes one value", flag)
		}
		if err := row.Set(settings, strings.Join(args[1:end], " ")); err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
		args = args[end:]
	}
	return settings, nil
}

// Usage describes the flags for --help.
func Usage() string {
	var usage strings.Builder
	for _, row := range Table() {
		fmt.Fprintf(&usage, "  --%s (default %q)\n        %s\n", row.Name, row.Default, row.Help)
	}
	return usage.String()
}

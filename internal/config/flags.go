package config

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// Find returns the row with the given name, in any letter case.
func Find(name string) (Setting, bool) {
	rows := Table()
	i := slices.IndexFunc(rows, func(row Setting) bool { return row.isNamed(strings.ToLower(name)) })
	if i < 0 {
		return Setting{}, false
	}
	return rows[i], true
}

// FromFlags reads a command line as redis-server does: perhaps a configuration
// file, and then each --name followed by its values, up to the next --name.
func FromFlags(args []string) (*Settings, error) {
	workDir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	l, err := newLoader(workDir)
	if err != nil {
		return nil, err
	}
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		l.settings.File, args = resolve(workDir, args[0]), args[1:]
		if err := l.loadFile(l.settings.File); err != nil {
			return nil, err
		}
	}
	flags, err := splitFlags(args)
	if err != nil {
		return nil, err
	}
	l.forgetUsersIn(flags)
	if err := l.applyAll(flags); err != nil {
		return nil, err
	}
	if err := l.checkDir(); err != nil {
		return nil, err
	}
	return l.settings, l.finishUsers()
}

func splitFlags(args []string) (flags []directive, err error) {
	for len(args) > 0 {
		name, isFlag := strings.CutPrefix(args[0], "--")
		if !isFlag || name == "" {
			return nil, errUnknownFlag(args[0])
		}
		// The first value may itself start with --, as a password can.
		end := min(2, len(args))
		for end < len(args) && !strings.HasPrefix(args[end], "--") {
			end++
		}
		flags, args = append(flags, directive{name: strings.ToLower(name), values: args[1:end]}), args[end:]
	}
	return flags, nil
}

func errUnknownFlag(flag string) error {
	return fmt.Errorf("unknown flag %q (--help lists the flags)", flag)
}

// Usage describes the flags for --help.
func Usage() string {
	var usage strings.Builder
	for _, row := range Table() {
		fmt.Fprintf(&usage, "  --%s (default %q)\n        %s\n", row.Name, row.Default, row.Description())
	}
	return usage.String()
}

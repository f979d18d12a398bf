package config

import (
	"fmt"
	"os"
	"strings"
)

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
	if err := l.settings.checkCuckoo(); err != nil {
		return nil, err
	}
	if err := l.settings.finishCluster(); err != nil {
		return nil, err
	}
	return l.settings, l.finishUsers()
}

func splitFlags(args []string) (flags []directive, err error) {
	for len(args) > 0 {
		// One argument may hold a whole line, as in "--appendonly yes".
		var flag directive
		text, isFlag := strings.CutPrefix(args[0], "--")
		flag.text = text
		err := flag.split()
		if !isFlag || err != nil || flag.name == "" {
			return nil, errUnknownFlag(args[0])
		}
		end := 1
		if len(flag.values) == 0 && flag.name != "save" {
			end = min(2, len(args)) // the first value may itself start with --, as a password can
		}
		for end < len(args) && !strings.HasPrefix(args[end], "--") {
			end++
		}
		flag.values = append(flag.values, args[1:end]...)
		if len(flag.values) == 0 && flag.name == "save" {
			flag.values = []string{""} // the quotes of --save "" are easily lost on the way
		}
		flags, args = append(flags, flag), args[end:]
	}
	return flags, nil
}

func errUnknownFlag(flag string) error {
	return fmt.Errorf("unknown flag %.64q (a flag is --name value, and --help lists them)", withoutValue(flag))
}

// withoutValue cuts a name after the sign that joins it to its value, which may be a password.
func withoutValue(name string) string {
	if i := strings.IndexAny(name, "= \t"); i >= 0 {
		return name[:i+1]
	}
	return name
}

// Usage describes the flags for --help.
func Usage() string {
	var usage strings.Builder
	for _, row := range Table() {
		fmt.Fprintf(&usage, "  --%s (default %q)\n        %s\n", row.Name, row.Default, row.Description())
	}
	return usage.String()
}

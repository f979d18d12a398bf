package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

const maxIncludes = 256

// Source is what the file and the flags say beyond the rows of the table.
type Source struct {
	// File is the absolute path of the configuration file, if there is one.
	File string
	// Ignored names, once each, what was given and has no effect.
	Ignored []string
	Renames []Rename

	workDir string    // where the program was started
	learned []Setting // rows for the settings of modules that only the file or the flags name
}

// A Rename is a rename-command line. An empty To removes the command.
type Rename struct {
	From, To string
	// Where names the line or flag, for errors.
	Where string

	isFlag bool
}

// hasLineIn reports whether a line of a file, among the renames, says the same.
func (r Rename) hasLineIn(renames []Rename) bool {
	return slices.ContainsFunc(renames, func(other Rename) bool {
		return !other.isFlag && strings.EqualFold(other.From, r.From) && strings.EqualFold(other.To, r.To)
	})
}

// A loader applies directives in order.
type loader struct {
	settings *Settings
	reading  []string // the files that are open, outermost first
	includes int
	lastDir  directive
	lastSave directive
}

func newLoader(workDir string) (*loader, error) {
	settings, err := Defaults()
	settings.workDir, settings.Dir = workDir, workDir
	return &loader{settings: settings}, err
}

func (l *loader) loadFile(path string) error {
	if slices.Contains(l.reading, path) {
		return fmt.Errorf("%s includes itself", path)
	}
	content, err := readFile(path)
	if err != nil {
		return err
	}
	lines, err := parseFile(path, content)
	if err != nil {
		return err
	}
	l.reading = append(l.reading, path)
	defer func() { l.reading = l.reading[:len(l.reading)-1] }()
	return l.applyAll(lines)
}

func (l *loader) applyAll(directives []directive) error {
	for _, d := range directives {
		if d.name == "" {
			continue
		}
		apply := l.handler(d.name)
		switch {
		case apply == nil && d.where == "":
			return errUnknownFlag(d.String())
		case apply == nil:
			return fmt.Errorf("%s: unknown setting %.64q (a line is a name, a space and a value)", d.where, withoutValue(d.name))
		case len(d.values) == 0:
			return fmt.Errorf("%s needs a value", d)
		}
		if err := apply(d); errors.Is(err, errOneValue) {
			return fmt.Errorf("%s takes one value", d)
		} else if err != nil {
			return fmt.Errorf("%s: %w", d, err)
		}
	}
	return nil
}

var errOneValue = errors.New("too many values")

// handler returns nil for a name that is neither ours, Redis's nor Valkey's.
func (l *loader) handler(name string) func(directive) error {
	switch name {
	case "include":
		return l.include
	case "loadmodule":
		return l.loadModule
	case "rename-command":
		return l.rename
	case "dir":
		return l.setDir
	case "save":
		return l.addSaveRules
	}
	row, known := l.settings.Find(name)
	switch {
	case known && row.Effect == Honoured:
		return func(d directive) error { return setWords(row.field(l.settings), d.values) }
	case known:
		return func(d directive) error { return l.setForeign(row, d) }
	case unservedSetting.MatchString(name):
		return l.learnModuleSetting
	}
	return nil
}

// A repeatable field has a line for each of its items.
type repeatable interface {
	// Add takes the words that follow the name.
	Add(words []string) error
	// Items returns the words of each line.
	Items() [][]string
}

func setWords(f field, values []string) error {
	switch f := f.(type) {
	case repeatable:
		return f.Add(values)
	case text, formed, fileName, boolean, integer, memory, choice, rate, cuckooNumber, eventClasses, headerName, forwardedHeader:
		if len(values) > 1 {
			return errOneValue
		}
	}
	return f.Set(strings.Join(values, " "))
}

func (l *loader) ignore(what string) {
	if !slices.Contains(l.settings.Ignored, what) {
		l.settings.Ignored = append(l.settings.Ignored, what)
	}
}

func (l *loader) include(d directive) error {
	if len(d.values) > 1 {
		return errOneValue
	}
	// Redis has by now changed to the folder of any dir line.
	paths := []string{resolve(l.settings.Dir, d.value())}
	if strings.ContainsAny(d.value(), "*?[") {
		var err error
		if paths, err = filepath.Glob(paths[0]); err != nil {
			return err
		}
	}
	for _, path := range paths {
		l.includes++
		if l.includes > maxIncludes {
			return fmt.Errorf("more than %d files are included", maxIncludes)
		}
		if err := l.loadFile(path); err != nil {
			return err
		}
	}
	return nil
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// setDir leaves it to checkDir to look, since a flag may replace a folder that is missing.
func (l *loader) setDir(d directive) error {
	if len(d.values) > 1 {
		return errOneValue
	}
	if d.value() == "" {
		return errors.New("the folder's name is empty")
	}
	l.settings.Dir, l.lastDir = resolve(l.settings.workDir, d.value()), d
	return nil
}

func (l *loader) checkDir() error {
	if err := (folder{&l.settings.Dir}).Set(l.settings.Dir); err != nil {
		return fmt.Errorf("%s: %w", l.lastDir, err)
	}
	return nil
}

// addSaveRules adds lines to lines and flags to flags. The first of either replaces what was there.
func (l *loader) addSaveRules(d directive) error {
	earlier := l.settings.SaveRules
	if err := (saveRules{&l.settings.SaveRules}).Set(d.value()); err != nil {
		return err
	}
	continues := l.lastSave.name != "" && (l.lastSave.where == "") == (d.where == "")
	if continues && len(l.settings.SaveRules) > 0 {
		l.settings.SaveRules = append(earlier, l.settings.SaveRules...)
	}
	l.lastSave = d
	return nil
}

func (l *loader) rename(d directive) error {
	if len(d.values) != 2 {
		return errors.New(`needs a command and its new name, or "" to remove it`)
	}
	// A flag may still be given after CONFIG REWRITE has made a line of it.
	r := Rename{From: d.values[0], To: d.values[1], Where: d.String(), isFlag: d.where == ""}
	if !r.isFlag || !r.hasLineIn(l.settings.Renames) {
		l.settings.Renames = append(l.settings.Renames, r)
	}
	return nil
}

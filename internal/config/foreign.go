package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// An Effect is what a setting does here.
type Effect uint8

const (
	// Honoured settings do what they say.
	Honoured Effect = iota
	// NoEffect settings are only checked, kept and shown.
	NoEffect
	// OnlyDefault settings guard, bound or locate something, or clients rely on
	// them. Ignoring any other value than the default would do harm.
	OnlyDefault
)

// Foreign lists the settings of Redis, its modules and Valkey that are not in Table.
func Foreign() []Setting {
	return slices.Concat(onlyDefaultSettings(), redisSettings(), gossipSettings(), valkeySettings(), moduleSettings())
}

// foreign makes a live row without effect. names is a name, and perhaps an alias.
func foreign(names, initial string, f form) Setting {
	name, alias, _ := strings.Cut(names, " ")
	return Setting{Name: name, Alias: alias, Default: initial, Live: true, Effect: NoEffect, form: f,
		field: func(s *Settings) field { return keptValue{s, name, initial, f} }}
}

// only makes a row that refuses a well-formed value other than its default.
func only(names, initial string, f form) Setting {
	isDefault := func(value string) bool { return value == initial }
	row := foreign(names, initial, f.where(isDefault, "cellserver would not honour this; remove it, or give "+redisError(quote(initial))))
	row.Effect = OnlyDefault
	return row
}

func (row Setting) immutable() Setting {
	row.Live = false
	return row
}

func (row Setting) hidden() Setting {
	row.Unlisted = row.Names()
	return row
}

// A keptValue is the field of a foreign row.
type keptValue struct {
	settings      *Settings
	name, initial string
	form          form
}

func (f keptValue) String() string { return f.settings.keptOr(f.name, f.initial) }

func (f keptValue) Set(value string) error {
	value, err := f.form.read(f.settings, value)
	if err != nil {
		return err
	}
	next := map[string]string{} // the old map is shared with the settings in use
	maps.Copy(next, f.settings.kept)
	next[f.name] = value
	f.settings.kept = next
	return nil
}

func (s *Settings) keptOr(name, initial string) string {
	if value, given := s.kept[name]; given {
		return value
	}
	return initial
}

// setForeign lets a start go on past a value that is of the right kind and could
// have no effect anyway, since what is valid differs between servers and releases.
func (l *loader) setForeign(row Setting, d directive) error {
	if len(d.values) > 1 && !row.form.manyWords {
		return errOneValue
	}
	err := row.Set(l.settings, d.value())
	switch {
	case row.Effect == OnlyDefault:
		return err
	case err == nil:
		l.ignore(d.name)
	case row.form.kind != nil && !row.form.kind.MatchString(d.value()):
		return err
	default:
		l.ignore(fmt.Sprintf("%s (not kept: %v)", d.name, err))
	}
	return nil
}

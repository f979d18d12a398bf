package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A foreignSetting is one of Redis's. It counts only if the table has no row of its name.
type foreignSetting struct {
	check       func(values []string) error
	onlyDefault bool
}

func foreignSettings() map[string]foreignSetting {
	settings := map[string]foreignSetting{}
	for names, check := range map[string]func([]string) error{
		ignoredSwitches: func(values []string) error { return setWords(boolean{new(bool)}, values) },
		ignoredNumbers:  checkNumber,
		ignoredWords:    func(values []string) error { return setWords(text{new(string)}, values) },
		ignoredLists:    func([]string) error { return nil },
	} {
		for name := range strings.FieldsSeq(names) {
			settings[name] = foreignSetting{check: check}
		}
	}
	for name, only := range redisDefaults() {
		settings[name] = foreignSetting{onlyDefault: true, check: func(values []string) error {
			value := strings.Join(values, " ")
			size := memory{value: new(int64)}
			if err := size.Set(value); err == nil {
				value = size.String()
			}
			if value == only || name != "appenddirname" && strings.EqualFold(value, only) {
				return nil
			}
			return fmt.Errorf("cellserver would not honour this; remove it, or give %s", quote(only))
		}}
	}
	return settings
}

func checkNumber(values []string) error {
	if (memory{value: new(int64)}).Set(strings.TrimPrefix(strings.Join(values, " "), "-")) != nil {
		return errors.New("argument must be a number")
	}
	return nil
}

// Foreign lists Redis's settings that have no row: those that are ignored, and,
// as lines, those that are accepted only with one value.
func Foreign() (ignored, onlyDefault []string) {
	settings, defaults := foreignSettings(), redisDefaults()
	for _, row := range Table() {
		delete(settings, row.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if settings[name].onlyDefault {
			onlyDefault = append(onlyDefault, name+" "+quote(defaults[name]))
		} else {
			ignored = append(ignored, name)
		}
	}
	return ignored, onlyDefault
}

package config

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const maxLearnedRows = 256

// Modules are known by their files' names.
var (
	bloomFile    = regexp.MustCompile(`(?i)redisbloom|rebloom`)
	cellFile     = regexp.MustCompile(`(?i)redis[_-]cell`)
	unservedFile = regexp.MustCompile(`(?i)rejson|redisjson|redisearch|redistimeseries`)

	unservedSetting = regexp.MustCompile(`^(search|ts)-[a-z0-9_-]{1,64}$`)
)

// loadModule passes over the modules that Redis bundles, which its packages load whether or not they are used.
func (l *loader) loadModule(d directive) error {
	file := filepath.Base(d.values[0])
	switch {
	case bloomFile.MatchString(file):
		l.ignore("loadmodule " + file)
		return l.setBloomArguments(d.values[1:])
	case cellFile.MatchString(file):
		l.ignore("loadmodule " + file)
	case unservedFile.MatchString(file):
		l.ignore("loadmodule " + file + " (its commands and keys are not served)")
	default:
		return fmt.Errorf("cannot load %q: redis-cell and RedisBloom are built in, and no other module runs here", file)
	}
	return nil
}

// setBloomArguments takes RedisBloom's older names for settings.
func (l *loader) setBloomArguments(args []string) error {
	names := map[string]string{"error_rate": "bf-error-rate", "initial_size": "bf-initial-size", "cf_max_expansions": "cf-max-expansions"}
	for pair := range slices.Chunk(args, 2) {
		name, known := names[strings.ToLower(pair[0])]
		if !known || len(pair) < 2 {
			return fmt.Errorf("%.64q is not an argument of RedisBloom followed by its value", pair[0])
		}
		if err := l.handler(name)(directive{name: name, values: pair[1:]}); err != nil {
			return fmt.Errorf("%s: %w", pair[0], err)
		}
	}
	return nil
}

// learnModuleSetting adds a row, since each release of the modules brings new names.
func (l *loader) learnModuleSetting(d directive) error {
	if len(l.settings.learned) == maxLearnedRows {
		return fmt.Errorf("more than %d unknown settings of modules", maxLearnedRows)
	}
	row := foreign(d.name, "", anyText()).hidden()
	l.settings.learned = append(l.settings.learned, row)
	return l.setForeign(row, d)
}

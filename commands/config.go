package commands

import (
	"bytes"
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/util/glob"
	"github.com/cellserver/cellserver/internal/util/words"
)

func configCommands() []command {
	const flags = admin | noScript | anyTime
	return []command{
		{Name: "config", Arity: -2, Summary: "Reads and changes settings."},
		{Name: "config|get", Arity: -3, Flags: flags, Run: configGet,
			Syntax: "parameter [parameter ...]", Summary: "Returns the settings whose names match."},
		{Name: "config|set", Arity: -4, Flags: flags, Secret: followsSecretSetting, Run: configSet,
			Syntax: "parameter value [parameter value ...]", Summary: "Changes settings, all or none."},
		{Name: "config|rewrite", Arity: 2, Flags: flags, Run: configRewrite, Summary: "Writes the settings to the configuration file."},
		{Name: "config|resetstat", Arity: 2, Flags: flags | allShards, Run: configResetStat, Summary: "Sets the counters of INFO to zero."},
		helpCommand("config", 0),
	}
}

// followsSecretSetting holds even in a malformed request.
func followsSecretSetting(args [][]byte, i int) bool {
	name := bytes.ToLower(args[max(i-1, 0)])
	return bytes.Contains(name, []byte("pass")) || bytes.Contains(name, []byte("auth")) || bytes.HasSuffix(name, []byte("user"))
}

// askedAs returns a setting's name as CONFIG GET shows it, if a pattern finds it.
// Redis answers an exact name as it was spelled.
func askedAs(patterns [][]byte, name string, listed bool) (shown string, found bool) {
	for _, pattern := range patterns {
		isGlob := bytes.ContainsAny(pattern, "*?[")
		switch {
		case isGlob && listed && glob.MatchFold(pattern, []byte(name)):
			return name, true
		case !isGlob && words.Is(pattern, name):
			return string(pattern), true
		}
	}
	return "", false
}

func configGet(c *call) error {
	settings := c.Settings()
	var pairs []string
	for _, row := range settings.Known() {
		for _, name := range row.Names() {
			if shown, found := askedAs(c.Args[2:], name, !slices.Contains(row.Unlisted, name)); found {
				pairs = append(pairs, shown, row.Get(settings))
			}
		}
	}
	c.Out.Map(len(pairs) / 2)
	for _, text := range pairs {
		c.Out.BulkString(text)
	}
	return nil
}

// A change is one name and value of CONFIG SET.
type change struct {
	row   config.Setting
	name  string // the row's name or alias, whichever was given
	value string
}

func errConfigSet(name, why string) error {
	return errorf("ERR CONFIG SET failed (possibly related to argument '%s') - %s", name, why)
}

func parseChanges(settings *config.Settings, pairs [][]byte) (changes []change, err error) {
	if len(pairs)%2 != 0 {
		return nil, errSyntax
	}
	for pair := range slices.Chunk(pairs, 2) {
		spelled := words.Quote(pair[0])
		name := strings.ToLower(spelled)
		row, known := settings.Find(name)
		switch {
		case !known:
			return nil, errorf("ERR Unknown option or number of arguments for CONFIG SET - '%s'", spelled)
		case row.Protected:
			return nil, errConfigSet(spelled, "can't set protected config")
		case !row.Live:
			return nil, errConfigSet(spelled, "can't set immutable config")
		case isAmong(changes, name):
			return nil, errConfigSet(spelled, "duplicate parameter")
		}
		changes = append(changes, change{row, name, string(pair[1])})
	}
	return changes, nil
}

func isAmong(changes []change, name string) bool {
	return slices.ContainsFunc(changes, func(ch change) bool { return ch.name == name })
}

func applyChanges(next *config.Settings, changes []change) error {
	for _, ch := range changes {
		if err := ch.row.Set(next, ch.value); err != nil {
			return errConfigSet(ch.name, err.Error())
		}
	}
	for _, ch := range changes {
		if ch.row.Apply == nil {
			continue
		}
		if err := ch.row.Apply(next); err != nil {
			return errConfigSet(ch.name, err.Error())
		}
	}
	return nil
}

func configSet(c *call) error {
	before := c.Settings()
	changes, err := parseChanges(before, c.Args[2:])
	if err != nil {
		return err
	}
	err = c.Engine.Host().Settings.Update(func(next *config.Settings) error { return applyChanges(next, changes) })
	if err != nil {
		return err
	}
	c.Engine.ApplySettings()
	for _, ch := range changes {
		if ch.row.Effect == config.NoEffect && ch.row.Get(before) != ch.row.Get(c.Settings()) {
			c.Engine.Host().Log.Info("this setting has no effect here", "setting", ch.name)
		}
	}
	if isAmong(changes, "appendonly") {
		if err := applyLogSetting(c); err != nil {
			return err
		}
	}
	return c.OK()
}

func configRewrite(c *call) error {
	if c.Settings().File == "" {
		return replyError("ERR The server is running without a config file")
	}
	if err := c.Engine.Host().Settings.Rewrite(); err != nil {
		c.Engine.Host().Log.Warn("CONFIG REWRITE failed", "error", err)
		return errorf("ERR Rewriting config file: %s", err)
	}
	return c.OK()
}

func configResetStat(c *call) error {
	c.ResetStats()
	return c.OK()
}

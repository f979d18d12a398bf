package commands

import (
	"bytes"
	"slices"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/util/glob"
	"github.com/cellserver/cellserver/internal/util/words"
)

func configCommands() []command {
	const flags = admin | noScript | anyTime
	return []command{
		{name: "config", arity: -2, summary: "Reads and changes settings."},
		{name: "config|get", arity: -3, flags: flags, run: configGet,
			syntax: "parameter [parameter ...]", summary: "Returns the settings whose names match."},
		{name: "config|set", arity: -4, flags: flags, run: configSet,
			syntax: "parameter value [parameter value ...]", summary: "Changes settings, all or none."},
		{name: "config|rewrite", arity: 2, flags: flags, run: configRewrite, summary: "Writes the settings to the configuration file."},
		{name: "config|resetstat", arity: 2, flags: flags | allShards, run: configResetStat, summary: "Sets the counters of INFO to zero."},
		helpCommand("config", 0),
	}
}

func configGet(c *call) error {
	settings, patterns := c.settings(), c.args[2:]
	var pairs []string
	for _, row := range config.Table() {
		for _, name := range row.Names() {
			i := slices.IndexFunc(patterns, func(pattern []byte) bool { return glob.MatchFold(pattern, []byte(name)) })
			if i < 0 {
				continue
			}
			if !bytes.ContainsAny(patterns[i], "*?[") {
				name = string(patterns[i]) // Redis answers an exact name as it was spelled
			}
			pairs = append(pairs, name, row.Get(settings))
		}
	}
	c.out.Map(len(pairs) / 2)
	for _, text := range pairs {
		c.out.BulkString(text)
	}
	return nil
}

func configSet(c *call) error {
	pairs := c.args[2:]
	if len(pairs)%2 != 0 {
		return errSyntax
	}
	failed := func(name, why string) error {
		return errorf("ERR CONFIG SET failed (possibly related to argument '%s') - %s", name, why)
	}
	var rows []config.Setting
	seen := map[string]bool{}
	for i := 0; i < len(pairs); i += 2 {
		name := words.Quote(pairs[i])
		row, known := config.Find(name)
		switch {
		case !known:
			return errorf("ERR Unknown option or number of arguments for CONFIG SET - '%s'", name)
		case row.Protected:
			return failed(name, "can't set protected config")
		case !row.Live:
			return failed(name, "can't set immutable config")
		case seen[row.Name]:
			return failed(name, "duplicate parameter")
		}
		rows, seen[row.Name] = append(rows, row), true
	}
	err := c.engine.host.Settings.Update(func(next *config.Settings) error {
		for i, row := range rows {
			if err := row.Set(next, string(pairs[2*i+1])); err != nil {
				return failed(row.Name, err.Error())
			}
		}
		for _, row := range rows {
			if row.Apply == nil {
				continue
			}
			if err := row.Apply(next); err != nil {
				return failed(row.Name, err.Error())
			}
		}
		return nil
	})
	c.engine.keyspace.SetBounds(c.settings().Memory)
	if err == nil && seen["appendonly"] {
		err = c.applyLogSetting()
	}
	if err != nil {
		return err
	}
	return c.ok()
}

func configRewrite(c *call) error {
	if c.settings().File == "" {
		return replyError("ERR The server is running without a config file")
	}
	if err := c.engine.host.Settings.Rewrite(); err != nil {
		c.engine.host.Log.Warn("CONFIG REWRITE failed", "error", err)
		return errorf("ERR Rewriting config file: %s", err)
	}
	return c.ok()
}

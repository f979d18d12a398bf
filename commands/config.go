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
	return bytes.Contains(name, []byte("pass")) || bytes.Contains(name, []byte("auth")) || string(name) == "user"
}

func configGet(c *call) error {
	settings, patterns := c.Settings(), c.Args[2:]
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
	c.Out.Map(len(pairs) / 2)
	for _, text := range pairs {
		c.Out.BulkString(text)
	}
	return nil
}

func configSet(c *call) error {
	pairs := c.Args[2:]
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
	err := c.Engine.Host().Settings.Update(func(next *config.Settings) error {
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
	c.Engine.ApplySettings()
	if err == nil && seen["appendonly"] {
		err = applyLogSetting(c)
	}
	if err != nil {
		return err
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

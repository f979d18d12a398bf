package config

// Import is the settings for loading what Redis or Valkey wrote.
type Import struct {
	RedisLogName   string
	RedisLogFolder string
	VersionCheck   string
}

// TriesNewerVersions reports whether to read a snapshot of a newer version than is known.
func (i *Import) TriesNewerVersions() bool { return i.VersionCheck == "relaxed" }

func importSettings() []Setting {
	return []Setting{
		{Name: "appendfilename", Default: "appendonly.aof", Help: "The name of a Redis's log, to load from.",
			field: func(s *Settings) field { return text{&s.RedisLogName} }},
		{Name: "appenddirname", Default: "appendonlydir", Help: "The folder in dir that holds a Redis's log, to load from.",
			field: func(s *Settings) field { return fileName{text{&s.RedisLogFolder}} }},
		{Name: "rdb-version-check", Default: "strict", Live: true,
			Help:  "strict refuses a snapshot of a newer version than cellserver knows, and relaxed tries it.",
			field: func(s *Settings) field { return choice{&s.VersionCheck, []string{"strict", "relaxed"}} }},
	}
}

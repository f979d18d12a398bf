// Package config holds the server's settings. One table of them drives the
// flags, --help, CONFIG and the documentation.
package config

import (
	"errors"
	"log/slog"
	"math"
	"slices"
	"strings"
)

// Settings is one consistent set of values. It is never changed once shared.
type Settings struct {
	Watching
	Data
	Import
	Source
	ProcessSettings
	HTTP
	Policies
	Gateway
	Ratelimit

	Port         int64
	Bind         []string
	Dir          string
	Databases    int64
	RequirePass  string
	LogLevel     string
	HideUserData bool
	TestClock    bool
	Debug        string
	AccessSettings

	Network
	TLS
	Replication
	Cluster

	OutputLimits   [3]OutputLimit
	MaxTrackedKeys int64

	BusyReplyThreshold int64 // milliseconds
	ScriptMaxMemory    int64 // 0 leaves it to the size of the machine

	SnapshotName     string
	SaveRules        []SaveRule
	AppendOnly       bool
	Fsync            string
	RewritePercent   int64
	RewriteMinSize   int64
	StopWritesOnFail bool
	SkipUnsupported  bool

	Memory

	BloomErrorRate float64
	BloomCapacity  int64
	BloomExpansion int64
	BloomMaxSize   int64

	Cuckoo Cuckoo

	kept map[string]string // the values that foreign rows were given
}

// A Setting is a row of the table.
type Setting struct {
	Name string
	// Alias is an older name or Valkey's, or empty.
	Alias   string
	Default string
	Help    string
	// Live settings can be changed by CONFIG SET.
	Live bool
	// Protected settings are refused by CONFIG SET in other words than the rest.
	Protected bool
	// Apply, if not nil, runs when CONFIG SET has set all its values, and may refuse them.
	Apply func(*Settings) error
	// Unlisted are those of its names that CONFIG GET finds by no pattern.
	Unlisted []string
	Effect   Effect

	field func(*Settings) field
	form  form // only of a foreign row
}

// Table lists the settings that are honoured, in the order of the documentation.
func Table() []Setting {
	return slices.Concat(
		generalSettings(),
		policySettings(),
		dataSettings(),
		cuckooSettings(),
		importSettings(),
		watchingSettings(),
		httpSettings(),
		gatewaySettings(),
		ratelimitSettings(),
		memorySettings(),
		networkSettings(),
		tlsSettings(),
		replicationSettings(),
		clusterSettings(),
		processSettings(),
		accessSettings(),
	)
}

// defaultBind is a variable only so that the linker can set it for the Docker image.
var defaultBind = "127.0.0.1"

func generalSettings() []Setting {
	return []Setting{
		{Name: "port", Default: "6379", Help: "The TCP port.",
			field: func(s *Settings) field { return integer{&s.Port, 0, math.MaxUint16} }},
		{Name: "bind", Default: defaultBind,
			Help:  "The addresses to listen on: * is every IPv4 address, ::* every IPv6 one, and a leading - makes one optional. The Docker image listens on all by default.",
			field: func(s *Settings) field { return list{&s.Bind} }},
		{Name: "dir", Default: ".", Protected: true, Help: "The data folder, which must exist.",
			field: func(s *Settings) field { return folder{&s.Dir} }},
		{Name: "databases", Default: "16", Help: "The number of databases. A cluster has one.",
			field: func(s *Settings) field { return integer{&s.Databases, 1, 1024} }},
		{Name: "requirepass", Live: true, Apply: applyRequirePass, Help: "The default user's password.",
			field: func(s *Settings) field { return text{&s.RequirePass} }},
		{Name: "loglevel", Default: "notice", Live: true, Help: "debug, verbose, notice, warning or nothing.",
			field: func(s *Settings) field {
				return choice{&s.LogLevel, []string{"debug", "verbose", "notice", "warning", "nothing"}}
			}},
		{Name: "hide-user-data-from-log", Default: "no", Live: true, Help: "Leaves keys, and whatever else an error quotes, out of the server's messages.",
			field: func(s *Settings) field { return boolean{&s.HideUserData} }},
		{Name: "test-clock", Default: "no", Help: "Enables CL.CLOCK, with which tests stop and move the clock.",
			field: func(s *Settings) field { return boolean{&s.TestClock} }},
		{Name: "client-output-buffer-limit", Default: "normal 0 0 0 replica 256mb 64mb 60 pubsub 32mb 8mb 60", Live: true,
			Help:  "For each class of client: the unread bytes that disconnect it at once, those that do so after some seconds, and the seconds. 0 is no limit.",
			field: func(s *Settings) field { return outputLimits{&s.OutputLimits} }},
		{Name: "tracking-table-max-keys", Default: "1000000", Live: true,
			Help:  "How many keys CLIENT TRACKING remembers. Past it, others are invalidated early. 0 is no limit.",
			field: func(s *Settings) field { return integer{&s.MaxTrackedKeys, 0, math.MaxInt64} }},
		{Name: "busy-reply-threshold", Alias: "lua-time-limit", Default: "5000", Live: true,
			Help:  "The milliseconds that a script runs before other clients get BUSY and it can be killed; 0 is for ever.",
			field: func(s *Settings) field { return integer{&s.BusyReplyThreshold, 0, math.MaxInt64} }},
		{Name: "script-max-memory", Default: "0", Live: true,
			Help:  "The most that all running scripts may hold together. 0 is a tenth of the container's memory, or else of the machine's.",
			field: func(s *Settings) field { return memory{&s.ScriptMaxMemory, 0} }},
		{Name: "enable-debug-command", Default: "no", Help: "Who may use DEBUG: yes, no, or local for clients on this machine.",
			field: func(s *Settings) field { return choice{&s.Debug, []string{"no", "yes", "local"}} }},
		{Name: "dbfilename", Default: "dump.rdb", Protected: true, Help: "The name of the snapshot in dir.",
			field: func(s *Settings) field { return fileName{text{&s.SnapshotName}} }},
		{Name: "save", Default: "3600 1 300 100 60 10000", Live: true,
			Help:  "Pairs of seconds and changes: a snapshot is saved when both of a pair have passed since the last, and at shutdown. Empty for never.",
			field: func(s *Settings) field { return saveRules{&s.SaveRules} }},
		{Name: "appendonly", Default: "yes", Live: true, Help: "Keeps the log, so that no acknowledged write is lost.",
			field: func(s *Settings) field { return boolean{&s.AppendOnly} }},
		{Name: "appendfsync", Default: "everysec", Live: true, Help: "When the log is synced to the disk: always, everysec or no.",
			field: func(s *Settings) field { return choice{&s.Fsync, []string{"everysec", "always", "no"}} }},
		{Name: "auto-aof-rewrite-percentage", Default: "100", Live: true,
			Help:  "The log is compacted when it has grown by this much since the last time. 0 is never.",
			field: func(s *Settings) field { return integer{&s.RewritePercent, 0, math.MaxInt32} }},
		{Name: "auto-aof-rewrite-min-size", Default: "64mb", Live: true, Help: "A smaller log is not compacted by itself.",
			field: func(s *Settings) field { return memory{&s.RewriteMinSize, 0} }},
		{Name: "stop-writes-on-bgsave-error", Default: "yes", Live: true,
			Help:  "Refuses writes while the log or the snapshots are failing. With no, they go on in memory.",
			field: func(s *Settings) field { return boolean{&s.StopWritesOnFail} }},
		{Name: "skip-unsupported", Default: "no", Live: true,
			Help:  "Loads Redis's files, and follows a primary, without the keys and commands that cellserver does not serve, and reports them.",
			field: func(s *Settings) field { return boolean{&s.SkipUnsupported} }},
		{Name: "bf-error-rate", Default: "0.01", Live: true, Help: "The error rate of a filter that is created without one.",
			field: func(s *Settings) field { return rate{&s.BloomErrorRate} }},
		{Name: "bf-initial-size", Default: "100", Live: true, Help: "The capacity of a filter that is created without one.",
			field: func(s *Settings) field { return integer{&s.BloomCapacity, 1, 1 << 30} }},
		{Name: "bf-expansion-factor", Default: "2", Live: true, Help: "The expansion of a filter that is created without one.",
			field: func(s *Settings) field { return integer{&s.BloomExpansion, 0, 32768} }},
		{Name: "bf-max-filter-size", Default: "1gb", Live: true, Help: "No Bloom or cuckoo filter is reserved, grown or loaded past this size, and no key of CL.SEEN grows past it.",
			field: func(s *Settings) field { return memory{&s.BloomMaxSize, 1} }},
	}
}

// Names returns the row's name, and its alias if it has one.
func (row Setting) Names() []string { return strings.Fields(row.Name + " " + row.Alias) }

func (row Setting) isNamed(name string) bool {
	return name == row.Name || name == row.Alias && name != ""
}

// Description is Help with the alias.
func (row Setting) Description() string {
	if row.Alias == "" {
		return row.Help
	}
	return row.Help + " Also named " + row.Alias + "."
}

// Get returns the value as CONFIG GET shows it.
func (row Setting) Get(s *Settings) string { return row.field(s).String() }

// Set parses a value into s.
func (row Setting) Set(s *Settings, value string) error { return row.field(s).Set(value) }

// Defaults returns the settings of a server started without flags.
func Defaults() (*Settings, error) {
	s := new(Settings)
	var err error
	for _, row := range Table() {
		err = errors.Join(err, row.Set(s, row.Default))
	}
	return s, err
}

// Level translates LogLevel.
func (s *Settings) Level() slog.Level {
	switch s.LogLevel {
	case "debug", "verbose":
		return slog.LevelDebug
	case "warning":
		return slog.LevelWarn
	case "nothing":
		return math.MaxInt32
	}
	return slog.LevelInfo
}

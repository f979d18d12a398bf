package config

// ProcessSettings concern the program, and not a server embedded in another.
type ProcessSettings struct {
	LogFile    string
	PidFile    string
	Supervised string
}

func processSettings() []Setting {
	return []Setting{
		{Name: "logfile", Help: "The file that messages are appended to. Empty for standard output.",
			field: func(s *Settings) field { return text{&s.LogFile} }},
		{Name: "pidfile", Help: "A file that holds the process id while the server runs.",
			field: func(s *Settings) field { return text{&s.PidFile} }},
		{Name: "supervised", Default: "no",
			Help:  "With systemd or auto, tells systemd when the data is loaded, for a unit of Type=notify. upstart has no effect.",
			field: func(s *Settings) field { return choice{&s.Supervised, []string{"upstart", "systemd", "auto", "no"}} }},
	}
}

package config

import "github.com/cellserver/cellserver/internal/event"

// Data is the settings that change what commands on keys do.
type Data struct {
	KeyspaceEvents event.Classes
	MaxSparseBytes int64
}

func dataSettings() []Setting {
	return []Setting{
		{Name: "notify-keyspace-events", Live: true, Help: "Redis's letters for the changes of keys that are published, and on which channels.",
			field: func(s *Settings) field { return eventClasses{&s.KeyspaceEvents} }},
		{Name: "hll-sparse-max-bytes", Default: "3000", Live: true, Help: "A HyperLogLog that would grow past this size takes the dense form, of 12 KB.",
			field: func(s *Settings) field { return memory{&s.MaxSparseBytes, 0} }},
	}
}

type eventClasses struct{ value *event.Classes }

func (f eventClasses) String() string { return f.value.String() }

func (f eventClasses) Set(value string) (err error) {
	*f.value, err = event.Parse(value)
	return err
}

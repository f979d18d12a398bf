package main

import (
	"sync"
	"sync/atomic"
	"time"
)

// A store stands for a slow database.
type store struct {
	delay   time.Duration
	reads   atomic.Int64
	records sync.Map
}

func (s *store) put(id, value string) { s.records.Store(id, value) }

func (s *store) get(id string) (value string, found bool) {
	s.reads.Add(1)
	time.Sleep(s.delay)
	record, _ := s.records.Load(id)
	value, found = record.(string)
	return value, found
}

func (s *store) ids() []string {
	var ids []string
	for id := range s.records.Range {
		ids = append(ids, id.(string))
	}
	return ids
}

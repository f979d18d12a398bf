// Package overview is what the engine tells the HTTP port. Its JSON form is the status page's data.
package overview

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Snapshot is the server at one moment.
type Snapshot struct {
	Version string  `json:"version"`
	Uptime  float64 `json:"uptime"` // seconds
	// Unready says why requests are being turned away, and is empty if they are not.
	Unready  string `json:"unready"`
	Clients  int64  `json:"clients"`
	Commands int64  `json:"commands"`
	Allowed  int64  `json:"allowed"`
	Refused  int64  `json:"refused"`

	Memory    int64 `json:"memory"`
	MaxMemory int64 `json:"maxMemory"` // 0 for no cap
	Evicted   int64 `json:"evicted"`

	Loading     bool `json:"loading"`
	LogOn       bool `json:"logOn"`
	LogFailing  bool `json:"logFailing"`
	SaveFailing bool `json:"saveFailing"`

	// Primary is the address that a replica follows, and empty on a primary.
	Primary  string `json:"primary"`
	LinkUp   bool   `json:"linkUp"`
	Replicas int64  `json:"replicas"`
	Offset   int64  `json:"-"`

	// Latency is of a sample of batches, from their input to their last reply.
	Latency Durations `json:"-"`

	Top []Refused `json:"top"`
	// Data is nil if it was not asked for, or the keyspace is not to be had.
	Data *Data `json:"data"`
}

// Refused is a key with its refusals in the last minute.
type Refused struct {
	Key      string `json:"key"`
	DB       int    `json:"db"`
	Refusals int64  `json:"refusals"`
}

// Data is the part of a Snapshot that needs the keyspace.
type Data struct {
	Keys          int64 `json:"keys"`
	Expired       int64 `json:"expired"`
	LastSave      int64 `json:"lastSave"` // seconds since 1970
	Unsaved       int64 `json:"unsaved"`
	LogSize       int64 `json:"logSize"`
	RewriteFailed bool  `json:"rewriteFailed"`

	// Filters are the largest ones, largest first.
	Filters []Filter `json:"filters"`
	// MoreFilters is true if there are, or may be, others.
	MoreFilters bool `json:"moreFilters"`
}

// A Filter describes a Bloom filter.
type Filter struct {
	Key       string  `json:"key"`
	DB        int     `json:"db"`
	Items     int64   `json:"items"`
	Capacity  int64   `json:"capacity"`
	Size      int64   `json:"size"`
	Scales    bool    `json:"scales"`
	ErrorRate float64 `json:"errorRate"`
}

// KeyText spells out a key's name, or its start if cut. Bytes that are not UTF-8,
// and characters that are invisible or reorder their neighbours, become escapes.
func KeyText(name string, cut bool) string {
	var text strings.Builder
	for name != "" {
		r, size := utf8.DecodeRuneInString(name)
		if r == '\\' || r == utf8.RuneError || !strconv.IsPrint(r) {
			quoted := strconv.QuoteToASCII(name[:size])
			text.WriteString(quoted[1 : len(quoted)-1])
		} else {
			text.WriteRune(r)
		}
		name = name[size:]
	}
	if cut {
		text.WriteString("…")
	}
	return text.String()
}

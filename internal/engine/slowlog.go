package engine

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cellserver/cellserver/internal/util/lockorder"
)

// A SlowLog keeps the slow commands, and the longest delays.
type SlowLog struct {
	lock    lockorder.Mutex[lockorder.Leaf] // guards the rest
	entries []SlowEntry                     // oldest first
	nextID  int64
	spikes  map[string]Spike // by event
}

// A SlowEntry is one slow command.
type SlowEntry struct {
	ID, Second, Micros int64
	Args               []string
	Address, Name      string
}

// A Spike is the last delay of a kind.
type Spike struct{ Second, LastMillis, LongestMillis int64 }

// SlowLog returns what has been slow.
func (e *Engine) SlowLog() *SlowLog { return &e.slow }

// Entries returns the newest count entries, or all if count is negative, oldest first.
func (l *SlowLog) Entries(count int64) []SlowEntry {
	l.lock.Lock()
	defer l.lock.Unlock()
	entries := l.entries
	if count >= 0 {
		entries = entries[max(int64(len(entries))-count, 0):]
	}
	return slices.Clip(entries) // an entry is never changed, so it can be shared
}

// Reset forgets the entries.
func (l *SlowLog) Reset() {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.entries = nil
}

// Spikes returns the delays, by event.
func (l *SlowLog) Spikes() map[string]Spike {
	l.lock.Lock()
	defer l.lock.Unlock()
	return maps.Clone(l.spikes)
}

// ResetSpikes forgets the delays of some events, or of all if none is named, and counts them.
func (l *SlowLog) ResetSpikes(events [][]byte) int {
	l.lock.Lock()
	defer l.lock.Unlock()
	before := len(l.spikes)
	if len(events) == 0 {
		clear(l.spikes)
	}
	for _, event := range events {
		delete(l.spikes, string(event))
	}
	return before - len(l.spikes)
}

func (c *Call) noteDuration(took time.Duration) {
	settings, l := c.Settings(), &c.Engine.slow
	slow := settings.SlowerThan >= 0 && took.Microseconds() >= settings.SlowerThan && c.flags&SkipSlowlog == 0
	spiked := settings.LatencyThreshold > 0 && took.Milliseconds() >= settings.LatencyThreshold
	if !slow && !spiked {
		return
	}
	if c.onTrial() {
		c.host.trial.abandon(UndoneByTime) // an entry cannot be taken back
		return
	}
	second := c.Engine.host.Clock.Now() / int64(time.Second)
	l.lock.Lock()
	defer l.lock.Unlock()
	if spiked {
		event := "command"
		if c.flags&Fast != 0 {
			event = "fast-command"
		}
		if l.spikes == nil {
			l.spikes = map[string]Spike{}
		}
		l.spikes[event] = Spike{second, took.Milliseconds(), max(took.Milliseconds(), l.spikes[event].LongestMillis)}
	}
	if slow {
		l.entries = append(l.entries, SlowEntry{l.nextID, second, took.Microseconds(),
			abridged(c.redacted()), c.Session.conn.RemoteAddr().String(), c.Session.profile.Name})
		l.nextID++
		l.entries = l.entries[max(int64(len(l.entries))-settings.SlowLogLength, 0):]
	}
}

func abridged(args [][]byte) (texts []string) {
	const mostArgs, mostBytes = 32, 128
	for i, arg := range args {
		switch {
		case i == mostArgs-1 && len(args) > mostArgs:
			return append(texts, fmt.Sprintf("... (%d more arguments)", len(args)-i))
		case len(arg) > mostBytes:
			texts = append(texts, fmt.Sprintf("%s... (%d more bytes)", arg[:mostBytes], len(arg)-mostBytes))
		default:
			texts = append(texts, string(arg))
		}
	}
	return texts
}

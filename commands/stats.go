package commands

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cellserver/cellserver/internal/util/words"
)

const (
	// One quick command in sampleEvery is timed, and stands for the others.
	sampleEvery = 64
	// Scripts can invent error codes, so their number and length are bounded.
	maxErrorCodes, maxErrorCode = 128, 32
)

// usage is the totals behind INFO.
type usage struct {
	hits, misses, perSecond, peakMemory atomic.Int64
	// What the totals that are kept elsewhere stood at, at CONFIG RESETSTAT.
	connectionsBefore, expiredBefore, evictedBefore, savesBefore, rewritesBefore atomic.Int64

	lock   sync.Mutex
	errors map[string]int64
}

type commandStats struct{ calls, nanos, rejected, failed atomic.Int64 }

// A meter counts for one batch, so that a run of one command touches the shared counters once.
type meter struct {
	cmd                        *command
	calls, nanos, hits, misses int64
	untilSample                int // random, so that no pattern in a pipeline escapes
}

func (m *meter) flush(e *Engine) {
	if m == nil || m.cmd == nil {
		return
	}
	m.cmd.stats.calls.Add(m.calls)
	addAny(&m.cmd.stats.nanos, m.nanos)
	addAny(&e.usage.hits, m.hits)
	addAny(&e.usage.misses, m.misses)
	*m = meter{untilSample: m.untilSample}
}

func addAny(total *atomic.Int64, n int64) {
	if n != 0 {
		total.Add(n)
	}
}

// runMetered runs the handler, and counts, times and shows it.
func (c *call) runMetered() error {
	m, e, cmd, args := c.meter, c.engine, c.cmd, c.args
	if m == nil { // the log is being replayed
		return cmd.run(c)
	}
	monitors := e.monitors.list.Load()
	if monitors != nil && cmd.name != "exec" {
		c.showMonitors(*monitors, cmd, args)
	}
	var weight, began int64
	const finest = 1000 // microseconds; a lower threshold could catch a quick command
	if !c.isQuick() || uint64(c.settings().SlowerThan) < finest {
		weight = 1
	} else if m.untilSample--; m.untilSample < 0 {
		weight, m.untilSample = sampleEvery, rand.IntN(2*sampleEvery-1)
	}
	if weight > 0 {
		began = e.host.Clock.Now()
	}
	c.tx.Hits, c.tx.Misses = 0, 0
	err := cmd.run(c)
	if m.cmd != cmd {
		m.flush(e)
		m.cmd = cmd
	}
	m.calls++
	if cmd.acl&aclRead != 0 {
		m.hits, m.misses = m.hits+c.tx.Hits, m.misses+c.tx.Misses
	}
	if weight > 0 {
		took := max(e.host.Clock.Now()-began, 0)
		m.nanos += took * weight
		c.noteDuration(cmd, args, time.Duration(took))
	}
	if monitors != nil && cmd.name == "exec" {
		c.showMonitors(*monitors, cmd, args)
	}
	if err != nil {
		cmd.stats.failed.Add(1)
	}
	return err
}

func (c *call) isQuick() bool {
	const fewArgs = 16
	return c.cmd.flags&(fast|brief) != 0 && len(c.args) <= fewArgs
}

func (c *call) countRejection() {
	if c.cmd != nil && c.meter != nil {
		c.cmd.stats.rejected.Add(1)
	}
}

func (c *call) countError(text string) {
	// A script that passes a command's error on has not made a second one.
	if c.meter == nil || c.passedOn != nil && strings.HasPrefix(text, c.passedOn.Error()) {
		return
	}
	c.engine.stats.errors.Add(1)
	code, _, _ := strings.Cut(text, " ")
	if code == "" || len(code) > maxErrorCode || !words.IsPlain([]byte(code)) || strings.ContainsAny(code, ":,=") {
		code = "ERR"
	}
	u := &c.engine.usage
	u.lock.Lock()
	defer u.lock.Unlock()
	if u.errors == nil {
		u.errors = map[string]int64{}
	}
	if u.errors[code] > 0 || len(u.errors) < maxErrorCodes {
		u.errors[strings.Clone(code)]++
	}
}

func (c *call) errorStatsInfo(r *report) {
	u := &c.engine.usage
	u.lock.Lock()
	defer u.lock.Unlock()
	for _, code := range slices.Sorted(maps.Keys(u.errors)) {
		r.add("errorstat_"+code, fmt.Sprint("count=", u.errors[code]))
	}
}

func (c *call) commandStatsInfo(r *report) {
	for _, cmd := range c.engine.table.all {
		s := cmd.stats
		if calls, micros := s.calls.Load(), s.nanos.Load()/1000; calls+s.rejected.Load() > 0 {
			r.add("cmdstat_"+cmd.name, fmt.Sprintf("calls=%d,usec=%d,usec_per_call=%.2f,rejected_calls=%d,failed_calls=%d",
				calls, micros, float64(micros)/float64(max(calls, 1)), s.rejected.Load(), s.failed.Load()))
		}
	}
}

// measureRate keeps instantaneous_ops_per_sec and used_memory_peak up to date.
func (e *Engine) measureRate(ctx context.Context) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for before := int64(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			total := e.stats.commands.Load()
			e.usage.perSecond.Store(max(total-before, 0))
			before = total
			e.usage.notePeak(e.keyspace.Used())
		}
	}
}

// notePeak returns the most memory that has been noted.
func (u *usage) notePeak(used int64) int64 {
	for {
		if peak := u.peakMemory.Load(); peak >= used || u.peakMemory.CompareAndSwap(peak, used) {
			return max(peak, used)
		}
	}
}

func configResetStat(c *call) error {
	e, u := c.engine, &c.engine.usage
	c.meter.flush(e)
	totals := []*atomic.Int64{&u.hits, &u.misses, &u.perSecond, &u.peakMemory, &e.stats.commands, &e.stats.errors, &e.stats.bytesIn,
		&e.stats.bytesOut, &e.stats.slowClients, &e.connections.rejected, &e.connections.oversized}
	for _, cmd := range e.table.all {
		totals = append(totals, &cmd.stats.calls, &cmd.stats.nanos, &cmd.stats.rejected, &cmd.stats.failed)
	}
	for _, total := range totals {
		total.Store(0)
	}
	e.node.ResetCounts()
	_, connections := e.sessions.counts()
	_, expired := c.tx.Totals()
	u.connectionsBefore.Store(connections)
	u.expiredBefore.Store(expired)
	u.evictedBefore.Store(e.keyspace.Evicted())
	files := e.store.Status(c.tx)
	u.savesBefore.Store(files.Saves)
	u.rewritesBefore.Store(files.Rewrites)
	u.lock.Lock()
	defer u.lock.Unlock()
	clear(u.errors)
	return c.ok()
}

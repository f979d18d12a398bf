package engine

import (
	"context"
	"maps"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cellserver/cellserver/internal/util/lockorder"
	"github.com/cellserver/cellserver/internal/util/words"
)

// Scripts can invent error codes, so their number and length are bounded.
const maxErrorCodes, maxErrorCode = 128, 32

// stats are the engine's own counters.
type stats struct {
	commands, errors, bytesIn, bytesOut, hits, misses atomic.Int64
	perSecond, peakMemory, blockedClients             atomic.Int64
	// Connections that were turned away, or closed for reading too slowly or sending too much.
	rejectedClients, slowClients, oversizedClients atomic.Int64
	// What the totals that are kept elsewhere stood at, at the last ResetStats.
	connectionsBefore, expiredBefore, evictedBefore, savesBefore, rewritesBefore atomic.Int64
	scripts                                                                      scriptStats
	// untracked is whether latency-tracking was off at the last timed request.
	untracked atomic.Bool

	errorsLock   lockorder.Mutex[lockorder.Leaf] // guards errorsByCode
	errorsByCode map[string]int64
}

type commandStats struct {
	calls, nanos, rejected, failed atomic.Int64
	latencies                      latencies
}

// Stats are what the server has done since it started, or since ResetStats, and what it is doing.
type Stats struct {
	Connections, RejectedClients, SlowClients, OversizedClients int64
	Commands, PerSecond, Errors, BytesIn, BytesOut              int64
	Hits, Misses, Expired, Evicted, PeakMemory                  int64
	Saves, Rewrites                                             int64
	ErrorsByCode                                                map[string]int64
	ScriptsAlone                                                int64
	ScriptsUndone                                               [undoCauses]int64 // by UndoCause

	Clients, BlockedClients                       int64
	TrackingClients, TrackedKeys, TrackedPrefixes int
}

// Stats is for a row with the flag AllShards. It also brings each command's Stats up to date.
func (c *Call) Stats() Stats {
	e, st := c.Engine, &c.Engine.stats
	c.meter.flush(e)
	clients, connections := e.sessions.counts()
	_, expired := c.Tx.Totals()
	files := e.store.Status(c.Tx)
	s := Stats{
		Connections: connections - st.connectionsBefore.Load(), RejectedClients: st.rejectedClients.Load(),
		SlowClients: st.slowClients.Load(), OversizedClients: st.oversizedClients.Load(),
		Commands: st.commands.Load(), PerSecond: st.perSecond.Load(), Errors: st.errors.Load(),
		BytesIn: st.bytesIn.Load(), BytesOut: st.bytesOut.Load(), Hits: st.hits.Load(), Misses: st.misses.Load(),
		Expired: expired - st.expiredBefore.Load(), Evicted: e.keyspace.Evicted() - st.evictedBefore.Load(),
		PeakMemory: st.notePeak(e.keyspace.Used()),
		Saves:      files.Saves - st.savesBefore.Load(), Rewrites: files.Rewrites - st.rewritesBefore.Load(),
		Clients: int64(clients), BlockedClients: st.blockedClients.Load(),
	}
	s.ScriptsAlone = st.scripts.alone.Load()
	for cause := range s.ScriptsUndone {
		s.ScriptsUndone[cause] = st.scripts.undone[cause].Load()
	}
	s.TrackingClients, s.TrackedKeys, s.TrackedPrefixes = e.tracking.counts()
	st.errorsLock.Lock()
	defer st.errorsLock.Unlock()
	s.ErrorsByCode = maps.Clone(st.errorsByCode)
	return s
}

// ResetStats is for a row with the flag AllShards.
func (c *Call) ResetStats() {
	e, st := c.Engine, &c.Engine.stats
	c.meter.flush(e)
	totals := []*atomic.Int64{&st.hits, &st.misses, &st.perSecond, &st.peakMemory, &st.commands, &st.errors, &st.bytesIn,
		&st.bytesOut, &st.slowClients, &st.rejectedClients, &st.oversizedClients, &st.scripts.alone}
	for cause := range st.scripts.undone {
		totals = append(totals, &st.scripts.undone[cause])
	}
	for _, cmd := range e.table.all {
		totals = append(totals, &cmd.stats.calls, &cmd.stats.nanos, &cmd.stats.rejected, &cmd.stats.failed)
	}
	for _, total := range totals {
		total.Store(0)
	}
	for _, cmd := range e.table.all {
		cmd.stats.latencies.reset()
	}
	e.node.ResetCounts()
	_, connections := e.sessions.counts()
	_, expired := c.Tx.Totals()
	files := e.store.Status(c.Tx)
	st.connectionsBefore.Store(connections)
	st.expiredBefore.Store(expired)
	st.evictedBefore.Store(e.keyspace.Evicted())
	st.savesBefore.Store(files.Saves)
	st.rewritesBefore.Store(files.Rewrites)
	st.errorsLock.Lock()
	defer st.errorsLock.Unlock()
	clear(st.errorsByCode)
}

// CommandStats count the requests for one command.
type CommandStats struct {
	Calls, Rejected, Failed int64
	Time                    time.Duration
}

// Stats returns the command's counts.
func (cmd *Command) Stats() CommandStats {
	s := cmd.stats
	return CommandStats{Calls: s.calls.Load(), Rejected: s.rejected.Load(), Failed: s.failed.Load(), Time: time.Duration(s.nanos.Load())}
}

func (c *Call) countRejection() {
	if c.Cmd != nil && c.meter != nil {
		c.meter.tallyOf(c.Cmd).rejected++
	}
}

func (c *Call) countError(text string) {
	if c.meter == nil {
		return
	}
	code, _, hasCode := strings.Cut(text, " ")
	if !hasCode || code == "" || len(code) > maxErrorCode || !words.IsPlain([]byte(code)) || strings.ContainsAny(code, ":,=") {
		code = "ERR"
	}
	m := c.meter
	if !m.onTrial {
		c.Engine.stats.addErrors(code, 1)
		return
	}
	if m.errors == nil {
		m.errors = map[string]int64{}
	}
	m.errors[strings.Clone(code)]++
}

func (st *stats) addErrors(code string, count int64) {
	st.errors.Add(count)
	st.errorsLock.Lock()
	defer st.errorsLock.Unlock()
	if st.errorsByCode == nil {
		st.errorsByCode = map[string]int64{}
	}
	if st.errorsByCode[code] > 0 || len(st.errorsByCode) < maxErrorCodes {
		st.errorsByCode[strings.Clone(code)] += count
	}
}

// measureRate keeps the commands per second and the peak of memory up to date.
func (e *Engine) measureRate(ctx context.Context) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for before := int64(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			total := e.stats.commands.Load()
			e.stats.perSecond.Store(max(total-before, 0))
			before = total
			e.stats.notePeak(e.keyspace.Used())
		}
	}
}

// notePeak returns the most memory that has been noted.
func (st *stats) notePeak(used int64) int64 {
	for {
		peak := st.peakMemory.Load()
		if peak >= used {
			return peak
		}
		st.peakMemory.CompareAndSwap(peak, used)
	}
}

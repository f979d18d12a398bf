package engine

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/cellserver/cellserver/bloom"
	"github.com/cellserver/cellserver/internal/limit/top"
	"github.com/cellserver/cellserver/internal/overview"
	"github.com/cellserver/cellserver/internal/value"
	"github.com/cellserver/cellserver/internal/version"
	"github.com/cellserver/cellserver/keyspace"
)

const (
	shownRefused = 10
	shownFilters = 100
	// filterSearch is how many keys are looked at in search of filters.
	filterSearch = 1 << 18
	// One batch in timedEvery is timed, to save readings of the clock.
	timedEvery = 16
)

// timeSample counts the time since start, if the batch ran anything.
func (e *Engine) timeSample(start time.Time, consumed *int) {
	if *consumed > 0 {
		e.batchTimes.Add(time.Since(start))
	}
}

// Overview describes the server for the HTTP port. It waits for other commands
// only if withData.
func (e *Engine) Overview(withData bool) overview.Snapshot {
	clients, _ := e.sessions.counts()
	logFault, saveFault := e.store.Faults()
	phase := e.phase.Load()
	s := overview.Snapshot{
		Version: version.Cellserver, Uptime: e.Uptime().Seconds(),
		Clients: int64(clients), Commands: e.stats.commands.Load(),
		Allowed: e.totals.Allowed.Load(), Refused: e.totals.Refused.Load(),
		Latency: e.batchTimes.Read(),
		Memory:  e.keyspace.Used(), MaxMemory: e.host.Settings.Load().Cap(), Evicted: e.keyspace.Evicted(),
		Loading: phase == loadingData, LogOn: e.host.Settings.Load().AppendOnly, LogFailing: logFault != nil, SaveFailing: saveFault != nil,
	}
	replication := e.node.Status()
	s.Replicas, s.Offset = int64(len(replication.Replicas)), replication.Offset
	if link := replication.Link; link != nil {
		s.Primary, s.LinkUp = link.Primary.Dialable(), link.Up
	}
	switch {
	case phase == loadingData:
		s.Unready = "loading the data"
	case phase == stopped:
		s.Unready = "stopped"
	case e.diskRefusal() != nil:
		s.Unready = "refusing writes, because the disk is failing"
	case e.isStale():
		s.Unready = "a replica without a link to its primary"
	}
	for _, entry := range e.totals.Top.Top(e.host.Clock.Now(), shownRefused) {
		s.Top = append(s.Top, overview.Refused{Key: overview.KeyText(entry.Name, entry.Cut), DB: entry.DB, Refusals: entry.Refusals})
	}
	if withData && phase == serving {
		s.Data = e.overviewData()
	}
	return s
}

func (e *Engine) overviewData() *overview.Data {
	tx := e.keyspace.NewTx()
	entered := tx.Enter(false)
	if !entered {
		return nil
	}
	defer tx.Release()
	data := new(overview.Data)
	data.Filters, data.MoreFilters = largestFilters(tx)
	tx.Begin(keyspace.AllShards)
	for tx.DB = range int(e.host.Settings.Load().Databases) {
		data.Keys += int64(tx.Stats().Keys)
	}
	_, data.Expired = tx.Totals()
	status := e.store.Status(tx)
	data.LastSave, data.Unsaved, data.LogSize, data.RewriteFailed = status.LastSave, status.Unsaved, status.LogSize, status.RewriteFailed
	return data
}

func largestFilters(tx *keyspace.Tx) (largest []overview.Filter, more bool) {
	complete := tx.Objects(filterSearch, func(db int, name []byte, object value.Object) {
		filter, ok := object.(value.Filter)
		if !ok {
			return
		}
		if len(largest) == shownFilters {
			more = true
			if filter.Size() <= largest[shownFilters-1].Size {
				return
			}
			largest = largest[:shownFilters-1]
		}
		_, scales := filter.Expansion()
		described := overview.Filter{
			Key: overview.KeyText(string(name[:min(len(name), top.MaxName)]), len(name) > top.MaxName), DB: db,
			Items: filter.Count(), Capacity: filter.Capacity(), Size: filter.Size(), Scales: scales, ErrorRate: estimateErrorRate(filter.Layers()),
		}
		at, _ := slices.BinarySearchFunc(largest, described, func(a, b overview.Filter) int {
			return cmp.Or(cmp.Compare(b.Size, a.Size), cmp.Compare(a.Key, b.Key), cmp.Compare(a.DB, b.DB))
		})
		largest = slices.Insert(largest, at, described)
	})
	return largest, more || !complete
}

// estimateErrorRate is the chance that some layer has all the bits of an item that was never added.
func estimateErrorRate(layers []bloom.Layer) (rate float64) {
	for _, layer := range layers {
		probes := float64(layer.Probes)
		shareSet := -math.Expm1(-probes * float64(layer.Count) / float64(layer.Bits))
		rate += (1 - rate) * math.Pow(shareSet, probes)
	}
	return rate
}

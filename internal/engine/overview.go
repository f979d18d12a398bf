package engine

import (
	"math/rand/v2"
	"time"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/overview"
	"github.com/cellserver/cellserver/internal/replication"
	"github.com/cellserver/cellserver/internal/version"
	"github.com/cellserver/cellserver/keyspace"
)

const (
	shownRefused = 10
	// One batch in timedEvery is timed, to save readings of the clock.
	timedEvery = 16
)

// timesThisBatch draws lots. A count in the batch would begin again whenever the pool drops it, as it does on a quiet server.
func timesThisBatch() bool { return rand.Uint32()%timedEvery == 0 }

// timeSample counts the time since start, if the batch ran anything.
func (e *Engine) timeSample(start time.Time, consumed *int) {
	if *consumed > 0 {
		e.batchTimes.Add(time.Since(start))
	}
}

// Overview describes the server for the HTTP port. It waits for other commands
// only if withData.
func (e *Engine) Overview(withData bool) overview.Snapshot {
	var data *overview.Data
	if withData && e.phase.Load() == serving {
		data = e.overviewData() // first, or the rest would grow stale during the wait
	}
	s := e.Vitals()
	s.Data, s.PolicyFile, s.Ratelimit, s.Cluster = data, e.overviewPolicyFile(), e.overviewRatelimit(), e.overviewCluster()
	for _, entry := range e.totals.Top.Top(e.host.Clock.Now(), shownRefused) {
		s.Top = append(s.Top, overview.Refused{Key: overview.KeyText(entry.Name, entry.Cut), DB: entry.DB, Refusals: entry.Refusals})
	}
	return s
}

// Vitals is the part of Overview that is cheap enough for every second: it has nothing of the keys, the files or the cluster.
func (e *Engine) Vitals() overview.Snapshot {
	clients, _ := e.sessions.counts()
	logFault, saveFault := e.store.Faults()
	settings := e.host.Settings.Load()
	s := overview.Snapshot{
		Version: version.Cellserver, RunID: e.runID, Uptime: e.Uptime().Seconds(),
		Unready: e.whyUnready(), Obstacles: e.obstacles(),
		Clients: int64(clients), Commands: e.stats.commands.Load(),
		Allowed: e.totals.Allowed.Load(), Refused: e.totals.Refused.Load(), Failed: e.FailedDecisions(),
		ShadowRefused: e.totals.ShadowRefused.Load(),
		Seen:          e.seenTotals.read(),
		Latency:       e.batchTimes.Read(),
		Memory:        e.keyspace.Used(), MaxMemory: settings.Cap(), MaxMemoryPolicy: settings.Policy, Evicted: e.keyspace.Evicted(),
		Loading: e.Loading(),
		LogOn:   settings.AppendOnly, LogFailing: logFault != nil, LogFailure: failureText(logFault),
		SaveOn: len(settings.SaveRules) > 0, SaveFailing: saveFault != nil, SaveFailure: failureText(saveFault),
		MinReplicas: settings.MinReplicas,
	}
	describeReplication(&s, e.node.Status())
	return s
}

func failureText(failure error) string {
	if failure == nil {
		return ""
	}
	return failure.Error()
}

func describeReplication(s *overview.Snapshot, status replication.Status) {
	s.Replicas, s.GoodReplicas, s.Offset = int64(len(status.Replicas)), status.GoodReplicas, status.Offset
	s.Failover = status.Failover
	if link := status.Link; link != nil {
		s.Primary, s.LinkUp = link.Primary.Dialable(), link.Up
		s.Link = &overview.Link{State: link.State, DownSeconds: link.Down, QuietSeconds: link.Quiet, Failure: failureText(link.Failure)}
	}
	for _, replica := range status.Replicas {
		s.ReplicaList = append(s.ReplicaList, overview.Replica{
			Address: config.Address{Host: replica.IP, Port: replica.Port}.Dialable(), State: replica.State,
			LagBytes: max(status.Offset-replica.Offset, 0), LagSeconds: replica.Lag,
		})
	}
}

func (e *Engine) overviewData() *overview.Data {
	tx := e.keyspace.NewTx()
	entered := tx.Enter(false)
	if !entered {
		return nil
	}
	defer tx.Release()
	data := new(overview.Data)
	listLargestKeys(tx, e.host.Settings.Load().BloomMaxSize, data)
	tx.Begin(keyspace.AllShards)
	data.Keys = e.countKeys(tx)
	_, data.Expired = tx.Totals()
	status := e.store.Status(tx)
	data.LastSave, data.Unsaved, data.LogSize, data.RewriteFailed = status.LastSave, status.Unsaved, status.LogSize, status.RewriteFailed
	return data
}

// countKeys is of all databases, and needs all shards.
func (e *Engine) countKeys(tx *keyspace.Tx) (keys int64) {
	defer func(db int) { tx.DB = db }(tx.DB)
	for tx.DB = range int(e.host.Settings.Load().Databases) {
		keys += int64(tx.Stats().Keys)
	}
	return keys
}

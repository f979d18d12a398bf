package web

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/cellserver/cellserver/internal/overview"
)

const namespace = "cellserver"

func (s *site) metrics(w http.ResponseWriter, r *http.Request) {
	denied := s.deny(r)
	if _, _, given := r.BasicAuth(); given && denied != nil {
		denied.send(w) // so that a wrong password does not go unnoticed
		return
	}
	var all series
	snapshot := s.snapshot()
	all.addServer(&snapshot)
	all.addSeenCounts(snapshot.Seen)
	all.addReplicas(snapshot.ReplicaList)
	if snapshot.Cluster != nil {
		all.addCluster(snapshot.Cluster)
	}
	if snapshot.PolicyFile != nil {
		all.addPolicyFile(snapshot.PolicyFile)
	}
	if snapshot.Gateway != nil {
		all.addGateway(snapshot.Gateway, snapshot.Cluster != nil)
	}
	if files := snapshot.Ratelimit; files != nil {
		all.addRatelimit(files)
		if denied == nil { // a limit's name may hold a customer's key
			all.addLimits(findBusiest(files, limitsInMetrics))
		}
	}
	if data := snapshot.Data; data != nil {
		all.addData(data)
		if denied == nil {
			all.addFilters(data.Filters)
			all.addSeenKeys(data.SeenKeys)
		}
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(all, collectors.NewProcessCollector(collectors.ProcessCollectorOpts{Namespace: namespace}))
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true}).ServeHTTP(w, r)
}

// series is a prometheus.Collector for one scrape.
type series []prometheus.Metric

func (series) Describe(chan<- *prometheus.Desc) {}

func (s series) Collect(out chan<- prometheus.Metric) {
	for _, metric := range s {
		out <- metric
	}
}

func describe(name, help string, labels prometheus.Labels) *prometheus.Desc {
	return prometheus.NewDesc(namespace+"_"+name, help, nil, labels)
}

func (s *series) counter(name, help string, value int64, labels prometheus.Labels) {
	*s = append(*s, prometheus.MustNewConstMetric(describe(name, help, labels), prometheus.CounterValue, float64(value)))
}

func (s *series) gauge(name, help string, value float64, labels prometheus.Labels) {
	*s = append(*s, prometheus.MustNewConstMetric(describe(name, help, labels), prometheus.GaugeValue, value))
}

func (s *series) flag(name, help string, set bool) { s.gauge(name, help, oneIf(set), nil) }

func oneIf(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

func (s *series) addServer(o *overview.Snapshot) {
	const decisions = "Decisions of CL.THROTTLE, CL.LIMIT, CL.TAKE and CL.CHECK, and for proxies."
	s.counter("decisions_total", decisions, o.Allowed, prometheus.Labels{"result": "allowed"})
	s.counter("decisions_total", decisions, o.Refused, prometheus.Labels{"result": "refused"})
	s.counter("shadow_refusals_total", "Allowed decisions that a SHADOW rule would have refused.", o.ShadowRefused, nil)
	for cause, count := range o.Failed {
		s.counter("decision_errors_total", "Decisions that ended in an error.", count, prometheus.Labels{"cause": cause})
	}
	s.counter("commands_total", "Commands run.", o.Commands, nil)
	latency := describe("batch_duration_seconds", "Time from reading a client's requests to sending their replies, for one batch in 16.", nil)
	*s = append(*s, prometheus.MustNewConstHistogram(latency, o.Latency.Count, o.Latency.Sum, o.Latency.UpTo))
	s.gauge("build_info", "Always 1.", 1, prometheus.Labels{"version": o.Version})
	s.gauge("uptime_seconds", "Time since the start.", o.Uptime, nil)
	s.gauge("connected_clients", "Open connections, apart from HTTP.", float64(o.Clients), nil)
	s.gauge("memory_used_bytes", "Memory that the keys and their values take.", float64(o.Memory), nil)
	s.gauge("memory_max_bytes", "The cap on that memory, or 0 for none.", float64(o.MaxMemory), nil)
	s.counter("evicted_keys_total", "Keys removed to stay under the cap.", o.Evicted, nil)
	s.flag("ready", "Whether /readyz succeeds.", o.Unready == "")
	s.flag("primary_ready", "Whether /readyz?role=primary succeeds.", len(o.Obstacles) == 0)
	s.flag("writes_paused", "Whether CLIENT PAUSE or a failover holds writes.", slices.Contains(o.Obstacles, overview.Paused))
	s.flag("loading", "Whether the data is being loaded.", o.Loading)
	s.flag("log_enabled", "Whether appendonly is on.", o.LogOn)
	s.flag("log_failing", "Whether the log cannot be written.", o.LogFailing)
	s.flag("snapshot_failing", "Whether the last snapshot failed.", o.SaveFailing)
	s.flag("replica", "Whether the server follows a primary.", o.Primary != "")
	s.flag("replica_link_up", "Whether it is receiving its primary's writes.", o.LinkUp)
	s.gauge("connected_replicas", "Replicas that follow this server.", float64(o.Replicas), nil)
	s.gauge("replication_offset_bytes", "How far the stream of writes has come. A replica lags by the difference.", float64(o.Offset), nil)
}

// addReplicas gives the worst lag of the replicas at each address, since a series must not come twice.
func (s *series) addReplicas(replicas []overview.Replica) {
	bytes, seconds := map[string]int64{}, map[string]int64{}
	for _, r := range replicas {
		bytes[r.Address] = max(bytes[r.Address], r.LagBytes)
		seconds[r.Address] = max(seconds[r.Address], r.LagSeconds)
	}
	for address := range bytes {
		labels := prometheus.Labels{"replica": address}
		s.gauge("replica_lag_bytes", "How much of the stream of writes a replica has not acknowledged.", float64(bytes[address]), labels)
		s.gauge("replica_lag_seconds", "Time since a replica was heard from.", float64(seconds[address]), labels)
	}
}

func (s *series) addData(d *overview.Data) {
	s.gauge("keys", "Keys in all databases.", float64(d.Keys), nil)
	s.counter("expired_keys_total", "Keys removed by expiry.", d.Expired, nil)
	s.gauge("snapshot_timestamp_seconds", "When the last snapshot was saved, or else the server started.", float64(d.LastSave), nil)
	s.gauge("snapshot_pending_changes", "Changes since the last snapshot.", float64(d.Unsaved), nil)
	s.gauge("log_size_bytes", "Size of the log.", float64(d.LogSize), nil)
	s.flag("log_rewrite_failing", "Whether the last compaction of the log failed.", d.RewriteFailed)
	s.flag("filters_incomplete", "Whether there may be filters that have no series.", d.MoreFilters)
	s.flag("seen_keys_incomplete", "Whether there may be keys of CL.SEEN that have no series.", d.MoreSeenKeys)
}

// namedKeys keeps a series from coming twice, since long names that were cut may be alike.
type namedKeys map[[2]string]bool

func (named namedKeys) labels(db int, key string) (labels prometheus.Labels, isFirst bool) {
	name := [2]string{strconv.Itoa(db), key}
	isFirst = !named[name]
	named[name] = true
	return prometheus.Labels{"db": name[0], "key": key}, isFirst
}

func (s *series) addFilters(filters []overview.Filter) {
	named := namedKeys{}
	for _, f := range filters {
		labels, isFirst := named.labels(f.DB, f.Key)
		if !isFirst {
			continue
		}
		s.gauge("filter_items", "Items in a Bloom filter.", float64(f.Items), labels)
		s.gauge("filter_fill_ratio", "Items over capacity. At 1, a filter grows or refuses items.", float64(f.Items)/float64(f.Capacity), labels)
		s.gauge("filter_error_ratio", "Estimated share of false positives.", f.ErrorRate, labels)
		s.gauge("filter_size_bytes", "Memory that a Bloom filter takes.", float64(f.Size), labels)
		s.gauge("filter_layers", "Layers of a Bloom filter. Over 1, it has outgrown its first capacity.", float64(f.Layers), labels)
		s.gauge("filter_full", "Whether a Bloom filter refuses new items.", oneIf(f.Full), labels)
	}
}

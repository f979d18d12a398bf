package commands

import (
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/limit/reload"
	"github.com/cellserver/cellserver/internal/version"
)

func infoCommands() []command {
	return []command{
		{Name: "info", Arity: -1, Flags: anyTime | allShards, ACL: aclDangerous, Run: info,
			Syntax: "[section [section ...]]", Summary: "Reports on the server."},
	}
}

// A report is the text of INFO.
type report struct {
	strings.Builder
	stats engine.Stats
}

func (r *report) add(name string, value any) { fmt.Fprintf(r, "%s:%v\r\n", name, value) }

func (r *report) flag(name string, set bool) {
	if set {
		r.add(name, 1)
	} else {
		r.add(name, 0)
	}
}

func info(c *call) error {
	sections := []struct {
		title string
		write func(*call, *report)
	}{
		{"Server", serverInfo},
		{"Clients", clientsInfo},
		{"Memory", memoryInfo},
		{"Persistence", persistenceInfo},
		{"Stats", statsInfo},
		{"Replication", replicationInfo},
		{"CPU", cpuInfo},
		{"Modules", modulesInfo},
		{"Commandstats", commandStatsInfo},
		{"Errorstats", errorStatsInfo},
		{"Latencystats", latencyStatsInfo},
		{"Cluster", func(c *call, r *report) { r.flag("cluster_enabled", c.Settings().ClusterEnabled) }},
		{"Policies", policiesInfo},
		{"Keyspace", keyspaceInfo},
	}
	asked := func(name string) bool { return hasWord(c.Args[1:], name) }
	usual, all := len(c.Args) == 1 || asked("default"), asked("all") || asked("everything")
	r := report{stats: c.Stats()}
	for _, section := range sections {
		byCommand := section.title == "Commandstats" || section.title == "Latencystats"
		if all || usual && !byCommand || asked(strings.ToLower(section.title)) {
			if r.Len() > 0 {
				r.WriteString("\r\n")
			}
			r.WriteString("# " + section.title + "\r\n")
			section.write(c, &r)
		}
	}
	c.Out.Verbatim(r.String())
	return nil
}

func serverInfo(c *call, r *report) {
	uptime := int64(c.Engine.Uptime().Seconds())
	r.add("redis_version", version.Redis)
	r.add("cellserver_version", version.Cellserver)
	r.add("redis_mode", serverMode(c))
	r.add("os", runtime.GOOS+" "+runtime.GOARCH)
	r.add("arch_bits", strconv.IntSize)
	r.add("go_version", runtime.Version())
	r.add("process_id", os.Getpid())
	r.add("run_id", c.Engine.RunID())
	r.add("tcp_port", c.Settings().Port)
	r.add("server_time_usec", c.Tx.Now()/int64(time.Microsecond))
	r.add("uptime_in_seconds", uptime)
	r.add("uptime_in_days", uptime/(24*60*60))
	r.add("config_file", c.Settings().File)
}

func clientsInfo(c *call, r *report) {
	r.add("connected_clients", r.stats.Clients)
	r.add("maxclients", c.Settings().MaxClients)
	r.add("blocked_clients", r.stats.BlockedClients)
	r.add("tracking_clients", r.stats.TrackingClients)
}

func humanBytes(n int64) string {
	size, units := float64(n), "BKMGTP"
	for size >= 1024 && len(units) > 1 {
		size, units = size/1024, units[1:]
	}
	if units[0] == 'B' {
		return fmt.Sprintf("%dB", n)
	}
	return fmt.Sprintf("%.2f%c", size, units[0])
}

func statsInfo(c *call, r *report) {
	stats := &r.stats
	r.add("total_connections_received", stats.Connections)
	r.add("total_commands_processed", stats.Commands)
	r.add("total_net_input_bytes", stats.BytesIn)
	r.add("total_net_output_bytes", stats.BytesOut)
	r.add("evicted_keys", stats.Evicted)
	r.add("rejected_connections", stats.RejectedClients)
	r.add("client_query_buffer_limit_disconnections", stats.OversizedClients)
	r.add("expired_keys", stats.Expired)
	r.add("instantaneous_ops_per_sec", stats.PerSecond)
	r.add("keyspace_hits", stats.Hits)
	r.add("keyspace_misses", stats.Misses)
	r.add("pubsub_channels", c.Engine.Hub().Count(engine.Channels))
	r.add("pubsub_patterns", c.Engine.Hub().Count(engine.Patterns))
	r.add("pubsubshard_channels", c.Engine.Hub().Count(engine.ShardChannels))
	r.add("tracking_total_keys", stats.TrackedKeys)
	r.add("tracking_total_prefixes", stats.TrackedPrefixes)
	syncs := c.Engine.Node().Status().SyncCounts
	r.add("sync_full", syncs.Full)
	r.add("sync_partial_ok", syncs.Partial)
	r.add("sync_partial_err", syncs.PartialRefused)
	r.add("client_output_buffer_limit_disconnections", stats.SlowClients+syncs.TooSlow)
	r.add("total_error_replies", stats.Errors)
	scriptRunsInfo(stats, r)
}

func commandStatsInfo(c *call, r *report) {
	for _, cmd := range c.Engine.Table().All() {
		if s := cmd.Stats(); s.Calls+s.Rejected > 0 {
			micros := s.Time.Microseconds()
			r.add("cmdstat_"+cmd.Name, fmt.Sprintf("calls=%d,usec=%d,usec_per_call=%.2f,rejected_calls=%d,failed_calls=%d",
				s.Calls, micros, float64(micros)/float64(max(s.Calls, 1)), s.Rejected, s.Failed))
		}
	}
}

func errorStatsInfo(_ *call, r *report) {
	for _, code := range slices.Sorted(maps.Keys(r.stats.ErrorsByCode)) {
		r.add("errorstat_"+code, fmt.Sprint("count=", r.stats.ErrorsByCode[code]))
	}
}

func modulesInfo(_ *call, r *report) {
	for _, m := range builtInModules() {
		r.add("module", fmt.Sprintf("name=%s,ver=%d,api=1,filters=0,usedby=[],using=[],options=[]", m.name, m.version))
	}
}

func policiesInfo(c *call, r *report) {
	r.add("policies", len(c.Engine.Policies().All()))
	r.add("total_shadow_refusals", c.Engine.Totals().ShadowRefused.Load())
	if status, exists := c.Engine.PolicyFile(); exists {
		r.watched("policy_file", status)
	}
	if status, exists := c.Engine.RatelimitFiles(); exists {
		set := c.Engine.Domains()
		r.add("ratelimit_domains", len(set.All()))
		r.add("ratelimit_limits", set.LimitCount())
		r.watched("ratelimit_config", status)
	}
}

func (r *report) watched(prefix string, status reload.Status) {
	r.add(prefix+"_version", status.Version)
	r.add(prefix+"_last_load_time", status.LoadedAt.Unix())
	r.flag(prefix+"_failing", status.Fault != nil)
}

func keyspaceInfo(c *call, r *report) {
	inEveryDB(c, func() {
		if stats := c.Tx.Stats(); stats.Keys > 0 {
			r.add("db"+strconv.Itoa(c.Tx.DB),
				fmt.Sprintf("keys=%d,expires=%d,avg_ttl=%d,subexpiry=0", stats.Keys, stats.Expiring, c.Tx.AverageTTL()))
		}
	})
}

package commands

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cellserver/cellserver/internal/version"
)

func infoCommands() []command {
	return []command{
		{name: "info", arity: -1, flags: anyTime | allShards, acl: aclDangerous, run: info,
			syntax: "[section [section ...]]", summary: "Reports on the server."},
	}
}

// A report is the text of INFO.
type report struct{ strings.Builder }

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
		write func(*report)
	}{
		{"Server", c.serverInfo},
		{"Clients", c.clientsInfo},
		{"Memory", c.memoryInfo},
		{"Persistence", c.persistenceInfo},
		{"Stats", c.statsInfo},
		{"Replication", c.replicationInfo},
		{"CPU", cpuInfo},
		{"Modules", modulesInfo},
		{"Commandstats", c.commandStatsInfo},
		{"Errorstats", c.errorStatsInfo},
		{"Cluster", func(r *report) { r.add("cluster_enabled", 0) }},
		{"Keyspace", c.keyspaceInfo},
	}
	asked := func(name string) bool {
		return slices.ContainsFunc(c.args[1:], func(arg []byte) bool { return is(arg, name) })
	}
	c.meter.flush(c.engine)
	usual, all := len(c.args) == 1 || asked("default"), asked("all") || asked("everything")
	var r report
	for _, section := range sections {
		if all || usual && section.title != "Commandstats" || asked(strings.ToLower(section.title)) {
			if r.Len() > 0 {
				r.WriteString("\r\n")
			}
			r.WriteString("# " + section.title + "\r\n")
			section.write(&r)
		}
	}
	c.out.Verbatim(r.String())
	return nil
}

func (c *call) serverInfo(r *report) {
	uptime := int64(time.Since(c.engine.started).Seconds())
	r.add("redis_version", version.Redis)
	r.add("cellserver_version", version.Cellserver)
	r.add("redis_mode", "standalone")
	r.add("os", runtime.GOOS+" "+runtime.GOARCH)
	r.add("arch_bits", strconv.IntSize)
	r.add("go_version", runtime.Version())
	r.add("process_id", os.Getpid())
	r.add("run_id", c.engine.runID)
	r.add("tcp_port", c.settings().Port)
	r.add("server_time_usec", c.tx.Now()/int64(time.Microsecond))
	r.add("uptime_in_seconds", uptime)
	r.add("uptime_in_days", uptime/(24*60*60))
	r.add("config_file", c.settings().File)
}

func (c *call) clientsInfo(r *report) {
	connected, _ := c.engine.sessions.counts()
	r.add("connected_clients", connected)
	r.add("maxclients", c.settings().MaxClients)
	r.add("blocked_clients", c.engine.stats.blockedClients.Load())
	trackers, _, _ := c.engine.tracking.counts()
	r.add("tracking_clients", trackers)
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

func (c *call) statsInfo(r *report) {
	stats := &c.engine.stats
	_, connections := c.engine.sessions.counts()
	_, expired := c.tx.Totals()
	r.add("total_connections_received", connections-c.engine.usage.connectionsBefore.Load())
	r.add("total_commands_processed", stats.commands.Load())
	r.add("total_net_input_bytes", stats.bytesIn.Load())
	r.add("total_net_output_bytes", stats.bytesOut.Load())
	r.add("evicted_keys", c.engine.keyspace.Evicted()-c.engine.usage.evictedBefore.Load())
	r.add("rejected_connections", c.engine.connections.rejected.Load())
	r.add("client_query_buffer_limit_disconnections", c.engine.connections.oversized.Load())
	r.add("expired_keys", expired-c.engine.usage.expiredBefore.Load())
	r.add("instantaneous_ops_per_sec", c.engine.usage.perSecond.Load())
	r.add("keyspace_hits", c.engine.usage.hits.Load())
	r.add("keyspace_misses", c.engine.usage.misses.Load())
	channelCount, patternCount := c.engine.hub.counts()
	r.add("pubsub_channels", channelCount)
	r.add("pubsub_patterns", patternCount)
	_, trackedKeys, trackedPrefixes := c.engine.tracking.counts()
	r.add("tracking_total_keys", trackedKeys)
	r.add("tracking_total_prefixes", trackedPrefixes)
	syncs := c.engine.node.Status().SyncCounts
	r.add("sync_full", syncs.Full)
	r.add("sync_partial_ok", syncs.Partial)
	r.add("sync_partial_err", syncs.PartialRefused)
	r.add("client_output_buffer_limit_disconnections", stats.slowClients.Load()+syncs.TooSlow)
	r.add("total_error_replies", stats.errors.Load())
}

func modulesInfo(r *report) {
	for _, m := range builtInModules() {
		r.add("module", fmt.Sprintf("name=%s,ver=%d,api=1,filters=0,usedby=[],using=[],options=[]", m.name, m.version))
	}
}

func (c *call) keyspaceInfo(r *report) {
	c.inEveryDB(func() {
		if stats := c.tx.Stats(); stats.Keys > 0 {
			r.add("db"+strconv.Itoa(c.tx.DB),
				fmt.Sprintf("keys=%d,expires=%d,avg_ttl=%d,subexpiry=0", stats.Keys, stats.Expiring, c.tx.AverageTTL()))
		}
	})
}

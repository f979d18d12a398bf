package config

import (
	"math"
	"net/netip"
)

// gossipSettings are about how Redis's and Valkey's own clusters work inside.
func gossipSettings() []Setting {
	small, positive := between(0, math.MaxInt32), between(1, math.MaxInt32)
	return []Setting{
		foreign("cluster-allow-pubsubshard-when-down", "yes", yesOrNo()),
		foreign("cluster-allow-reads-when-down", "no", yesOrNo()),
		foreign("cluster-allow-replica-migration", "yes", yesOrNo()),
		foreign("cluster-announce-bus-port", "0", anyPort()),
		foreign("cluster-announce-client-ipv4", "", anyText().where(isAddress(netip.Addr.Is4), "Invalid IPv4 address")),
		foreign("cluster-announce-client-ipv6", "", anyText().where(isAddress(netip.Addr.Is6), "Invalid IPv6 address")),
		foreign("cluster-announce-client-port", "0", anyPort()),
		foreign("cluster-announce-client-tls-port", "0", anyPort()),
		foreign("cluster-announce-human-nodename", "", nodeName()),
		foreign("cluster-blacklist-ttl", "60", atLeast(math.MinInt64)),
		foreign("cluster-compatibility-sample-ratio", "0", between(0, 100)),
		foreign("cluster-config-file", "nodes.conf", anyText()).immutable(),
		foreign("cluster-config-save-behavior", "sync", oneOf("sync best-effort")),
		foreign("cluster-databases", "1", positive).immutable(),
		foreign("cluster-link-sendbuf-limit", "0", size(0)),
		foreign("cluster-manual-failover-timeout", "5000", positive),
		foreign("cluster-message-gossip-perc", "10", between(1, 100)).hidden(),
		foreign("cluster-migration-barrier", "1", small),
		foreign("cluster-node-timeout", "15000", atLeast(0)),
		foreign("cluster-ping-interval", "0", atLeast(0)).hidden(),
		foreign("cluster-port", "0", anyPort()).immutable(),
		foreign("cluster-replica-validity-factor cluster-slave-validity-factor", "10", small),
		foreign("cluster-require-full-coverage", "yes", yesOrNo()),
		foreign("cluster-slot-migration-handoff-max-lag-bytes", "1048576", size(0)),
		foreign("cluster-slot-migration-log-max-len", "1000", atLeast(0)),
		foreign("cluster-slot-migration-max-archived-tasks", "32", positive).hidden(),
		foreign("cluster-slot-migration-sync-buffer-drain-timeout", "60000", atLeast(0)).hidden(),
		foreign("cluster-slot-migration-write-pause-timeout", "10000", atLeast(0)),
		foreign("cluster-slot-stats-enabled", "no", someOf("no yes cpu net mem")),
		foreign("slot-migration-max-failover-repl-bytes", "0", sizeOrUnlimited()),
	}
}

package config

// Redis's settings that have no effect here, by the form of their values.
const (
	ignoredSwitches = `
		activedefrag activerehashing always-show-logo aof-rewrite-incremental-fsync aof-timestamp-enabled
		aof-use-rdb-preamble cluster-allow-pubsubshard-when-down cluster-allow-reads-when-down
		cluster-allow-replica-migration cluster-replica-no-failover cluster-require-full-coverage
		cluster-slave-no-failover crash-log-enabled crash-memcheck-enabled daemonize disable-thp dynamic-hz
		io-threads-do-reads jemalloc-bg-thread key-memory-histograms latency-tracking lazyfree-lazy-eviction
		lazyfree-lazy-expire lazyfree-lazy-server-del lazyfree-lazy-user-del lazyfree-lazy-user-flush
		lua-replicate-commands no-appendfsync-on-rewrite rdb-del-sync-files rdb-save-incremental-fsync rdbchecksum
		rdbcompression repl-disable-tcp-nodelay replica-ignore-disk-write-errors replica-ignore-maxmemory
		replica-lazy-flush set-proc-title slave-ignore-maxmemory slave-lazy-flush syslog-enabled tls-cluster
		tls-prefer-server-ciphers vset-force-single-threaded-execution`
	ignoredNumbers = `
		acllog-max-len active-defrag-cycle-max active-defrag-cycle-min active-defrag-ignore-bytes
		active-defrag-max-scan-fields active-defrag-threshold-lower active-defrag-threshold-upper active-expire-effort
		aof-load-corrupt-tail-max-size array-slice-size array-sparse-kmax array-sparse-kmin cf-bucket-size
		cf-expansion-factor cf-initial-size cf-max-expansions cf-max-iterations cluster-announce-bus-port
		cluster-announce-port cluster-announce-tls-port cluster-compatibility-sample-ratio cluster-link-sendbuf-limit
		cluster-migration-barrier cluster-node-timeout cluster-port cluster-replica-validity-factor
		cluster-slave-validity-factor cluster-slot-migration-handoff-max-lag-bytes
		cluster-slot-migration-write-pause-timeout hash-max-listpack-entries hash-max-listpack-value
		hash-max-ziplist-entries hash-max-ziplist-value hll-sparse-max-bytes hz io-threads list-compress-depth
		list-max-listpack-size list-max-ziplist-entries list-max-ziplist-size list-max-ziplist-value lookahead
		max-new-connections-per-cycle max-new-tls-connections-per-cycle maxmemory-eviction-tenacity
		repl-diskless-sync-delay repl-diskless-sync-max-replicas replica-full-sync-buffer-limit set-max-intset-entries
		set-max-listpack-entries set-max-listpack-value slowlog-entry-max-argc slowlog-entry-max-string-len
		stream-idmp-duration stream-idmp-maxsize stream-node-max-bytes stream-node-max-entries tcp-backlog
		tls-session-cache-size tls-session-cache-timeout zset-max-listpack-entries zset-max-listpack-value
		zset-max-ziplist-entries zset-max-ziplist-value`
	ignoredWords = `
		aof-rewrite-cpulist aof_rewrite_cpulist appendfilename bgsave-cpulist bgsave_cpulist bind-source-addr
		bio-cpulist bio_cpulist cluster-announce-hostname cluster-announce-human-nodename cluster-announce-ip
		cluster-config-file cluster-preferred-endpoint-type enable-module-command enable-protected-configs
		locale-collate oom-score-adj proc-title-template propagation-error-behavior repl-diskless-load
		sanitize-dump-payload server-cpulist server_cpulist syslog-facility syslog-ident tls-dh-params-file`
	ignoredLists = `
		cluster-slot-stats-enabled ignore-warnings latency-tracking-info-percentiles oom-score-adj-values`
)

// redisDefaults holds the settings that guard, bound or locate something, or
// that clients rely on. Ignoring any other value than this would do harm.
func redisDefaults() map[string]string {
	return map[string]string{
		"acl-pubsub-default":       "resetchannels",
		"aof-load-truncated":       "yes",
		"appenddirname":            "appendonlydir",
		"cluster-enabled":          "no",
		"hide-user-data-from-log":  "no",
		"maxmemory-clients":        "0",
		"notify-keyspace-events":   "",
		"proto-max-bulk-len":       "536870912",
		"shutdown-on-sigint":       "default",
		"shutdown-on-sigterm":      "default",
		"socket-mark-id":           "0",
		"tls-auth-clients-user":    "off",
		"tls-ciphers":              "",
		"tls-ciphersuites":         "",
		"tls-client-key-file-pass": "",
		"tls-key-file-pass":        "",
		"tls-session-caching":      "yes",
	}
}

package config

import "math"

// valkeySettings are those that Redis lacks.
func valkeySettings() []Setting {
	small := between(0, math.MaxInt32)
	return []Setting{
		foreign("active-defrag-cycle-us", "500", between(0, 100000)),
		foreign("availability-zone", "", anyText()),
		foreign("commandlog-large-reply-max-len", "128", atLeast(0)),
		foreign("commandlog-large-request-max-len", "128", atLeast(0)),
		foreign("commandlog-reply-larger-than", "1048576", atLeast(-1)),
		foreign("commandlog-request-larger-than", "1048576", atLeast(-1)),
		foreign("debug-context", "", anyText()).hidden(),
		foreign("dual-channel-replication-enabled", "no", yesOrNo()),
		foreign("enable-debug-assert", "no", yesOrNo()).immutable().hidden(),
		foreign("events-per-io-thread", "2", small).hidden(),
		foreign("extended-redis-compatibility", "no", yesOrNo()),
		foreign("io-threads-always-active", "no", yesOrNo()).hidden(),
		foreign("log-format", "legacy", oneOf("legacy logfmt json")),
		foreign("log-timestamp-format", "legacy", oneOf("legacy iso8601 milliseconds")),
		foreign("min-io-threads-avoid-copy-reply", "7", small).hidden(),
		foreign("min-string-size-avoid-copy-reply", "16384", small).hidden(),
		foreign("min-string-size-avoid-copy-reply-threaded", "65536", small).hidden(),
		foreign("mptcp", "no", yesOrNo()).immutable(),
		foreign("rdma-bind", "", anyText().inManyWords()),
		foreign("rdma-completion-vector", "-1", between(-1, 1024)).immutable(),
		foreign("rdma-rx-size", "1048576", between(64<<10, 16<<20)).immutable(),
		foreign("repl-mptcp", "no", yesOrNo()).immutable(),
		foreign("tls-auto-reload-interval", "0", small),
	}
}

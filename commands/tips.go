package commands

// routingTips tell a cluster's client where to send a command, and how to merge the replies.
// They are Redis's, in its order.
func routingTips(name string) []string {
	const (
		varies    = "nondeterministic_output"
		unordered = "nondeterministic_output_order"

		toNodes      = "request_policy:all_nodes"
		toShards     = "request_policy:all_shards"
		toKeysShards = "request_policy:multi_shard"
		toSpecial    = "request_policy:special"

		allSucceed  = "response_policy:all_succeeded"
		oneSucceeds = "response_policy:one_succeeded"
		sum         = "response_policy:agg_sum"
		least       = "response_policy:agg_min"
		logicalAnd  = "response_policy:agg_logical_and"
		special     = "response_policy:special"
	)
	switch name {
	case "dump", "ttl", "pttl", "time", "lastsave", "client|info", "client|list",
		"hrandfield", "hscan", "spop", "srandmember", "sscan", "zrandmember", "zscan",
		"object|encoding", "object|freq", "object|idletime", "object|refcount",
		"cluster|getkeysinslot", "cluster|info", "cluster|myshardid",
		"cluster|nodes", "cluster|replicas", "cluster|shards", "cluster|slaves", "cluster|slots":
		return []string{varies}
	case "hgetall", "hkeys", "hvals", "sdiff", "sinter", "smembers", "sunion",
		"command", "command|docs", "command|info", "command|list", "function|list", "module|list":
		return []string{unordered}
	case "mget":
		return []string{toKeysShards}
	case "mset", "msetex":
		return []string{toKeysShards, allSucceed}
	case "del", "exists", "touch", "unlink":
		return []string{toKeysShards, sum}
	case "ping", "flushall", "flushdb", "function|delete", "function|flush", "function|load", "function|restore":
		return []string{toShards, allSucceed}
	case "function|kill", "script|kill":
		return []string{toShards, oneSucceeds}
	case "dbsize":
		return []string{toShards, sum}
	case "wait", "waitaof":
		return []string{toShards, least}
	case "script|exists":
		return []string{toShards, logicalAnd}
	case "keys":
		return []string{toShards, unordered}
	case "randomkey":
		return []string{toShards, special, varies}
	case "info", "function|stats":
		return []string{varies, toShards, special}
	case "scan":
		return []string{varies, toSpecial, special}
	case "acl|deluser", "acl|save", "acl|setuser", "client|setinfo", "client|setname",
		"config|resetstat", "config|rewrite", "config|set", "script|flush", "script|load", "slowlog|reset":
		return []string{toNodes, allSucceed}
	case "latency|reset":
		return []string{toNodes, sum}
	case "latency|histogram", "latency|latest":
		return []string{varies, toNodes, special}
	case "slowlog|get":
		return []string{toNodes, varies}
	case "slowlog|len":
		return []string{toNodes, sum, varies}
	}
	return nil
}

func describeTips(c *call, name string) {
	tips := routingTips(name)
	c.Out.Set(len(tips))
	for _, tip := range tips {
		c.Out.BulkString(tip)
	}
}

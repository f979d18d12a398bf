package clients_test

import (
	"testing"
	"time"
)

// A clusterClient is a library's Cluster client, used as an application would use it. Any goroutine may call it.
type clusterClient interface {
	increment(key string) (int64, error)
	// limit sends a command that the library does not know. The key is among the words too.
	limit(key string, words ...string) ([]int64, error)
	// These increment each of the keys, and return the counts.
	pipeline(keys []string) ([]int64, error)
	transaction(keys []string) ([]int64, error)
	script(keys []string) ([]int64, error)
	// These are for shard channels. A subscription may begin after subscribe has returned.
	subscribe(channel string, hear func(text string)) error
	publish(channel, text string) error
}

const incrementBoth = `return {redis.call('INCR', KEYS[1]), redis.call('INCR', KEYS[2])}`

// resubscribePause keeps a subscriber from spinning while its channel has no node.
const resubscribePause = 50 * time.Millisecond

type clusterLibrary struct {
	name    string
	connect func(t *testing.T, addrs []string) clusterClient
	// pipelinesToOneNode is true of a library that refuses a pipeline whose keys are on several.
	pipelinesToOneNode bool
	// stallsTransactions is true of one that sleeps for seconds before it repeats a transaction, which the test has no time for.
	stallsTransactions bool
	// ownFailure is part of an error that the library also causes in a planned change of a real Redis Cluster.
	ownFailure string
	// lookupFailure is part of the error of a library that asks one node for the keys of CL.LIMIT, once that node is gone.
	lookupFailure string
}

var clusterLibraries = []clusterLibrary{
	{name: "go-redis", connect: connectGoRedisCluster},
	{name: "rueidis", connect: connectRueidisCluster},
	{name: "ioredis", connect: connectFromNode("cluster/ioredis.js"), pipelinesToOneNode: true},
	{name: "node-redis", connect: connectFromNode("cluster/node-redis.js"), ownFailure: "DisconnectsClientError"},
	{name: "redis-py", connect: connectRedisPy, stallsTransactions: true, lookupFailure: "Connection refused"},
}

func connectFromNode(file string) func(*testing.T, []string) clusterClient {
	return func(t *testing.T, addrs []string) clusterClient {
		return startChildClient(t, needNodeProject(t), "node", file, addrs)
	}
}

func connectRedisPy(t *testing.T, addrs []string) clusterClient {
	need(t, "python3", "-c", "import redis; assert redis.VERSION >= (7,), redis.VERSION")
	return startChildClient(t, copyOf(t, "python"), "python3", "redis_py_cluster.py", addrs)
}

package commands

var hashAndSetExamples = []string{
	"HSET K a 2 x 1", "HMSET K x 1", "HSETNX K x 1", "HDEL K a", "HDEL K a b", "HINCRBY K a 1", "HINCRBYFLOAT K a 0.1",
	"SADD K a x", "SREM K a", "SREM K a b c", "SPOP K", "SPOP K 2", "SPOP K 9",
	"ZADD K 5 a 6 x", "ZADD K GT INCR 0.1 a", "ZINCRBY K 0.1 a", "ZREM K a", "ZREM K a b", "ZREMRANGEBYSCORE K (1 +inf",
	"ZREMRANGEBYRANK K 0 0", "ZPOPMIN K", "ZPOPMAX K 9",
}

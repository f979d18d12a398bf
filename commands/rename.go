package commands

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/config"
)

const maxCommandName = 256

// rename changes the names by which clients and scripts call commands.
func (t *table) rename(renames []config.Rename) error {
	if len(renames) == 0 {
		return nil
	}
	t.callable = maps.Clone(t.byName)
	for _, r := range renames {
		if err := t.move(lowerASCII(r.From), lowerASCII(r.To)); err != nil {
			return fmt.Errorf("%s: %w", r.Where, err)
		}
	}
	return nil
}

func (t *table) move(from, to string) error {
	cmd := t.callable[from]
	delete(t.callable, from)
	switch {
	case cmd == nil && !slices.Contains(strings.Fields(otherRedisCommands), from):
		return fmt.Errorf("no such command as %.64q", from)
	case t.callable[to] != nil:
		return errors.New("the new name is taken")
	case len(to) > maxCommandName:
		return fmt.Errorf("the new name is longer than %d bytes", maxCommandName)
	case cmd != nil && to != "":
		t.callable[to] = cmd
	}
	return nil
}

// findLogged is find for a log. Ours has the original names, and Redis's the new ones.
func (t *table) findLogged(args [][]byte) *command {
	if cmd := findAmong(t.byName, args); cmd != nil {
		return cmd
	}
	return t.find(args)
}

func lowerASCII(name string) string {
	lower := []byte(name)
	for i, b := range lower {
		lower[i] = toLower(b)
	}
	return string(lower)
}

// otherRedisCommands may be renamed though they are not served. Any other name
// is a mistake, which would leave the intended command exposed.
const otherRedisCommands = `
	acl arcount ardel ardelrange arget argetrange argrep arinfo arinsert arlastitems arlen armget armset arnext arop
	arring arscan arseek arset asking blmove blmpop blpop brpop brpoplpush bzmpop bzpopmax bzpopmin decr decrby expire
	expireat expiretime failover fcall fcall_ro function geoadd geodist geohash geopos georadius georadius_ro
	georadiusbymember georadiusbymember_ro geosearch geosearchstore hexpire hexpireat hexpiretime hgetdel hgetex
	hotkeys hpersist hpexpire hpexpireat hpexpiretime hpttl hrandfield hsetex httl incr incrby incrbyfloat increx
	latency lcs lindex linsert llen lmove lmpop lolwut lpop lpos lpush lpushx lrange lrem lset ltrim memory migrate
	monitor msetex object pexpire pexpireat pexpiretime pfadd pfcount pfdebug pfmerge pfselftest psync pttl readonly
	readwrite replconf replicaof restore-asking role rpop rpoplpush rpush rpushx sdiff sdiffstore sinter sintercard
	sinterstore slaveof slowlog smove sort sort_ro spublish srandmember ssubscribe sunion sunionstore sunsubscribe
	swapdb sync trimslots ttl vadd vcard vdim vemb vgetattr vinfo vismember vlinks vrandmember vrange vrem vsetattr
	vsim wait waitaof xack xackdel xadd xautoclaim xcfgset xclaim xdel xdelex xgroup xidmprecord xinfo xlen xnack
	xpending xrange xread xreadgroup xrevrange xsetid xtrim zadd zcard zcount zdiff zdiffstore zincrby zinter
	zintercard zinterstore zlexcount zmpop zmscore zpopmax zpopmin zrandmember zrange zrangebylex zrangebyscore
	zrangestore zrank zrem zremrangebylex zremrangebyrank zremrangebyscore zrevrange zrevrangebylex zrevrangebyscore
	zrevrank zscan zscore zunion zunionstore`

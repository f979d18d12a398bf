package compat_test

import "testing"

func TestACLRulesAsInRedis(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, protocol int) {
		p := runBoth(t).compare(t, protocol).connect()
		p.same("ACL WHOAMI", "ACL GETUSER default", "ACL GETUSER a", "ACL SETUSER a", "ACL LIST", `ACL SETUSER "a b"`)
		for _, rules := range []string{
			"on >p >q <q ~a* %R~b* %W~c* %w~b* &x +@read -get +config|get +GET +select|0 -@hash +client -client|id +client",
			"+nope", "+@nope", "+config|nope", "-select|0", "+config|get|x", "+get|", "off bad", `""`, "%X~a", "%~a", `"~a b"`,
			"allkeys ~a", "allchannels &a", "+xadd -@geo +function|list -select", "nopass resetkeys %RW~* allcommands -@dangerous",
			"skip-sanitize-payload resetpass resetkeys resetchannels nocommands", "reset",
		} {
			p.same("ACL SETUSER a "+rules, "ACL GETUSER a", "ACL LIST")
		}
		p.same("ACL USERS", "ACL DELUSER a default", "ACL DELUSER a a b", "ACL CAT nope", "ACL CAT a b", "CLIENT KILL USER a")
		p.send(unordered, "ACL", "CAT", "TRANSACTION")
		p.same("ACL SETUSER default -keys >old", "CONFIG SET requirepass new", "ACL LIST", "AUTH old", "AUTH new", "KEYS *",
			"ACL SETUSER default off", "PING", "RESET", "PING", "AUTH new")
	})
}

func TestACLEnforcedAsInRedis(t *testing.T) {
	p := runBoth(t).compare(t, 2).connect()
	p.same("ACL SETUSER u on >p +@all -@hash +hlen -incr -client +client|getname -select +select|0 ~a* %R~r* %W~w* &c*",
		"AUTH u wrong", "AUTH u p", "ACL WHOAMI", "INCR a", "HGET a f", "HLEN a", "CLIENT ID", "CLIENT GETNAME", "SELECT 1", "SELECT 0",
		"PUBLISH c1 m", "PUBLISH d m", "SUBSCRIBE c d", "PSUBSCRIBE cc*")
	for _, key := range []string{"a", "r", "w", "x"} {
		p.same("SET "+key+" 1", "SET "+key+" 1 GET", "GET "+key, "STRLEN "+key, "MGET a "+key, "MSET a 1 "+key+" 2", "GETDEL "+key,
			"COPY "+key+" a2", "COPY a "+key+"3", "BITFIELD "+key+" GET u8 0", "BITFIELD "+key+" SET u8 0 1", "DELEX "+key+" IFEQ 5",
			"WATCH "+key, "UNWATCH", `EVAL "return 1" 1 `+key, `EVAL_RO "return 1" 1 `+key,
			`EVAL "return redis.call('get', ARGV[1])" 0 `+key, `EVAL "return redis.acl_check_cmd('del', ARGV[1])" 0 `+key)
	}
	p.same(`EVAL "return redis.pcall('incr', 'a')" 0`, `EVAL "return redis.call('publish', 'd', 'm')" 0`,
		"MULTI", "SET a 1", "GET x", "EXEC",
		"MULTI", "ACL SETUSER u -get resetchannels", "GET a", "SET a 2", "PUBLISH c m", "PING", "EXEC",
		"ACL SETUSER u -exec", "MULTI", "PING", "EXEC", "ACL SETUSER u -@all", "PING", "AUTH default x", "PING")
}

package persistence_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// testdata/release-0.2.0 stands for the folders that users have, so neither it nor what is expected of it may change.
// It holds what that release added. Its keys were written at epoch, and its server stopped at version1Stopped.

// release020Meanings holds in database 0, which is in the log's base, and in database 1, which is only in its frames.
// None of these changes a key.
var release020Meanings = map[string]string{
	"CL.INFO quota": "kind QUOTA rules [[kind QUOTA limit 9 remaining 5 spent 4 reset_after_ms 1205990000" +
		" calendar MONTH TZ Europe/Berlin STARTS 15]] overrides []",
	"CL.INFO leases": "kind CONCURRENT rules [[kind CONCURRENT limit 5 remaining 2 spent 3 reset_after_ms 50000 period_ms 30000" +
		" leases [[id b cost 1 age_ms 10000 expires_after_ms 20000] [id a cost 2 age_ms 10000 expires_after_ms 50000]]]] overrides []",
	"CL.INFO penalty": "kind FIXED rules [[kind FIXED remaining 0 spent 1 reset_after_ms 80000 penalty_remaining_ms 80000 last_penalty_ms 90000]] overrides []",
	"CL.INFO debt":    "kind BUCKET rules [[kind BUCKET spent 14 reset_after_ms 80000 count 10 period_ms 60000]] overrides []",
	"CL.INFO overridden": "kind POLICY rules [] overrides [[kind BLOCK expires_after_ms 30000] [kind EXEMPT expires_after_ms 40000]" +
		" [kind RULE name monthly rule QUOTA 7 DAY expires_after_ms 60000] [kind POLICY name free expires_after_ms -1]]",
	"CL.CHECK subject free ID next PEEK": "0 -1 0 4102444810000" +
		" [[tokens 0 1000 799 -1 20100] [monthly 0 5000 4649 -1 2674790000] [running 0 4 2 -1 120000] [logins 0 5 3 -1 50000]]",

	"CF.DEBUG cuckoo":                       "bktsize:2 buckets:2 items:9 deletes:0 filters:2 max_iterations:7 expansion:2",
	"CF.MEXISTS cuckoo a b c d e f g h i j": "1 0 1 1 1 1 1 1 1 0",
	"PEXPIRETIME cuckoo":                    "4102448400000",
	"CF.DEBUG cuckoo:compacted":             "bktsize:2 buckets:2 items:19 deletes:0 filters:5 max_iterations:20 expansion:1",
	"CF.MEXISTS cuckoo:compacted a b k t u": "0 1 1 1 0",

	"CL.SEEN seen 60000 0.001 PEEK ITEMS a b c":        "1 1 0",
	"CL.SEEN seen:loaded 60000 0.001 PEEK ITEMS a b c": "1 1 0",

	"GET sparse":           "HYLL\x01\x00\x00\x00\x03\x00\x00\x00\x00\x00\x00\x00\x60\xf3\x80\x50\xb1\x84\x4b\xfb\x80\x42\x5a",
	"PFCOUNT sparse other": "4",
	"PFCOUNT merged none":  "4",
}

// release020Collections are the results of commands that 0.1.0 lacks, in the same two databases.
var release020Collections = map[string]string{
	"list": "list x c d e", "list:moved": "list f a", "list:sorted": "list x e d c",
	"set": "set b c", "set:other": "set a c d", "set:union": "set a b c d", "set:inter": "set c", "set:diff": "set b",
	"zset": "zset b 0 c 0", "zset:other": "zset c 2", "zset:range": "zset b 0", "zset:union": "zset b 0 c 6",
	"hash": "hash b 2", "string": "string v, until 4102444850000",
}

func TestAFolderOfRelease020Opens(t *testing.T) {
	for name, removed := range map[string][]string{"whole": nil, "log alone": {"dump.rdb"}, "snapshot alone": {"cellserver-log"}} {
		t.Run(name, func(t *testing.T) {
			dir := copyFixture(t, "testdata/release-0.2.0", removed)
			s := startOnDisk(t, filepath.Join(dir, "cellserver.conf"), "--dir", dir, "--save", "")
			s.expect("SELECT 2\nDBSIZE\nSELECT 1\nDBSIZE", "+OK :0 +OK :29")
			s.expectRelease020Keys()
			s.expect("SELECT 0\nDBSIZE", "+OK :34")
			s.expectRelease020Keys()
			s.expectRelease020GatewayKeys()
			s.expect("STRLEN dense\nPFCOUNT dense", ":12304 :3004")
			s.expect("FCALL restored 0\nFCALL replaced 0", "from a dump $3 new")
			s.expect("INFO memory", " number_of_libraries:2 ")
		})
	}
}

func (c *client) expectRelease020Keys() {
	c.t.Helper()
	for command, want := range release020Meanings {
		c.expectNested(command, want)
	}
	for key, want := range release020Collections {
		if got := c.describe(key); got != want {
			c.t.Errorf("%s\n got: %s\nwant: %s", key, got, want)
		}
	}
	for _, key := range []string{"cuckoo", "cuckoo:loaded", "cuckoo:restored"} {
		older, newer := c.ask("CF.SCANDUMP "+key+" 1").Texts(), c.ask("CF.SCANDUMP "+key+" 5").Texts()
		if got, want := fmt.Sprintf("%x %x", older[1], newer[1]), "cb4bc4c4 000000bca9151c06"; got != want {
			c.t.Errorf("the slots of %s are %s, want %s", key, got, want)
		}
	}
}

// Alice's requests came before the log's base was saved, and Bob's after.
func (c *client) expectRelease020GatewayKeys() {
	c.t.Helper()
	for _, user := range []string{"alice", "bob"} {
		c.expectNested("CL.INFO gateway:api:key:"+user, "kind POLICY policy api"+
			" rules [[name requests kind SLIDING rule SLIDING 60 1m limit 60 remaining 59 spent 1 reset_after_ms 56000]] overrides []")
		c.expectNested("CL.INFO ratelimit:shop:hour:user="+user, "kind FIXED rules [[kind FIXED spent 3 reset_after_ms 3590000]] overrides []")
	}
}

// expectNested compares a whole reply, with brackets around each array inside it.
func (c *client) expectNested(command, want string) {
	c.t.Helper()
	if got := spellNested(c.ask(command)); got != want {
		c.t.Errorf("%s\n got: %q\nwant: %q", command, got, want)
	}
}

func spellNested(reply testkit.Reply) string {
	parts := reply.Texts()
	for i, item := range reply.Items {
		if item.Kind == '*' {
			parts[i] = "[" + spellNested(item) + "]"
		}
	}
	return reply.Text + strings.Join(parts, " ")
}

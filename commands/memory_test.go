package commands

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/engine"
)

func TestWhenFullOnlyExistingLimitersGoOn(t *testing.T) {
	const oom = "-" + string(engine.ErrOOM)
	c := newLoneClient(t)
	c.do("CL.THROTTLE old 1 1 60\nCL.LIMIT 1 window FIXED 2 1000\nCONFIG SET maxmemory 1")
	c.expect("CL.THROTTLE old 1 1 60\nCL.THROTTLE old 1 1 60", "*5 :0 :2 :0 :-1 :120 *5 :1 :2 :0 :60 :120")
	if got := c.do("CL.LIMIT 1 window FIXED 2 1000"); !strings.HasPrefix(got, "*7\r\n:0\r\n:2\r\n:0") {
		t.Errorf("got %q", got)
	}
	for _, line := range []string{
		"CL.THROTTLE new 1 1 60", "CL.LIMIT 1 new FIXED 2 1000", "SET k v", "BF.ADD f a", `EVAL "#!lua\nreturn 1" 0`,
		`EVAL "return redis.pcall('set', 'k', 1)" 0`, `EVAL "return redis.pcall('cl.throttle', 'new', 1, 1, 60)" 0`,
	} {
		c.expect(line, oom)
	}
	c.expect("MULTI\nCL.THROTTLE new 1 1 60\nEXEC", "+OK +QUEUED *1 "+oom)
	c.expect("DBSIZE\nDEL old window\nSET k v", ":2 :2 +OK")
	c.expect(`EVAL "#!lua flags=allow-oom\nreturn redis.call('set', 'j', 1)" 0`, "+OK")
}

func TestEachPolicyKeepsWhatItShould(t *testing.T) {
	const kept, flood = 40, 6000
	for policy, c := range map[string]struct{ set, use string }{
		"allkeys-lru":     {"SET kept%d v", "GET kept%d"},
		"allkeys-lfu":     {"SET kept%d v", "GET kept%d"},
		"allkeys-lrm":     {"SET kept%d v", "SET kept%d w"},
		"volatile-lru":    {"SET kept%d v EX 100000", "TOUCH kept%d"},
		"volatile-ttl":    {"SET kept%d v EX 900000", ""},
		"volatile-random": {"SET kept%d v", ""},
		"allkeys-random":  {"", ""},
	} {
		client := newLoneClient(t, "--maxmemory", "50kb", "--maxmemory-policy", policy, "--maxmemory-samples", "16")
		eachKept := func(format string) (replies string) {
			for i := 0; i < kept && format != ""; i++ {
				replies += client.do(fmt.Sprintf(format, i))
			}
			return replies
		}
		eachKept(c.set)
		for i := range flood {
			if i%100 == 0 {
				_ = client.engine.AdvanceClock(time.Second)
				eachKept(c.use)
			}
			client.expect(fmt.Sprintf("SELECT %d\nSET flood%d v EX 100000\nSELECT 0", i%3, i), "+OK +OK +OK")
		}
		ks := client.engine.inner().Keyspace()
		if left := strings.Count(eachKept("EXISTS kept%d"), ":1"); c.set != "" && left != kept || ks.Used() > 51<<10 || ks.Evicted() < flood/2 {
			t.Errorf("%s: %d of %d kept, %d bytes used, %d evicted", policy, left, kept, ks.Used(), ks.Evicted())
		}
	}
}

func TestAVolatilePolicyFindsTheLastKeysThatExpire(t *testing.T) {
	c := newLoneClient(t, "--maxmemory-policy", "volatile-lru")
	for i := range 20_000 {
		c.do(fmt.Sprint("SET ", i, " v"))
	}
	c.do("SET rare v EX 100\nCONFIG SET maxmemory 1")
	effects := captureEffects(c.engine)
	c.expect("SET k v\nDBSIZE", "-"+string(engine.ErrOOM)+" :20000")
	if effects() != "[DEL rare]" {
		t.Error("the eviction is not in the log")
	}
}

func TestObjectAndMemoryUsage(t *testing.T) {
	c := newLoneClient(t)
	c.do("SET n 12\nSET s text\nSADD ints 1\nHSET h f " + strings.Repeat("v", 1000))
	c.expect("OBJECT ENCODING n\nOBJECT ENCODING s\nOBJECT ENCODING ints\nOBJECT ENCODING h\nOBJECT ENCODING none",
		"$3 int $6 embstr $6 intset $9 hashtable $-1")
	if size := c.ask("MEMORY", "USAGE", "h", "SAMPLES", "0").Int; size < 1000 || size > 2000 {
		t.Errorf("the hash takes %d bytes", size)
	}
	_ = c.engine.AdvanceClock(time.Minute)
	c.expect("TYPE s\nTTL s\nOBJECT IDLETIME s\nSTRLEN s\nOBJECT IDLETIME s", "+string :-1 :60 :4 :0")
	c.expect("CONFIG SET maxmemory-policy allkeys-lfu lfu-log-factor 0\nSET f 1\nGET f\nOBJECT FREQ f", "+OK +OK $1 1 :6")
	_ = c.engine.AdvanceClock(2 * time.Minute)
	c.expect("OBJECT FREQ f\nFLUSHALL", ":4 +OK")
	if c.engine.inner().Keyspace().Used() != 0 {
		t.Errorf("%d bytes are used by no keys", c.engine.inner().Keyspace().Used())
	}
}

func TestPipelinedSubcommandsAreToldApart(t *testing.T) {
	c := newLoneClient(t)
	c.expect("SET k v\nOBJECT ENCODING k\nOBJECT REFCOUNT k\nOBJECT IDLETIME k\nOBJECT",
		"+OK $6 embstr :1 :0 -ERR wrong number of arguments for 'object' command")
}

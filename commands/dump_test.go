package commands

import (
	"fmt"
	"testing"
)

func TestRestoreEffectsHaveAnAbsoluteExpiry(t *testing.T) {
	e := newTestEngine(t)
	c := newTestClient(t, e)
	c.expect("RPUSH list a\nSET text v", ":1 +OK")
	list, text := c.ask("DUMP", "list").Text, c.ask("DUMP", "text").Text
	effects := captureEffects(e)
	c.ask("RESTORE", "k", "5000", list, "IDLETIME", "7")
	at := c.ask("PEXPIRETIME", "k").Int
	c.ask("RESTORE", "k", "0", list)
	c.ask("RESTORE", "k", "5000", text, "REPLACE")
	c.ask("RESTORE", "k", "1", list, "REPLACE", "ABSTTL")
	c.ask("RESTORE", "k", "1", list, "ABSTTL")
	want := fmt.Sprintf("[RESTORE k %d %s REPLACE ABSTTL]\n[SET k v PXAT %[1]d]\n[DEL k]", at, list)
	if got := effects(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRestoreKeepsToTheFilterLimit(t *testing.T) {
	c := newLoneClient(t)
	c.expect("BF.RESERVE f 0.01 2000000\nCONFIG SET bf-max-filter-size 1mb", "+OK +OK")
	if got := c.ask("RESTORE", "copy", "0", c.ask("DUMP", "f").Text).Text; got != string(errFilterTooLarge) {
		t.Errorf("got %q", got)
	}
}

func TestRestoreNamesAnUnsupportedType(t *testing.T) {
	const emptyStream = "\x0f\x00\x00\x00\x00\x00\x09\x00\x1a\x05\xec\xe1\xcf\xdf\x23\x28"
	if got := newLoneClient(t).ask("RESTORE", "s", "0", emptyStream).Text; got != "ERR Bad data format: unsupported type: stream" {
		t.Errorf("got %q", got)
	}
}

func TestReplayedRestoreOutlivesAnExpiryThatIsLifted(t *testing.T) {
	e := newTestEngine(t)
	c := newTestClient(t, e)
	c.expect("RPUSH list a\nSET text v", ":1 +OK")
	payloads := map[string]string{"list2": c.ask("DUMP", "list").Text, "text2": c.ask("DUMP", "text").Text}
	tx, replay := e.inner().Keyspace().NewTx(), e.inner().NewReplayer()
	tx.BeginExclusive()
	tx.SetLoading(true)
	for key, payload := range payloads {
		for _, args := range [][][]byte{
			{[]byte("RESTORE"), []byte(key), []byte("1"), []byte(payload), []byte("ABSTTL")},
			{[]byte("PERSIST"), []byte(key)},
		} {
			if err := replay(tx, args); err != nil {
				t.Error(err)
			}
		}
	}
	tx.SetLoading(false)
	tx.Release()
	c.expect("EXISTS list2 text2", ":2")
}

func TestRestoreGivesTheUsageThatThePolicyKeeps(t *testing.T) {
	const eighteenDays = 18 * 24 * 3600
	for _, test := range []struct {
		policy, option, given, asked string
		want                         int64
	}{
		{"noeviction", "IDLETIME", "1000", "IDLETIME", 1000},
		{"allkeys-lru", "IDLETIME", "9223372036854775807", "IDLETIME", eighteenDays},
		{"allkeys-lru", "FREQ", "100", "IDLETIME", 0},
		{"allkeys-lfu", "FREQ", "255", "FREQ", 255},
		{"allkeys-lfu", "FREQ", "0", "FREQ", 0},
		{"allkeys-lfu", "IDLETIME", "1000", "FREQ", 5},
	} {
		c := newLoneClient(t, "--maxmemory-policy", test.policy)
		c.do("RPUSH list a\nSET text v\nCL.THROTTLE limiter 9 1 600")
		for _, key := range []string{"list", "text", "limiter"} {
			payload := c.ask("DUMP", key).Text
			// The second time there is a key to replace, whose own usage must not count.
			for range 2 {
				c.ask("RESTORE", key+"2", "0", payload, "REPLACE", test.option, test.given)
				if got := c.ask("OBJECT", test.asked, key+"2"); got.Wire != fmt.Sprintf(":%d\r\n", test.want) {
					t.Errorf("%v, for a %s: got %q", test, key, got.Wire)
				}
			}
		}
	}
}

package persistence_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/vfs"
)

// testdata/version1 stands for the folders that users have, so neither it nor what is expected of it may change.
// Its keys were written at epoch, and its server stopped at version1Stopped.
const version1Stopped = epoch + 10*int64(time.Second)

// version1EveryType is in database 0, which the log's base holds, and in database 1, which only its frames hold.
var version1EveryType = map[string]string{
	"string":           "string hello",
	"string:empty":     "string ",
	"string:\x00\xff":  "string \x00\r\n\xff",
	"string:expiring":  "string soon, until 4102444890000",
	"string:persisted": "string kept",
	"string:edited":    "string Hello, World",
	"string:long":      "string " + strings.Repeat("0123456789", 100),
	"number":           "string -9223372036854775807",
	"number:small":     "string 1",
	"number:float":     "string 10.5",
	"bits":             "string \x00\x40\x41",
	"renamed":          "string renamed",

	"hash":         "hash name Ada ratio 0.25 visits 3, until 4102448400000",
	"hash:large":   "hash " + numbered("f# v#", 619),
	"list":         "list a B c d",
	"list:copy":    "list a B c d",
	"list:large":   "list " + numbered("m#", 299),
	"set":          "set blue red",
	"set:restored": "set blue red",
	"set:integers": "set -5 3 70000",
	"set:large":    "set " + numbered("m#", 299),
	"zset":         "zset low -inf tenth 0.1 two 2 high inf",
	"zset:large":   "zset " + numbered("m# #.5", 299),

	"filter": "MBbloom-- size:3 bytes:16 bits:128 hashes:8 hashwidth:64 capacity:10 size:3 ratio:0.005" +
		" 1204000a005001202840208410c20901, until 4102452000000",
	"filter:scaled": "MBbloom-- size:10 bytes:8 bits:64 hashes:8 hashwidth:64 capacity:2 size:2 ratio:0.005" +
		" bytes:16 bits:128 hashes:9 hashwidth:64 capacity:6 size:6 ratio:0.0025" +
		" bytes:32 bits:256 hashes:10 hashwidth:64 capacity:18 size:2 ratio:0.00125" +
		" 0244208c10520921 1109c046c4412d12389040dd418d018f 0000080002020800600080100002040000010041000400100040020081000020",
	"filter:full": "MBbloom-- size:2 bytes:8 bits:64 hashes:10 hashwidth:64 capacity:2 size:2 ratio:0.001 0644248c18520921",

	"throttle":     "string 4102444824000000000, until 4102444824000",
	"limit:bucket": "string CLB\x01\x93\xb9\xdb\x9a\xd5\xfa\xb3\xf7\x38\x05\x07\x80\xb0\x9d\xc2\xdf\x01, until 4102444825715",
	"limit:warmup": "string CLB\x01\x80\x90\xf0\xfb\x93\xff\xb3\xf7\x38\x00\x0a\x80\x90\xd8\xc6\x9e\x05" +
		"\x80\x80\x98\xb5\xf5\xf9\xb3\xf7\x38\x80\xe8\x88\x87\x43\x00, until 4102444980000",
	"limit:leaky":   "string CLL\x01\x80\xf0\x9d\x8f\xa2\xfa\xb3\xf7\x38\x00\x0a\x80\xb0\x9d\xc2\xdf\x01, until 4102444812000",
	"limit:fixed":   "string CLF\x01\x80\x80\x98\xb5\xf5\xf9\xb3\xf7\x38\x80\xb0\x9d\xc2\xdf\x01\x04, until 4102444860000",
	"limit:sliding": "string CLS\x01\x80\xc8\xc7\xd5\x9a\xfa\xb3\xf7\x38\x80\xb0\x9d\xc2\xdf\x01\x06\x02\x05, until 4102444880000",
}

// version1Transactions is database 2, after FLUSHDB, a MULTI across databases and a script.
var version1Transactions = map[string]string{"balance": "string 70", "moved": "string here", "scripted": "list by script"}

// version1Meanings checks that the same bytes still mean the same. None of these changes a key.
var version1Meanings = map[string]string{
	"CL.THROTTLE throttle 9 10 60 8":                                "1 10 7 2 14",
	"CL.LIMIT 1 limit:bucket BUCKET 7 60000 PEEK":                   "0 7 4 -1 24286 0 0",
	"CL.LIMIT 1 limit:warmup BUCKET 10 60000 WARMUP 30000 PEEK":     "1 10 0 8000 170000 0 0",
	"CL.LIMIT 1 limit:leaky LEAKY 10 60000 QUEUE 5 PEEK":            "0 6 4 -1 8000 2000 0",
	"CL.LIMIT 1 limit:fixed FIXED 10 60000 PEEK":                    "0 10 5 -1 50000 0 0",
	"CL.LIMIT 1 limit:sliding SLIDING 10 60000 CELLS 6 COST 4 PEEK": "1 10 3 60000 70000 0 0",

	"BF.MEXISTS filter a b c d":                      "1 1 1 0",
	"BF.MEXISTS filter:scaled a b c d e f g h i j k": "1 1 1 1 1 1 1 1 1 1 0",
	"BF.INFO filter:scaled EXPANSION":                "3",
	"BF.ADD filter:full c":                           "ERR non scaling filter is full",
}

func TestAVersion1FolderOpens(t *testing.T) {
	for name, removed := range map[string][]string{"whole": nil, "log alone": {"dump.rdb"}, "snapshot alone": {"cellserver-log"}} {
		t.Run(name, func(t *testing.T) {
			dir := copyVersion1(t, removed...)
			s := startOnDisk(t, filepath.Join(dir, "cellserver.conf"), "--dir", dir)
			s.expectVersion1Data()

			s.expect("SET added 1\nSHUTDOWN", "+OK")
			if err := s.wait(); err != nil {
				t.Fatal(err)
			}
			s = startOnDisk(t, filepath.Join(dir, "cellserver.conf"), "--dir", dir)
			s.expectText("GETDEL added", "1")
			s.expectVersion1Data()
		})
	}
}

func TestVersion1SettingsAreRead(t *testing.T) {
	dir := copyVersion1(t)
	s := startOnDisk(t, filepath.Join(dir, "cellserver.conf"), "--dir", dir)
	for name, want := range map[string]string{
		"databases": "3", "save": "900 1 60 1000", "appendfsync": "always", "masterauth": "two words",
		"maxmemory": "104857600", "maxmemory-policy": "volatile-ttl",
		"client-output-buffer-limit": "normal 0 0 0 slave 268435456 67108864 60 pubsub 1048576 524288 30",
	} {
		s.expectText("CONFIG GET "+name, name+" "+want)
	}
	s.expectVersion1Users()

	startOnDisk(t, "--aclfile", "users.acl", "--dir", copyVersion1(t)).expectVersion1Users()
}

func (c *client) expectVersion1Data() {
	c.t.Helper()
	for db, want := range []map[string]string{version1EveryType, version1EveryType, version1Transactions} {
		c.expectText(fmt.Sprint("SELECT ", db), "OK")
		keys := slices.Sorted(maps.Keys(want))
		if got := slices.Sorted(slices.Values(c.ask("KEYS *").Texts())); !slices.Equal(got, keys) {
			c.t.Errorf("database %d has %q, want %q", db, got, keys)
		}
		for _, key := range keys {
			if got := c.describe(fmt.Sprintf("%q", key)); got != want[key] {
				c.t.Errorf("database %d, %q\n got: %q\nwant: %q", db, key, got, want[key])
			}
		}
	}
	for _, db := range []string{"1", "0"} {
		c.expectText("SELECT "+db, "OK")
		for command, want := range version1Meanings {
			c.expectText(command, want)
		}
	}
}

func (c *client) expectVersion1Users() {
	c.t.Helper()
	c.expectText("ACL LIST", "user api on sanitize-payload #2bb80d537b1da3e38bd30361aa855686bde0eacd7162fef6a25fe97bf527a25b"+
		" ~limit:* %R~report:* resetchannels &news:* -@all +cl.throttle +cl.limit +@connection -client|tracking"+
		" user default on nopass sanitize-payload ~* &* +@all"+
		" user retired off sanitize-payload ~it's* resetchannels -@all +@read")
	c.expect("AUTH api secret\nCL.THROTTLE limit:new 0 1 1\nCL.THROTTLE other 0 1 1", "+OK *5 :0 :1 :0 :-1 :1 -NOPERM")
}

func copyVersion1(t *testing.T, without ...string) (dir string) {
	t.Helper()
	return copyFixture(t, "testdata/version1", without)
}

func copyFixture(t *testing.T, fixture string, without []string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(fixture)); err != nil {
		t.Fatal(err)
	}
	for _, name := range without {
		if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// startOnDisk returns a server that has loaded real files, and stops with the test.
func startOnDisk(t *testing.T, args ...string) *server {
	t.Helper()
	settings, err := config.FromFlags(args)
	if err != nil {
		t.Fatal(err)
	}
	s := &server{engine: frozenEngine(t, settings, vfs.Disk{}, version1Stopped)}
	s.loaded, s.wait = s.engine.Start(t.Context())
	t.Cleanup(func() { _ = s.wait() })
	if err := s.awaitLoad(); err != nil {
		t.Fatal(err)
	}
	s.client = connect(t, s.engine)
	return s
}

// describe spells out a key's type, contents and expiry.
func (c *client) describe(key string) string {
	kind := c.ask("TYPE " + key).Text
	var parts []string
	switch kind {
	case "string":
		parts = append(parts, c.ask("GET "+key).Text)
	case "hash":
		for field, reply := range c.ask("HGETALL " + key).Map() {
			parts = append(parts, field+" "+reply.Text)
		}
		slices.Sort(parts)
	case "list":
		parts = c.ask("LRANGE " + key + " 0 -1").Texts()
	case "set":
		parts = slices.Sorted(slices.Values(c.ask("SMEMBERS " + key).Texts()))
	case "zset":
		parts = c.ask("ZRANGE " + key + " 0 -1 WITHSCORES").Texts()
	case "MBbloom--":
		parts = c.ask("BF.DEBUG " + key).Texts()
		for chunk := c.ask("BF.SCANDUMP " + key + " 1").Texts(); chunk[0] != "0"; chunk = c.ask("BF.SCANDUMP " + key + " " + chunk[0]).Texts() {
			parts = append(parts, fmt.Sprintf("%x", chunk[1]))
		}
	}
	text := kind + " " + strings.Join(parts, " ")
	if expiry := c.ask("PEXPIRETIME " + key).Int; expiry >= 0 {
		text += fmt.Sprint(", until ", expiry)
	}
	return text
}

// expectText compares a whole reply, with spaces between its elements.
func (c *client) expectText(command, want string) {
	c.t.Helper()
	reply := c.ask(command)
	if got := reply.Text + strings.Join(reply.Texts(), " "); got != want {
		c.t.Errorf("%s\n got: %s\nwant: %s", command, got, want)
	}
}

// numbered repeats a pattern, with each number from 100 on in place of #.
func numbered(pattern string, last int) string {
	var parts []string
	for n := 100; n <= last; n++ {
		parts = append(parts, strings.ReplaceAll(pattern, "#", fmt.Sprint(n)))
	}
	return strings.Join(parts, " ")
}

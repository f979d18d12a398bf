package compat_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// cuckooVector is the life of the cuckoo filter "f", as recorded from RedisBloom.
type cuckooVector struct {
	filterVector
	Name    string
	Steps   []cuckooStep
	Counted itemRange
	Counts  []int64
}

type cuckooStep struct {
	Command, Debug string
	Items          *struct {
		itemRange
		Step int
	}
	Returned0 []int `json:"returned_0"`
	Errors    map[string][]int
}

func TestCuckooVectors(t *testing.T) {
	var vectors struct{ Filters []cuckooVector }
	if err := json.Unmarshal([]byte(readFile(t, fixturesDir+"cuckoo-vectors.json")), &vectors); err != nil || len(vectors.Filters) == 0 {
		t.Fatalf("%d filters, error %v", len(vectors.Filters), err)
	}
	for _, v := range vectors.Filters {
		t.Run(v.Name, func(t *testing.T) {
			conn := connect(t, runOurs(t), 2)
			if v.Create != nil {
				conn.Must(v.Create...)
			}
			for _, step := range v.Steps {
				step.run(t, conn)
			}
			v.check(t, conn, "f")
			v.copyByChunks(t, conn, "CF", "copy")
			if isDumped := len(v.ScanDump) > 1; isDumped {
				v.check(t, conn, "copy")
			}
			v.checkDump(t, conn, v.check)
		})
	}
}

func (s cuckooStep) run(t *testing.T, conn testkit.Conn) {
	if s.Items == nil {
		conn.Must(s.Command, "f")
	} else {
		items := s.Items.items()
		var requests []byte
		for i := 0; i < len(items); i += s.Items.Step {
			requests = testkit.AppendCommand(requests, s.Command, "f", items[i])
		}
		if err := conn.SendRaw(requests); err != nil {
			t.Fatal(err)
		}
		for n := s.Items.From; n <= s.Items.To; n += s.Items.Step {
			if got, err := conn.Receive(); err != nil || got.Wire != s.replyTo(n) {
				t.Fatalf("%s of item %d gave %q, %v; want %q", s.Command, n, got.Wire, err, s.replyTo(n))
			}
		}
	}
	if got := conn.Must("CF.DEBUG", "f").Text; got != s.Debug {
		t.Fatalf("after %s the filter is %q, want %q", s.Command, got, s.Debug)
	}
}

func (s cuckooStep) replyTo(n int) string {
	for text, items := range s.Errors {
		if slices.Contains(items, n) {
			return "-" + text + "\r\n"
		}
	}
	if slices.Contains(s.Returned0, n) {
		return ":0\r\n"
	}
	return ":1\r\n"
}

func (v cuckooVector) check(t *testing.T, conn testkit.Conn, key string) {
	if got := asJSON(conn.Must("CF.INFO", key)); !reflect.DeepEqual(got, v.Info) {
		t.Errorf("CF.INFO %s gave %v, want %v", key, got, v.Info)
	}
	v.checkFalsePositives(t, conn, "CF", key)
	for i, item := range v.Counted.items() {
		if got := conn.Must("CF.COUNT", key, item).Int; got != v.Counts[i] {
			t.Errorf("CF.COUNT %s %s gave %d, want %d", key, item, got, v.Counts[i])
		}
	}
}

func TestGoRedisV9Cuckoo(t *testing.T) {
	withGoRedis(t, func(t *testing.T, client *redis.Client) {
		ctx := t.Context()
		expect(t, client.CFReserve(ctx, "plain", 100), "OK")
		expect(t, client.CFReserveBucketSize(ctx, "wide", 100, 4), "OK")
		expect(t, client.CFReserveExpansion(ctx, "fixed", 100, 0), "OK")
		expect(t, client.CFReserveMaxIterations(ctx, "patient", 100, 500), "OK")
		expect(t, client.CFReserveWithArgs(ctx, "f", &redis.CFReserveOptions{Capacity: 1000, BucketSize: 4, MaxIterations: 9, Expansion: 2}), "OK")
		expect(t, client.CFAdd(ctx, "f", "a"), true)
		expect(t, client.CFAddNX(ctx, "f", "a"), false)
		expect(t, client.CFInsert(ctx, "f", &redis.CFInsertOptions{Capacity: 10, NoCreate: true}, "a", "b"), []bool{true, true})
		expect(t, client.CFInsertNX(ctx, "f", nil, "b", "c"), []int64{0, 1})
		expect(t, client.CFCount(ctx, "f", "a"), 2)
		expect(t, client.CFDel(ctx, "f", "b"), true)
		expect(t, client.CFExists(ctx, "f", "b"), false)
		chunk := redis.ScanDump{}
		for range 2 {
			chunk = client.CFScanDump(ctx, "f", chunk.Iter).Val()
			expect(t, client.CFLoadChunk(ctx, "copy", chunk.Iter, chunk.Data), "OK")
		}
		expect(t, client.CFMExists(ctx, "copy", "a", "b"), []bool{true, false})
		expect(t, client.CFInfo(ctx, "copy"), redis.CFInfo{
			Size: 1080, NumBuckets: 256, NumFilters: 1, NumItemsInserted: 3, NumItemsDeleted: 1, BucketSize: 4, ExpansionRate: 2, MaxIteration: 9,
		})
	})
}

// cuckooStream returns commands as RedisBloom passes them on or rewrites its log, and what they come to.
func (p program) cuckooStream(t *testing.T) (stream []byte, want map[string]string) {
	const emptyHeader = "\x00\x00\x00\x00\x00\x00\x00\x00" + "\x02\x00\x00\x00\x00\x00\x00\x00" + "\x00\x00\x00\x00\x00\x00\x00\x00" +
		"\x01\x00\x00\x00\x00\x00\x00\x00" + "\x05\x00\x14\x00\x01\x00"
	source := p.start(t, "--cf-initial-size 64")
	for _, line := range []string{
		"SELECT 0", "CF.LOADCHUNK empty 1 " + emptyHeader, "CF.LOADCHUNK empty 11 " + strings.Repeat("\x00", 10),
		"CF.RESERVE wide 100 BUCKETSIZE 20", "cf.addnx wide a", "CF.ADDNX wide a", "CF.RESERVE fixed 4 EXPANSION 0", "CF.INSERT fixed ITEMS a b c d e f",
		"CF.INSERT grown CAPACITY 8 ITEMS a b c d e f g h i j k l m n o p q r", "CF.ADD grown s", "CF.DEL grown c", "CF.DEL grown none", "CF.COMPACT grown",
		"SET end 1",
	} {
		source.Must(strings.Split(line, " ")...)
		stream = testkit.AppendCommand(stream, strings.Split(line, " ")...)
	}
	return stream, source.contents()
}

func (p program) takesRedisBloomsCuckooCommands(t *testing.T) {
	const narrowRanges = "--cf-initial-size 4 --cf-max-expansions 1"
	stream, want := p.cuckooStream(t)
	f := p.newFolder(t)
	f.write("appendonly.aof", string(stream))
	f.start("--appendonly yes "+narrowRanges).holds("from Redis's log", want)

	tooSmall := p.newFolder(t)
	tooSmall.write("appendonly.aof", strings.Repeat(string(testkit.AppendCommand(nil, "CF.ADD", "k", "a")), 5))
	tooSmall.refusesToStart("--appendonly yes --cf-expansion-factor 0", "Filter is full", "other cf-* settings")

	replica := p.start(t, narrowRanges)
	p.feed(t, replica, stream)
	replica.holds("from Redis's stream", want)
}

func (p program) copiesALargeCuckooFilterThatChanges(t *testing.T) {
	primary, replica := p.start(t, ""), p.start(t, "")
	primary.Must("CF.INSERT", "f", "CAPACITY", "2000000", "ITEMS", "a", "a", "a", "a", "a")
	replica.pointAt(primary.Addr)
	item := 0
	replica.until("the link is up", func() bool {
		for range 20 {
			item++
			primary.Must("CF.ADD", "f", strconv.Itoa(item))
		}
		primary.Must("CF.DEL", "f", strconv.Itoa(item/2))
		primary.Must("CF.COMPACT", "f")
		return replica.field("master_link_status") == "up"
	})
	primary.Must("CF.DEL", "f", "a")
	replica.mirrors("after changes during the transfer", primary)
}

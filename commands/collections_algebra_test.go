package commands

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/rdb"
	"github.com/cellserver/cellserver/keyspace"
)

const twoOfEachCollection = "SADD s a b\nSADD t b c\nZADD y 0 a 0 b 0 c\nZADD z 1 b 2 d\nHSET h a 1 b 2\nSET text v"

// effectsAcrossKeys has the effects of requests on twoOfEachCollection.
var effectsAcrossKeys = map[string]string{
	"SMOVE s t a":                          "[SREM s a][SADD t a]",
	"SMOVE s t b":                          "[SREM s b]",
	"SMOVE s new a":                        "[SREM s a][SADD new a]",
	"SMOVE s s a":                          "",
	"SMOVE s t c":                          "",
	"SMOVE s text a":                       "",
	"SUNIONSTORE text s t":                 "[SUNIONSTORE text s t]",
	"SINTERSTORE s s t":                    "[SINTERSTORE s s t]",
	"SDIFFSTORE t s t":                     "[SDIFFSTORE t s t]",
	"SINTERSTORE s s none":                 "[DEL s]",
	"SINTERSTORE none s none":              "",
	"SUNIONSTORE s t z":                    "",
	"ZUNIONSTORE z 3 y z s WEIGHTS 1 .1 3": "[ZUNIONSTORE z 3 y z s WEIGHTS 1 .1 3]",
	"ZINTERSTORE y 2 y t":                  "[ZINTERSTORE y 2 y t]",
	"ZDIFFSTORE h 2 y z":                   "[ZDIFFSTORE h 2 y z]",
	"ZDIFFSTORE z 2 y y":                   "[DEL z]",
	"ZUNIONSTORE z 1 y WEIGHTS nan":        "",
	"ZRANGESTORE y z 1 1 BYSCORE":          "[ZRANGESTORE y z 1 1 BYSCORE]",
	"ZRANGESTORE z y (a + BYLEX":           "[ZRANGESTORE z y 1 2]",
	"ZRANGESTORE z y + (a BYLEX REV":       "[ZRANGESTORE z y 0 1 REV]",
	"ZRANGESTORE z y (c + BYLEX":           "[DEL z]",
	"ZREMRANGEBYLEX y (a [c":               "[ZREMRANGEBYRANK y 1 2]",
	"ZREMRANGEBYLEX y (c +":                "",
	"ZREMRANGEBYLEX y - +":                 "[DEL y]",
	"HGETDEL h FIELDS 3 x a a":             "[HDEL h a]",
	"HGETDEL h FIELDS 2 a b":               "[DEL h]",
	"HGETDEL h FIELDS 1 x":                 "",
}

func TestEffectsAcrossCollections(t *testing.T) {
	for request, want := range effectsAcrossKeys {
		c := newLoneClient(t)
		c.do(twoOfEachCollection)
		effects := captureEffects(c.engine)
		c.do(request)
		if got := effects(); got != want {
			t.Errorf("%s emits %q, want %q", request, got, want)
		}
	}
}

func TestWritesAcrossCollectionsReachTheReplicaAndTheLog(t *testing.T) {
	for request := range effectsAcrossKeys {
		t.Run(request, func(t *testing.T) {
			s := newCopiedServer(t)
			s.do(twoOfEachCollection + "\n" + request)
			s.expectCopiesToAgree(request)
		})
	}
}

func TestAnExpiredInputIsEmptyInTheCopiesToo(t *testing.T) {
	s := newCopiedServer(t)
	s.do(twoOfEachCollection + "\nPEXPIRE s 10\nPEXPIRE t 1000")
	if err := s.engine.inner().Host().Clock.Advance(20 * time.Millisecond); err != nil {
		t.Fatal(err)
	}
	s.expect("ZUNIONSTORE sum 2 s t\nZRANGE sum 0 -1\nPERSIST t", ":2 *2 $1 b $1 c :1")
	s.expectCopiesToAgree("a union")
}

func TestASnapshotKeepsCollectionsAsTheyWere(t *testing.T) {
	for request := range effectsAcrossKeys {
		c := newLoneClient(t)
		c.do(twoOfEachCollection)
		before, saved := dataOf(c.engine), map[string]string{}
		tx := c.engine.inner().Keyspace().NewTx()
		var snapshot *keyspace.Snapshot
		tx.Exclusively(func() {
			snapshot = tx.Snapshot(func(db int, name []byte, v keyspace.Value) {
				saved[fmt.Sprintf("%d/%s", db, name)] = fmt.Sprintf("%d %s", v.Expiry, rdb.AppendPayload(nil, &rdb.Key{Text: v.Text, Object: v.Object}))
			})
		})
		c.do(request)
		for more := true; more; {
			more = snapshot.Step(tx)
		}
		snapshot.Close(tx)
		tx.Release()
		if !maps.Equal(saved, before) {
			t.Errorf("%s changed the snapshot", request)
		}
	}
}

func TestStoredResultsAreCountedAsTheHeapHoldsThem(t *testing.T) {
	c := newLoneClient(t)
	for i := range 60_000 {
		c.do(fmt.Sprintf("ZADD z %d member%d\nSADD s member%[2]d", i*7919%1000, i))
	}
	for _, request := range []string{"SINTERSTORE result s s", "ZUNIONSTORE result 2 z s", "ZRANGESTORE result z 0 -1 REV"} {
		c.expect(request, ":60000")
		full, used := liveHeap(), c.engine.inner().Keyspace().Used()
		c.do("DEL result")
		held, counted := full-liveHeap(), used-c.engine.inner().Keyspace().Used()
		if held > counted*12/10 || held < counted*7/10 {
			t.Errorf("%s: %d bytes counted, and %d held", strings.Fields(request)[0], counted, held)
		}
	}
}

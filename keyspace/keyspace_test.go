package keyspace

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unsafe"

	"github.com/cellserver/cellserver/internal/clock"
	"github.com/cellserver/cellserver/resp"
)

// The tests run in synctest bubbles, whose clock starts at this time.
const startMillis = 946_684_800_000

type fixture struct {
	*Tx
	effects []string
}

func run(t *testing.T, test func(t *testing.T, f *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{Tx: New(4, new(clock.Clock)).NewTx()}
		f.BeginExclusive()
		f.SetSink(func(e Effects) {
			var unit []string
			for rest := e.Commands; len(rest) > 0; {
				args, size, _ := new(resp.Parser).Parse(nil, rest)
				unit, rest = append(unit, fmt.Sprintf("%s", args)), rest[size:]
			}
			f.effects = append(f.effects, fmt.Sprint(e.FirstDB, strings.Join(unit, "")))
		})
		f.Begin(AllShards)
		defer f.Release()
		test(t, f)
	})
}

func (f *fixture) key(name string) Key { return f.ks.Key([]byte(name)) }

// after ends the transaction and begins another when d has passed.
func (f *fixture) after(d time.Duration) {
	f.Release()
	time.Sleep(d)
	synctest.Wait()
	f.Begin(AllShards)
}

func TestEffectsAreAbsoluteAndGroupedByTransaction(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.SetLimiter(f.key("l"), f.Now()+1)
		f.DB = 2
		f.SetString(f.key("s"), []byte("v"), NoExpiry)
		f.after(0)
		f.Get(f.key("s"))
		f.Delete(f.key("missing"))
		f.after(0)
		f.Expire(f.key("s"), startMillis+5)
		f.after(time.Second)
		f.Get(f.key("s"))
		f.Commit()
		want := "0[SET l 946684800000000001 PXAT 946684800001][SELECT 2][SET s v]|2[PEXPIREAT s 946684800005]|2[DEL s]"
		if got := strings.Join(f.effects, "|"); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	})
}

func TestAKeyOutlivesTheMillisecondOfItsExpiry(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.SetString(f.key("k"), nil, startMillis+10)
		f.after(11*time.Millisecond - 1)
		if !f.Get(f.key("k")).Exists {
			t.Error("gone early")
		}
		f.after(1)
		if f.Get(f.key("k")).Exists {
			t.Error("still there")
		}
	})
}

func TestAStringRewrittenInItsLastMillisecondStays(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.SetString(f.key("k"), nil, f.NowMillis())
		if !f.Get(f.key("k")).Exists {
			t.Error("gone early")
		}
	})
}

func TestExpiredKeysAreReclaimedUnread(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		go f.ks.Reclaim(ctx)
		f.DB = 3
		for i := range 50_000 {
			f.SetLimiter(f.key(fmt.Sprint(i)), f.Now()+int64(time.Minute)*int64(1+i%2))
		}
		f.after(time.Minute + time.Second)
		if f.Stats().Keys != 25_000 {
			t.Errorf("half should be left: %+v", f.Stats())
		}
		f.after(time.Minute)
		if f.Stats() != (Stats{}) || f.ks.Used() != 0 {
			t.Errorf("nothing should be left: %+v", f.Stats())
		}
	})
}

func TestAKeyNeverSeesTimeRunBackwards(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.Commit() // keeps its reading of the clock
		time.Sleep(time.Second)
		other := f.ks.NewTx()
		var elsewhere sync.WaitGroup
		elsewhere.Go(func() {
			other.Begin(f.key("k").Shard())
			other.Release()
		})
		elsewhere.Wait()
		f.Begin(f.key("k").Shard())
		if f.Now() < other.Now() {
			t.Errorf("%d after %d", f.Now(), other.Now())
		}
	})
}

func TestAStateWrittenAsAStringIsPackedAndEditable(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		key := f.key("k")
		f.SetString(key, []byte("1900000000000000001"), 1900000000001)
		if fullAt, ok := f.Limiter(key); !ok || fullAt != 1900000000000000001 {
			t.Fatalf("not packed: %d, %v", fullAt, ok)
		}
		f.EditString(key, 1)[0] = 'x'
		if v := f.Get(key); string(v.Text) != "x900000000000000001" || v.Expiry != 1900000000001 {
			t.Errorf("%s expiring at %d", v.Text, v.Expiry)
		}
	})
}

func TestStringsOfEveryLengthSurviveEveryChange(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		a, b, c := f.key("a"), f.key(strings.Repeat("b", 40)), f.key(strings.Repeat("c", 300))
		var want []byte
		for length := 1; length < 4200; length++ {
			want = append(want, byte(length))
			f.EditString(a, length)[length-1] = byte(length)
			f.Expire(a, startMillis+1000)
			f.Move(a, b, 0)
			f.Persist(b)
			f.Copy(b, c, 0)
			f.EditString(b, 1)[0]++
			f.Move(c, a, 0)
			if got := f.Get(a).Text; string(got) != string(want) {
				t.Fatalf("at length %d: %v", length, got)
			}
		}
	})
}

func TestWatchNoticesExpiryAndFlushButNotReads(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		key := f.key("k")
		for name, c := range map[string]struct {
			do      func()
			changed bool
		}{
			"read":           {func() { f.Get(key) }, false},
			"expiry":         {func() { f.after(time.Minute) }, true},
			"flush":          {f.Flush, true},
			"other database": {func() { f.DB = 1; f.SetString(key, nil, NoExpiry); f.Flush(); f.DB = 0 }, false},
		} {
			var w Watch
			f.SetString(key, nil, f.NowMillis()+1000)
			f.Watch(&w, key)
			c.do()
			if f.Unwatch(&w) != c.changed {
				t.Errorf("%s: changed should be %v", name, c.changed)
			}
		}
	})
}

func TestUsingAKeyWithoutItsLockPanics(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		defer func() {
			if recover() == nil {
				t.Error("no panic")
			}
		}()
		f.Commit()
		f.Get(f.key("k"))
	})
}

func TestAShardFillsWholeCacheLines(t *testing.T) {
	if size := unsafe.Sizeof(shard{}); size%64 != 0 {
		t.Errorf("it has %d bytes", size)
	}
}

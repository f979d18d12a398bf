package keyspace

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/bloom"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/event"
	"github.com/cellserver/cellserver/internal/table"
	"github.com/cellserver/cellserver/internal/value"
)

// records describes each record of the first databases, expired or not, without using it.
func (f *fixture) records(t *testing.T) map[string]string {
	changes, expired := f.Totals()
	all := map[string]string{"totals": fmt.Sprint(changes, expired, f.Writes, f.added, f.ks.Used())}
	for db := range 2 {
		for index := range uint8(shardCount) {
			keys := f.tableSlot(db, index).Load()
			if keys == nil {
				continue
			}
			if err := keys.Verify(); err != nil {
				t.Fatal(err)
			}
			for rec := range keys.All {
				all[fmt.Sprint(db, ":", string(keys.Key(rec)))] = fmt.Sprint(describe(f.value(keys, rec)), rec.Usage(), keys.UsedBy(rec))
			}
		}
	}
	return all
}

func describe(v Value) string {
	text := v.Text
	if list, isList := v.Object.(*value.List); isList {
		text = bytes.Join(slices.Collect(list.All()), []byte{','})
	}
	return fmt.Sprint(v.Type(), " ", string(text), " ", v.Expiry)
}

// push adds to a list, or makes the key one.
func (f *fixture) push(key Key, item string) {
	list, isList := f.Get(key).Object.(*value.List)
	if !isList {
		list = new(value.List)
		f.SetObject(key, list, NoExpiry)
	}
	f.Edit(key, func() bool {
		list.PushFront([]byte(item))
		return true
	})
	f.Emit([]byte("LPUSH"), key.name, []byte(item))
}

// tryAtRandom saves only what a command's row tells of: not a key that is read, or one in another database.
func (f *fixture) tryAtRandom(random *rand.Rand) {
	pick := func() Key {
		n := random.IntN(24)
		return f.key(fmt.Sprint(n, strings.Repeat("long", n/20*100)))
	}
	f.DB = random.IntN(2)
	key, other := pick(), pick()
	length := []int{0, 1, 2, 300, 301, table.MaxInlineText, table.MaxInlineText + 1}[random.IntN(7)]
	f.Get(pick())
	if f.trial != nil {
		f.Save(key)
	}
	switch action := random.IntN(10); {
	case action == 0:
		f.SetLimiter(key, f.Now()+random.Int64N(2e7)+1)
	case action <= 2:
		f.SetString(key, bytes.Repeat([]byte{byte(random.Int())}, length), random.Int64N(2)*(f.NowMillis()+9))
	case action == 3:
		f.push(key, fmt.Sprint(random.Int()))
	case action == 4:
		f.Delete(key)
	case action == 5 && f.Get(key).Object == nil:
		at := random.IntN(length + 1)
		f.EditParts(key, at+1, [2]int{at, at + 1})[at]++
		f.Emit([]byte("SETRANGE"), key.name)
	case !f.Get(key).Exists:
	case action == 6:
		f.Expire(key, f.NowMillis()+random.Int64N(20))
	case action == 7:
		f.Persist(key)
	case action == 8:
		f.Move(key, other, random.IntN(2))
		f.Emit([]byte("RENAME"), key.name, other.name)
	default:
		f.Copy(key, other, random.IntN(2))
		f.Emit([]byte("COPY"), other.name)
	}
}

// tryAndUndo makes some changes in a trial, and checks that none is left.
func (f *fixture) tryAndUndo(t *testing.T, random *rand.Rand) {
	f.Commit()
	f.Begin(AllShards)
	f.behind = true // so that added counts
	before, effects, db := f.records(t), len(f.effects), f.DB
	f.BeginTrial()
	for range 1 + random.IntN(60) {
		f.tryAtRandom(random)
	}
	f.EndTrial(false)
	after := f.records(t)
	for name := range maps.Keys(before) {
		if after[name] != before[name] {
			t.Fatalf("%.20s was %.60q, and is %.60q", name, before[name], after[name])
		}
	}
	f.Commit()
	if len(after) != len(before) || len(f.effects) != effects || f.DB != db {
		t.Fatalf("%d keys became %d, with the effects %.200q", len(before), len(after), f.effects[effects:])
	}
	f.Begin(AllShards)
}

func TestAnUndoneTrialLeavesEveryRecordAsItWas(t *testing.T) {
	for _, policy := range []string{"allkeys-lru", "allkeys-lfu"} {
		run(t, func(t *testing.T, f *fixture) {
			random := rand.New(rand.NewPCG(6, 6))
			f.ks.SetBounds(config.Memory{Policy: policy})
			for round := range 200 {
				if round%2 == 0 {
					f.BeginTrial()
				}
				for range 20 {
					f.tryAtRandom(random)
				}
				f.EndTrial(true)
				f.after(time.Duration(random.IntN(2)) * usageTick)
				f.tryAndUndo(t, random)
			}
		})
	}
}

func TestASnapshotSeesNothingOfAnUndoneTrial(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		random := rand.New(rand.NewPCG(7, 7))
		for range 20 {
			for range 100 {
				f.tryAtRandom(random)
			}
			f.BeginExclusive()
			var want, got []string
			for f.DB = range 2 {
				f.Scan(0, 1<<30, func(name []byte, v Value) { want = append(want, fmt.Sprint(f.DB, string(name), describe(v))) })
			}
			snapshot := f.Snapshot(func(db int, name []byte, v Value) { got = append(got, fmt.Sprint(db, string(name), describe(v))) })
			for more := true; more; more = snapshot.Step(f.Tx) {
				if random.IntN(20) == 0 {
					f.tryAndUndo(t, random)
					f.tryAtRandom(random)
					f.Release()
				}
			}
			snapshot.Close(f.Tx)
			f.Begin(AllShards)
			slices.Sort(want)
			slices.Sort(got)
			if !slices.Equal(got, want) {
				t.Fatalf("%d keys visited, %d wanted, or their values differ", len(got), len(want))
			}
		}
	})
}

func TestALongTextIsUndoneByItsPartsAndKeepsItsView(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		key, want := f.key("k"), bytes.Repeat([]byte("text"), LongText)
		f.SetString(key, want, NoExpiry)
		f.BeginExclusive()
		var view io.ReadCloser
		var snapshot *Snapshot
		snapshot = f.Snapshot(func(_ int, _ []byte, v Value) { view = snapshot.View(v.Text) })
		defer snapshot.Close(f.Tx)

		f.BeginTrial()
		f.Save(key)
		f.EditParts(key, 1, [2]int{7, 8})[7]++
		f.EditParts(key, 2*len(want), [2]int{9, 10})[9]++
		if f.trial.size() > 1<<10 {
			t.Errorf("the trial has %d bytes", f.trial.size())
		}
		f.EndTrial(false)
		if !bytes.Equal(f.Get(key).Text, want) {
			t.Error("an edit is left")
		}
		f.EditParts(key, 1, [2]int{5000, 5001})[5000]++
		f.Emit([]byte("SETRANGE"), key.name)
		if got, _ := io.ReadAll(view); !bytes.Equal(got, want) {
			t.Error("an edit shows in the view")
		}
	})
}

// A witness notes what the hub and the observer are told.
type witness struct{ heard []string }

func (w *witness) Deliver() {}

func (w *witness) Publish(channel, message []byte) int64 {
	w.heard = append(w.heard, fmt.Sprintf("%s %s", bytes.Trim(channel, "_"), message))
	return 0
}

func (w *witness) changed(name []byte, origin any) {
	w.heard = append(w.heard, fmt.Sprintf("%s by %v", name, origin))
}

func TestWhatATrialHoldsBackComesOutOnceOrNever(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.SetString(f.key("old"), nil, f.NowMillis()+1)
		f.after(time.Second)
		f.effects, f.Origin = nil, "me"
		var w witness
		var watch Watch
		var waiter Waiter
		wanted, _ := event.Parse("KThxn")
		f.ks.Announce(wanted, &w)
		f.ks.Observe(w.changed)
		f.DB = 1
		f.Await(&waiter, f.key("list"), "list")
		f.DB = 0
		try := func(keep bool) (outcome string) {
			f.DB = 1
			f.Watch(&watch, f.key("list"))
			f.DB = 0
			f.BeginTrial()
			f.Get(f.key("old"))
			f.DB = 1
			key, field := f.key("list"), []byte("field")
			f.Save(key)
			f.push(key, "x")
			f.NotifyFields(event.Hash, "hset", key, [][]byte{field})
			clear(key.name) // as the next command's arguments would
			clear(field)
			if len(w.heard) > 0 || watch.broken.Load() {
				t.Errorf("told early: %q", w.heard)
			}
			f.EndTrial(keep)
			broken, arrived := f.Unwatch(&watch), f.NextWaiter() != nil
			changes, expired := f.Totals()
			f.after(0)
			return fmt.Sprint(broken, arrived, changes, expired, f.effects, strings.Join(w.heard, "|"))
		}
		if got, want := try(false), "false false 1 0 []"; got != want {
			t.Errorf("undone: %s", got)
		}
		want := "true true 4 1 [0[DEL old][SELECT 1][LPUSH list x]]old by <nil>|keyspace@0__:old expired|" +
			"list by me|keyspace@1__:list new|list by me|keyspace@1__:list hset|subkeyevent@1__:hset 4:list|5:field"
		if got := try(true); got != want {
			t.Errorf("kept:\n got %s\nwant %s", got, want)
		}
	})
}

func TestAnUndoKeepsWhatCameBeforeTheTrial(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		key := f.key("k")
		f.SetString(key, []byte("before"), NoExpiry)
		f.BeginTrial()
		f.DB = 2
		f.Save(key)
		f.SetObject(key, new(value.List), NoExpiry) // a debt
		f.Delete(key)
		f.EndTrial(false)
		f.SetString(key, []byte("after"), NoExpiry)
		f.Commit()
		if got := fmt.Sprint(f.effects); got != "[0[SET k before][SET k after]]" {
			t.Error(got)
		}
	})
}

func TestSaveRefusesOnceATrialIsLarge(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.BeginTrial()
		saved := 0
		for ; saved < 1e6 && f.Save(f.key(fmt.Sprint(saved))); saved++ {
			f.SetString(f.key(fmt.Sprint(saved)), nil, NoExpiry)
		}
		if saved < 10_000 || saved > 100_000 || f.Save(f.key(fmt.Sprint(saved-1))) {
			t.Errorf("%d keys were saved, or the last still is", saved)
		}
		f.EndTrial(false)
		if f.Stats().Keys != 0 || f.spareTrial != nil {
			t.Errorf("%d keys are left, or the trial's memory is", f.Stats().Keys)
		}
	})
}

func TestSaveRefusesOnlyALargeFilter(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		for capacity, want := range map[int64]bool{1000: true, 100_000: false} {
			filter, _ := bloom.New(bloom.Params{ErrorRate: 0.01, Capacity: capacity}, 1<<30)
			f.SetObject(f.key("k"), value.Filter{Filter: filter}, NoExpiry)
			f.BeginTrial()
			if f.Save(f.key("k")) != want {
				t.Errorf("for a capacity of %d, Save should give %v", capacity, want)
			}
			f.EndTrial(false)
		}
	})
}

func TestATrialCannotFlush(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		defer func() {
			if recover() == nil {
				t.Error("no panic")
			}
		}()
		f.BeginTrial()
		f.Flush()
	})
}

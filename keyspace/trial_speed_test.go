package keyspace

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/cellserver/cellserver/internal/clock"
	"github.com/cellserver/cellserver/internal/util/invariants"
	"github.com/cellserver/cellserver/internal/value"
)

// limiterWrites returns transactions like those of limiter scripts, each on a key of its own.
func limiterWrites(inTrial bool) map[string]func() {
	tx, transactions := New(1, new(clock.Clock)).NewTx(), map[string]func(){}
	add := func(name string, object value.Object, write func(Key)) {
		key := tx.ks.Key([]byte(name))
		if object != nil {
			tx.Exclusively(func() { tx.SetObject(key, object, NoExpiry) })
		}
		transactions[name] = func() {
			tx.Begin(key.Shard())
			if inTrial {
				tx.BeginTrial()
				tx.Save(key)
			}
			write(key)
			tx.EndTrial(true)
			tx.Release()
		}
	}
	edit := func(name string, object value.Object, change func()) {
		add(name, object, func(key Key) {
			tx.Edit(key, func() bool {
				change()
				return true
			})
		})
	}
	text, hash, list := []byte("12345"), new(value.Hash), new(value.List)
	add("missing", nil, func(key Key) { tx.Delete(key) })
	add("string", nil, func(key Key) { tx.SetString(key, text, NoExpiry) })
	add("limiter", nil, func(key Key) { tx.SetLimiter(key, tx.Now()+1e12) })
	edit("hash", hash, func() { hash.Set(text, text) })
	list.PushBack(text)
	edit("list", list, func() {
		list.PushFront(text)
		list.Trim(0, 1)
	})
	for _, size := range []int{10, 100_000} {
		log, members, n := new(value.SortedSet), make([][]byte, size+1), 0
		for i := range members {
			members[i] = fmt.Appendf(nil, "member %06d", i)
		}
		for ; n < size; n++ {
			log.Set(members[n], float64(n))
		}
		edit(fmt.Sprint("log of ", size), log, func() {
			log.RemoveRange(0, 1)
			log.Set(members[n%len(members)], float64(n))
			n++
		})
	}
	return transactions
}

func TestAKeptTrialAllocatesNothing(t *testing.T) {
	if invariants.Enabled {
		t.Skip("the checks allocate")
	}
	plain := limiterWrites(false)
	for name, write := range limiterWrites(true) {
		if got, want := testing.AllocsPerRun(100, write), testing.AllocsPerRun(100, plain[name]); got > want {
			t.Errorf("%s: %v allocations, and %v without a trial", name, got, want)
		}
	}
}

func BenchmarkTrial(b *testing.B) {
	writes := map[bool]map[string]func(){false: limiterWrites(false), true: limiterWrites(true)}
	for _, name := range slices.Sorted(maps.Keys(writes[true])) {
		for _, inTrial := range []bool{false, true} {
			b.Run(fmt.Sprint(name, "/trial=", inTrial), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					writes[inTrial][name]()
				}
			})
		}
	}
}

package keyspace

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"testing"
)

func (f *fixture) contents() map[string]string {
	all := map[string]string{}
	for f.DB = range 2 {
		f.Scan(0, 1<<30, func(name []byte, v Value) {
			all[fmt.Sprint(f.DB, ":", string(name))] = fmt.Sprint(string(v.Text), v.Expiry)
		})
	}
	return all
}

func (f *fixture) changeAtRandom(random *rand.Rand) {
	f.DB = random.IntN(2)
	key, other := f.key(fmt.Sprint(random.IntN(40_000))), f.key(fmt.Sprint(random.IntN(40_000)))
	switch n := random.IntN(20_000); {
	case n == 0:
		f.Flush()
	case n%6 == 0:
		f.SetLimiter(key, f.Now()+1e9+int64(n))
	case n%6 == 1:
		f.SetString(key, bytes.Repeat([]byte{'x'}, n%300), NoExpiry)
	case n%6 == 2:
		f.EditString(key, 1+n%20)[0]++
	case n%6 == 3:
		f.Delete(key)
	case f.Get(key).Exists:
		f.Move(key, other, random.IntN(2))
	}
}

func TestASnapshotIsOneMomentHoweverTheKeysChange(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		random := rand.New(rand.NewPCG(4, 4))
		f.BeginExclusive()
		f.SetSink(nil)
		for round := range 5 {
			for range 15_000 {
				f.changeAtRandom(random)
			}
			want, got := f.contents(), map[string]string{}
			snapshot := f.Snapshot(func(db int, name []byte, v Value) {
				if _, again := got[fmt.Sprint(db, ":", string(name))]; again {
					t.Fatalf("%s is visited twice", name)
				}
				got[fmt.Sprint(db, ":", string(name))] = fmt.Sprint(string(v.Text), v.Expiry)
			})
			giveUp := round == 2 // the snapshots after an abandoned one must be whole too
			for snapshot.Step(f.Tx) && !giveUp {
				for range 100 {
					f.changeAtRandom(random)
				}
			}
			snapshot.Close(f.Tx)
			if !giveUp && !maps.Equal(got, want) {
				t.Fatalf("round %d: %d keys visited, %d wanted, or their values differ", round, len(got), len(want))
			}
		}
	})
}

func TestAViewOfALongTextKeepsItsMomentAndCopiesOnlyWhatChanges(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		const length = 4*LongText + 100
		random := rand.New(rand.NewPCG(5, 5))
		f.BeginExclusive()
		f.SetSink(nil)
		text := f.EditString(f.key("a"), length)
		for i := range text {
			text[i] = byte(random.Int())
		}
		want := bytes.Clone(text)
		var view io.ReadCloser
		var snapshot *Snapshot
		snapshot = f.Snapshot(func(_ int, _ []byte, v Value) { view = snapshot.View(v.Text) })
		defer snapshot.Close(f.Tx)
		f.Move(f.key("a"), f.key("b"), 0)
		defer view.Close()

		edited := f.EditParts(f.key("b"), 1, [2]int{0, 1})
		edited[0]++
		if &edited[0] != &text[0] || view.(*textView).pages.Copies() != 1 {
			t.Error("more than a page was copied")
		}
		var got []byte
		for len(got) < length {
			start := random.IntN(length)
			end := start + random.IntN(1000) // at last, past the string's end
			clear(f.EditParts(f.key("b"), end, [2]int{start, end})[start:end])
			piece := make([]byte, random.IntN(3000))
			n, _ := view.Read(piece)
			got = append(got, piece[:n]...)
		}
		if !bytes.Equal(got, want) {
			t.Error("an edit shows in the view")
		}
	})
}

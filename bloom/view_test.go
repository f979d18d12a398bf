package bloom

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"testing/iotest"
)

// disturb adds items, which may grow the filter, and now and then overwrites some bits.
func disturb(t *testing.T, f *Filter, random *rand.Rand, changes int) {
	for range changes {
		if random.IntN(2000) == 0 {
			offset := random.Int64N(f.Size())
			chunk := bytes.Repeat([]byte{byte(random.Uint32()) & 0x11}, len(f.AppendChunk(nil, offset, random.IntN(2*pageBytes))))
			if err := f.LoadChunk(offset, chunk); err != nil && !errors.Is(err, ErrOffset) {
				t.Error(err)
			}
		} else if _, err := f.Add(strconv.AppendUint(nil, random.Uint64(), 36), roomy); err != nil {
			t.Error(err)
		}
	}
}

func TestViewStaysAsItWas(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		f := mustNew(t, Params{ErrorRate: 0.01, Capacity: 1 << (seed % 17), Expansion: 2})
		disturb(t, f, random, random.IntN(5000))
		unviewed, header, want := f.Clone(), f.Header(), allBits(f, roomy)
		view := f.View()
		var got bytes.Buffer
		for step, err := uint64(0), error(nil); err == nil; step++ {
			changes := random.IntN(1500)
			disturb(t, f, rand.New(rand.NewPCG(seed, step)), changes)
			disturb(t, unviewed, rand.New(rand.NewPCG(seed, step)), changes)
			_, err = io.CopyN(&got, view, random.Int64N(3*pageBytes))
		}
		if !bytes.Equal(got.Bytes(), want) || !bytes.Equal(view.Header(), header) {
			t.Errorf("seed %d: the view changed", seed)
		}
		if !bytes.Equal(allBits(f, roomy), allBits(unviewed, roomy)) || !bytes.Equal(f.Header(), unviewed.Header()) {
			t.Errorf("seed %d: the view changed the filter", seed)
		}
	}
}

func TestViewBesideChanges(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	f := mustNew(t, Params{ErrorRate: 0.001, Capacity: 30_000, Expansion: 2})
	disturb(t, f, random, 10_000)
	want, view := allBits(f, roomy), f.View()
	var writer sync.WaitGroup
	writer.Go(func() { disturb(t, f, random, 40_000) })
	if err := iotest.TestReader(view, want); err != nil {
		t.Errorf("%.200v", err)
	}
	view.Close()
	writer.Wait()
}

func TestViewRemembersLittle(t *testing.T) {
	f := mustNew(t, Params{ErrorRate: 0.01, Capacity: 1_000_000})
	view := f.View()
	for _, c := range []struct{ adds, fraction int64 }{{5000, 10}, {50_000, 1}, {200_000, 1}} {
		if err := fill(f, int(c.adds), roomy); err != nil {
			t.Fatal(err)
		}
		var remembered int64
		for _, changes := range view.layers[0].changes {
			remembered += int64(2*cap(changes.set) + len(changes.original))
		}
		if remembered > f.Size()/c.fraction {
			t.Errorf("after %d adds: %d bytes for a filter of %d", c.adds, remembered, f.Size())
		}
	}
}

func TestViewEnds(t *testing.T) {
	f := mustNew(t, Params{ErrorRate: 0.01, Capacity: 100})
	first := f.View()
	second := f.View()
	if _, err := io.ReadAll(first); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("a replaced view reads with %v", err)
	}
	if f.Clone().view != nil {
		t.Error("a clone has the view")
	}
	second.Close()
	if err := fill(f, 1, roomy); err != nil || f.view != nil {
		t.Errorf("after Close and Add: %v, view %v", err, f.view)
	}
}

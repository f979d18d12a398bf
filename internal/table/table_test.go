package table

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"math/rand/v2"
	"strings"
	"testing"
)

// A checked table is compared with a map.
type checked struct {
	*Table
	t     *testing.T
	model map[string]Entry
}

func newChecked(t *testing.T) *checked {
	return &checked{New(&Group{Seed: maphash.MakeSeed(), Usage: new(Usage)}), t, map[string]Entry{}}
}

func (c *checked) find(key string) Record {
	return c.Find(maphash.String(c.group.Seed, key), []byte(key))
}

func (c *checked) set(key string, e Entry) {
	c.Put(maphash.String(c.group.Seed, key), []byte(key), c.find(key), &e)
	if e.FullAt != 0 {
		e.Expiry = LimiterExpiry(e.FullAt)
	}
	c.model[key] = e
}

func (c *checked) delete(key string) {
	if rec := c.find(key); rec.Found() {
		c.Remove(rec)
	}
	delete(c.model, key)
}

func (c *checked) verify() {
	c.t.Helper()
	if err := c.Verify(); err != nil {
		c.t.Fatal(err)
	}
	expiring, used := 0, int64(0)
	for key, want := range c.model {
		rec := c.find(key)
		if !rec.Found() {
			c.t.Fatalf("%q is missing", key)
		}
		got := Entry{FullAt: rec.FullAt(), Expiry: rec.Expiry()}
		got.Text, _ = c.Contents(rec)
		if got.FullAt != want.FullAt || got.Expiry != want.Expiry || !bytes.Equal(got.Text, want.Text) {
			c.t.Fatalf("%q holds %+v, want %+v", key, got, want)
		}
		used += c.UsedBy(rec)
		if want.Expiry != 0 {
			expiring++
		}
	}
	if c.Used() != used || c.group.Usage.Bytes() < used {
		c.t.Fatalf("%d bytes are counted, and the keys use %d", c.group.Usage.Bytes(), used)
	}
	if c.Len() != len(c.model) || c.Expiring() != expiring || c.group.Keys != c.Len() || c.group.Expiring != expiring {
		c.t.Fatalf("counts are %d and %d, want %d and %d", c.Len(), c.Expiring(), len(c.model), expiring)
	}
}

func randomKey(random *rand.Rand, among int) string {
	n := random.IntN(among)
	if n%50 == 0 {
		return fmt.Sprint(n, strings.Repeat("k", 220+n/50%40)) // on both sides of the inline limit
	}
	return fmt.Sprint("key:", n)
}

func randomEntry(random *rand.Rand) Entry {
	if random.IntN(3) == 0 {
		return Entry{FullAt: 1 + random.Int64N(1000e6)}
	}
	length := random.IntN(8)
	if random.IntN(10) == 0 {
		length = random.IntN(300) << random.IntN(5) // on both sides of each limit
	}
	return Entry{Text: bytes.Repeat([]byte{byte(random.Int())}, length), Expiry: random.Int64N(2) * random.Int64N(1000)}
}

func TestTableMatchesAMapAsItGrowsAndShrinks(t *testing.T) {
	random, c := rand.New(rand.NewPCG(1, 1)), newChecked(t)
	for _, percentSets := range []int{90, 50, 2, 70, 0} {
		for range 60_000 {
			if key := randomKey(random, 12_000); random.IntN(100) < percentSets {
				c.set(key, randomEntry(random))
			} else {
				c.delete(key)
			}
		}
		c.verify()
	}
}

func TestSweepRemovesExactlyTheExpiredKeys(t *testing.T) {
	random, c := rand.New(rand.NewPCG(2, 2)), newChecked(t)
	for horizon := int64(100); horizon <= 1100; horizon += 250 {
		for range 10_000 {
			c.set(randomKey(random, 20_000), randomEntry(random))
		}
		for passEnded := false; !passEnded; {
			_, _, passEnded = c.Sweep(horizon, func(rec Record) bool {
				if rec.Expiry() == 0 || rec.Expiry() >= horizon {
					t.Fatalf("removed a key that expires at %d, before %d", rec.Expiry(), horizon)
				}
				delete(c.model, string(c.Key(rec)))
				return true
			})
		}
		for key, e := range c.model {
			if e.Expiry != 0 && e.Expiry < horizon {
				t.Fatalf("%q expired at %d and is there at %d", key, e.Expiry, horizon)
			}
		}
		c.verify()
	}
}

func TestSweepReadsNoPageWithoutExpiredKeys(t *testing.T) {
	c := newChecked(t)
	for i := range 5000 {
		c.set(fmt.Sprint(i), Entry{Expiry: 100})
	}
	if kept, removed, ended := c.Sweep(100, nil); kept != 0 || removed != 0 || !ended {
		t.Errorf("read %d, removed %d, ended %v", kept, removed, ended)
	}
}

func TestScanMeetsEachLastingKeyOnceWhileTheTableChangesSize(t *testing.T) {
	c := newChecked(t)
	for i := range 500 {
		c.set(fmt.Sprint("stays:", i), Entry{})
	}
	seen, depths := map[string]int{}, map[uint8]bool{}
	for pos, step := uint32(0), 0; step == 0 || pos != 0; step++ {
		pos = c.Scan(pos, func(rec Record) { seen[string(c.Key(rec))]++ })
		for i := range 1000 {
			if key := fmt.Sprint(step%10, ":", i); step/10%2 == 0 {
				c.set(key, Entry{})
			} else {
				c.delete(key)
			}
		}
		depths[c.depth] = true
	}
	for i := range 500 {
		if n := seen[fmt.Sprint("stays:", i)]; n != 1 {
			t.Errorf("key %d was met %d times", i, n)
		}
	}
	if len(depths) < 3 {
		t.Errorf("the table hardly changed size: depths %v", depths)
	}
}

func TestMemoryFollowsTheKeys(t *testing.T) {
	const keys = 100_000
	c := newChecked(t)
	name := func(i int) string { return fmt.Sprintf("rate:%016d", i) }
	for i := range keys {
		c.set(name(i), Entry{FullAt: 1})
	}
	if perKey := c.held.frame / keys; perKey > 52 {
		t.Errorf("%d bytes per limiter", perKey)
	}
	for i := range keys {
		c.delete(name(i))
	}
	if c.held.frame > 1<<10 || c.directory != nil {
		t.Errorf("an emptied table has %d bytes and %d directory entries", c.held.frame, len(c.directory))
	}
}

func TestATableOfAnySizeHasLittleRoomToSpare(t *testing.T) {
	c := newChecked(t)
	check := func() {
		// The index is at its emptiest just before segments merge.
		const perKey, fixed = 2 * segmentBytes / mergeBelow, 600
		if spare := c.held.frame - c.held.records; spare > fixed+c.held.records/3+int64(c.Len())*perKey {
			t.Fatalf("%d keys of %d bytes have %d more", c.Len(), c.held.records, spare)
		}
	}
	for i := range 3000 {
		c.set(fmt.Sprintf("rate:%016d", i), Entry{FullAt: 1})
		check()
	}
	for i := range 3000 {
		c.delete(fmt.Sprintf("rate:%016d", i))
		check()
	}
}

func TestRoomToSpareIsCountedOnceThereIsMuchOfIt(t *testing.T) {
	group := &Group{Seed: maphash.MakeSeed(), Usage: new(Usage)}
	for range 50_000 {
		New(group).Put(1, []byte("k"), Record{}, &Entry{})
	}
	if counted, held := group.Usage.Bytes(), group.Usage.frame.Load(); counted < held*8/10 {
		t.Errorf("%d bytes of %d are counted", counted, held)
	}
}

func TestVerifyFindsEachKindOfDamage(t *testing.T) {
	for name, damage := range map[string]func(*checked){
		"count":     func(c *checked) { c.count++ },
		"expiring":  func(c *checked) { c.expiring-- },
		"used":      func(c *checked) { c.held.records++ },
		"held":      func(c *checked) { c.held.frame++ },
		"box":       func(c *checked) { c.boxes[0].text = nil },
		"owner":     func(c *checked) { c.boxes[0].owner++ },
		"key":       func(c *checked) { c.Key(c.find("7"))[0] = 'x' },
		"sweep":     func(c *checked) { c.pageOf(c.find("7").ref).earliest = never },
		"segment":   func(c *checked) { c.directory[0].segment.count-- },
		"directory": func(c *checked) { c.deepest = 0 },
	} {
		c := newChecked(t)
		c.set("long", Entry{Text: make([]byte, 5000)})
		for i := range 2000 {
			c.set(fmt.Sprint(i), Entry{Text: []byte("v"), Expiry: 5})
		}
		c.verify()
		damage(c)
		if c.Verify() == nil {
			t.Errorf("a wrong %s goes unnoticed", name)
		}
	}
}

func TestAnOldPlaceNeverGivesAnotherKey(t *testing.T) {
	c := newChecked(t)
	for _, key := range []string{"a", "b", "c"} {
		c.set(key, Entry{Text: []byte("v")})
	}
	first, last := c.find("a").Place(), c.find("c").Place()
	if !c.FindAt(first, []byte("a")).Found() {
		t.Error("a key is not at its place")
	}
	c.delete("a") // "c" fills the hole, and leaves its bytes behind
	if c.FindAt(first, []byte("a")).Found() || c.FindAt(last, []byte("c")).Found() || newChecked(t).FindAt(last, []byte("c")).Found() {
		t.Error("a key is found where it no longer is")
	}
}

package bloom

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"os"
	"reflect"
	"slices"
	"testing"
)

type itemRange struct {
	Format   string
	From, To int
}

func (r itemRange) all() iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for i := r.From; i <= r.To; i++ {
			if !yield(i, fmt.Appendf(nil, r.Format, i)) {
				return
			}
		}
	}
}

type filterVector struct {
	ErrorRate      float64 `json:"error_rate,string"`
	Capacity       int64
	Expansion      uint32
	NonScaling     bool
	Added, Probed  itemRange
	NotNew         []int `json:"add_returned_0"`
	Refused        []int `json:"add_refused"`
	FalsePositives []int `json:"false_positives"`
	Info           []any
	Card           int64
	Debug          []string
	ScanDump       []struct {
		Iterator    int64
		Hex, SHA256 string
	}
}

type vectors struct {
	Hashes  []struct{ Input, H1, H2 string }
	Filters []filterVector
}

func readVectors(t *testing.T) (v vectors) {
	t.Helper()
	data, err := os.ReadFile("../testdata/migration/bloom-vectors.json")
	if err == nil {
		err = json.Unmarshal(data, &v)
	}
	if err != nil || len(v.Hashes) == 0 || len(v.Filters) == 0 {
		t.Fatal("no vectors:", err)
	}
	return v
}

func TestHashVectors(t *testing.T) {
	for _, v := range readVectors(t).Hashes {
		input, _ := hex.DecodeString(v.Input)
		hash := hashItem(input)
		if got := fmt.Sprintf("%016x %016x", hash.start, hash.step); got != v.H1+" "+v.H2 {
			t.Errorf("%s: got %s, want %s %s", v.Input, got, v.H1, v.H2)
		}
	}
}

func TestFilterVectors(t *testing.T) {
	for _, v := range readVectors(t).Filters {
		params := Params{v.ErrorRate, v.Capacity, v.Expansion, v.NonScaling}
		t.Run(fmt.Sprint(params), func(t *testing.T) {
			f := mustNew(t, params)
			v.checkAdds(t, f)
			v.checkContents(t, f)
			v.checkContents(t, v.checkDumpAndReload(t, f))
		})
	}
}

func (v filterVector) checkAdds(t *testing.T, f *Filter) {
	var notNew, refused []int
	for i, item := range v.Added.all() {
		switch isNew, err := f.Add(item, roomy); {
		case errors.Is(err, ErrFull):
			refused = append(refused, i)
		case err != nil:
			t.Fatal(err)
		case !isNew:
			notNew = append(notNew, i)
		}
	}
	if !slices.Equal(notNew, v.NotNew) || !slices.Equal(refused, v.Refused) {
		t.Errorf("not new %v and refused %v, want %v and %v", notNew, refused, v.NotNew, v.Refused)
	}
}

func (v filterVector) checkContents(t *testing.T, f *Filter) {
	for i, item := range v.Added.all() {
		if !f.Exists(item) && !slices.Contains(v.Refused, i) {
			t.Fatalf("lost %s", item)
		}
	}
	var positives []int
	for i, item := range v.Probed.all() {
		if f.Exists(item) {
			positives = append(positives, i)
		}
	}
	if !slices.Equal(positives, v.FalsePositives) {
		t.Errorf("false positives %v, want %v", positives, v.FalsePositives)
	}

	info := []any{"Capacity", float64(f.Capacity()), "Size", float64(f.Size()), "Number of filters", float64(len(f.Layers())),
		"Number of items inserted", float64(f.Count()), "Expansion rate", nil}
	if expansion, scales := f.Expansion(); scales {
		info[len(info)-1] = float64(expansion)
	}
	if !reflect.DeepEqual(info, v.Info) || f.Count() != v.Card {
		t.Errorf("info %v, want %v and count %d", info, v.Info, v.Card)
	}
	debug := []string{fmt.Sprint("size:", f.Count())}
	for _, l := range f.Layers() {
		debug = append(debug, fmt.Sprintf("bytes:%d bits:%d hashes:%d hashwidth:64 capacity:%d size:%d ratio:%.6g",
			l.Bits/8, l.Bits, l.Probes, l.Capacity, l.Count, l.ErrorRate))
	}
	if !slices.Equal(debug, v.Debug) {
		t.Errorf("layers %q, want %q", debug, v.Debug)
	}
}

func (v filterVector) checkDumpAndReload(t *testing.T, f *Filter) *Filter {
	header, _ := hex.DecodeString(v.ScanDump[0].Hex)
	if !bytes.Equal(f.Header(), header) {
		t.Errorf("header %x, want %x", f.Header(), header)
	}
	loaded, err := FromHeader(header, f.Size())
	if err != nil {
		t.Fatal(err)
	}
	var offset int64
	for _, want := range v.ScanDump[1:] {
		chunk := f.AppendChunk(nil, offset, 16<<20)
		if want.SHA256 == "" {
			data, _ := hex.DecodeString(want.Hex)
			want.SHA256 = fmt.Sprintf("%x", sha256.Sum256(data))
		}
		if fmt.Sprintf("%x", sha256.Sum256(chunk)) != want.SHA256 {
			t.Errorf("the chunk at %d differs", offset)
		}
		if want.Iterator == 0 {
			break
		}
		if err := loaded.LoadChunk(offset, chunk); err != nil {
			t.Fatal(err)
		}
		offset += int64(len(chunk))
		if offset != want.Iterator-1 {
			t.Errorf("a chunk ends at %d, want %d", offset, want.Iterator-1)
		}
	}
	return loaded
}

package keyspace

import (
	"bytes"
	"testing"
	"time"
)

func TestAPreparedCopyIsOfTheStringAsItIsInTheEnd(t *testing.T) {
	const length = 8 * LongText
	edit := func(f *fixture, name string) { f.EditParts(f.key(name), 1, [2]int{0, 1})[0]++ }
	for name, change := range map[string]func(*fixture){
		"nothing":  func(*fixture) {},
		"an edit":  func(f *fixture) { edit(f, "k") },
		"replaced": func(f *fixture) { f.SetString(f.key("k"), bytes.Repeat([]byte{2}, length), NoExpiry) },
		"shorter":  func(f *fixture) { f.SetString(f.key("k"), []byte{3}, NoExpiry) },
		"deleted":  func(f *fixture) { f.Delete(f.key("k")) },
		"an edit under another name": func(f *fixture) {
			f.Move(f.key("k"), f.key("other"), 0)
			edit(f, "other")
			f.Move(f.key("other"), f.key("k"), 0)
		},
	} {
		run(t, func(t *testing.T, f *fixture) {
			f.BeginExclusive()
			f.SetSink(nil)
			f.SetString(f.key("k"), bytes.Repeat([]byte{1}, length), NoExpiry)
			text := f.Get(f.key("k")).Text
			f.Release()
			want := make([]byte, length+1)
			time.AfterFunc(restFor*3/2, func() {
				other := &fixture{Tx: f.ks.NewTx()}
				other.Begin(AllShards)
				defer other.Release()
				change(other)
				copy(want, other.Get(f.key("k")).Text)
			})
			f.PrepareCopy(f.key("k"), text, length+1)
			f.Begin(AllShards)
			if isDone := f.ks.copying.Load() != nil; isDone != (name == "nothing") {
				t.Errorf("%s: that no copying is left is %v", name, isDone)
			}
			if !bytes.Equal(f.EditParts(f.key("k"), length+1), want) || f.ks.copying.Load() != nil {
				t.Errorf("%s: the copy is wrong, or is kept", name)
			}
		})
	}
}

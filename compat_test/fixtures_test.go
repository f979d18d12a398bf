package compat_test

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const (
	fixturesDir = "../testdata/migration/"
	logFixture  = "redis-8.8-appendonlydir"
)

// place puts a fixture where Redis would have left it.
func (f folder) place(fixture string) {
	f.t.Helper()
	if fixture != logFixture {
		f.write("dump.rdb", readFile(f.t, fixturesDir+fixture+".rdb"))
		return
	}
	for name, data := range readTree(f.t, fixturesDir+fixture) {
		f.write("appendonlydir/"+name, data)
	}
}

// expectation is an entry of a NAME.expected.json.
type expectation struct {
	DB                   int
	Command              []any
	Items                *itemRange
	Reply                any
	Unordered            int
	Mutates, Unsupported bool
}

// answers checks a fixture's expectations. Those that change data can be checked only once.
func (r running) answers(fixture string, mutate bool) {
	r.t.Helper()
	var expectations []expectation
	if err := json.Unmarshal([]byte(readFile(r.t, fixturesDir+fixture+".expected.json")), &expectations); err != nil || len(expectations) == 0 {
		r.t.Fatalf("%d expectations, error %v", len(expectations), err)
	}
	db := -1
	for _, e := range expectations {
		if e.Unsupported || e.Mutates && !mutate {
			continue
		}
		if e.DB != db {
			db = e.DB
			r.Must("SELECT", strconv.Itoa(db))
		}
		if got := r.Ask(e.args()...); !e.isMetBy(got) {
			r.t.Fatalf("database %d, %.100q gave %.300q, want %.300s", db, e.Command, got.Wire, fmt.Sprint(e.Reply))
		}
	}
}

func (e expectation) args() (args []string) {
	for _, arg := range e.Command {
		args = append(args, unhex(arg).(string))
	}
	if e.Items != nil {
		args = append(args, e.Items.items()...)
	}
	return args
}

// unhex replaces each {"hex": ...} by its bytes.
func unhex(value any) any {
	switch value := value.(type) {
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = unhex(item)
		}
		return items
	case map[string]any:
		if digits, ok := value["hex"].(string); ok {
			if raw, err := hex.DecodeString(digits); err == nil {
				return string(raw)
			}
		}
	}
	return value
}

func (e expectation) isMetBy(reply testkit.Reply) bool {
	got, want := asJSON(reply), unhex(e.Reply)
	if reply.IsError() {
		got = map[string]any{"error": reply.Text}
	}
	if e.Items != nil {
		want = e.filled()
	}
	gotItems, _ := got.([]any)
	wantItems, _ := want.([]any)
	if len(wantItems) == 0 || len(gotItems) != len(wantItems) {
		return reflect.DeepEqual(got, want)
	}
	if e.Unordered > 0 {
		return slices.Equal(sortedGroups(gotItems, e.Unordered), sortedGroups(wantItems, e.Unordered))
	}
	return slices.EqualFunc(gotItems, wantItems, func(got, want any) bool {
		return reflect.DeepEqual(got, want) || reflect.DeepEqual(want, map[string]any{"any": true})
	})
}

// filled spells out a reply of the form {"fill": ..., "except": [...]}.
func (e expectation) filled() []any {
	reply := e.Reply.(map[string]any)
	fill := reply["fill"].(float64)
	items := slices.Repeat([]any{fill}, e.Items.To-e.Items.From+1)
	for _, n := range reply["except"].([]any) {
		items[int(n.(float64))-e.Items.From] = 1 - fill
	}
	return items
}

func sortedGroups(items []any, size int) (groups []string) {
	for group := range slices.Chunk(items, size) {
		groups = append(groups, fmt.Sprintf("%#v", group))
	}
	slices.Sort(groups)
	return groups
}

// keepsOriginals wants each file unchanged, in its place or, for the snapshot, beside it.
func (f folder) keepsOriginals(originals map[string]string) {
	f.t.Helper()
	now := f.files()
	for name, data := range originals {
		if now[name] != data && now[name+".original"] != data {
			f.t.Errorf("the original %s is lost", name)
		}
	}
}

func (p program) loadsTheFixtures(t *testing.T) {
	for _, fixture := range []string{"redis-8.8", "redis-7.0", "valkey-9.1", logFixture} {
		for _, log := range []string{"yes", "no"} {
			parallel(t, fixture+"/log="+log, func(t *testing.T) {
				f, flags := p.newFolder(t), "--appendonly "+log
				f.place(fixture)
				originals := f.files()

				server := f.start(flags)
				server.answers(fixture, false)
				server.Kill()

				server = f.start(flags)
				server.answers(fixture, false)
				server.Must("SAVE")
				server.stop()

				server = f.start(flags)
				server.answers(fixture, true)
				changed := server.contents()
				if log == "no" {
					server.Must("SAVE")
				}
				server.Kill()

				server = f.start(flags)
				server.holds("after changes and a restart", changed)
				server.Must("SAVE")
				f.keepsOriginals(originals)
			})
		}
	}
}

func (p program) skipsOnlyWhenTold(t *testing.T) {
	const fixture = "redis-8.8-with-stream"
	f := p.newFolder(t)
	f.place(fixture)
	originals := f.files()
	refusal := f.refusesToStart("--appendonly yes", "--skip-unsupported")
	testkit.ExpectParts(t, refusal, "events", "stream")

	server := f.start("--appendonly yes --skip-unsupported yes")
	server.answers(fixture, true)
	server.says("+MBbloomCF", "TYPE", "cuckoo")
	server.says(":1", "CF.EXISTS", "cuckoo", "item:0")
	if keys := server.Must("DBSIZE").Int; keys != 2 {
		t.Errorf("%d keys were loaded", keys)
	}
	server.Must("SAVE")
	server.stop()
	testkit.ExpectParts(t, server.Output(), "events", "stream")
	f.keepsOriginals(originals)

	f.start("--appendonly yes").answers(fixture, true)
}

package commands

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/rdb"
	"github.com/cellserver/cellserver/keyspace"
)

// trialRows let a client make a trial of a transaction, so that any commands can be undone at will.
func trialRows() []command {
	row := func(name string, run func(*call) bool) command {
		return command{Name: name, Arity: -1, Flags: write | allShards, Run: func(c *call) error { return c.ReplyFlag(run(c)) }}
	}
	return []command{
		row("trial.begin", func(c *call) bool {
			c.Tx.BeginTrial()
			return true
		}),
		row("trial.save", func(c *call) bool {
			saved, request := true, c.Args[1:]
			c.Engine.Table().Find(request).KeyIndexes(request, func(i int) { saved = saved && c.Tx.Save(c.Key(1+i)) })
			return saved
		}),
		row("trial.end", func(c *call) bool {
			c.Tx.EndTrial(is(c.Args[1], "keep"))
			return true
		}),
	}
}

// largeKeys are more startingKeys: values in their large form, or about to take it.
func largeKeys() []string {
	filled := func(command, element string, count int) string {
		for n := range count {
			command += strings.ReplaceAll(element, "#", fmt.Sprint(n))
		}
		return command
	}
	return []string{
		filled("HSET K a 1 b 2", " f# #", 510), filled("HSET K a 1 b 2", " f# #", 600),
		filled("SADD K a b", " m#", 126), filled("SADD K a b", " m#", 300), filled("SADD K", " #", 5), filled("SADD K", " #", 512),
		filled("ZADD K 1 a 2 b", " # m#", 126), filled("ZADD K 1 a 2 b", " # m#", 300), filled("RPUSH K", " a b #", 64),
		filled("CL.SEEN K 600000 0.001 ITEMS", " #", 512),
		"SETRANGE K 300 x", "SETRANGE K 5000 x", "PFADD K x", filled("PFADD K", " #", 3000),
	}
}

// formsOf is dataOf with all else that a client can learn of the keys.
func formsOf(e *Engine) map[string]string {
	forms, ks := dataOf(e), e.inner().Keyspace()
	tx := ks.NewTx()
	tx.Exclusively(func() {
		changes, expired := tx.Totals()
		forms["totals"] = fmt.Sprint(changes, expired, ks.Used())
		for tx.DB = range 3 {
			var names [][]byte
			tx.Keys(func(name []byte) { names = append(names, bytes.Clone(name)) })
			for _, name := range names {
				details, encoding := tx.Inspect(ks.Key(name)), ""
				if details.Object != nil {
					encoding = details.Object.Encoding()
				}
				forms[fmt.Sprintf("form of %d/%s", tx.DB, name)] = fmt.Sprint(details.Memory, encoding)
			}
		}
	})
	return forms
}

// A trialRun makes random requests on a few keys.
type trialRun struct {
	*copiedServer
	random           *rand.Rand
	starts, examples []string
	words            map[string]string
}

func newTrialRun(t *testing.T, seed uint64) *trialRun {
	r := &trialRun{copiedServer: newCopiedServer(t, trialRows()...), random: rand.New(rand.NewPCG(seed, 1))}
	usePolicies(t, r.engine, examplePlan)
	r.starts = slices.Concat(startingKeys, largeKeys())
	r.examples = slices.DeleteFunc(slices.Clone(writeExamples), func(example string) bool {
		return strings.HasPrefix(example, "FLUSH") || strings.HasPrefix(example, "SWAPDB")
	})
	r.do("RPUSH list x\nSET string x\nBF.ADD filter x")
	r.words = map[string]string{"LIST": r.ask("DUMP", "list").Text, "STRING": r.ask("DUMP", "string").Text, "HEADER": r.dump("filter")[0][1]}
	return r
}

const trialKeys = 3

func (r *trialRun) key() string { return fmt.Sprint("k", r.random.IntN(trialKeys)) }

// renewKeys gives every key the same kind of value, and returns the examples that are about that kind.
func (r *trialRun) renewKeys(start string) (fitting []string) {
	for n := range trialKeys {
		r.do(fmt.Sprint("DEL k", n))
		r.do(strings.ReplaceAll(start, " K ", fmt.Sprintf(" k%d ", n)))
	}
	r.do("DEL " + r.key())
	family := r.engine.inner().Table().Find(bytes.Fields([]byte(start))).ACL
	for _, example := range r.examples {
		if r.engine.inner().Table().Find(bytes.Fields([]byte(example))).ACL&family != 0 {
			fitting = append(fitting, example)
		}
	}
	return fitting
}

// try runs some requests as a trial, and returns them.
func (r *trialRun) try(fitting []string, ending string) (tried []string) {
	r.do("MULTI\nTRIAL.BEGIN")
	for range 1 + r.random.IntN(8) {
		examples := r.examples
		if len(fitting) > 0 && r.random.IntN(4) > 0 {
			examples = fitting
		}
		r.words["K"], r.words["J"] = r.key(), r.key()
		args := strings.Fields(examples[r.random.IntN(len(examples))])
		for i, word := range args[1:] {
			args[1+i] = cmp.Or(r.words[word], word)
		}
		r.ask(append([]string{"TRIAL.SAVE"}, args...)...)
		r.ask(args...)
		tried = append(tried, strings.Join(args, " "))
		if r.random.IntN(12) == 0 {
			r.do("SELECT 2")
		}
	}
	r.do("TRIAL.END " + ending + "\nSELECT 0")
	if replies := r.do("EXEC"); !strings.HasPrefix(replies, "*") {
		r.t.Fatalf("%q: %s", tried, replies)
	}
	return tried
}

func TestAnyWritesCanBeUndone(t *testing.T) {
	r := newTrialRun(t, 1)
	for _, start := range r.starts {
		fitting := r.renewKeys(start)
		before, units := formsOf(r.engine), len(r.stream)
		for range 40 {
			tried := r.try(fitting, "undo")
			if !maps.Equal(formsOf(r.engine), before) || len(r.stream) != units {
				t.Fatalf("after %.30s, something is left of %q", start, tried)
			}
		}
		for _, ending := range []string{"keep", "undo", "keep"} {
			r.try(fitting, ending)
		}
	}
	r.expectCopiesToAgree("the trials")
	if r.complaint.Len() > 0 {
		t.Error(r.complaint.String())
	}
}

func TestASnapshotSeesNoTrial(t *testing.T) {
	r := newTrialRun(t, 2)
	tx := r.engine.inner().Keyspace().NewTx()
	for _, start := range r.starts {
		fitting := r.renewKeys(start)
		want, got := dataOf(r.engine), map[string]string{}
		var snapshot *keyspace.Snapshot
		tx.Exclusively(func() {
			snapshot = tx.Snapshot(func(db int, name []byte, v keyspace.Value) {
				got[fmt.Sprintf("%d/%s", db, name)] += fmt.Sprintf("%d %s", v.Expiry, rdb.AppendPayload(nil, &rdb.Key{Text: v.Text, Object: v.Object}))
			})
		})
		for more := true; more; more = snapshot.Step(tx) {
			r.try(fitting, []string{"undo", "undo", "keep"}[r.random.IntN(3)])
		}
		snapshot.Close(tx)
		if !maps.Equal(got, want) {
			t.Fatalf("after %.30s, the snapshot differs", start)
		}
	}
}

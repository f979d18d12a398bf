package compat_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const (
	historyClients = 4
	historyLength  = 150 // operations of each client
	// The limiter of the model gains a token an hour, and the clock is stopped.
	modelLimit    = 8
	modelInterval = 3600
)

// model is what a server that runs one command at a time would hold.
type model struct {
	counters [3]int // 0 stands for a missing key
	spent    int    // tokens of the limiter
	inFilter bool   // the one item
}

// operation is commands that must take effect at one moment.
type operation struct {
	commands []string // the words of each, of which a script is one if it is in backquotes
	// apply changes the model, and returns the reply to the last command.
	apply func(m *model) string
}

func integerReply(n int) string { return ":" + strconv.Itoa(n) + "\r\n" }

func arrayReply(items ...string) string {
	return "*" + strconv.Itoa(len(items)) + "\r\n" + strings.Join(items, "")
}

func boolToInt(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (m *model) get(i int) string {
	if m.counters[i] == 0 {
		return "$-1\r\n"
	}
	text := strconv.Itoa(m.counters[i])
	return fmt.Sprintf("$%d\r\n%s\r\n", len(text), text)
}

func (m *model) incr(i int) string {
	m.counters[i]++
	return integerReply(m.counters[i])
}

func (m *model) throttle() string {
	limited, retryAfter := 1, modelInterval
	if m.spent < modelLimit {
		limited, retryAfter = 0, -1
		m.spent++
	}
	return arrayReply(integerReply(limited), integerReply(modelLimit), integerReply(modelLimit-m.spent),
		integerReply(retryAfter), integerReply(m.spent*modelInterval))
}

func (m *model) addToFilter() string {
	added := !m.inFilter
	m.inFilter = true
	return integerReply(boolToInt(added))
}

// randomOperation names its keys after the prefix, so that each history has other shards.
func randomOperation(g *generator, prefix string) operation {
	const ok = "+OK\r\n"
	order, n := g.Perm(3), 1+g.IntN(1000)
	i, j, k := order[0], order[1], order[2]
	fill := strings.NewReplacer(
		"<i>", prefix+strconv.Itoa(i), "<j>", prefix+strconv.Itoa(j), "<k>", prefix+strconv.Itoa(k),
		"<n>", strconv.Itoa(n), "<limiter>", prefix+"limiter", "<filter>", prefix+"filter",
		"<rule>", fmt.Sprint(modelLimit-1, 1, modelInterval))
	op := func(commands string, apply func(m *model) string) operation {
		return operation{strings.Split(fill.Replace(commands), "; "), apply}
	}
	return pick(g, slices.Concat(scriptOperations(op, i, j, k), []operation{
		op("GET <i>", func(m *model) string { return m.get(i) }),
		op("INCR <i>", func(m *model) string { return m.incr(i) }),
		op("MGET <i> <j> <k>", func(m *model) string { return arrayReply(m.get(i), m.get(j), m.get(k)) }),
		op("MSET <i> <n> <j> <n>", func(m *model) string {
			m.counters[i], m.counters[j] = n, n
			return ok
		}),
		op("RENAME <i> <j>", func(m *model) string {
			if m.counters[i] == 0 {
				return "-ERR no such key\r\n"
			}
			m.counters[i], m.counters[j] = 0, m.counters[i]
			return ok
		}),
		op("CL.THROTTLE <limiter> <rule>", (*model).throttle),
		op("CL.THROTTLE <limiter> <rule>", (*model).throttle),
		op("BF.ADD <filter> item", (*model).addToFilter),
		op("BF.EXISTS <filter> item", func(m *model) string { return integerReply(boolToInt(m.inFilter)) }),
		op("DEL <limiter> <filter> <i>", func(m *model) string {
			deleted := boolToInt(m.spent > 0) + boolToInt(m.inFilter) + boolToInt(m.counters[i] > 0)
			m.spent, m.inFilter, m.counters[i] = 0, false, 0
			return integerReply(deleted)
		}),
		op("MULTI; INCR <i>; CL.THROTTLE <limiter> <rule>; BF.ADD <filter> item; INCR <j>; GET <k>; EXEC", func(m *model) string {
			return arrayReply(m.incr(i), m.throttle(), m.addToFilter(), m.incr(j), m.get(k))
		}),
	}))
}

// slowIncr would lose an update in a script that was not atomic.
const slowIncr = "local function incr(key) local n = (redis.call('get', key) or 0) + 1 " +
	"for _ = 1, 300 do end redis.call('set', key, n) return n end "

const incrLibrary = "#!lua name=history\n" + slowIncr +
	"redis.register_function('incr_both', function(keys, args) return {incr(keys[1]), incr(args[1])} end)"

// scriptOperations are scripts that keep to their keys, that take others on the way, and that write and must then run alone.
func scriptOperations(op func(string, func(*model) string) operation, i, j, k int) []operation {
	const several = slowIncr + "local replies = {incr('<i>'), redis.call('cl.throttle', '<limiter>', unpack(ARGV)), " +
		"redis.call('bf.add', '<filter>', 'item'), incr('<j>'), redis.call('get', '<k>')} "
	applySeveral := func(m *model) string {
		return arrayReply(m.incr(i), m.throttle(), m.addToFilter(), m.incr(j), m.get(k))
	}
	return []operation{
		op("EVAL `"+slowIncr+"return incr(KEYS[1])` 1 <i>", func(m *model) string { return m.incr(i) }),
		op("EVAL `"+slowIncr+"return {incr(KEYS[1]), incr(ARGV[1])}` 1 <i> <j>", func(m *model) string { return arrayReply(m.incr(i), m.incr(j)) }),
		op("EVAL_RO `return {redis.call('get', ARGV[1]), redis.call('get', ARGV[2])}` 0 <i> <j>", func(m *model) string {
			return arrayReply(m.get(i), m.get(j))
		}),
		op("EVAL `"+several+"return replies` 5 <i> <j> <k> <limiter> <filter> <rule>", applySeveral),
		op("EVAL `"+several+"return replies` 0 <rule>", applySeveral),
		// Each number makes another script, which has not yet learnt to skip its trial.
		op("EVAL `"+several+"redis.call('publish', 'news', <n>) return replies` 1 <i> <rule>", applySeveral),
		op("EVAL `redis.call('del', '<i>', '<limiter>', '<filter>') redis.call('dbsize') return redis.call('incr', '<j>') + 0 * <n>` 0", func(m *model) string {
			m.spent, m.inFilter, m.counters[i] = 0, false, 0
			return m.incr(j)
		}),
		op("EVAL `redis.call('incr', KEYS[1]) return {err = 'LATE failure'}` 1 <i>", func(m *model) string {
			m.incr(i)
			return "-LATE failure\r\n"
		}),
		op("FCALL incr_both 1 <i> <j>", func(m *model) string { return arrayReply(m.incr(i), m.incr(j)) }),
		op("MULTI; INCR <i>; EVAL `"+slowIncr+"return incr(ARGV[1])` 0 <j>; EXEC", func(m *model) string { return arrayReply(m.incr(i), m.incr(j)) }),
	}
}

func wordsOf(command string) []string {
	before, rest, hasScript := strings.Cut(command, "`")
	if !hasScript {
		return strings.Fields(command)
	}
	text, after, _ := strings.Cut(rest, "`")
	return slices.Concat(strings.Fields(before), []string{text}, strings.Fields(after))
}

func (op operation) run(client *testkit.Client) (reply testkit.Reply, err error) {
	for _, command := range op.commands {
		if reply, err = client.Do(wordsOf(command)...); err != nil {
			break
		}
	}
	return reply, err
}

func linearizable(history []porcupine.Operation) bool {
	return porcupine.CheckOperations(porcupine.Model{
		Init: func() any { return model{} },
		Step: func(state, input, output any) (bool, any) {
			m := state.(model)
			reply := input.(operation).apply(&m)
			return reply == output, m
		},
	}, history)
}

func TestConcurrentHistoriesAreLinearizable(t *testing.T) {
	addr := runFrozen(t)
	connect(t, addr, 2).Must("FUNCTION", "LOAD", incrLibrary)
	forEachSeed(t, func(t *testing.T, g *generator) {
		prefix := fmt.Sprintf("%x:", g.Uint64())
		history := make([]porcupine.Operation, historyClients*historyLength)
		for i := range history {
			history[i] = porcupine.Operation{ClientId: i / historyLength, Input: randomOperation(g, prefix)}
		}
		var clock atomic.Int64
		var clients sync.WaitGroup
		for own := range slices.Chunk(history, historyLength) {
			conn := connect(t, addr, 2)
			clients.Go(func() {
				for i := range own {
					own[i].Call = clock.Add(1)
					reply, err := own[i].Input.(operation).run(conn.Client)
					own[i].Output, own[i].Return = reply.Wire, clock.Add(1)
					if err != nil {
						t.Error(err)
						return
					}
				}
			})
		}
		clients.Wait()
		if !t.Failed() && !linearizable(history) {
			t.Error("no order of these operations explains their replies")
			for _, op := range history {
				t.Logf("%d-%d %q: %q", op.Call, op.Return, op.Input.(operation).commands, op.Output)
			}
		}
		expectUndoneScripts(t, connect(t, addr, 2).Must("INFO", "stats").Text)
	})
}

// expectUndoneScripts leaves out contention, which is a matter of luck.
func expectUndoneScripts(t *testing.T, info string) {
	counts := regexp.MustCompile(`script_runs_\w+:[1-9]\d*`).FindAllString(info, -1)
	t.Log(counts)
	testkit.ExpectParts(t, strings.Join(counts, " "), "script_runs_alone:", "script_runs_undone_by_command:")
}

func TestALostUpdateIsNotLinearizable(t *testing.T) {
	incr := operation{apply: func(m *model) string { return m.incr(0) }}
	for second, want := range map[int]bool{1: false, 2: true} {
		history := []porcupine.Operation{
			{Input: incr, Output: integerReply(second), Call: 1, Return: 4},
			{Input: incr, Output: integerReply(1), Call: 2, Return: 3},
		}
		if linearizable(history) != want {
			t.Errorf("overlapping INCRs that return 1 and %d: want linearizable = %t", second, want)
		}
	}
}

func TestWatchLosesNoUpdate(t *testing.T) {
	addr := runOurs(t)
	var committed atomic.Int64
	var clients sync.WaitGroup
	for range historyClients {
		conn := connect(t, addr, 2)
		clients.Go(func() {
			for range historyLength {
				read, readErr := operation{commands: []string{"WATCH n", "GET n"}}.run(conn.Client)
				n, _ := strconv.Atoi(read.Text) // a missing key counts as 0
				reply, err := operation{commands: []string{"MULTI", "SET n " + strconv.Itoa(n+1), "EXEC"}}.run(conn.Client)
				if readErr != nil || err != nil {
					t.Error(readErr, err)
					return
				}
				committed.Add(int64(boolToInt(!reply.Null)))
			}
		})
	}
	clients.Wait()
	if got, want := connect(t, addr, 2).Must("GET", "n").Text, fmt.Sprint(committed.Load()); got != want {
		t.Errorf("n is %q after %s increments", got, want)
	}
}

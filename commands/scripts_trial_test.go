package commands

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// undo is Lua that cannot run on trial, and changes nothing.
const undo = " redis.call('pubsub', 'numpat') "

// A trialServer's trials never run out of time. Its scripts can call HOOK, which answers what the test's function returns.
type trialServer struct {
	*copiedServer
	hook func(c *call) int64
}

func newTrialServer(t *testing.T) *trialServer {
	s := new(trialServer)
	s.copiedServer = newCopiedServer(t, command{Name: "hook", Arity: -1, Flags: fast, Run: func(c *call) error { return c.ReplyInt(s.hook(c)) }})
	s.expect("CONFIG SET busy-reply-threshold 0", "+OK")
	return s
}

// countRuns makes HOOK answer 1, 2 and so on.
func (s *trialServer) countRuns() {
	var runs int64
	s.hook = func(*call) int64 {
		runs++
		return runs
	}
}

// onlyInUndoneRun runs a script whose first run does something, and whose second does not.
func (s *trialServer) onlyInUndoneRun(lua string, args ...string) {
	s.t.Helper()
	s.countRuns()
	s.do("SCRIPT FLUSH") // with what is known of its earlier trials
	text := "local run = redis.call('hook') if run == 1 then " + lua + undo + "end return run"
	if got := s.ask(append([]string{"EVAL", text, "0"}, args...)...); got.Wire != ":2\r\n" {
		s.t.Fatalf("%s %q: %s", lua, args, got.Wire)
	}
}

// expectRuns compares the counts that are not 0.
func (c *testClient) expectRuns(want string) {
	c.t.Helper()
	var got []string
	for _, match := range regexp.MustCompile(`script_runs_(\w+:[1-9]\d*)`).FindAllStringSubmatch(c.do("INFO stats"), -1) {
		got = append(got, match[1])
	}
	if strings.Join(got, " ") != want {
		c.t.Errorf("the runs are %q, and should be %q", got, want)
	}
}

// keysInShardOrder returns keys of different shards.
func keysInShardOrder(e *Engine) (low, high string) {
	keys := []string{"a", "b", "c", "d"}
	slices.SortFunc(keys, func(a, b string) int {
		ks := e.inner().Keyspace()
		return cmp.Compare(ks.Key([]byte(a)).Shard(), ks.Key([]byte(b)).Shard())
	})
	return keys[0], keys[3]
}

// pausedScript returns once the script has called HOOK 'pause'. finish lets it go on, and returns its reply.
func (s *trialServer) pausedScript(args ...string) (finish func() string) {
	c, paused, resume, reply := newTestClient(s.t, s.engine), make(chan struct{}), make(chan struct{}), make(chan string)
	others := s.hook
	s.hook = func(c *call) int64 {
		if len(c.Args) == 1 {
			return others(c)
		}
		close(paused)
		<-resume
		return 0
	}
	go func() { reply <- c.do(string(testkit.AppendCommand(nil, args...))) }()
	<-paused
	return func() string {
		close(resume)
		return <-reply
	}
}

func TestScriptsOnOtherShardsRunWhileOneIsInProgress(t *testing.T) {
	s := newTrialServer(t)
	low, high := keysInShardOrder(s.engine)
	finish := s.pausedScript("EVAL", "redis.call('incr', KEYS[1]) redis.call('hook', 'pause') return redis.call('incr', KEYS[1])", "1", low)
	s.expect(`EVAL "return redis.call('incr', KEYS[1])" 1 `+high, ":1")
	s.expect(`EVAL "return redis.call('incr', ARGV[1])" 0 `+high, ":2")
	s.expect("INCR "+high, ":3")
	if got := finish(); got != ":2\r\n" {
		t.Errorf("the first script answered %q", got)
	}
	s.expectRuns("")
	s.expectCopiesToAgree("scripts side by side")
}

func TestAScriptThatMeetsATakenShardTriesAgainWithIt(t *testing.T) {
	s := newTrialServer(t)
	low, high := keysInShardOrder(s.engine)
	secondRun := make(chan struct{}, 1)
	s.hook = func(*call) int64 {
		secondRun <- struct{}{}
		return 0
	}
	finish := s.pausedScript("EVAL", "redis.call('hook', 'pause') return redis.call('incrby', KEYS[1], 10)", "1", low)
	reply := make(chan string)
	go func() {
		reply <- s.do(`EVAL "local n = redis.call('incr', KEYS[1]) redis.call('hook') return {n, redis.call('incr', ARGV[1])}" 1 ` + high + " " + low)
	}()
	<-secondRun
	// Only the undoing of the first run frees its shard.
	newTestClient(t, s.engine).expect("GET "+high, "$-1")
	finish()
	if got := <-reply; got != "*2\r\n:1\r\n:11\r\n" {
		t.Errorf("the script answered %q", got)
	}
	s.expectRuns("undone_by_contention:1")
	s.expectCopiesToAgree("a second trial")
}

func TestAShardThatHasSeenALaterTimeIsNotTakenHalfWay(t *testing.T) {
	s := newTrialServer(t)
	low, high := keysInShardOrder(s.engine)
	other := newTestClient(t, s.engine)
	s.do("CONFIG SET slowlog-log-slower-than -1")
	s.countRuns()
	finish := s.pausedScript("EVAL", "if redis.call('hook') == 1 then redis.call('hook', 'pause') end return redis.call('pttl', ARGV[1])", "1", low, high)
	if err := s.engine.inner().Host().Clock.Advance(time.Second); err != nil {
		t.Fatal(err)
	}
	other.expect("SET "+high+" v PX 500", "+OK")
	if got := finish(); got != ":500\r\n" {
		t.Errorf("the script answered %q", got)
	}
	s.expectRuns("undone_by_contention:1")
}

func TestRowsThatMayRunOnTrial(t *testing.T) {
	var keyless, keyedButAlone []string
	for _, cmd := range newTable().All() {
		switch onTrial := cmd.MayRunOnTrial(cmd.Flags); {
		case cmd.Flags&noScript != 0:
		case onTrial && len(cmd.Keys) == 0:
			keyless = append(keyless, cmd.Name)
		case !onTrial && len(cmd.Keys) > 0:
			keyedButAlone = append(keyedButAlone, cmd.Name)
		}
	}
	slices.Sort(keyless)
	if want := []string{"asking", "echo", "ping", "readonly", "readwrite", "select", "time"}; !slices.Equal(keyless, want) {
		t.Errorf("%v have no keys and run on trial. If a new one changes nothing that a trial cannot undo, add it to %v", keyless, want)
	}
	if len(keyedButAlone) > 0 {
		t.Errorf("%v have keys, but make a script run alone", keyedButAlone)
	}
}

// Every row that writes has an example, so this holds new rows to being undone, or to running alone.
func TestEveryWriteOfAnUndoneRunIsTakenBack(t *testing.T) {
	s, binary := newTrialServer(t), exampleValues(t)
	usePolicies(t, s.engine, examplePlan)
	s.do("SELECT 1")
	listener := newTestClient(t, s.engine)
	listener.do("CONFIG SET notify-keyspace-events KEAmn\nPSUBSCRIBE *")
	for n, start := range startingKeys {
		s.do(strings.ReplaceAll(start, " K ", fmt.Sprintf(" k%d ", n)))
	}
	s.do("SET j0 7")
	before := dataOf(s.engine)
	s.replicate()
	listener.do("")
	for _, example := range writeExamples {
		for n := range 2 * len(startingKeys) {
			binary["K"], binary["J"], binary["N"] = "k"+strconv.Itoa(n/2), "j"+strconv.Itoa(n%2), "2"
			args := strings.Fields(example)
			for i, word := range args[1:] {
				args[1+i] = cmp.Or(binary[word], word)
			}
			s.onlyInUndoneRun("redis.pcall(unpack(ARGV))", args...)
		}
		if heard := listener.do(""); !maps.Equal(dataOf(s.engine), before) || len(s.stream) > 0 || heard != "" {
			t.Fatalf("%s has left a change, %d effects or the events %q", example, len(s.stream), heard)
		}
	}
	s.expectCopiesToAgree("undone runs")
	if s.complaint.Len() > 0 {
		t.Error(s.complaint.String())
	}
}

// sideEffects has one of each thing that a server counts.
const sideEffects = `redis.call('set', 'k', 1) redis.call('get', 'k') redis.call('get', 'missing') redis.call('hgetall', 'missing')
	redis.pcall('lpush', 'k', 1) redis.pcall('get') redis.call('select', 1)
	for i = 1, 3 do redis.call('cl.throttle', 'limited', 0, 1, 60) end `

func TestOnlyAScriptsLastRunIsCounted(t *testing.T) {
	for name, text := range map[string]string{"kept": sideEffects, "undone": sideEffects + undo} {
		t.Run(name, func(t *testing.T) {
			const report = "INFO commandstats errorstats latencystats\nCL.TOP\nLATENCY HISTOGRAM\nSLOWLOG LEN\nGET k"
			counters := regexp.MustCompile(`(keyspace_\w+|total_(commands|error)_\w+|changes_since_last_save):\d+|tot-cmds=\d+| db=\d+`)
			observe := func(setting string) string {
				c := newLoneClient(t, "--busy-reply-threshold", "0")
				monitor := newTestClient(t, c.engine)
				monitor.do(setting)
				c.eval(text)
				monitor.do("RESET\nPING\nMONITOR\nRESET")
				totals := c.engine.inner().Totals()
				return fmt.Sprint(totals.Allowed.Load(), totals.Refused.Load(), counters.FindAllString(c.do("INFO\nCLIENT INFO"), -1), c.do(report))
			}
			// With a monitor, a script runs alone from the start.
			got, want := observe("MONITOR\nRESET"), observe("RESET\nMONITOR")
			if got != want {
				t.Errorf("got:\n%s\nwant:\n%s", got, want)
			}
			testkit.ExpectParts(t, got, "1 2 [", "cmdstat_get:calls=2,usec=0,usec_per_call=0.00,rejected_calls=1", "errorstat_WRONGTYPE:count=1\r",
				"keyspace_hits:1 keyspace_misses:2", "limited\r\n:2\r\n:1\r\n", " db=0")
		})
	}
}

func TestListenersHearOnlyOfAScriptsLastRun(t *testing.T) {
	s := newTrialServer(t)
	subscriber, tracker, watcher, blocked := newTestClient(t, s.engine), newTestClient(t, s.engine), newTestClient(t, s.engine), waiter(t, s.engine, "BLPOP list 0")
	subscriber.do("CONFIG SET notify-keyspace-events E$\nSUBSCRIBE __keyevent@0__:set news")
	tracker.do("HELLO 3\nCLIENT TRACKING ON\nGET k")
	watcher.do("WATCH k")
	const writes = "redis.call('set', 'k', 1) redis.call('rpush', 'list', 'x')"

	s.onlyInUndoneRun(writes + " redis.call('publish', 'news', 1)")
	subscriber.expect("", "")
	tracker.expect("", "")
	watcher.expect("MULTI\nEXEC\nWATCH k", "+OK *0 +OK")
	blocked.expectWaiting()

	s.eval(writes)
	s.expectRuns("alone:1 undone_by_command:1")
	subscriber.expect("", "*3 $7 message $18 __keyevent@0__:set $1 k")
	tracker.expect("", ">2 $10 invalidate *1 $1 k")
	watcher.expect("MULTI\nEXEC", "+OK *-1")
	blocked.expectWoken("*2 $4 list $1 x")
	if len(s.stream) != 1 || s.stream[0].Count != 3 {
		t.Errorf("the writes and the pop are not one unit: %+v", s.stream)
	}

	s.eval(writes + " redis.call('publish', 'news', 1)")
	subscriber.expect("", "*3 $7 message $18 __keyevent@0__:set $1 k *3 $7 message $4 news $1 1")
	if len(s.stream) != 2 || s.stream[1].Count != 2 {
		t.Errorf("a script that ran twice is not one unit: %+v", s.stream[1:])
	}
	s.expectCopiesToAgree("a script that ran twice")
}

func TestOnlyTheReadsOfAScriptsLastRunAreTracked(t *testing.T) {
	s := newTrialServer(t)
	other := newTestClient(t, s.engine)
	s.do("HELLO 3\nCLIENT TRACKING ON")
	s.onlyInUndoneRun("redis.call('get', 'first')")
	s.eval("redis.call('get', 'last')")
	other.do("MSET first 1 last 1")
	s.expect("", ">2 $10 invalidate *1 $4 last")

	s.do("CLIENT TRACKING OFF\nCLIENT TRACKING ON OPTIN\nCONFIG RESETSTAT")
	s.eval("redis.call('get', 'untracked')")
	s.expectRuns("")
}

func TestAScriptLogsOnceAndOnlyThenRunsAlone(t *testing.T) {
	c, log := newLoneClient(t, "--busy-reply-threshold", "0"), new(strings.Builder)
	c.engine.inner().Host().Log = slog.New(slog.NewTextHandler(log, nil))
	c.eval("redis.log(redis.LOG_DEBUG, 'hidden')")
	c.expectRuns("")
	c.eval("redis.log(redis.LOG_WARNING, 'shown')" + undo)
	c.expectRuns("alone:1 undone_by_command:1")
	if strings.Count(log.String(), "\n") != 1 || !strings.Contains(log.String(), "shown") {
		t.Errorf("the log is %q", log)
	}
}

func TestTheSlowLogHasOnlyAScriptsLastRun(t *testing.T) {
	s := newTrialServer(t)
	s.do("CONFIG SET slowlog-log-slower-than 999")
	runs := 0
	s.hook = func(c *call) int64 {
		runs++
		if err := c.Engine.Host().Clock.Advance(time.Duration(runs) * time.Second); err != nil {
			t.Error(err)
		}
		return 0
	}
	s.eval("redis.call('hook')")
	s.expectRuns("alone:1 undone_by_time:1")
	var got []string
	for _, entry := range s.engine.inner().SlowLog().Entries(-1) {
		got = append(got, fmt.Sprint(entry.Args[0], " ", entry.Micros))
	}
	if want := []string{"hook 2000000", "EVAL 2000000"}; !slices.Equal(got, want) {
		t.Errorf("the slow log is %q", got)
	}
}

func TestWhatMakesAScriptRunAlone(t *testing.T) {
	const alone = "alone:1 undone_by_command:1"
	for text, want := range map[string]string{
		"redis.call('time') redis.call('select', 1) redis.call('pfcount', 'a', 'b')": "",
		"redis.call('copy', 'l', 'm', 'db', 2) redis.call('move', 'l', 1)":           "",
		"redis.call('sort', 'l', 'store', 'm') redis.pcall('nothing') error('late')": "",
		"redis.call('sort', 'l', 'by', 'w*')":                                        alone,
		"redis.call('swapdb', 0, 1)":                                                 alone,
		"redis.call('slowlog', 'reset')":                                             alone,
		"pcall(redis.call, 'dbsize') redis.call('incr', 'n')":                        alone,
		"coroutine.wrap(function() pcall(redis.pcall, 'dbsize') end)()":              alone,
		"for i = 1, 5e4 do redis.call('cl.throttle', 'k', 0, 1, 60) end":             "alone:1 undone_by_size:1",
	} {
		t.Run(text, func(t *testing.T) {
			c := newLoneClient(t, "--busy-reply-threshold", "0")
			c.do("RPUSH l 2 1")
			c.eval(text)
			c.expectRuns(want)
		})
	}
}

func TestARangeOfALargeValueIsRemovedOnlyOnce(t *testing.T) {
	c := newLoneClient(t, "--busy-reply-threshold", "0", "--slowlog-log-slower-than", "-1")
	c.eval("for i = 1, 1e4 do redis.call('zadd', 'log', i, i) end")
	c.do("CONFIG RESETSTAT")
	c.eval("redis.call('zadd', 'log', 0, 0)")
	c.expectRuns("")
	c.eval("redis.call('zremrangebyscore', 'log', 0, 9000)")
	c.expectRuns("alone:1 undone_by_size:1")
	c.expect("ZCARD log", ":1000")
	c.eval("for i = 1, 1e4 do redis.call('rpush', 'list', i) redis.call('zadd', 'zset', i, i) end")
	for _, call := range []string{"'ltrim', 'list', 0, 999", "'zpopmin', 'zset', 9000"} {
		c.do("CONFIG RESETSTAT")
		c.eval("redis.call(" + call + ")")
		c.expectRuns("alone:1 undone_by_size:1")
	}
	c.expect("LLEN list", ":1000")
	c.expect("ZCARD zset", ":1000")
}

func TestAScriptInATransactionOrBeforeAMonitorHasNoTrial(t *testing.T) {
	c := newLoneClient(t)
	c.expect("MULTI\nEVAL 'return 1' 0\nEXEC", "+OK +QUEUED *1 :1")
	newTestClient(t, c.engine).do("MONITOR")
	c.expect("EVAL 'return 1' 0", ":1")
	c.expectRuns("alone:2")
	c.do("CONFIG RESETSTAT")
	c.expectRuns("")
}

func TestAScriptSkipsMoreTrialsTheMoreOfThemFail(t *testing.T) {
	c := newLoneClient(t, "--busy-reply-threshold", "0")
	run := func(times int, arg string) {
		for range times {
			c.expect(`EVAL "if ARGV[1] == 'alone' then`+undo+`end" 0 `+arg, "$-1")
		}
	}
	run(1, "alone")
	run(9, "beside")
	c.expectRuns("alone:1 undone_by_command:1")
	run(1+4+16+64, "alone")
	c.expectRuns("alone:86 undone_by_command:5")
	run(9, "beside")
	run(1, "alone")
	run(9, "beside")
	c.expectRuns("alone:87 undone_by_command:6")
}

func TestATrialThatGoesOnIsUndoneAndBecomesBusy(t *testing.T) {
	s := newTrialServer(t)
	s.countRuns()
	other, reply := startBusyScript(t, s.engine, "if redis.call('hook') == 1 then redis.call('set', 'first', 1) end while true do end")
	other.expect("SCRIPT KILL", "+OK")
	<-reply
	other.expect("EXISTS first", ":0")
	other.expectRuns("alone:1 undone_by_time:1")
}

func TestAnUndoneScriptIsLookedUpAgain(t *testing.T) {
	s := newTrialServer(t)
	sha := s.ask("SCRIPT", "LOAD", "redis.call('set', 'k', 1) redis.call('hook', 'pause')"+undo).Text
	finish := s.pausedScript("EVALSHA", sha, "0")
	s.expect("SCRIPT FLUSH", "+OK")
	testkit.ExpectParts(t, finish(), "-NOSCRIPT")
	s.expect("EXISTS k", ":0")
}

func TestAScriptIsNotCutInHalfByNewRules(t *testing.T) {
	s := newTrialServer(t)
	finish := s.pausedScript("EVAL", "redis.call('set', 'k', 1) redis.call('hook', 'pause') redis.call('set', 'k', 2)", "0")
	s.expect("ACL SETUSER default -set", "+OK")
	testkit.ExpectParts(t, finish(), "ACL failure in script")
	s.expect("EXISTS k", ":0")
}

func TestAScriptsCommandsAreFoundByAnySpelling(t *testing.T) {
	c := newLoneClient(t)
	c.do("SET k 5")
	const text = `return {redis.call('object', 'encoding', 'k'), redis.call('object', 'refcount', 'k'), redis.call('GET', 'k'),
		redis.call('gEt', 'k'), redis.pcall('gxt', 'k').err and 0, redis.pcall('', 'k').err and 0}`
	for range 2 {
		if got := c.eval(text); got != "*6\r\n$3\r\nint\r\n:1\r\n$1\r\n5\r\n$1\r\n5\r\n:0\r\n:0\r\n" {
			t.Errorf("got %q", got)
		}
	}
}

func TestASmallChangeToALargeValueIsTriedAndUndone(t *testing.T) {
	c := newTrialServer(t)
	c.expect("CONFIG SET slowlog-log-slower-than -1", "+OK")
	c.eval(`for i = 1, 1e4 do
		local text = i .. ('x'):rep(60)
		redis.call('zadd', 'zset', i, text) redis.call('rpush', 'list', text) redis.call('hset', 'hash', i, text)
	end`)
	c.do("SETRANGE text 600000 x")
	for _, change := range []string{
		"SETBIT text 9 1", "BITFIELD text INCRBY u8 800 1", "SETRANGE text 300000 y", "SETBIT text 9000000 1",
		"LSET list 5000 y", "LTRIM list 10 -10", "LMOVE list list LEFT RIGHT", "RPOPLPUSH list list",
		"HSET hash a 1 b 1 c 1 d 1 e 1 f 1 g 1 h 1",
		"ZREMRANGEBYSCORE zset 0 100", "ZREMRANGEBYRANK zset 0 100", "ZPOPMIN zset 100",
	} {
		words := strings.Fields(change)
		call := "redis.call('" + strings.Join(words, "', '") + "')"
		before := c.do("DUMP " + words[1])
		c.onlyInUndoneRun(call)
		if c.do("DUMP "+words[1]) != before {
			t.Errorf("%s was not undone", change)
		}
		c.do("CONFIG RESETSTAT")
		c.eval(call)
		c.expectRuns("")
	}
}

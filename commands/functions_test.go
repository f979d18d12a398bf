package commands

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/rdb"
)

// libraryOf has one function, of the library's name.
func libraryOf(name, locals, body string) string {
	return fmt.Sprintf("#!lua name=%s\n%s\nredis.register_function('%[1]s', function(keys, args) %[3]s end)", name, locals, body)
}

func (c *testClient) load(name, locals, body string) {
	c.t.Helper()
	if got := c.ask("FUNCTION", "LOAD", "REPLACE", libraryOf(name, locals, body)); got.Text != name {
		c.t.Fatalf("loading %s: %s", name, got.Wire)
	}
}

func (c *testClient) libraryMemory() int {
	_, rest, _ := strings.Cut(c.do("INFO memory"), "used_memory_vm_functions:")
	size, _ := strconv.Atoi(strings.Fields(rest)[0])
	return size
}

func TestEveryChangeOfLibrariesReachesTheReplicaAndTheLog(t *testing.T) {
	a, b, otherA := libraryOf("a", "", "return 1"), libraryOf("b", "", "return 2"), libraryOf("a", "", "return 3")
	payload := func(sources ...string) string { return string(rdb.EncodeLibraries(sources)) }
	for _, wrap := range wrappings[:2] { // no script may call these
		s := newCopiedServer(t)
		for _, args := range [][]string{
			{"LOAD", a}, {"LOAD", "REPLACE", otherA}, {"RESTORE", payload(b)}, {"RESTORE", payload(a), "REPLACE"},
			{"DELETE", "a"}, {"RESTORE", payload(otherA), "FLUSH"}, {"FLUSH", "ASYNC"},
		} {
			before := fmt.Sprint(dataOf(s.engine))
			s.do("FUNCTION LOAD nothing\nFUNCTION DELETE missing")
			wrap(s.testClient, append([]string{"FUNCTION"}, args...))
			if fmt.Sprint(dataOf(s.engine)) == before {
				t.Errorf("%q changes nothing", args)
			}
			s.expectCopiesToAgree(args[0])
		}
	}
}

func TestOnlyAFunctionsEffectsArePassedOn(t *testing.T) {
	c := newLoneClient(t)
	c.load("f", "local n = 0", "n = n + 1 return redis.call('set', keys[1], n)")
	take := captureEffects(c.engine)
	c.expect("FCALL f 1 k\nFCALL f 1 k", "+OK +OK")
	if got := take(); got != "[SET k 1]\n[SET k 2]" {
		t.Error(got)
	}
}

func TestALibraryThatOnlyReadsItsLocalsRunsBesideOthers(t *testing.T) {
	s := newTrialServer(t)
	s.load("f", "local costs = {read = 1, write = 5} local function cost(kind) return costs[kind] end",
		"local t = {cost(args[1])} t[2] = 0 return redis.call('incrby', keys[1], t[1])")
	s.expect("FCALL f 1 k write\nFCALL F 1 k read", ":5 :6")
	s.expectRuns("")
	s.expect("MULTI\nFCALL f 1 k read\nEXEC\nFCALL f 1 k read", "+OK +QUEUED *1 :7 :8")
	s.expectRuns("alone:1")
}

func TestEveryKindOfChangeToALibraryLastsAndHappensOnce(t *testing.T) {
	for _, tc := range []struct{ locals, body string }{
		{"local n = 0", "n = n + 1 return n"},
		{"local t = {n = 0}", "t.n = t.n + 1 return t.n"},
		{"local t = {{0}}", "t[1][1] = t[1][1] + 1 return t[1][1]"},
		{"local t = {}", "table.insert(t, args[1]) return #t"},
		{"local t = {}", "rawset(t, #t + 1, 1) return #t"},
		{"local t = {1, 2, 3}", "return table.remove(t, 1)"},
		{"local t = {}", "setmetatable(t, {__index = {n = (t.n or 0) + 1}}) return t.n"},
		{"local t = {1, 3, 2}", "local first = t[1] table.sort(t, function(a, b) return (a - first - 1) % 3 < (b - first - 1) % 3 end) return first"},
		{"local n = 0", "pcall(function() n = n + 1 end) return n"},
		{"local digits = ('123'):gmatch('.')", "return tonumber(digits())"},
		{"local count", "count = count or coroutine.wrap(function() for i = 1, 3 do coroutine.yield(i) end end) return count()"},
		{"local call", "call = call or redis.call return call('get', 'runs') + 0"},
	} {
		for _, inTransaction := range []bool{false, true} {
			s := newLoneClient(t)
			s.load("f", tc.locals, "redis.call('incr', 'runs') "+tc.body)
			if inTransaction {
				s.expect("MULTI\nFCALL f 1 runs x\nEXEC", "+OK +QUEUED *1 :1")
			} else {
				s.expect("FCALL f 1 runs x", ":1")
			}
			if got := s.do("FCALL f 1 runs x\nEVAL 'return {{}, {}}' 0\nFCALL f 1 runs x\nGET runs"); got != ":2\r\n*2\r\n*0\r\n*0\r\n:3\r\n$1\r\n3\r\n" {
				t.Errorf("%s: %q", tc.body, got)
			}
		}
	}
}

func TestStateOutlivesTheRequestsThatItCameFrom(t *testing.T) {
	c := newLoneClient(t)
	c.load("f", "local seen = {}", "seen[#seen + 1] = {keys[1], args[1], redis.call('get', keys[1]), args[1] .. '!'} return seen[1]")
	const first = "*4 $1 a $1 x $3 one $2 x!"
	c.expect("MSET a one b two\nFCALL f 1 a x\nFCALL f 1 b y", "+OK "+first+" "+first)
	c.expect("SET a uno\nFCALL f 1 b z", "+OK "+first)
	c.load("f", "local seen = {}", "return #seen")
	c.expect("FCALL f 0", ":0")
}

func TestALibraryWithStateKeepsItsOwnSettings(t *testing.T) {
	c := newLoneClient(t)
	c.load("f", "local ready", "if not ready then cjson.encode_number_precision(2) ready = true end return cjson.encode(1 / 3)")
	c.load("g", "local n = 0", "n = n + 1 return cjson.encode(1 / 3)")
	c.expect("FCALL f 0\nFCALL g 0\nFCALL f 0", "$4 0.33 $16 0.33333333333333 $4 0.33")
}

func TestFunctionsRunWhileLibrariesChange(t *testing.T) {
	const callers, calls = 4, 300
	admin := newLoneClient(t)
	admin.load("count", "local n = 0", "n = n + 1 return n")
	const body = "if args[1] == '7' then steps[2] = 0 end return redis.call('incrby', keys[1], steps[1])"
	admin.load("add", "local steps = {1}", body)
	var group sync.WaitGroup
	for i := range callers {
		c := newTestClient(t, admin.engine)
		group.Go(func() {
			for n := range calls {
				c.expect(fmt.Sprintf("FCALL add 1 k%d %d", i, n%50), fmt.Sprint(":", n+1))
				if got := c.ask("FCALL", "brief", "0").Text; got != "here" && got != "ERR Function not found" {
					t.Error(got)
				}
				c.do("FCALL count 0\nFUNCTION LIST\nFUNCTION STATS\nINFO memory")
			}
		})
	}
	for range calls {
		admin.load("add", "local steps = {1}", body)
		admin.load("brief", "local word = 'here'", "return word")
		admin.expect("FUNCTION DELETE brief", "+OK")
	}
	group.Wait()
	admin.expect("FCALL count 0", fmt.Sprint(":", callers*calls+1))
}

func TestEachKindOfScriptHasItsOwnKill(t *testing.T) {
	const busy = "-BUSY Redis is busy running a script. You can only call %s KILL or SHUTDOWN NOSAVE."
	busyScript, busyFunction := fmt.Sprintf(busy, "SCRIPT"), fmt.Sprintf(busy, "FUNCTION")
	c := newLoneClient(t)
	other, reply := startBusyScript(t, c.engine, "while true do end")
	other.expect("FUNCTION KILL\nFUNCTION STATS\nSCRIPT KILL", busyScript+" "+busyScript+" +OK")
	<-reply

	c.load("Spin", "", "while args[1] do end")
	done := make(chan string)
	go func() { done <- c.do("FCALL spin 0 on") }()
	for !strings.HasPrefix(other.do("GET k"), "-BUSY") {
		runtime.Gosched()
	}
	other.expect("GET k\nSCRIPT KILL\nSHUTDOWN", busyFunction+" "+busyFunction+" "+busyFunction)
	running := other.ask("FUNCTION", "STATS").Map()["running_script"].Map()
	if running["name"].Text != "Spin" || strings.Join(running["command"].Texts(), " ") != "FCALL spin 0 on" || running["duration_ms"].Int < 1 {
		t.Error(running)
	}
	other.expect("FUNCTION KILL", "+OK")
	if got := <-done; got != "-ERR Script killed by user with SCRIPT KILL... script: Spin, on @user_function:3.\r\n" {
		t.Error(got)
	}
	other.expect("CONFIG SET busy-reply-threshold 0\nFCALL spin 0", "+OK $-1")
}

func TestABodyThatGoesOnIsCutShort(t *testing.T) {
	c := newLoneClient(t)
	c.load("f", "", "return 1")
	if got := c.ask("FUNCTION", "LOAD", "REPLACE", libraryOf("f", "while true do end", "")).Text; !strings.HasSuffix(got, "FUNCTION LOAD timeout") {
		t.Error(got)
	}
	c.expect("MULTI\nFCALL f 0\nEXEC", "+OK +QUEUED *1 :1")
}

func TestLibrariesShareTheMemoryOfScripts(t *testing.T) {
	const sixMegabytes = "('x'):rep(6e6)"
	c := newLoneClient(t, "--script-max-memory", "10mb")
	c.load("small", "", "return 1")
	for name, fill := range map[string]func(){
		"at loading": func() { c.load("big", "local text = "+sixMegabytes, "return #text") },
		"in a call": func() {
			c.load("big", "local text", "text = "+sixMegabytes)
			c.do("FCALL big 0")
		},
	} {
		fill()
		testkit.ExpectParts(t, c.eval("return #"+sixMegabytes), "not enough memory")
		testkit.ExpectParts(t, c.ask("FUNCTION", "LOAD", libraryOf("more", "local text = "+sixMegabytes, "")).Text, "not enough memory")
		c.expect("FUNCTION DELETE big", "+OK")
		if got := c.eval("return #" + sixMegabytes); got != ":6000000\r\n" {
			t.Errorf("after deleting a library that grew %s: %s", name, got)
		}
	}
	c.expect("FUNCTION FLUSH", "+OK")
	if size := c.libraryMemory(); size != 0 {
		t.Errorf("no library takes %d bytes", size)
	}
}

func TestReplacedAndRefusedLibrariesDoNotPileUp(t *testing.T) {
	c := newLoneClient(t)
	for range 200 {
		c.load("f", "local text = ('x'):rep(1e5)", "return #text")
		c.ask("FUNCTION", "LOAD", libraryOf("F", "local text = ('x'):rep(1e5)", "return #text"))
		c.ask("FUNCTION", "LOAD", libraryOf("g", "local text = ('x'):rep(1e5) fail()", ""))
	}
	if size := c.libraryMemory(); size < 1e5 || size > 4e5 {
		t.Errorf("one library takes %d bytes", size)
	}
}

func TestChangingOneOfManyLibrariesDoesNotWalkThemAll(t *testing.T) {
	allocatedWith := func(count int) int64 {
		c := newLoneClient(t)
		return testkit.AllocatedBy(func() {
			for i := range count {
				c.load(fmt.Sprint("f", i), "local n = 0", "n = n + 1")
				c.expect(fmt.Sprintf("FCALL f%d 0", i), "$-1")
			}
			for i := range count {
				c.expect(fmt.Sprint("FUNCTION DELETE f", i), "+OK")
			}
		})
	}
	if few, many := allocatedWith(200), allocatedWith(2000); many > 15*few {
		t.Errorf("200 libraries allocate %d bytes, and 2,000 %d", few, many)
	}
}

func TestALowBoundOnScriptsLosesNoStoredLibrary(t *testing.T) {
	c := newLoneClient(t, "--enable-debug-command", "yes")
	startTestEngine(t, c.engine)
	c.load("f", "local text, n = ('x'):rep(3e6), 0", "n = n + 1 return #text + n")
	c.expect("FCALL f 0\nFCALL f 0\nCONFIG SET script-max-memory 1mb\nDEBUG RELOAD\nFCALL f 0", ":3000001 :3000002 +OK +OK :3000001")
}

func TestACallAllocatesNoMoreThanAScript(t *testing.T) {
	skipUnlessAllocationsCount(t)
	c := newLoneClient(t, "--busy-reply-threshold", "0")
	c.load("Add", "", "return redis.call('incrby', keys[1], args[1])")
	allocations := func(request []byte) float64 {
		return testing.AllocsPerRun(200, func() {
			c.Serve(request)
			c.replies = c.replies[:0]
		})
	}
	sha := c.ask("SCRIPT", "LOAD", "return redis.call('incrby', KEYS[1], ARGV[1])").Text
	if got, want := allocations(asArray("FCALL Add 1 k 1")), allocations(asArray("EVALSHA "+sha+" 1 k 1")); got > want {
		t.Errorf("FCALL allocates %v times, and EVALSHA %v", got, want)
	}
}

func FuzzFunctionRestore(f *testing.F) {
	const footer = "\x0b\x00\x00\x00\x00\x00\x00\x00\x00\x00" // a checksum of 0 is not checked
	whole := rdb.EncodeLibraries([]string{libraryOf("a", "local t = {1}", "return t"), libraryOf("b", "", "return 2")})
	f.Add(whole[:len(whole)-len(footer)])
	f.Add([]byte("\xf5\xc3\x03\x20\x00a\xe0"))
	f.Fuzz(func(t *testing.T, records []byte) {
		c := newLoneClient(t, "--script-max-memory", "16mb")
		c.load("old", "", "return 1")
		before := c.ask("FUNCTION", "DUMP").Text
		reply := c.ask("FUNCTION", "RESTORE", string(records)+footer)
		after := c.ask("FUNCTION", "DUMP").Text
		if strings.Contains(reply.Text, "internal error") || reply.IsError() && after != before {
			t.Fatalf("%s left %q", reply.Wire, after)
		}
		c.expect("FCALL old 0", ":1")
		if again := c.ask("FUNCTION", "RESTORE", after, "FLUSH"); again.IsError() || c.ask("FUNCTION", "DUMP").Text != after {
			t.Fatalf("restoring %q: %s", after, again.Wire)
		}
	})
}

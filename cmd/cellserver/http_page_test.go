package main

import (
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// One Chromium serves all of these, since it is slow to start.
func TestHTTPPageInChromium(t *testing.T) {
	b := startBrowser(t)
	for _, state := range serverStates() {
		b.run(t, state.name, func(t *testing.T) {
			b.open(state.enter(t).address)
			b.awaitVerdict(state.level, state.headline)
			b.awaitText("body", state.parts...)
		})
	}
	for name, test := range map[string]func(*testing.T, *browser){
		"names stay text":                    testPageKeepsNamesAsText,
		"failed decisions":                   testPageCountsFailedDecisions,
		"policies":                           testPageShowsPolicies,
		"gateway":                            testPageShowsTheGateway,
		"look-up":                            testPageLooksUpASubject,
		"lag of replicas":                    testPageShowsLag,
		"rare states":                        testPageExplainsRareStates,
		"marks on filters":                   testPageMarksFilters,
		"keys of CL.SEEN":                    testPageShowsKeysOfSeen,
		"states of a cluster":                testPageJudgesACluster,
		"phone":                              testPageFitsAPhone,
		"figures stay while a script runs":   testPageKeepsFiguresBesideAScript,
		"chart across a lost server":         testPageChartsARestart,
		"chart across a stop of the process": testPageChartsAStandstill,
	} {
		b.run(t, name, func(t *testing.T) { test(t, b) })
	}
}

func (b *browser) awaitVerdict(level, headline string) {
	b.t.Helper()
	b.await(`[document.getElementById("state")].map((state) => "<" + state.className + ": " + state.innerText + ">")`, "<"+level+": "+headline+">")
}

// lineOf is the expression for the path that the chart draws for a result.
func lineOf(result string) string {
	return `document.getElementById("` + result + `-line").getAttribute("d")`
}

// aboveZero matches a path that leaves the chart's baseline, which is at 100.
const aboveZero = `/,\d\d?\.\d/`

func testPageKeepsNamesAsText(t *testing.T, b *browser) {
	const markup = `<img src=x onerror="document.body.remove()">`
	s := runWithHTTP(t, "--requirepass", "secret", "--test-clock", "yes")
	s.Must("AUTH", "secret")
	s.Must("CL.CLOCK", "FREEZE")
	long := strings.Repeat("€", 100)
	for _, key := range []string{markup + "\xff\u202eé", long} {
		for range 4 {
			s.Must("CL.THROTTLE", key, "0", "1", "600")
		}
	}
	s.Must("BF.ADD", "</td><b>", "item")
	s.Must("BF.ADD", long+"filter", "item")
	b.open("default:secret@" + s.address)
	shortened := strings.Repeat("€", 85) + "… 0 "
	b.awaitText("#totals", "2 allowed, 6 refused, 0 failed")
	b.awaitText("#top", markup+`\xff\u202eé 0 3`, shortened)
	b.awaitText("#filters", "</td><b> 0 ", shortened)

	s.Must("CL.CLOCK", "ADVANCE", "61000")
	b.awaitText("#top-note", "Nothing was refused in the last minute.")
}

func testPageCountsFailedDecisions(t *testing.T, b *browser) {
	s := runWithHTTP(t)
	s.Must("LPUSH", "list", "item")
	s.Ask("CL.THROTTLE", "list", "1", "1", "60")
	s.Must("CONFIG", "SET", "maxmemory", "1")
	s.Ask("CL.THROTTLE", "new", "1", "1", "60")
	s.Ask("CL.LIMIT", "1", "new", "FIXED", "1", "1000")
	b.open(s.address)
	b.awaitText("#totals", "3 failed")
	b.awaitText("#errors", "Memory was full oom 2 The key held another type wrongtype 1")
	s.awaitInHistory("failed", "CL.THROTTLE", "new", "1", "1", "60")
	b.await(aboveZero+".test("+lineOf("failed")+")", "true")
}

// awaitInHistory repeats a request until the server's history has its result.
func (s webServer) awaitInHistory(result string, request ...string) {
	s.t.Helper()
	counted := regexp.MustCompile(`"history":.*"` + result + `":[1-9]`)
	testkit.WaitUntil(s.t, "the history has a decision "+result, func() bool {
		s.Ask(request...)
		return counted.MatchString(s.expect("GET /status.json", nil, http.StatusOK))
	})
}

func testPageShowsLag(t *testing.T, b *browser) {
	s := runWithHTTP(t, "--repl-ping-replica-period", "3600")
	s.attachMockReplica()
	s.Must("SET", "key", strings.Repeat("x", 3000))
	b.open(s.address)
	b.awaitText("#role", "Role primary Replicas 1")
	b.awaitText("#replicas", s.mockAddress()+" online 3.0 KB", " s ago")
}

// These states are slow or hard to bring about, so a real snapshot is edited to tell of them.
func testPageExplainsRareStates(t *testing.T, b *browser) {
	b.open(runWithHTTP(t).address)
	for edit, want := range map[string]string{
		`s.replicaList = [{address: "far:1", state: "online", lagSeconds: 30}]`: "warning: A replica is silent: far:1 has not been heard from for 30 s",
		`s.link = {state: "sync"}`:                    "warning: Receiving a snapshot",
		`s.logFailing = true`:                         "warning: The log is failing",
		`s.logOn = true; s.data.rewriteFailed = true`: "warning: The log cannot be compacted",
		`s.data = null`:                               "bad: Busy with a slow command",
		`s.obstacles = ["stopped"]`:                   "bad: Shutting down",
		`s.link = {state: "connect"}; s.obstacles = ["readonly", "paused"]; s.failover = "failover-in-progress"`: "bad: A failover is in progress: " +
			"No write is taken until the replica has taken over. If this lasts, ask the replica for its ROLE",
	} {
		b.await(`Promise.all([import("/problems.js"), import("/snapshot.js")]).then(async ([{ findProblems }, { fetchSnapshot }]) => {
			const s = await fetchSnapshot();
			`+edit+`;
			const found = findProblems(s);
			return found.length + " " + found.map((problem) => [problem.level, problem.title, problem.advice].join(": "));
		})`, "1 "+want)
	}
}

func testPageMarksFilters(t *testing.T, b *browser) {
	s := runWithHTTP(t)
	s.makeFiltersOfEachKind()
	b.open(s.address)
	b.awaitVerdict("warning", "A filter is full")
	b.awaitText("#filters",
		"roomy 0 98% 98 100 grows 0.039% 0.1% asked for",
		"grown Past its first capacity: 2 layers 0 108% 108 300 100 at first grows 0.046% 0.1% asked for",
		"fixed Full: new items are refused 0 100% 100 100 refuses items 0.085% 0.1% asked for",
		"capped Cannot grow within bf-max-filter-size 0 50% 50 100 refuses items",
		"stuck Full: new items are refused Cannot grow within bf-max-filter-size 0 100% 100 100 refuses items")
}

const cellsOutOfSight = `"<" + [...document.querySelectorAll("td")].filter((cell) => {
	const box = cell.getBoundingClientRect();
	return box.width === 0 || box.right > cell.closest("section").getBoundingClientRect().right || box.right > 360;
}).map((cell) => cell.innerText) + ">"`

func testPageFitsAPhone(t *testing.T, b *browser) {
	s := runWithHTTP(t)
	s.makeFiltersOfEachKind()
	s.attachMockReplica()
	s.Must("BF.ADD", strings.Repeat("long", 100), "item")
	s.Ask("CL.THROTTLE", "roomy", "1", "1", "60")
	b.resize(360)
	b.open(s.address)
	b.await(cellsOutOfSight, "<>")
	const headingsInARow = `[...document.querySelector("#filters tbody tr").cells].map((cell) => getComputedStyle(cell, "::before").content)`
	b.await(headingsInARow, `"DB","Fill","Items","Capacity","When full","Estimated error","Size"`)
}

func testPageKeepsFiguresBesideAScript(t *testing.T, b *browser) {
	s := runWithHTTP(t)
	s.Must("BF.ADD", "seen", "item")
	b.open(s.address)
	b.awaitText("#filters", "seen")
	s.makeBusy()
	b.awaitVerdict("bad", "A script is busy")
	b.awaitText("main", "seen 0 1%", "Keys 1 ", "The keys were last read")
	s.Must("SCRIPT", "KILL")
	b.awaitVerdict("good", "Ready")
	b.await(`"<" + document.getElementById("filters-age").innerText + ">"`, "<>")
}

func testPageChartsARestart(t *testing.T, b *browser) {
	s := runWithHTTP(t)
	s.awaitInHistory("allowed", "CL.THROTTLE", "user", "1000000", "1", "1")
	b.open(s.address)
	drawsTheOldPeak := aboveZero + ".test(" + lineOf("allowed") + ")"
	b.await(drawsTheOldPeak, "true")

	s.process.Kill()
	b.awaitVerdict("bad", "No data from the server")
	b.awaitText("#problems", "The server cannot be reached.", "The figures below are from")

	_, port, _ := net.SplitHostPort(s.address)
	runWithHTTPOn(t, port)
	b.awaitVerdict("good", "Ready")
	b.await(`/^M.*M/.test(`+lineOf("allowed")+") && "+drawsTheOldPeak, "true")
}

// The chart gets a history with a hole, which would take seconds to come about.
func testPageChartsAStandstill(t *testing.T, b *browser) {
	b.open(runWithHTTP(t).address)
	drawnAt := func(now string) string {
		return `import("/chart.js").then(({ Chart }) => {
			const chart = new Chart();
			const history = [[0, 1], [1, 3], [60, 61], [99, 100]].map(([from, to]) => ({ from, to, allowed: 10, refused: 0, failed: 0 }));
			chart.update({ runId: "run", uptime: 100, history }, 1000);
			chart.draw(` + now + `);
			return "<" + ` + lineOf("allowed") + ` + "> at " + document.getElementById("allowed-rate").innerText;
		})`
	}
	b.await(drawnAt("1000"), "<M201.0,0.0h0L203.0,50.0M261.0,0.0h0M300.0,0.0h0> at 10")
	b.await(drawnAt("1250"), "<M11.0,0.0h0M50.0,0.0h0> at –")
}

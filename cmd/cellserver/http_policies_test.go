package main

import (
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/overview"
)

// runWithPlans returns a server with a frozen clock, at which "user" has been allowed twice and refused once.
func runWithPlans(t *testing.T) (s webServer, path string) {
	path = writePolicies(t, t.TempDir(), plans)
	s = runWithHTTP(t, "--policy-file", path, "--test-clock", "yes")
	s.Must("CL.CLOCK", "FREEZE")
	for range 3 {
		s.Must("CL.CHECK", "user", "free")
	}
	return s, path
}

func (s webServer) expectLookup(key string, parts ...string) string {
	s.t.Helper()
	return s.expect("GET /lookup.json?key="+url.QueryEscape(key), nil, http.StatusOK, parts...)
}

func TestHTTPFollowsThePolicyFile(t *testing.T) {
	t.Parallel() // each change takes a second
	s, path := runWithPlans(t)
	expectMetrics := func(lines ...string) string {
		t.Helper()
		metrics := s.expect("GET /metrics", nil, http.StatusOK)
		for _, line := range lines {
			testkit.ExpectParts(t, metrics, "\ncellserver_"+line+"\n")
		}
		return metrics
	}
	const refusedByRequests = `policy_rule_decisions_total{policy="free",result="refused",rule="requests"} 1`
	firstVersion := `policy_file_info{version="` + versionOf(plans) + `"} 1`
	expectMetrics(firstVersion, "policy_file_failing 0", "shadow_refusals_total 1", refusedByRequests,
		`policy_decisions_total{policy="free",result="allowed"} 2`, `policy_decisions_total{policy="free",result="refused"} 1`,
		`policy_shadow_refusals_total{policy="free"} 1`, `policy_decisions_total{policy="<i>pro</i>",result="allowed"} 0`,
		`policy_rule_decisions_total{policy="free",result="allowed",rule="requests"} 2`,
		`policy_rule_decisions_total{policy="free",result="shadow_refused",rule="trial"} 2`)

	writePolicies(t, filepath.Dir(path), badPlans)
	s.awaitStatus("the fault", func(o overview.Snapshot) bool { return strings.HasPrefix(o.PolicyFile.Failure, path+":9: ") })
	expectMetrics(firstVersion, "policy_file_failing 1")
	testkit.ExpectParts(t, s.Must("INFO", "policies").Text,
		"policies:2\r\n", "total_shadow_refusals:1\r\n", "policy_file_version:"+versionOf(plans), "policy_file_failing:1")
	s.Must("CL.CHECK", "other", "free")

	renamed := strings.Replace(plans, "<i>pro</i>", "team", 1)
	writePolicies(t, filepath.Dir(path), renamed)
	s.awaitStatus("the new version", func(o overview.Snapshot) bool { return o.PolicyFile.Version == versionOf(renamed) })
	s.Must("CL.CHECK", "other", "team", "ID", "call")
	metrics := expectMetrics("policy_file_failing 0", refusedByRequests, `policy_decisions_total{policy="team",result="allowed"} 1`)
	if strings.Contains(metrics, "<i>") || strings.Contains(metrics, versionOf(plans)) {
		t.Errorf("the old version lingers:\n%s", metrics)
	}
}

func TestHTTPLooksUpAKey(t *testing.T) {
	s, _ := runWithPlans(t)
	s.expectLookup("user", `"outcome":"found"`, `"policy":"free"`, `"name":"requests"`, `"spent":2`, `"penalty_remaining_ms":600000`)
	s.expectLookup("nobody", `"outcome":"missing"`)

	for i := range 103 {
		s.Must("CL.CHECK", "a&b \xff", "<i>pro</i>", "ID", fmt.Sprint("\xfe", i))
	}
	body := s.expectLookup("a&b \xff", `"key":"a\u0026b \\xff"`, `"spent":103`, `"moreLeases":3`)
	if listed := strings.Count(body, `"id":"\\xfe`); listed != 100 {
		t.Errorf("%d leases are listed", listed)
	}

	s.Must("SET", "text", "hunter2")
	s.Must("LPUSH", "list", "hunter2")
	for _, key := range []string{"text", "list"} {
		if body := s.expectLookup(key, `"outcome":"wrongtype"`); strings.Contains(body, "hunter2") {
			t.Errorf("a value got out: %s", body)
		}
	}

	s.Must("SELECT", "3")
	s.Must("CL.THROTTLE", "user", "1", "1", "60")
	s.expect("GET /lookup.json?key=user&db=3", nil, http.StatusOK, `"db":3`, `"kind":"THROTTLE"`)
	for _, query := range []string{"", "key=%zz", "key=user&db=16", "key=user&db=-1", "key=user&db=one"} {
		s.expect("GET /lookup.json?"+query, nil, http.StatusBadRequest)
	}
	if status := s.status(); status.Allowed != 106 || status.Failed["other"]+status.Failed["wrongtype"] != 0 {
		t.Errorf("look-ups count as decisions: %+v", status)
	}
}

func TestHTTPGuardsTheLookup(t *testing.T) {
	const request = "GET /lookup.json?key=user"
	s, _ := runWithPlans(t)
	s.expect(request, func(r *http.Request) { r.Host = "localhost.example" }, http.StatusForbidden)
	s.Must("CONFIG", "SET", "requirepass", "secret")
	s.expect(request, nil, http.StatusUnauthorized)
	for rules, want := range map[string]int{
		"~* +info +cl.info":    http.StatusOK,
		"~* +info":             http.StatusForbidden,
		"~* +cl.info":          http.StatusUnauthorized,
		"~user +info +cl.info": http.StatusUnauthorized,
	} {
		s.Must(strings.Fields("ACL SETUSER support reset on >own " + rules)...)
		body := s.expect(request, func(r *http.Request) { r.SetBasicAuth("support", "own") }, want)
		if strings.Contains(body, "requests") != (want == http.StatusOK) {
			t.Errorf("%s: got %s", rules, body)
		}
	}
}

func TestHTTPSaysWhyAKeyCannotBeLookedUp(t *testing.T) {
	t.Parallel() // it waits a second for the script
	const unavailable = `"outcome":"unavailable"`
	runLoadingForEver(t).expectLookup("key", unavailable, "being loaded")
	runPaused(t, "ALL").expectLookup("key", unavailable, "paused")
	runPaused(t, "WRITE").expectLookup("key", `"outcome":"missing"`)
	runWithSilentEtcd(t).expectLookup("key", unavailable, "no primary")

	s := runWithHTTP(t)
	s.makeBusy()
	s.expectLookup("key", unavailable, "busy-reply-threshold")
	s.Must("SCRIPT", "KILL")

	s = runWithHTTP(t, "--busy-reply-threshold", "0")
	s.startEndlessScript()
	testkit.WaitUntil(t, "the script starts", func() bool { return strings.Contains(s.expectLookup("key"), "a slow command") })
}

func (b *browser) lookUp(key string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`(document.getElementById("lookup-key").value = %q, document.querySelector("#lookup button").click(), "sent")`, key), "sent")
}

func testPageShowsPolicies(t *testing.T, b *browser) {
	s, path := runWithPlans(t)
	b.open(s.address)
	b.awaitText("#policy-version", "Version "+versionOf(plans)+" of "+path)
	b.awaitText("#totals", "2 allowed (1 shadow-refused), 1 refused")
	b.awaitText("#policies", "free 2 1 1 requests FIXED 2 1h PENALTY 10m 2 1 0 trial FIXED 1 1h SHADOW 1 0 2 <i>pro</i> 0 0 0")

	writePolicies(t, filepath.Dir(path), badPlans)
	b.awaitVerdict("warning", "The policy file cannot be loaded")
	b.awaitText("#problems", versionOf(plans)+" stays in force", path+`:9: "running" is already on line 8`)

	b.await(`import("/policies.js").then(({ showPolicies }) => {
		const policies = Array.from({ length: 60 }, (_, i) => ({ name: "p" + i, allowed: i, refused: 0, shadowRefused: 0, rules: [] }));
		showPolicies({ policies, loadedAt: 0 });
		return document.getElementById("policy-file").innerText;
	})`, "Shadow-refused p10 10 0 0 p11", "the 50 busiest of 60 policies")
}

func testPageLooksUpASubject(t *testing.T, b *browser) {
	const markup = `<img src=x onerror="document.body.remove()">&db=1`
	s, _ := runWithPlans(t)
	s.Must("CL.CHECK", markup, "<i>pro</i>", "ID", "<b>\xff"+strings.Repeat("long", 50))
	s.Must("CL.OVERRIDE", markup, "BLOCK")
	s.Must("CL.OVERRIDE", markup, "RULE", "<u>", "FIXED 5 1s", "PX", "30000")
	s.Must("CL.LIMIT", "1", "plain", "BUCKET", "10", "1000", "COST", "3")
	s.Must("SET", "text", "hunter2")
	b.open(s.address)

	b.lookUp("user")
	b.awaitText("#lookup-outcome", "“user” in database 0", "a subject of the policy free.")
	b.awaitText("#subject-rules", "requests FIXED 2 1h PENALTY 10m Shut out for another 10 min Last penalty: 10 min 2 2 0 in ")
	b.lookUp("plain")
	b.awaitText("#subject-rules", "BUCKET count 10, period 1 s – 3 – in 300 ms")
	b.lookUp("text")
	b.awaitText("#lookup-outcome", "holds no limiter")
	b.await(`document.getElementById("subject-rules").hidden`, "true")

	b.lookUp(markup)
	b.awaitText("#lookup-outcome", markup, "the policy <i>pro</i>.")
	b.awaitText("#subject-overrides", "BLOCK never", "RULE <u> FIXED 5 1s in 30 s")
	b.awaitText("#subject-leases", `<b>\xfflong`, "running 1 0 ms ago in 2 min")
	b.resize(360)
	b.await(cellsOutOfSight, "<>")

	b.await(`document.getElementById("lookup-db").value = 99`, "99")
	b.lookUp("user")
	b.awaitText("#lookup-outcome", "The database must be from 0 to 15.")
}

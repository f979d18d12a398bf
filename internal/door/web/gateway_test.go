package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/overview"
)

// A stillEngine always gives the same snapshot.
type stillEngine struct {
	Engine
	snapshot      overview.Snapshot
	needsPassword bool
}

func (e stillEngine) Overview(bool) overview.Snapshot { return e.snapshot }
func (e stillEngine) NeedsPassword() bool             { return e.needsPassword }
func (e stillEngine) MayReadStatus(_, _ string) bool  { return !e.needsPassword }

func (e stillEngine) get(t testing.TB, path string) string {
	t.Helper()
	response := httptest.NewRecorder()
	s := &site{engine: e, settings: config.NewStore(new(config.Settings))}
	s.handler().ServeHTTP(response, httptest.NewRequest(http.MethodGet, "http://127.0.0.1"+path, nil))
	if response.Code != http.StatusOK {
		t.Fatalf("%s: status %d, %s", path, response.Code, response.Body)
	}
	return response.Body.String()
}

func (e stillEngine) expectSeries(t *testing.T, lines ...string) {
	t.Helper()
	metrics := e.get(t, "/metrics")
	for _, line := range lines {
		testkit.ExpectParts(t, metrics, "\ncellserver_"+line+"\n")
	}
}

func (e stillEngine) expectNoMention(t *testing.T, path string, words ...string) {
	t.Helper()
	body := e.get(t, path)
	for _, word := range words {
		if strings.Contains(body, word) {
			t.Errorf("%s has %q:\n%s", path, word, body)
		}
	}
}

func TestNothingTellsOfAGatewayThatIsOff(t *testing.T) {
	for _, path := range []string{"/metrics", "/status.json"} {
		stillEngine{}.expectNoMention(t, path, "gateway", "ratelimit")
	}
}

func TestGatewayMetrics(t *testing.T) {
	var e stillEngine
	e.snapshot.Gateway = &overview.Gateway{
		Routes:      []overview.Route{{Name: "check", Allowed: 1, Refused: 2, Invalid: 3, Failed: 4}, {Name: "json"}},
		Connections: 5, RejectedForAccess: 6, RejectedForCapacity: 7, Forwarded: 8,
	}
	e.expectSeries(t,
		`gateway_requests_total{result="allowed",route="check"} 1`, `gateway_requests_total{result="refused",route="check"} 2`,
		`gateway_requests_total{result="invalid",route="check"} 3`, `gateway_requests_total{result="failed",route="check"} 4`,
		`gateway_requests_total{result="failed",route="json"} 0`, "gateway_connections 5",
		`gateway_rejected_connections_total{cause="access"} 6`, `gateway_rejected_connections_total{cause="capacity"} 7`)
	e.expectNoMention(t, "/metrics", "forwarded", "ratelimit")

	e.snapshot.Cluster = new(overview.Cluster)
	e.expectSeries(t, "gateway_forwarded_decisions_total 8")
}

func TestRatelimitMetrics(t *testing.T) {
	var e stillEngine
	e.snapshot.Ratelimit = &overview.Ratelimit{FilesInForce: overview.FilesInForce{Version: "0123456789ab", LoadedAt: 1000, Failure: "bad"}, Domains: []overview.Domain{
		{Name: "shop", Limits: []overview.Tally{{Name: `key="hunter2"`, Allowed: 1, Refused: 2, ShadowRefused: 3}, {Name: "user", Allowed: 4}}},
		{Name: "blog", Limits: []overview.Tally{{Name: "user", Allowed: 5}, {Name: "unused"}}},
	}}
	ofFiles := []string{
		`ratelimit_config_info{version="0123456789ab"} 1`, "ratelimit_config_loaded_timestamp_seconds 1000",
		"ratelimit_config_failing 1", "ratelimit_domains 2",
	}
	e.expectSeries(t, ofFiles...)
	e.expectSeries(t,
		`ratelimit_decisions_total{domain="shop",limit="key=\"hunter2\"",result="allowed"} 1`,
		`ratelimit_decisions_total{domain="shop",limit="key=\"hunter2\"",result="refused"} 2`,
		`ratelimit_decisions_total{domain="shop",limit="key=\"hunter2\"",result="shadow_refused"} 3`,
		`ratelimit_decisions_total{domain="shop",limit="user",result="refused"} 0`,
		`ratelimit_decisions_total{domain="blog",limit="user",result="allowed"} 5`,
		`ratelimit_decisions_total{domain="blog",limit="unused",result="allowed"} 0`, "ratelimit_limits_incomplete 0")

	e.needsPassword = true
	e.expectSeries(t, ofFiles...)
	e.expectNoMention(t, "/metrics", "hunter2")
}

// withLimits has domains of 1,000 limits each, whose counts are spread over the three results.
func withLimits(domains int, count func(place int) int64) (e stillEngine) {
	files := new(overview.Ratelimit)
	for d := range domains {
		domain := overview.Domain{Name: fmt.Sprint("domain", d)}
		for place := d * 1000; place < (d+1)*1000; place++ {
			limit := overview.Tally{Name: fmt.Sprintf("customer=%d,route", place)}
			*[]*int64{&limit.Allowed, &limit.Refused, &limit.ShadowRefused}[place%3] = count(place)
			domain.Limits = append(domain.Limits, limit)
		}
		files.Domains = append(files.Domains, domain)
	}
	e.snapshot.Ratelimit = files
	return e
}

func TestTheStatusHasOnlyTheBusiestLimits(t *testing.T) {
	busy := map[int]int64{2997: 5, 2998: 9, 2999: 7}
	count := func(place int) int64 { return busy[place] }
	e, untouched := withLimits(3, count), withLimits(3, count)
	var got status
	if err := json.Unmarshal([]byte(e.get(t, "/status.json")), &got); err != nil {
		t.Fatal(err)
	}
	all := untouched.snapshot.Ratelimit.Domains
	want := &busiestLimits{MoreDomains: 1, MoreLimits: 2950}
	want.Domains = []overview.Domain{{Name: "domain0", Limits: all[0].Limits[:47]}, {Name: "domain2", Limits: all[2].Limits[997:]}}
	if !reflect.DeepEqual(got.Ratelimit, want) {
		t.Errorf("got %+v", got.Ratelimit)
	}
	if !reflect.DeepEqual(e, untouched) {
		t.Error("the snapshot was changed")
	}
}

func TestTheStatusHasAllOfAFewLimits(t *testing.T) {
	few := []overview.Domain{{Name: "shop", Limits: []overview.Tally{{Name: "a"}, {Name: "b", Refused: 1}, {Name: "c"}}}}
	for _, domains := range [][]overview.Domain{nil, few} {
		files := overview.Ratelimit{FilesInForce: overview.FilesInForce{Path: "config", Version: "0123456789ab", LoadedAt: 1000, Failure: "bad"}, Domains: domains}
		if got := findBusiest(&files, limitsInStatus); !reflect.DeepEqual(got, &busiestLimits{Ratelimit: files}) {
			t.Errorf("got %+v, want %+v", got, files)
		}
	}
}

func TestTheMetricsHaveOnlyTheBusiestLimits(t *testing.T) {
	metrics := withLimits(6, func(place int) int64 { return int64(place) }).get(t, "/metrics")
	testkit.ExpectParts(t, metrics, "cellserver_ratelimit_limits_incomplete 1\n", "cellserver_ratelimit_domains 6\n")
	if series := strings.Count(metrics, "cellserver_ratelimit_decisions_total{"); series != 15_000 {
		t.Errorf("there are %d series", series)
	}
	if strings.Contains(metrics, "domain0") {
		t.Error("the quietest limits have series")
	}
}

func BenchmarkTwentyThousandLimits(b *testing.B) {
	e := withLimits(20, func(place int) int64 { return int64(place * 7919 % 20_000) })
	for _, path := range []string{"metrics", "status.json"} {
		b.Run(path, func(b *testing.B) {
			b.ReportAllocs()
			var body string
			for b.Loop() {
				body = e.get(b, "/"+path)
			}
			b.ReportMetric(float64(len(body)), "B/reply")
		})
	}
}

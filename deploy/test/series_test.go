package test

import (
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// A query is PromQL from an alert or the dashboard.
type query struct {
	owner, expr string
	shown       []string // the labels in its legend or annotations
}

// scraped has, for each name, the labels of each series.
type scraped map[string][]map[string]string

var sampleLine = regexp.MustCompile(`(?m)^(\w+)(\{.*\})? \S+$`)

// add does as Prometheus does, which gives each series a job and an instance, and adds "up".
func (s scraped) add(t *testing.T, port string) {
	client := http.Client{Timeout: patience}
	response, err := client.Get("http://127.0.0.1:" + port + "/metrics")
	check(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	check(t, err)
	for _, sample := range sampleLine.FindAllStringSubmatch(string(text)+"\nup 1", -1) {
		labels := map[string]string{"job": chosenJob, "instance": port}
		for _, pair := range matcher.FindAllStringSubmatch(sample[2], -1) {
			labels[pair[1]] = pair[3]
		}
		s[sample[1]] = append(s[sample[1]], labels)
	}
}

func (s scraped) has(wanted selector) bool {
	return slices.ContainsFunc(s[wanted.name], func(labels map[string]string) bool {
		for _, name := range wanted.labels {
			value, present := labels[name]
			want, exact := wanted.equals[name]
			if !present || exact && value != want {
				return false
			}
		}
		return true
	})
}

func scrapeEachKindOfServer(t *testing.T) scraped {
	binary := buildCellserver(t)
	primaryHTTP, replicaHTTP := testkit.LastingPort(t), testkit.LastingPort(t)
	policyFile := filepath.Join(t.TempDir(), "policies.yaml")
	check(t, os.WriteFile(policyFile, []byte("policies: {free: {rules: {requests: FIXED 1 1m}}}"), 0o600))
	ratelimitFiles := t.TempDir()
	writeFile(t, filepath.Join(ratelimitFiles, "shop.yaml"), "{domain: shop, descriptors: [{key: user, rate_limit: {unit: day, requests_per_unit: 1}}]}")
	primary := testkit.Run(t, testkit.Program{Path: binary, Flags: []string{
		"--http-port", primaryHTTP, "--policy-file", policyFile, "--gateway-port", testkit.LastingPort(t), "--ratelimit-config", ratelimitFiles,
	}})
	host, port, err := net.SplitHostPort(primary.Addr)
	check(t, err)
	testkit.Run(t, testkit.Program{Path: binary, Flags: []string{"--http-port", replicaHTTP, "--replicaof", host, port}})

	conn := testkit.Connect(t, primary.Addr)
	conn.Must("BF.ADD", "seen", "item")
	conn.Must("CL.SEEN", "events", "600000", "0.001", "ITEMS", "item")
	if conn.Must("WAIT", "1", strconv.FormatInt(testkit.DefaultTimeout.Milliseconds(), 10)).Int != 1 {
		t.Fatal("the replica does not follow")
	}
	nodeHTTP := testkit.LastingPort(t)
	testkit.RunCluster(t, binary, 1, 1, "--http-port", nodeHTTP)

	all := scraped{}
	all.add(t, nodeHTTP)
	all.add(t, primaryHTTP)
	all.add(t, replicaHTTP)
	return all
}

func TestSeriesExist(t *testing.T) {
	all := scrapeEachKindOfServer(t)
	queries := readDashboard(t).queries(t)
	for _, a := range readAlerts(t) {
		queries = append(queries, query{a.Alert, a.Expr, a.quotedLabels()})
	}
	for _, q := range queries {
		selectors, groupedBy := dissect(q.expr)
		if len(selectors) == 0 {
			t.Errorf("%s names no series", q.owner)
		}
		for _, wanted := range selectors {
			wanted.labels = slices.Concat(wanted.labels, groupedBy, q.shown)
			if !all.has(wanted) {
				t.Errorf("%s: no server has %s with the labels %v and the values %v", q.owner, wanted.name, wanted.labels, wanted.equals)
			}
		}
	}

	t.Run("EachCauseHasItsAdvice", func(t *testing.T) {
		alerts := readAlerts(t)
		found := slices.IndexFunc(alerts, func(a alert) bool { return a.Alert == "CellserverDecisionErrors" })
		advised := map[string]bool{"other": true}
		for _, causes := range captures(regexp.MustCompile(`"([a-z|]+)"`), alerts[found].Annotations["description"]) {
			for cause := range strings.SplitSeq(causes, "|") {
				advised[cause] = true
			}
		}
		counted := map[string]bool{}
		for _, labels := range all["cellserver_decision_errors_total"] {
			counted[labels["cause"]] = true
		}
		if !maps.Equal(advised, counted) {
			t.Errorf("the alert has advice for %v, and the server counts %v", advised, counted)
		}
	})
}

package main

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const shopLimits = `domain: <b>shop</b>
descriptors:
  - key: user
    rate_limit: {unit: day, requests_per_unit: 2}
  - key: path
    value: <img src=x>
    rate_limit: {unit: day, requests_per_unit: 1}
    shadow_mode: true
`

func writeShopLimits(t *testing.T, folder, content string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(folder, "shop.yaml"), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// runAskedByAProxy returns a server that has had three requests for both of the shop's limits, and one for an unknown policy.
func runAskedByAProxy(t *testing.T) (s webServer, folder string) {
	folder, port := t.TempDir(), testkit.LastingPort(t)
	writeShopLimits(t, folder, shopLimits)
	s = runWithHTTP(t, "--gateway-port", port, "--ratelimit-config", folder, "--test-clock", "yes")
	s.Must("CL.CLOCK", "FREEZE")
	const body = `{"domain": "<b>shop</b>", "descriptors": [
		{"entries": [{"key": "user", "value": "alice"}]}, {"entries": [{"key": "path", "value": "<img src=x>"}]}]}`
	client := http.Client{Timeout: testkit.DefaultTimeout}
	for _, path := range []string{"/json", "/json", "/json", "/check/alice"} {
		response, err := client.Post("http://127.0.0.1:"+port+path, "application/json", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
	}
	return s, folder
}

func TestHTTPMetricsOfTheGateway(t *testing.T) {
	s, _ := runAskedByAProxy(t)
	metrics := s.expect("GET /metrics", nil, http.StatusOK,
		`cellserver_gateway_requests_total{result="allowed",route="json"} 2`+"\n",
		`cellserver_gateway_requests_total{result="invalid",route="check"} 1`+"\n",
		`cellserver_ratelimit_decisions_total{domain="<b>shop</b>",limit="user",result="refused"} 1`+"\n",
		"cellserver_ratelimit_domains 1\n", "cellserver_ratelimit_config_failing 0\n")
	if strings.Contains(metrics, "alice") {
		t.Errorf("a label comes from a request:\n%s", metrics)
	}
}

func testPageShowsTheGateway(t *testing.T, b *browser) {
	b.open(runWithHTTP(t).address)
	b.await(`document.getElementById("gateway").hidden`, "true")

	s, folder := runAskedByAProxy(t)
	version := s.status().Ratelimit.Version
	b.open(s.address)
	b.awaitText("#routes", "/check 0 0 1 0 /json 2 1 0 0")
	b.awaitText("#ratelimit-version", "Version "+version+" of "+folder)
	b.awaitText("#limits", "Shadow-refused <b>shop</b>", "user 2 per day 2 1 0", `path="<img src=x>" 1 per day 1 0 2`)
	b.resize(360)
	b.await(cellsOutOfSight, "<>")

	writeShopLimits(t, folder, shopLimits+"    <i>unknown</i>: 1\n")
	b.awaitVerdict("warning", "The ratelimit files cannot be loaded")
	b.awaitText("#problems", version+" stays in force", "shop.yaml", "<i>unknown</i>")

	for snapshot, want := range map[string]string{
		`{ gateway: { routes: [], connections: 1, rejectedForAccess: 2, rejectedForCapacity: 3, forwarded: 4 }, cluster: {} }`: "1 open, " +
			"2 turned away for lack of access, 3 for lack of room. Decisions forwarded to other nodes: 4.",
		`{ ratelimit: { loadedAt: 0, domains: null } }`:                                                  "The files have no limits.",
		`{ ratelimit: { loadedAt: 0, domains: [{ name: "shop", limits: [{}, {}] }], moreLimits: 998 } }`: "the 2 busiest of 1,000 limits",
	} {
		b.await(`import("/gateway.js").then(({ showGateway }) => {
			showGateway(`+snapshot+`);
			return document.getElementById("gateway").innerText;
		})`, want)
	}
}

package cluster_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const (
	allowance = 1_000_000
	// Each subject has two keys: the policy's, and a counter.
	gatewaySubjects, gatewayKeys = 8, 2 * gatewaySubjects

	gatewayPolicies = "policies: {api: {subject: header X-Api-Key, rules: {requests: BUCKET 1 1d CAPACITY 1000000}}}"
	gatewayDomain   = "{domain: shop, descriptors: [{key: user, rate_limit: {unit: year, requests_per_unit: 1000000}}]}"
)

// gateways are the nodes of a cluster as proxies see them. They know what each subject has spent.
type gateways struct {
	t       *testing.T
	cluster *testkit.Cluster
	client  *http.Client
	urls    map[*testkit.Node]string
	spent   [gatewaySubjects]int
}

func newGateways(t *testing.T, c *testkit.Cluster) *gateways {
	policies, domains := filepath.Join(t.TempDir(), "policies.yaml"), t.TempDir()
	check(t, os.WriteFile(policies, []byte(gatewayPolicies), 0o600))
	check(t, os.WriteFile(filepath.Join(domains, "shop.yaml"), []byte(gatewayDomain), 0o600))
	c.Flags = append(c.Flags, "--policy-file", policies, "--ratelimit-config", domains)
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: gatewaySubjects}, Timeout: testkit.DefaultTimeout}
	t.Cleanup(client.CloseIdleConnections)
	return &gateways{t: t, cluster: c, client: client, urls: map[*testkit.Node]string{}}
}

// runGateways starts with one shard.
func (p program) runGateways(t *testing.T, nodes int) (*testkit.Cluster, *gateways) {
	c := testkit.NewCluster(t, string(p))
	g := newGateways(t, c)
	for range nodes {
		g.addNode()
	}
	c.Resize(1)
	return c, g
}

func (g *gateways) addNode(flags ...string) {
	port := testkit.LastingPort(g.t)
	g.urls[g.cluster.AddNode(append(flags, "--gateway-port", port)...)] = "http://127.0.0.1:" + port
}

func (g *gateways) post(n *testkit.Node, path, key, body string) (http.Header, []byte, error) {
	request, err := http.NewRequest(http.MethodPost, g.urls[n]+path, strings.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	request.Header.Set("X-Api-Key", key)
	response, err := g.client.Do(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s for %s at %s: %s: %s", path, key, n.Addr, response.Status, content)
	}
	return response.Header, content, err
}

// charge spends one by /check and one by /json, and knows what must remain.
func (g *gateways) charge(n *testkit.Node, subject int) error {
	g.spent[subject]++
	key, want := "user"+strconv.Itoa(subject), allowance-g.spent[subject]
	header, _, err := g.post(n, "/check/api", key, "")
	if err != nil {
		return err
	}
	_, body, err := g.post(n, "/json", "", `{"domain": "shop", "descriptors": [{"entries": [{"key": "user", "value": "`+key+`"}]}]}`)
	if err != nil {
		return err
	}
	var answer struct {
		Statuses [1]struct{ LimitRemaining int }
	}
	err = json.Unmarshal(body, &answer)
	if remaining := header.Get("X-RateLimit-Remaining"); remaining != strconv.Itoa(want) || answer.Statuses[0].LimitRemaining != want {
		return fmt.Errorf("%s should have %d left, but %s says %s and %s", key, want, n.Addr, remaining, body)
	}
	return err
}

// chargeAt has all the subjects go through the nodes at the same time.
func (g *gateways) chargeAt(nodes ...*testkit.Node) {
	var subjects sync.WaitGroup
	for subject := range gatewaySubjects {
		subjects.Go(func() {
			for _, n := range nodes {
				if err := g.charge(n, subject); err != nil {
					g.t.Error(err)
				}
			}
		})
	}
	subjects.Wait()
}

// awaitHealth returns when every node says that it can decide.
func (g *gateways) awaitHealth() {
	for _, n := range g.cluster.Nodes {
		testkit.Eventually(g.t, func() error {
			_, _, err := g.post(n, "/healthcheck", "", "")
			return err
		})
	}
}

// keepCharging goes through every node, again and again.
func (g *gateways) keepCharging() (stop func()) {
	g.awaitHealth()
	var stopping atomic.Bool
	var charging sync.WaitGroup
	charging.Go(func() {
		for isLast := false; !isLast && !g.t.Failed(); time.Sleep(10 * time.Millisecond) { // which leaves the processors to other tests
			isLast = stopping.Load()
			g.chargeAt(g.cluster.Nodes...)
		}
	})
	stop = func() {
		stopping.Store(true)
		charging.Wait()
	}
	g.t.Cleanup(stop)
	return stop
}

package httplimit_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/client"
	"github.com/cellserver/cellserver/httplimit"
)

func TestAPolicyOnSeveralServers(t *testing.T) {
	for kind, open := range map[string]func(*testing.T, pair) (rdb redis.UniversalClient, servers int64){
		"ring":        func(t *testing.T, p pair) (redis.UniversalClient, int64) { return p.ring(t), 2 },
		"given slots": func(t *testing.T, p pair) (redis.UniversalClient, int64) { return p.cluster(t), 2 },
		"cluster": func(t *testing.T, p pair) (redis.UniversalClient, int64) {
			cluster := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{p[0].Options().Addr}})
			t.Cleanup(func() { cluster.Close() })
			return cluster, 1
		},
	} {
		t.Run(kind, func(t *testing.T) {
			var p pair
			for i := range p {
				_, p[i] = start(t, "--policy-file", "testdata/policies.yaml", "--cluster-single", "yes")
			}
			rdb, servers := open(t, p)
			for user := range users {
				expectACallIsHeldAndSettled(t, rdb, fmt.Sprint("/?plan=single&tokens=10&user=", user))
			}
			if used := p.serversUsed(t); used != servers {
				t.Errorf("the keys are on %d servers", used)
			}
		})
	}
}

func expectACallIsHeldAndSettled(t *testing.T, rdb redis.UniversalClient, target string) {
	t.Helper()
	var d client.Decision
	rival := wrap(t, rdb, config{Policy: byQuery()}, func(_ http.ResponseWriter, r *http.Request) {
		d, _ = httplimit.DecisionFrom(r.Context())
	})
	first := wrap(t, rdb, config{Policy: byQuery()}, func(_ http.ResponseWriter, r *http.Request) {
		expect(t, rival, get(target), "429 1 0 6 6")
		expectSettling(r.Context(), t, costs{"tokens": 30}, "")
	})
	expect(t, first, get(target), "200 1 0 6")
	expect(t, rival, get(target), "200 1 0 6")
	if len(d.Rules) == 0 || d.Rules[0].Remaining != 60 {
		t.Errorf("%s: %+v", target, d)
	}
}

package clients_test

import (
	"slices"
	"testing"
	"time"

	"github.com/cellserver/cellserver/celltest"
	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// A promise is what an application may count on through a change of the cluster. It always recovers by itself.
type promise struct{ noFailure, exactCounts bool }

var (
	unnoticed = promise{noFailure: true, exactCounts: true}
	lossless  = promise{exactCounts: true}
	survived  = promise{}
)

func TestClusterClients(t *testing.T) {
	t.Parallel()
	testkit.NeedProgram(t, "etcd")
	cluster := testkit.RunCluster(t, testkit.Build(t, "../../cmd/cellserver"), 4, 2)
	expectKeysApartRefused(t, cluster.Addrs())
	applications := []*application{newHTTPLimitApplication(t, cluster.Addrs())}
	for _, library := range clusterLibraries {
		applications = append(applications, newApplication(t, library, cluster.Addrs()))
	}
	for _, a := range applications {
		a.expectSinglePermits(t, "at first", true)
		a.startLoad(t)
	}
	expectKept(t, "at first", unnoticed, applications...)

	// The clients were not given these addresses.
	cluster.AddNode()
	cluster.AddNode()
	cluster.Resize(3)
	expectKept(t, "growing", unnoticed, applications...)

	cluster.Resize(2)
	expectKept(t, "shrinking", unnoticed, applications...)

	_, replicas := cluster.Shard(1, 2)
	testkit.Connect(t, replicas[0].Addr).Must("CLUSTER", "FAILOVER")
	expectKept(t, "CLUSTER FAILOVER", unnoticed, applications...)

	primary, _ := cluster.Shard(1, 2)
	check(t, primary.Stop())
	expectKept(t, "SIGTERM", lossless, applications...)

	primary, _ = cluster.Shard(2, 2)
	primary.Kill()
	expectKept(t, "kill -9", survived, applications...)
}

func TestClusterClientsOnASingleNode(t *testing.T) {
	t.Parallel()
	addrs := []string{celltest.Run(t, "--cluster-single", "yes").Addr()}
	for _, library := range clusterLibraries {
		t.Run(library.name, func(t *testing.T) {
			library.stallsTransactions = false // here none has to be repeated
			a := newApplication(t, library, addrs)
			a.expectSinglePermits(t, "at first", true)
			a.startLoad(t)
			expectKept(t, "on one node", unnoticed, a)
		})
	}
}

// expectKept waits for the applications to be served, and judges all that they have seen since it last did.
func expectKept(t *testing.T, phase string, promised promise, applications ...*application) {
	t.Helper()
	awaitService(t, applications...)
	for _, a := range applications {
		a.expectSinglePermits(t, phase, false)
		seen := a.takeExperience()
		t.Logf("%s, %s: %d requests, %d failed, %d counts lost, %d doubled; longest gap %s", phase, a.name,
			seen.requests, len(seen.failures), len(seen.lost), len(seen.doubled), seen.longestGap.Round(time.Millisecond))
		if promised.noFailure {
			expectNone(t, phase+": failures", slices.DeleteFunc(seen.failures, a.isOwnFailure))
		}
		if promised.exactCounts {
			expectNone(t, phase+": lost counts", seen.lost)
			expectNone(t, phase+": doubled counts", seen.doubled)
		}
	}
}

func expectNone(t *testing.T, what string, found []string) {
	t.Helper()
	const mostShown = 10
	if len(found) > 0 {
		t.Errorf("%s: %q", what, found[:min(len(found), mostShown)])
	}
}

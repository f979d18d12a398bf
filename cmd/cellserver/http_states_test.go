package main

import (
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/commands"
	"github.com/cellserver/cellserver/internal/clock"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/door/server"
	"github.com/cellserver/cellserver/internal/door/web"
	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/overview"
	"github.com/cellserver/cellserver/internal/vfs"
)

// A serverState is one way for a server to be well or unwell, with what the HTTP port must say of it.
type serverState struct {
	name  string
	enter func(t *testing.T) webServer
	// obstacle is the first that a decision for a new key meets, or empty.
	obstacle overview.Obstacle
	// unready means that plain /readyz fails too.
	unready bool
	// headline and level are the page's verdict, and parts are elsewhere in its text.
	headline, level string
	parts           []string
}

func serverStates() []serverState {
	return []serverState{
		{name: "well", headline: "Ready", level: "good",
			parts: []string{"Role primary", "Snapshots off", "Nothing was refused in the last minute.", "No decision has ended in an error."},
			enter: func(t *testing.T) webServer { return runWithHTTP(t) }},
		{name: "evicting", headline: "Ready", level: "good", parts: []string{"Snapshots ok"},
			enter: func(t *testing.T) webServer {
				return runOverItsCap(t, "--maxmemory-policy", "allkeys-lru", "--save", "3600 1")
			}},
		{name: "full", obstacle: overview.MemoryFull, headline: "Memory is full", level: "bad",
			parts: []string{"get OOM", "Raise maxmemory", "noeviction cannot make room"},
			enter: func(t *testing.T) webServer { return runOverItsCap(t) }},
		{name: "too few replicas", obstacle: overview.FewReplicas, headline: "Too few replicas", level: "bad",
			parts: []string{"get NOREPLICAS", "0 of the 2 needed", "lower min-replicas-to-write"},
			enter: func(t *testing.T) webServer { return runWithHTTP(t, "--min-replicas-to-write", "2") }},
		{name: "failing disk", obstacle: overview.DiskFailing, unready: true, headline: "The disk is failing", level: "bad",
			parts: []string{"get MISCONF", "Free space", "dump.rdb", "Snapshots failing"},
			enter: func(t *testing.T) webServer {
				s := runWithHTTP(t, "--save", "3600 1")
				s.failToSave()
				return s
			}},
		{name: "failing disk that stops nothing", headline: "The last snapshot failed", level: "warning", parts: []string{"dump.rdb"},
			enter: func(t *testing.T) webServer {
				s := runWithHTTP(t, "--save", "3600 1", "--stop-writes-on-bgsave-error", "no")
				s.failToSave()
				return s
			}},
		{name: "loading", obstacle: overview.Loading, unready: true, headline: "Loading the data", level: "bad",
			parts: []string{"get LOADING", "The filters cannot be read now."}, enter: runLoadingForEver},
		{name: "busy", obstacle: overview.Busy, headline: "A script is busy", level: "bad",
			parts: []string{"get BUSY", "SCRIPT KILL", "The filters cannot be read now."},
			enter: func(t *testing.T) webServer {
				s := runWithHTTP(t)
				s.makeBusy()
				return s
			}},
		{name: "writes paused", obstacle: overview.Paused, headline: "Writes are paused", level: "bad", parts: []string{"CLIENT UNPAUSE"},
			enter: func(t *testing.T) webServer { return runPaused(t, "WRITE") }},
		{name: "all paused", obstacle: overview.Paused, headline: "Writes are paused", level: "bad", parts: []string{"Keys 0"},
			enter: func(t *testing.T) webServer { return runPaused(t, "ALL") }},
		{name: "failing over", obstacle: overview.Paused, headline: "A failover is in progress", level: "bad",
			parts: []string{"until a replica has caught up", "FAILOVER ABORT", "Role primary"},
			enter: func(t *testing.T) webServer {
				s := runWithHTTP(t)
				s.attachMockReplica()
				s.Must("SET", "never", "acknowledged")
				s.Must("FAILOVER")
				return s
			}},
		{name: "replica", obstacle: overview.ReadOnly, headline: "Ready for reads", level: "good",
			parts: []string{"Role replica of 127.0.0.1:", "Link up"},
			enter: func(t *testing.T) webServer { return runReplicaOf(runWithHTTP(t)) }},
		{name: "broken link", obstacle: overview.ReadOnly, headline: "The link is down", level: "bad",
			parts: []string{"Reads get old data", "REPLICAOF NO ONE", "NOAUTH", "Link down for"},
			enter: func(t *testing.T) webServer { return runShutOutReplica(t) }},
		{name: "broken link that stops reads", obstacle: overview.ReadOnly, unready: true, headline: "The link is down", level: "bad",
			parts: []string{"Reads get MASTERDOWN"},
			enter: func(t *testing.T) webServer { return runShutOutReplica(t, "--replica-serve-stale-data", "no") }},
		{name: "cluster of one", headline: "Ready", level: "good", parts: []string{"primary of shard 1, serving 16,384 slots etcd not used"},
			enter: func(t *testing.T) webServer { return runWithHTTP(t, "--cluster-single", "yes") }},
		{name: "not joined", obstacle: overview.ClusterDown, unready: true, headline: "Not in the cluster", level: "bad",
			parts: []string{"Check cluster-etcd", "This node has not joined etcd no lease"}, enter: runWithSilentEtcd},
		{name: "stopped link", obstacle: overview.ReadOnly, headline: "The link has stopped", level: "bad",
			parts: []string{"give REPLICAOF again", "bf-max-filter-size", "Link stopped"},
			enter: func(t *testing.T) webServer {
				primary := runWithHTTP(t)
				s := runReplicaOf(primary, "--bf-max-filter-size", "1mb")
				primary.Must("BF.RESERVE", "large", "0.01", "1000000")
				s.awaitStatus("the link to stop", func(o overview.Snapshot) bool { return o.Link.State == "none" })
				return s
			}},
	}
}

func runOverItsCap(t *testing.T, flags ...string) webServer {
	s := runWithHTTP(t, append(flags, "--maxmemory", "1mb")...)
	s.Must("SET", "ballast", strings.Repeat("x", 2<<20))
	return s
}

func runPaused(t *testing.T, mode string) webServer {
	s := runWithHTTP(t)
	s.Must("CLIENT", "PAUSE", "600000", mode)
	return s
}

func runReplicaOf(primary webServer, flags ...string) webServer {
	s := runWithHTTP(primary.t, append(flags, "--replicaof", strings.Replace(primary.process.Addr, ":", " ", 1))...)
	s.awaitStatus("the link", func(o overview.Snapshot) bool { return o.LinkUp })
	return s
}

// runShutOutReplica returns a replica whose primary has taken a password that it lacks.
func runShutOutReplica(t *testing.T, flags ...string) webServer {
	primary := runWithHTTP(t)
	s := runReplicaOf(primary, flags...)
	primary.Must("CONFIG", "SET", "requirepass", "secret")
	primary.Must("CLIENT", "KILL", "TYPE", "replica")
	s.awaitStatus("the refusal", func(o overview.Snapshot) bool { return strings.Contains(o.Link.Failure, "NOAUTH") })
	return s
}

// A stuckFolder cannot be opened until the test ends.
type stuckFolder struct {
	vfs.FS
	testEnded <-chan struct{}
}

func (f stuckFolder) Lock(path string) (vfs.FolderLock, error) {
	<-f.testEnded
	return f.FS.Lock(path)
}

// runLoadingForEver runs the server in this process, since no real disk can be made to wait.
func runLoadingForEver(t *testing.T) webServer {
	settings, err := config.Defaults()
	if err != nil {
		t.Fatal(err)
	}
	host := commands.Host{
		Settings: config.NewStore(settings), Clock: new(clock.Clock), Log: slog.New(slog.DiscardHandler),
		Files: stuckFolder{vfs.NewMemory(), t.Context().Done()},
	}
	listen := func() []net.Listener {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		return []net.Listener{listener}
	}
	forClients, forHTTP := listen(), listen()
	running := server.Start(t.Context(), forClients, host)
	t.Cleanup(func() { _ = running.Wait() }) // the load is cut short
	t.Cleanup(web.Start(forHTTP, (*engine.Engine)(running.Engine), host.Settings, host.Log))
	return webServer{Conn: testkit.Connect(t, forClients[0].Addr().String()), t: t, address: forHTTP[0].Addr().String()}
}

// failToSave puts a folder in the snapshot's place, and returns its path.
func (s webServer) failToSave() string {
	obstacle := filepath.Join(s.Must("CONFIG", "GET", "dir").Items[1].Text, "dump.rdb")
	if err := os.MkdirAll(filepath.Join(obstacle, "inside"), 0o700); err != nil {
		s.t.Fatal(err)
	}
	s.Ask("SAVE")
	return obstacle
}

func (s webServer) startEndlessScript() {
	if err := testkit.Connect(s.t, s.process.Addr).Send("EVAL", "while true do end", "1", "key"); err != nil {
		s.t.Fatal(err)
	}
}

func (s webServer) makeBusy() {
	s.Must("CONFIG", "SET", "busy-reply-threshold", "1")
	s.startEndlessScript()
	testkit.WaitUntil(s.t, "the script becomes busy", func() bool { return strings.HasPrefix(s.Ask("GET", "key").Text, "BUSY") })
}

// mockAddress is what every mock replica announces: one that is the test's own, though nothing dials it.
func (s webServer) mockAddress() string { return s.address }

// attachMockReplica returns the connection of a replica that reads and acknowledges nothing.
func (s webServer) attachMockReplica() testkit.Conn {
	before := s.status().Replicas
	mock := testkit.Connect(s.t, s.process.Addr)
	_, port, _ := net.SplitHostPort(s.mockAddress())
	mock.Must("REPLCONF", "listening-port", port)
	if err := mock.Send("PSYNC", "?", "-1"); err != nil {
		s.t.Fatal(err)
	}
	s.awaitStatus("the replica", func(o overview.Snapshot) bool {
		return o.Replicas > before && !slices.ContainsFunc(o.ReplicaList, func(r overview.Replica) bool { return r.State != "online" })
	})
	return mock
}

// makeFiltersOfEachKind makes filters that have room, have grown, are full without
// scaling, and cannot grow: one that has room left, and one that has none.
func (s webServer) makeFiltersOfEachKind() {
	fill := func(key string, items int, options ...string) {
		s.Must(append([]string{"BF.RESERVE", key, "0.001", "100"}, options...)...)
		add := []string{"BF.MADD", key}
		for i := range items {
			add = append(add, fmt.Sprint("item", i))
		}
		s.Must(add...)
	}
	s.Must("CONFIG", "SET", "bf-max-filter-size", "1mb")
	fill("roomy", 98)
	fill("grown", 108)
	fill("fixed", 110, "NONSCALING")
	fill("capped", 50, "EXPANSION", "30000")
	fill("stuck", 110, "EXPANSION", "30000")
}

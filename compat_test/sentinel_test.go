package compat_test

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// As in examples/sentinel.
const (
	serviceName      = "limits"
	nodePassword     = "change-this-password"
	sentinelPassword = "change-this-sentinel-password"
)

// failoverPatience allows for several elections that end in a tie.
const failoverPatience = 90 * time.Second

func TestSentinel(t *testing.T) {
	testkit.NeedRedis(t)
	binary := build(t)
	parallel(t, "Killed", func(t *testing.T) {
		first := binary.startNode(t, "primary.conf", "")
		binary.deploy(t, first).survives(first.Kill, first.start)
	})
	parallel(t, "GoClient", binary.goClientFollowsSentinel)
	parallel(t, "FailingDisk", func(t *testing.T) {
		first := binary.startNode(t, "primary.conf", "")
		d := binary.deploy(t, first)
		defer d.showOutputOnFailure()
		inTheWay := filepath.Join(filepath.Dir(first.launch.File), "dump.rdb", "in the way")
		if err := os.MkdirAll(inTheWay, 0o700); err != nil {
			t.Fatal(err)
		}
		first.Must("BGSAVE")
		primary, _ := d.awaitAgreement()
		primary.reconnect()
		primary.says("+OK", "SET", "written", "again")
	})
	parallel(t, "CutOff", func(t *testing.T) {
		first := binary.startNode(t, "primary.conf", "")
		network := testkit.NewProxy(t, first.Addr)
		first.announce(network.Addr)
		binary.deploy(t, first).survives(func() { network.Stall(true) }, func() { network.Stall(false) })
	})
}

// A member is a server or a Sentinel that runs from its own copy of an example file.
type member struct {
	running
	launch   testkit.Program
	password string
	public   string // where the others reach it
}

// newMember changes only addresses, ports and folders in the example.
func newMember(t *testing.T, launch testkit.Program, example, password, primaryAddr string) *member {
	t.Helper()
	port, err := testkit.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	launch.Addr, launch.File = "127.0.0.1:"+port, filepath.Join(dir, example)
	text := strings.NewReplacer(
		"192.0.2.1 6379", hostAndPort(primaryAddr),
		"bind 192.0.2.1", "bind 127.0.0.1", "bind 192.0.2.2", "bind 127.0.0.1",
		"port 6379", "port "+port, "port 26379", "port "+port,
		"/var/lib/cellserver", `"`+dir+`"`,
	).Replace(readFile(t, "../examples/sentinel/"+example))
	for word := range strings.FieldsSeq(text) {
		if ip := net.ParseIP(word); ip != nil && !ip.IsLoopback() {
			t.Fatalf("%s has an address that this test does not replace: %s", example, word)
		}
	}
	if err := os.WriteFile(launch.File, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	m := &member{running: running{t: t}, launch: launch, password: password, public: launch.Addr}
	m.start()
	return m
}

func hostAndPort(addr string) string { return strings.Replace(addr, ":", " ", 1) }

func (p program) startNode(t *testing.T, example, primaryAddr string) *member {
	return newMember(t, testkit.Program{Path: string(p)}, example, nodePassword, primaryAddr)
}

func startSentinel(t *testing.T, server, primaryAddr string) *member {
	launch := testkit.Program{Path: server, Flags: []string{"--sentinel"}}
	return newMember(t, launch, "sentinel.conf", sentinelPassword, primaryAddr)
}

func (m *member) start() {
	m.Process = testkit.Run(m.t, m.launch)
	m.reconnect()
}

func (m *member) reconnect() {
	m.Conn = testkit.Connect(m.t, m.Addr)
	m.Must("AUTH", m.password)
}

// announce keeps Sentinel from learning the node's own port when it becomes a replica.
func (m *member) announce(addr string) {
	_, port, _ := net.SplitHostPort(addr)
	m.Must("CONFIG", "SET", "replica-announce-port", port)
	m.public = addr
}

// recordedPrimary reads the node's file, since Sentinel closes a node's connections as it changes its role.
func (m *member) recordedPrimary() string {
	for line := range strings.Lines(readFile(m.t, m.launch.File)) {
		if words := strings.Fields(line); len(words) == 3 && words[0] == "replicaof" && words[1] != "no" {
			return net.JoinHostPort(words[1], words[2])
		}
	}
	return ""
}

func (m *member) electedPrimary() string {
	return strings.Join(m.Must("SENTINEL", "GET-MASTER-ADDR-BY-NAME", serviceName).Texts(), ":")
}

// healthy counts the REPLICAS or SENTINELS that a Sentinel is connected to and finds nothing wrong with.
func (m *member) healthy(kind string) (count int) {
	for _, peer := range m.Must("SENTINEL", kind, serviceName).Items {
		fields := peer.Map()
		if flags := fields["flags"].Text; flags == "sentinel" || flags == "slave" && fields["master-link-status"].Text == "ok" {
			count++
		}
	}
	return count
}

// A deployment is three nodes, of which the first starts as the primary, and three Sentinels.
type deployment struct {
	t                *testing.T
	nodes, sentinels []*member
}

func (p program) deploy(t *testing.T, first *member) deployment {
	return p.deployUnder(t, testkit.NeedRedis(t), first)
}

func (p program) deployUnder(t *testing.T, sentinel string, first *member) deployment {
	d := deployment{t: t, nodes: []*member{first}}
	for range 2 {
		replica := p.startNode(t, "replica.conf", first.public)
		replica.await("master_link_status:up")
		d.nodes = append(d.nodes, replica)
	}
	for range 3 {
		d.sentinels = append(d.sentinels, startSentinel(t, sentinel, first.public))
	}
	d.untilEach(d.sentinels, "the Sentinels know everyone", func(s *member) bool {
		return s.healthy("REPLICAS") == 2 && s.healthy("SENTINELS") == 2
	})
	return d
}

func (d deployment) until(what string, done func() bool) {
	d.t.Helper()
	if !testkit.Poll(failoverPatience, 20*time.Millisecond, done) {
		d.t.Fatal("waited until", what)
	}
}

func (d deployment) untilEach(members []*member, what string, done func(*member) bool) {
	d.t.Helper()
	for _, m := range members {
		d.until(what, func() bool { return done(m) })
	}
}

func (d deployment) showOutputOnFailure() {
	if d.t.Failed() {
		for _, m := range slices.Concat(d.nodes, d.sentinels) {
			d.t.Logf("%s at %s:\n%s", filepath.Base(m.launch.File), m.public, m.Output())
		}
	}
}

// patientClients wait out a pause.
func (d deployment) patientClients() []*redis.Client {
	return []*redis.Client{d.newClient(testkit.DefaultTimeout)}
}

func (d deployment) newClient(readTimeout time.Duration) *redis.Client {
	options := &redis.FailoverOptions{
		MasterName: serviceName, Password: nodePassword, SentinelPassword: sentinelPassword,
		DialTimeout: 500 * time.Millisecond, ReadTimeout: readTimeout,
		MaxRetries: -1, // a request that is sent again could be charged twice
	}
	for _, s := range d.sentinels {
		options.SentinelAddrs = append(options.SentinelAddrs, s.Addr)
	}
	client := redis.NewFailoverClient(options)
	d.t.Cleanup(func() { client.Close() })
	return client
}

// survives takes the first node away under load, and brings it back once another serves in its place.
func (d deployment) survives(fail, repair func()) {
	defer d.showOutputOnFailure()
	load := startLoad(d.t.Context(), d.newClient(500*time.Millisecond))
	defer load.stop()
	d.until("the load is served", load.progresses())

	failedAt := time.Now()
	fail()
	load.noteFailure()
	d.until("service resumes", load.progresses())
	primary, replicas := d.awaitAgreement()

	// Sentinel watches a returning primary for four publish periods. Recovery was timed with the default ones.
	for _, s := range d.sentinels {
		s.Must("SENTINEL", "DEBUG", "PUBLISH-PERIOD", "250", "INFO-PERIOD", "500")
	}
	repair()
	d.untilEach(replicas, "the others are told to follow", func(n *member) bool { return n.recordedPrimary() == primary.public })
	d.untilEach(d.sentinels, "the Sentinels see two replicas again", func(s *member) bool { return s.healthy("REPLICAS") == 2 })
	d.until("the load is still served", load.progresses())
	load.stop()

	for _, node := range d.nodes {
		node.reconnect()
	}
	load.checkWrites(primary.running)
	admitted, excess := load.checkLimiters(primary.running)
	for _, replica := range replicas {
		replica.mirrors("after the failover", primary.running)
	}
	if addr := primary.recordedPrimary(); addr != "" {
		d.t.Errorf("after a restart the new primary would follow %s", addr)
	}
	first := d.nodes[0]
	first.stop()
	first.start()
	first.mirrors("restarted from the file that Sentinel had rewritten", primary.running)

	d.t.Logf("decisions resumed after %v and confirmed writes after %v; %d of %d admitted requests were over the limit; %d writes were confirmed",
		load.decidedAt.Sub(failedAt).Round(time.Millisecond), load.confirmedAt.Sub(failedAt).Round(time.Millisecond),
		excess, admitted, len(load.confirmed))
}

// awaitAgreement waits until all the Sentinels name the same successor of the first node.
func (d deployment) awaitAgreement() (primary *member, replicas []*member) {
	var elected int
	d.until("the Sentinels agree", func() bool {
		addr := d.sentinels[0].electedPrimary()
		elected = slices.IndexFunc(d.nodes, func(n *member) bool { return n.public == addr })
		return elected > 0 && !slices.ContainsFunc(d.sentinels, func(s *member) bool { return s.electedPrimary() != addr })
	})
	return d.nodes[elected], slices.Delete(slices.Clone(d.nodes), elected, elected+1)
}

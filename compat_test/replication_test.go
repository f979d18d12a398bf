package compat_test

import (
	"bufio"
	"bytes"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func TestReplication(t *testing.T) {
	binary := build(t)
	for name, test := range map[string]func(*testing.T){
		"OwnKind":        binary.replicatesItself,
		"MovingInAndOut": binary.movesInAndOutLive,
		"EveryCommand":   binary.replicatesEveryCommand,
		"Libraries":      binary.replicatesLibraries,
		"UnfitLibrary":   binary.keepsDataWhenALibraryIsUnfit,
		"NoModules":      binary.feedsARedisWithoutModules,
		"BrokenLink":     binary.resumesABrokenLink,
		"Promotion":      binary.resumesAfterAPromotion,
		"Expiry":         binary.leavesExpiryToThePrimary,
		"SlowReplica":    binary.dropsASlowReplica,
		"Unsupported":    binary.stopsAtWhatItCannotRun,
		"FilterLimits":   binary.keepsFiltersEqualUnderOtherLimits,
		"Modules":        binary.followsTheModules,
		"Cuckoo":         binary.takesRedisBloomsCuckooCommands,
		"LargeCuckoo":    binary.copiesALargeCuckooFilterThatChanges,
		"FailedTransfer": binary.keepsDataWhenATransferFails,
		"Passwords":      binary.logsInToItsPrimary,
		"Wait":           binary.waitsForReplicas,
		"WaitAOF":        binary.waitsForTheLogsOfReplicas,
		"WaitAOFRole":    binary.stopsWaitingForLogsAsAReplica,
		"Shutdown":       binary.drainsAtShutdown,
		"OwnSettings":    binary.followsWhateverItsOwnSettings,
		"PrimaryRestart": binary.followsARestartedPrimary,
		"Sync":           binary.streamsAfterSync,
		"Backup":         binary.givesRedisCLIABackup,
	} {
		parallel(t, name, test)
	}
}

// promptRedis keeps Redis and Valkey from waiting for more replicas before a transfer.
const promptRedis = "--repl-diskless-sync-delay 0 "

func (p program) start(t *testing.T, flags string) running { return p.newFolder(t).start(flags) }

func (r running) pointAt(addr string) {
	r.t.Helper()
	host, port, _ := net.SplitHostPort(addr)
	r.Must("REPLICAOF", host, port)
}

func (r running) follow(primary running) {
	r.t.Helper()
	r.pointAt(primary.Addr)
	r.await("master_link_status:up")
}

func (r running) field(name string) string {
	r.t.Helper()
	info, err := r.Info()
	if err != nil {
		r.t.Fatal(err)
	}
	return info[name]
}

// catchUp waits until the replica has all that the primary has now.
func (r running) catchUp(primary running) {
	r.t.Helper()
	target, _ := strconv.ParseInt(primary.field("master_repl_offset"), 10, 64)
	r.until("it has caught up", func() bool {
		reached, _ := strconv.ParseInt(r.field("master_repl_offset"), 10, 64)
		return reached >= target && r.field("master_link_status") == "up" && r.field("master_replid") == primary.field("master_replid")
	})
}

func (r running) until(what string, done func() bool) {
	r.t.Helper()
	if !testkit.Poll(testkit.DefaultTimeout, 2*time.Millisecond, done) {
		r.t.Fatalf("waited until %s\n%s", what, r.Output())
	}
}

func (r running) mirrors(when string, primary running) {
	r.t.Helper()
	r.catchUp(primary)
	r.holds(when, primary.contents())
}

func (r running) says(want string, args ...string) {
	r.t.Helper()
	if got := r.Ask(args...).Wire; !strings.HasPrefix(got, want) {
		r.t.Errorf("%q: got %q, want %q", args, got, want)
	}
}

// underWrites runs do while another client writes, in ways that show any write lost or repeated.
func (r running) underWrites(do func()) {
	conn, done := testkit.Connect(r.t, r.Addr), make(chan error)
	var stop atomic.Bool
	go func() {
		var err error
		for i := 0; err == nil && !stop.Load() && i < 100_000; i++ {
			for _, args := range [][]string{{"INCR", "live:count"}, {"RPUSH", fmt.Sprint("live:list:", i%50), strconv.Itoa(i)}} {
				if err == nil {
					_, err = conn.Call(args...)
				}
			}
		}
		done <- err
	}()
	defer func() {
		stop.Store(true)
		if <-done != nil {
			r.t.Error("a write failed")
		}
	}()
	do()
}

func everyTemplate() []template {
	limit := template{syntax: "CL.LIMIT 1 (rule:1|rule:2) (BUCKET|SLIDING) 50 86400000 [COST (2|-1)]"}
	return slices.Concat(dataTemplates(), slices.Repeat(append(moduleTemplates(), limit), 4))
}

func (p program) replicatesItself(t *testing.T) {
	for i, diskless := range []string{"yes", "no"} {
		parallel(t, "diskless="+diskless, func(t *testing.T) {
			g, kept := newGenerator(*seedFlag+uint64(i)), p.newFolder(t)
			primary, last := p.start(t, "--repl-diskless-sync "+diskless), p.start(t, "")
			replica := kept.start("--appendonly yes --bf-initial-size 7")
			replica.Must("SET", "gone with the old data", "1")
			primary.writeRandom(g, everyTemplate())
			primary.underWrites(func() {
				replica.follow(primary)
				last.follow(replica)
			})
			primary.writeRandom(g, everyTemplate())
			primary.Must("EVAL", "redis.call('SELECT', 1) redis.call('SET', 'now', redis.call('TIME')[2]) redis.call('BF.ADD', 'made', 1)", "0")
			replica.mirrors("on the replica", primary)
			last.mirrors("on the replica's replica", primary)

			listener := testkit.Connect(t, last.Addr)
			listener.Must("SUBSCRIBE", "news")
			primary.Must("PUBLISH", "news", "passed on")
			if message, err := listener.Receive(); err != nil || message.Texts()[2] != "passed on" {
				t.Errorf("%q, %v", message.Wire, err)
			}

			primary.says(":1", "WAIT", "1", "0")
			replica.Kill()
			kept.start("--appendonly yes").holds("from the replica's log", primary.contents())
		})
	}
}

func (p program) movesInAndOutLive(t *testing.T) {
	for name, startOther := range map[string]func(folder) running{
		"Redis, diskless":     func(f folder) running { return f.startRedis(promptRedis) },
		"Redis, through disk": func(f folder) running { return f.startRedis("--repl-diskless-sync no --repl-diskless-load swapdb") },
		"Valkey": func(f folder) running {
			valkey := f.startValkey()
			valkey.Must("CONFIG", "SET", "repl-diskless-sync-delay", "0")
			return valkey
		},
	} {
		parallel(t, name, func(t *testing.T) {
			g, old := newGenerator(*seedFlag), p.newFolder(t)
			if name == "Valkey" {
				g.avoid("0x") // it reads no hexadecimal score, from us or from Redis
			}
			old.place(plainFixture)
			other, ours := startOther(old), p.start(t, "")
			other.underWrites(func() { ours.follow(other) })
			other.writeRandom(g, dataTemplates())
			other.Must("HINCRBYFLOAT", "sent as another command", "field", "1.5")
			ours.catchUp(other)
			ours.Must("REPLICAOF", "NO", "ONE")
			ours.holds("after moving in", other.contents())

			// The old server continues the same history; a new one needs a snapshot.
			fresh, templates := startOther(p.newFolder(t)), append(dataTemplates(), limiterTemplate())
			ours.underWrites(func() {
				other.follow(ours)
				fresh.follow(ours)
			})
			ours.writeRandom(g, templates)
			ours.await("sync_full:1", "sync_partial_ok:1")
			for _, back := range []running{other, fresh} {
				back.catchUp(ours)
				back.Must("REPLICAOF", "NO", "ONE")
				back.holds("after moving back", ours.contents())
			}
		})
	}
}

func (p program) feedsARedisWithoutModules(t *testing.T) {
	ours, redis := p.start(t, ""), p.newFolder(t).startRedis("")
	redis.follow(ours)
	for _, line := range []string{"BF.ADD filter a", "BF.ADD filter b", "CL.THROTTLE user 5 1 86400", "DEL filter"} {
		ours.Must(strings.Fields(line)...)
	}
	redis.mirrors("after commands that it does not know", ours)
	ours.await("sync_full:1")
}

func TestReplicationErrorsAsInRedis(t *testing.T) {
	runBoth(t).compare(t, 2).connect().same("ROLE", "WAIT a 0", "WAIT 0 a", "WAIT 0 -1", "WAIT 0 9223372036854775807", "WAIT -1 0", "WAIT 1 1",
		"REPLCONF", "REPLCONF a", "REPLCONF a b", "REPLCONF capa a", "REPLCONF listening-port a", "REPLCONF rdb-only 2", "REPLCONF rdb-only a",
		"REPLICAOF 127.0.0.1 a", "REPLICAOF 127.0.0.1 65536", "REPLICAOF no ONE", "PSYNC a 1 FAILOVER", "PSYNC a b",
		"CONFIG GET replicaof", "CONFIG SET replicaof a", "MULTI", "SYNC", "DISCARD")
}

func (p program) resumesABrokenLink(t *testing.T) {
	ours := func(f folder) running { return f.start("") }
	redis := func(f folder) running { return f.startRedis(promptRedis) }
	for name, start := range map[string][2]func(folder) running{"ours": {ours, ours}, "from Redis": {redis, ours}, "to Redis": {ours, redis}} {
		parallel(t, name, func(t *testing.T) {
			primary, replica := start[0](p.newFolder(t)), start[1](p.newFolder(t))
			network := testkit.NewProxy(t, primary.Addr)
			replica.pointAt(network.Addr)
			primary.Must("SELECT", "2")
			primary.Must("SET", "count", "0")
			replica.catchUp(primary)
			for range 2 {
				primary.Must("INCR", "count")
				primary.says(":1", "WAIT", "1", "0")
				network.Stall(true)
				primary.Must("INCR", "count") // with no SELECT before it
				network.DropConnections()
				network.Stall(false)
				replica.catchUp(primary)
			}
			primary.await("sync_full:1", "sync_partial_ok:2")
			replica.holds("after resuming", primary.contents())

			network.Stall(true)
			network.DropConnections()
			primary.await("connected_slaves:0")
			for range 40 {
				primary.Must("APPEND", "past the backlog", strings.Repeat("x", 64<<10))
			}
			network.Stall(false)
			replica.mirrors("after a long break", primary)
			primary.await("sync_full:2")
		})
	}
}

func (p program) resumesAfterAPromotion(t *testing.T) {
	first, second, third := p.start(t, ""), p.start(t, ""), p.start(t, "")
	second.follow(first)
	third.follow(first)
	first.Must("CL.THROTTLE", "spent", "0", "1", "86400")
	first.says(":2", "WAIT", "2", "0")
	second.Must("REPLICAOF", "NO", "ONE")
	second.says("*5\r\n:1", "CL.THROTTLE", "spent", "0", "1", "86400")
	second.Must("SET", "after", "promotion")
	for _, other := range []running{third, first} {
		other.follow(second)
		other.mirrors("under the new primary", second)
	}
	second.await("sync_full:0", "sync_partial_ok:2")

	// A primary that took writes of its own has left the shared history.
	first.Must("REPLICAOF", "NO", "ONE")
	first.Must("SET", "only here", "1")
	first.follow(second)
	first.mirrors("after diverging", second)
	second.await("sync_full:1")
}

func (p program) leavesExpiryToThePrimary(t *testing.T) {
	primary, replica := p.start(t, "--test-clock yes"), p.start(t, "--test-clock yes")
	replica.follow(primary)
	primary.Must("MSET", "goes", "1", "stays", "1")
	primary.Must("EXPIRE", "goes", "1000")
	primary.Must("EXPIRE", "stays", "1000")
	replica.catchUp(primary)
	replica.Must("CL.CLOCK", "ADVANCE", "2000000")
	last := p.start(t, "--test-clock yes")
	last.Must("CL.CLOCK", "ADVANCE", "2000000")
	last.follow(replica) // so its snapshot holds keys that have expired for both
	replica.says(":0", "EXISTS", "goes", "stays")
	replica.says("*0", "KEYS", "*")
	replica.says("$-1", "RANDOMKEY")
	replica.says(":2", "DBSIZE")

	primary.Must("INCR", "stays")
	primary.Must("PERSIST", "stays")
	primary.Must("CL.CLOCK", "ADVANCE", "2000000")
	for _, node := range []running{replica, last} {
		node.catchUp(primary)
		node.says("$1\r\n2", "GET", "stays")
		node.says(":1", "DBSIZE")
	}
}

func (p program) dropsASlowReplica(t *testing.T) {
	primary, replica := p.start(t, "--client-output-buffer-limit replica 2mb 0 0"), p.start(t, "")
	network := testkit.NewProxy(t, primary.Addr)
	replica.pointAt(network.Addr)
	replica.catchUp(primary)
	network.Stall(true)
	for i := 0; primary.field("client_output_buffer_limit_disconnections") == "0"; i++ {
		primary.Must("SET", "large", strings.Repeat(strconv.Itoa(i%10), 1<<20))
		if i > 100 {
			t.Fatal("the replica is still fed")
		}
	}
	network.Stall(false)
	replica.mirrors("after it has come back", primary)
}

func (p program) stopsAtWhatItCannotRun(t *testing.T) {
	redis, ours := p.newFolder(t).startRedis(promptRedis), p.start(t, "")
	redis.Must("SET", "before", "1")
	ours.follow(redis)
	redis.Must("EVAL", "redis.call('SET', 'half', 1) redis.call('XADD', 'events', '*', 'a', 1)", "0")
	ours.await("master_link_status:down", "master_link_stopped:1", "slave_priority:0")
	testkit.ExpectParts(t, ours.field("master_link_error"), "XADD", "events", "skip-unsupported")
	ours.says("*1\r\n$6\r\nbefore", "KEYS", "*")

	ours.pointAt(redis.Addr)
	ours.until("the snapshot is refused", func() bool { return strings.Contains(ours.field("master_link_error"), "snapshot") })
	testkit.ExpectParts(t, ours.field("master_link_error"), "stream", "events", "skip-unsupported")
	ours.says("*1\r\n$6\r\nbefore", "KEYS", "*")

	ours.Must("CONFIG", "SET", "skip-unsupported", "yes")
	ours.follow(redis)
	redis.Must("XADD", "events", "*", "a", "2")
	redis.Must("SET", "after", "1")
	ours.catchUp(redis)
	ours.await("skipped_unsupported:2")
	ours.says(":3", "EXISTS", "before", "half", "after")
}

func (p program) keepsFiltersEqualUnderOtherLimits(t *testing.T) {
	primary := p.start(t, "--bf-max-filter-size 4kb")
	larger, smaller := p.start(t, ""), p.start(t, "--bf-max-filter-size 1kb")
	larger.follow(primary)
	smaller.follow(primary)
	tooMany := []string{"BF.MADD", "filter"}
	for i := range 5000 {
		tooMany = append(tooMany, strconv.Itoa(i))
	}
	testkit.ExpectParts(t, primary.Ask(tooMany...).Wire, "bf-max-filter-size")
	larger.mirrors("with room for what the primary refused", primary)

	smaller.await("master_link_stopped:1")
	testkit.ExpectParts(t, smaller.field("master_link_error"), "filter", "raise --bf-max-filter-size")
	smaller.Must("CONFIG", "SET", "bf-max-filter-size", "4kb")
	smaller.follow(primary)
	smaller.mirrors("with the limit raised", primary)
}

// mockPrimary answers a replica's greeting, and sends it one transfer for each connection.
func mockPrimary(t *testing.T, transfers <-chan string) (addr string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			replica := testkit.NewClient(socket)
			for request, err := replica.Receive(); err == nil && request.Texts()[0] != "PSYNC"; request, err = replica.Receive() {
				_ = replica.SendRaw([]byte("+OK\r\n"))
			}
			select {
			case transfer := <-transfers:
				_ = replica.SendRaw([]byte("+FULLRESYNC " + strings.Repeat("a", 40) + " 0\r\n" + transfer))
				_ = socket.(*net.TCPConn).CloseWrite()
				for err == nil {
					_, err = socket.Read(make([]byte, 100))
				}
			case <-t.Context().Done():
			}
			socket.Close()
		}
	}()
	return listener.Addr().String()
}

func (p program) snapshotOf(t *testing.T, commands ...[]string) string {
	f := p.newFolder(t)
	server := f.start("")
	for _, args := range append(commands, []string{"SAVE"}) {
		server.Must(args...)
	}
	return f.files()["dump.rdb"]
}

// feed has the replica follow a primary without keys, whose stream ends by setting the key end.
func (p program) feed(t *testing.T, replica running, stream []byte) {
	snapshot, transfers := p.snapshotOf(t), make(chan string, 1)
	transfers <- fmt.Sprintf("$%d\r\n%s%s", len(snapshot), snapshot, stream)
	replica.pointAt(mockPrimary(t, transfers))
	replica.until("the stream is applied", func() bool { return replica.Ask("EXISTS", "end").Int == 1 })
}

func (p program) followsTheModules(t *testing.T) {
	var stream []byte
	for _, line := range []string{
		"SELECT 0", "CL.THROTTLE user 1 1 86400", "cl.throttle user 1 1 86400", "CL.THROTTLE user 1 1 86400", "CL.THROTTLE idle 1 1 86400 0",
		"BF.ADD made a", "BF.RESERVE small 0.01 1 NONSCALING", "MULTI", "BF.MADD small a b c", "BF.INSERT small ITEMS d", "EXEC", "SET end 1",
	} {
		stream = testkit.AppendCommand(stream, strings.Fields(line)...)
	}
	replica := p.start(t, "")
	p.feed(t, replica, stream)
	replica.Must("REPLICAOF", "NO", "ONE")
	replica.says("*5\r\n:1\r\n:2\r\n:0", "CL.THROTTLE", "user", "1", "1", "86400")
	replica.says(":1", "BF.EXISTS", "made", "a")
	replica.says(":1", "BF.CARD", "small")
	replica.says(":4", "DBSIZE")
}

func (p program) keepsDataWhenATransferFails(t *testing.T) {
	snapshot, transfers := p.snapshotOf(t, []string{"SET", "new", "the new value"}), make(chan string)
	f := p.newFolder(t)
	replica := f.start("--appendonly yes")
	replica.Must("SET", "old", "1")
	want, sized := replica.contents(), fmt.Sprintf("$%d\r\n", len(snapshot))
	replica.pointAt(mockPrimary(t, transfers))
	for _, bad := range []struct{ transfer, cause string }{
		{sized + snapshot[:len(snapshot)-3], "closed the connection"},
		{sized + strings.Replace(snapshot, "new value", "new vAlue", 1), "checksum"},
		{"$EOF:" + strings.Repeat("m", 40) + "\r\n" + snapshot, "closed the connection"},
		{"-ERR no\r\n", "the primary sends"},
		{"$4000000000000\r\nshort", "closed the connection"},
	} {
		transfers <- bad.transfer
		replica.until("it tells of "+bad.cause, func() bool { return strings.Contains(replica.field("master_link_error"), bad.cause) })
		replica.holds("after "+bad.cause, want)
	}
	replica.Kill()
	if left := slices.Collect(maps.Keys(f.files())); strings.Contains(fmt.Sprint(left), "transfer") {
		t.Errorf("the folder holds %q", left)
	}
	f.start("--appendonly yes").holds("after a restart", want)
}

func (p program) logsInToItsPrimary(t *testing.T) {
	primary, f := p.start(t, "--user copier on >s3cret +psync +replconf"), p.newFolder(t)
	primary.Must("CONFIG", "SET", "requirepass", "other")
	primary.Must("SET", "key", "1")
	line := "slaveof " + strings.Replace(primary.Addr, ":", " ", 1) + "\r\n"
	f.write("redis.conf", line+"masteruser copier\r\nmasterauth mistaken\r\n")
	replica := connectTo(t, testkit.Run(t, testkit.Program{Path: f.binary, File: f.path("redis.conf")}))
	replica.until("it is refused", func() bool { return strings.Contains(replica.field("master_link_error"), "WRONGPASS") })
	replica.Must("CONFIG", "SET", "masterauth", "s3cret")
	replica.mirrors("once logged in", primary)

	replica.Must("REPLICAOF", "NO", "ONE")
	replica.Must("CONFIG", "REWRITE")
	if file := f.files()["redis.conf"]; !strings.HasPrefix(file, "replicaof no one\r\n") || strings.Contains(file, line) {
		t.Errorf("the file is\n%s", file)
	}
	if output := replica.Output(); strings.Contains(output, "mistaken") || strings.Contains(output, "s3cret") {
		t.Errorf("a password is in\n%s", output)
	}
}

func (p program) waitsForReplicas(t *testing.T) {
	primary, replica := p.start(t, "--min-replicas-to-write 1"), p.start(t, "")
	primary.says("-NOREPLICAS", "SET", "key", "1")
	network := testkit.NewProxy(t, primary.Addr)
	replica.pointAt(network.Addr)
	primary.await("min_slaves_good_slaves:1")

	network.Stall(true)
	waiter, leaver := testkit.Connect(t, primary.Addr), testkit.Connect(t, primary.Addr)
	primary.Must("SET", "key", "1")
	primary.says(":0", "WAIT", "1", "1")
	for _, conn := range []testkit.Conn{waiter, leaver} {
		if err := conn.SendRaw([]byte("WAIT 1 0\r\nINCR key\r\n")); err != nil {
			t.Fatal(err)
		}
	}
	primary.await("blocked_clients:2")
	leaver.Close()
	primary.await("blocked_clients:1")
	network.Stall(false)
	for _, want := range []int64{1, 2} {
		if reply, err := waiter.Receive(); err != nil || reply.Int != want {
			t.Fatalf("%q, %v", reply.Wire, err)
		}
	}

	if err := waiter.Send("WAIT", "2", "0"); err != nil {
		t.Fatal(err)
	}
	primary.await("blocked_clients:1")
	primary.pointAt(replica.Addr)
	if reply, _ := waiter.Receive(); !strings.HasPrefix(reply.Text, "UNBLOCKED") {
		t.Errorf("got %q", reply.Wire)
	}
}

func (p program) drainsAtShutdown(t *testing.T) {
	primary, replica := p.start(t, ""), p.start(t, "")
	network := testkit.NewProxy(t, primary.Addr)
	replica.pointAt(network.Addr)
	primary.Must("SET", "first", "1")
	primary.says(":1", "WAIT", "1", "0")
	network.Stall(true)
	primary.Must("SET", "last", strings.Repeat("x", 32<<20)) // more than the sockets hold
	if err := primary.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	network.Stall(false)
	if err := primary.Wait(); err != nil {
		t.Fatal(err)
	}
	replica.says(":1", "EXISTS", "last")
}

func (p program) givesRedisCLIABackup(t *testing.T) {
	server, backup := p.start(t, ""), p.newFolder(t)
	server.writeRandom(newGenerator(*seedFlag), everyTemplate())
	host, port, _ := net.SplitHostPort(server.Addr)
	if output, err := tool(t, "redis-cli", "-h", host, "-p", port, "--rdb", backup.path("dump.rdb")).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	backup.start("").holds("from the backup", server.contents())
	server.await("repl_backlog_active:0")
}

func (p program) followsWhateverItsOwnSettings(t *testing.T) {
	primary, kept := p.start(t, ""), p.newFolder(t)
	replica := kept.start("--appendonly no --maxmemory 1 --maxmemory-policy allkeys-random --min-replicas-to-write 1")
	primary.underWrites(func() {
		replica.follow(primary)
		for _, setting := range []string{"yes", "no", "yes"} {
			replica.Must("CONFIG", "SET", "appendonly", setting)
		}
	})
	primary.Must("CL.THROTTLE", "last", "5", "1", "86400")
	primary.says(":1", "WAIT", "1", "0")
	primary.await("sync_full:1", "sync_partial_ok:0")
	replica.Kill()
	kept.start("--appendonly yes").holds("from a log that began under writes", primary.contents())
}

func (p program) followsARestartedPrimary(t *testing.T) {
	primary := p.startNode(t, "primary.conf", "")
	replica := p.startNode(t, "replica.conf", primary.Addr)
	primary.Must("INCR", "count")
	replica.catchUp(primary.running)
	primary.Kill()
	replica.await("master_link_status:down")
	replica.says("$1\r\n1", "GET", "count")
	primary.start()
	primary.says(":2", "INCR", "count")
	replica.mirrors("after the restart", primary.running)
}

func (p program) streamsAfterSync(t *testing.T) {
	server := p.start(t, "")
	socket, err := net.Dial("tcp", server.Addr)
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	_ = socket.SetDeadline(time.Now().Add(testkit.DefaultTimeout))
	fmt.Fprint(socket, "SYNC\r\n")
	server.await("repl_backlog_active:1")
	server.Must("SET", "key", "1")

	stream, header := bufio.NewReader(socket), "\n"
	for header == "\n" {
		header, _ = stream.ReadString('\n')
	}
	size, err := strconv.Atoi(strings.Trim(header, "$\r\n"))
	if err != nil {
		t.Fatalf("the snapshot starts with %q", header)
	}
	_, _ = stream.Discard(size)
	want, got := testkit.AppendCommand(testkit.AppendCommand(nil, "SELECT", "0"), "SET", "key", "1"), []byte{}
	for !bytes.HasSuffix(got, want) { // a PING may come first
		line, err := stream.ReadBytes('\n')
		got = append(got, line...)
		if err != nil {
			t.Fatalf("%q, %v", got, err)
		}
	}
	server.says(":0", "WAIT", "1", "1")
}

package compat_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// plainFixture has every encoding of the types that Redis serves without modules.
const plainFixture = "redis-7.0"

// writeRandom sends random commands, some in transactions, to every database.
func (r running) writeRandom(g *generator, templates []template) {
	r.t.Helper()
	const end = "the end of the sequence"
	var requests []byte
	add := func(args ...string) { requests = testkit.AppendCommand(requests, args...) }
	for db := range databases {
		add("SELECT", strconv.Itoa(db))
		for range sequenceLength / 4 {
			var commands [][]string
			for range 1 + g.IntN(3) {
				args := g.command(pick(g, templates))
				leavesLittle := args[0] == "FLUSHALL" || args[0] == "FLUSHDB" && db != 2
				if !leavesLittle && !setsHugeIndex(args) && !repeatsALifetime(args) {
					commands = append(commands, args)
				}
			}
			if len(commands) > 2 || slices.ContainsFunc(commands, mayBlock) {
				commands = slices.Concat([][]string{{"MULTI"}}, commands, [][]string{{"EXEC"}})
			}
			for _, args := range commands {
				add(args...)
			}
		}
	}
	add("ECHO", end)
	err := r.SendRaw(requests)
	// The replies are not counted, since Redis gives some commands two.
	for reply := (testkit.Reply{}); err == nil && reply.Text != end; {
		reply, err = r.Receive()
	}
	if err != nil {
		r.t.Fatalf("%v\n%s", err, r.Output())
	}
}

// repeatsALifetime is true of an MSETEX that Valkey passes on half rewritten, in a form that it refuses itself.
func repeatsALifetime(args []string) bool {
	times := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg != "EX" && arg != "PX" && arg != "EXAT" })
	return args[0] == "MSETEX" && len(times) > 1
}

// forFewSeeds is forEachSeed for tests that start several processes.
func forFewSeeds(t *testing.T, test func(t *testing.T, g *generator)) {
	for i := range max(*sequencesFlag/6, 1) {
		seed := *seedFlag + i
		parallel(t, "seed="+strconv.FormatUint(seed, 10), func(t *testing.T) { test(t, newGenerator(seed)) })
	}
}

func (p program) loadsWhatRedisWrote(t *testing.T) {
	for name, startOther := range map[string]func(folder) running{
		"Redis":  func(f folder) running { return f.startRedis("") },
		"Valkey": folder.startValkey,
		"base of commands": func(f folder) running {
			return f.startRedis("--aof-use-rdb-preamble no --aof-timestamp-enabled yes --appendfilename other.log")
		},
	} {
		parallel(t, name, func(t *testing.T) {
			forFewSeeds(t, func(t *testing.T, g *generator) {
				f := p.newFolder(t)
				f.place(plainFixture)
				other := startOther(f)
				other.writeRandom(g, dataTemplates())
				other.Must("SAVE")
				saved := other.contents()
				other.Must("CONFIG", "SET", "appendonly", "yes")
				other.awaitBackgroundWork()
				other.writeRandom(g, dataTemplates())
				other.Must("HINCRBYFLOAT", "logged as another command", "field", "1.5")
				logged := other.contents()
				other.stop()

				f.snapshotAlone().start("").holds("from the dump", saved)
				f.start("--appendonly yes").holds("from the log, beside an older dump", logged)
			})
		})
	}
}

func (p program) writesWhatOthersLoad(t *testing.T) {
	forFewSeeds(t, func(t *testing.T, g *generator) {
		f := p.newFolder(t)
		f.place(plainFixture)
		server := f.start("--appendonly yes")
		server.writeRandom(g, append(dataTemplates(), limiterTemplate()))
		want := server.contents()
		server.Must("SAVE")
		server.stop()

		f.snapshotAlone().startRedis("--sanitize-dump-payload yes").holds("in Redis", want)
		f.snapshotAlone().startValkey().holds("in Valkey", want)
	})
}

func (f folder) startValkey() running {
	f.t.Helper()
	f.binary = needValkey(f.t)
	return f.start("")
}

// limiterTemplate has periods so long that no limiter expires during a test.
func limiterTemplate() template {
	return template{syntax: "CL.THROTTLE (<key>|limit:1|limit:2) (0|2|15) (1|7) (86400|1000000) [0|1|3]"}
}

func moduleTemplates() []template {
	const filter, cuckoo = "(<key>|filter:1|filter:2)", "(<key>|cuckoo:1|cuckoo:2)"
	return []template{
		limiterTemplate(),
		{syntax: "BF.RESERVE " + filter + " (0.01|0.3|0.0001) (1|2|50) [NONSCALING|EXPANSION (0|1|4)]"},
		{syntax: "(BF.ADD " + filter + " <value>|BF.MADD " + filter + " {{<value>}})"},
		{syntax: "BF.INSERT " + filter + " [CAPACITY (1|3)] [ERROR 0.05] [NOCREATE|NONSCALING] ITEMS {{<value>}}"},
		{syntax: "CF.RESERVE " + cuckoo + " (8|50) [BUCKETSIZE (1|4)] [EXPANSION (0|2)]"},
		{syntax: "(CF.INSERT|CF.INSERTNX) " + cuckoo + " [CAPACITY 4] ITEMS {{<value>}}"},
		{syntax: "((CF.ADD|CF.ADDNX|CF.DEL) " + cuckoo + " <value>|CF.COMPACT " + cuckoo + ")"},
	}
}

func (p program) keepsRandomContents(t *testing.T) {
	templates := slices.Concat(dataTemplates(), slices.Repeat(moduleTemplates(), 4))
	forFewSeeds(t, func(t *testing.T, g *generator) {
		f := p.newFolder(t)
		server := f.start("--appendonly yes --enable-debug-command yes")
		for _, then := range [][]string{{"PING"}, {"DEBUG", "RELOAD"}, {"BGREWRITEAOF"}, {"FLUSHALL"}} {
			server.writeRandom(g, templates)
			server.Must(then...)
			server.writeRandom(g, templates)
			want := server.contents()
			server.Kill()
			// Other defaults must not change the filters that are in the log.
			server = f.start("--appendonly yes --enable-debug-command yes --bf-initial-size " + strconv.Itoa(1+g.IntN(20)))
			server.holds("from the log, after "+then[0], want)
		}
		want := server.contents()
		server.Must("DEBUG", "RELOAD")
		server.holds("after DEBUG RELOAD", want)
	})
}

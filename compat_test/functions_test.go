package compat_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/rdb"
)

func numberedLibrary(n int) string {
	return fmt.Sprintf("#!lua name=l%d\nredis.register_function{function_name = 'f%[1]d', flags = {'no-writes'}, callback = function() return %[1]d end}", n)
}

func TestFunctionDumpAndRestoreBothWays(t *testing.T) {
	p := runBoth(t).compare(t, 2).connect()
	for _, from := range []testkit.Conn{p.redis, p.ours} {
		p.same("FUNCTION FLUSH")
		from.Must("FUNCTION", "LOAD", randomLibraries()[0])
		from.Must("FUNCTION", "LOAD", numberedLibrary(1)+strings.Repeat("\n-- which Redis compresses", 1000))
		p.send(exactly, "FUNCTION", "RESTORE", from.Must("FUNCTION", "DUMP").Text, "FLUSH")
		if list := p.send(sameLibraries, "FUNCTION", "LIST", "WITHCODE"); len(list.Items) != 2 {
			t.Error(list.Wire)
		}
		p.same("FCALL f1 0")
	}
}

// TestFunctionFlagsAsInRedis calls a function and a script with each set of flags, in each state in which the server refuses something.
func TestFunctionFlagsAsInRedis(t *testing.T) {
	flagSets := []string{"", "'no-writes'", "'allow-oom'", "'allow-stale'", "'no-writes', 'allow-stale'"}
	library := "#!lua name=flags\nlocal function run(_, args) return #args > 0 and redis.call(unpack(args)) end\n"
	for i, flags := range flagSets {
		library += fmt.Sprintf("redis.register_function{function_name = 'f%d', callback = run, flags = {%s}}\n", i, flags)
	}
	silentPrimary := "REPLICAOF " + strings.Replace(mockPrimary(t, nil), ":", " ", 1)
	for name, state := range map[string][]string{
		"usual":       nil,
		"full":        {"CONFIG SET maxmemory 1"},
		"no replicas": {"CONFIG SET min-replicas-to-write 1"},
		"replica":     {silentPrimary},
		"stale":       {silentPrimary, "CONFIG SET replica-serve-stale-data no"},
		"restricted":  {"ACL SETUSER default -@write"},
	} {
		t.Run(name, func(t *testing.T) {
			p := runBoth(t).compare(t, 2).connect()
			p.send(exactly, "FUNCTION", "LOAD", library)
			p.same("SET k 1")
			p.same(state...)
			for i := range flagSets {
				for _, call := range []string{"FCALL", "FCALL_RO"} {
					for _, command := range []string{"", "GET k", "SET k 2", "DEL other", "ECHO x"} {
						p.same(fmt.Sprintf("%s f%d 0 %s", call, i, command))
					}
					p.same("MULTI", fmt.Sprintf("%s f%d 0 GET k", call, i), "EXEC")
				}
				text := "#!lua flags=" + strings.NewReplacer("'", "", " ", "").Replace(flagSets[i]) + "\nreturn redis.call('GET', 'k')"
				sha := p.send(exactly, "SCRIPT", "LOAD", text).Text
				for _, call := range [][]string{{"EVAL", text, "0"}, {"EVALSHA", sha, "0"}, {"EVAL_RO", text, "0"}} {
					p.same("MULTI")
					p.send(exactly, call...)
					p.same("EXEC")
				}
			}
			p.send(exactly, "FUNCTION", "LOAD", numberedLibrary(1))
			p.same("FUNCTION STATS", "FUNCTION LIST LIBRARYNAME l1", "FUNCTION DELETE l1", "FUNCTION FLUSH")
		})
	}
}

func TestGoRedisV9Functions(t *testing.T) {
	withGoRedis(t, func(t *testing.T, client *redis.Client) {
		ctx, source := t.Context(), numberedLibrary(7)
		expect(t, client.FunctionLoad(ctx, source), "l7")
		expect(t, client.FunctionLoadReplace(ctx, source), "l7")
		payload := client.FunctionDump(ctx).Val()
		expect(t, client.FunctionDelete(ctx, "l7"), "OK")
		expect(t, client.FunctionRestore(ctx, payload), "OK")
		expect(t, client.FCall(ctx, "f7", []string{"k"}, 1), any(int64(7)))
		expect(t, client.FCallRO(ctx, "f7", nil), any(int64(7)))
		expect(t, client.FunctionList(ctx, redis.FunctionListQuery{LibraryNamePattern: "l*", WithCode: true}),
			[]redis.Library{{Name: "l7", Engine: "LUA", Code: source, Functions: []redis.Function{{Name: "f7", Flags: []string{"no-writes"}}}}})
		expect(t, client.FunctionStats(ctx), redis.FunctionStats{Engines: []redis.Engine{{Language: "LUA", LibrariesCount: 1, FunctionsCount: 1}}})
		expect(t, client.FunctionFlushAsync(ctx), "OK")
	})
}

func (p program) keepsLibraries(t *testing.T) {
	f := p.newFolder(t)
	ours := f.start("--appendonly yes")
	ours.Must("FUNCTION", "LOAD", numberedLibrary(1))
	ours.Must("FUNCTION", "LOAD", numberedLibrary(2))
	ours.await("rdb_changes_since_last_save:2", "number_of_libraries:2", "number_of_functions:2")
	ours.Must("BGREWRITEAOF")
	for n := 3; n < 50; n++ {
		ours.Must("FUNCTION", "LOAD", numberedLibrary(n))
	}
	ours.awaitBackgroundWork()
	ours.Must("FUNCTION", "DELETE", "l1")
	ours.Must("FLUSHALL")
	want := ours.contents()
	ours.Kill()
	ours = f.start("--appendonly yes")
	ours.holds("after a kill", want)
	ours.says(":2", "FCALL", "f2", "0")
	ours.Must("SAVE")
	f.snapshotAlone().start("").holds("from the snapshot", want)
	f.snapshotAlone().startRedis("").holds("in Redis", want)

	for _, flags := range []string{"--appendonly yes", "--appendonly yes --aof-use-rdb-preamble no"} {
		theirs := p.newFolder(t)
		redis := theirs.startRedis(flags)
		redis.Must("FUNCTION", "RESTORE", ours.Must("FUNCTION", "DUMP").Text)
		redis.Must("BGREWRITEAOF")
		redis.awaitBackgroundWork()
		redis.Must("FUNCTION", "DELETE", "l2")
		want := redis.contents()
		redis.stop()
		theirs.start("--appendonly yes").holds("from Redis's log", want)
	}
}

func snapshotOfLibraries(t *testing.T, sources ...string) string {
	var file strings.Builder
	w := rdb.NewWriter(&file, nil)
	if err := w.WriteLibraries(sources); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func (p program) refusesALibraryThatItCannotLoad(t *testing.T) {
	f := p.newFolder(t)
	f.write("dump.rdb", snapshotOfLibraries(t, "#!js name=other\n", numberedLibrary(1)))
	f.refusesToStart("", "name=other", "Engine 'js' not found", "skip-unsupported")
	ours := f.start("--skip-unsupported yes")
	ours.await("skipped_unsupported:1", "number_of_libraries:1")

	damaged := p.newFolder(t)
	damaged.write("dump.rdb", strings.Replace(snapshotOfLibraries(t, numberedLibrary(1), numberedLibrary(2)), "return 1 end", "return 1 e?d", 1))
	damaged.refusesToStart("", "checksum", "--repair")
	testkit.ExpectParts(t, damaged.check(true, "--repair"), "name=l1", "repaired")
	damaged.start("").await("number_of_libraries:1")
}

func (p program) replicatesLibraries(t *testing.T) {
	for _, direction := range []string{"from Redis", "to Redis"} {
		parallel(t, direction, func(t *testing.T) {
			primary, replica := p.newFolder(t).startRedis(promptRedis), p.start(t, "")
			if direction == "to Redis" {
				primary, replica = replica, p.newFolder(t).startRedis(promptRedis)
			}
			replica.Must("FUNCTION", "LOAD", numberedLibrary(0))
			primary.Must("FUNCTION", "LOAD", numberedLibrary(1))
			replica.follow(primary)
			replica.mirrors("after the snapshot", primary)
			replica.says(":1", "FCALL_RO", "f1", "0")

			// A library that is both in a snapshot and in the stream after it would stop the link, and one in neither would be missed.
			chained, direct := p.start(t, ""), p.start(t, "")
			for n := 2; n < 400; n++ {
				switch n {
				case 50:
					chained.pointAt(replica.Addr)
				case 100:
					direct.pointAt(primary.Addr)
				}
				primary.Must("MULTI")
				primary.Must("INCR", "loads")
				primary.Must("FUNCTION", "LOAD", numberedLibrary(n))
				primary.Must("EXEC")
			}
			primary.Must("FUNCTION", "RESTORE", primary.Must("FUNCTION", "DUMP").Text, "REPLACE")
			primary.Must("FUNCTION", "DELETE", "l1")
			for _, r := range []running{replica, chained, direct} {
				r.mirrors("after the stream", primary)
			}
		})
	}
}

func (p program) keepsDataWhenALibraryIsUnfit(t *testing.T) {
	ours, transfers := p.start(t, ""), make(chan string, 1)
	ours.Must("FUNCTION", "LOAD", numberedLibrary(1))
	file := snapshotOfLibraries(t, numberedLibrary(2), "#!js name=other\n")
	transfers <- fmt.Sprintf("$%d\r\n%s", len(file), file)
	ours.pointAt(mockPrimary(t, transfers))
	ours.await("master_link_stopped:1")
	testkit.ExpectParts(t, ours.field("master_link_error"), "name=other", "skip-unsupported")
	ours.says(":1", "FCALL_RO", "f1", "0")
}

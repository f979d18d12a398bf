package compat_test

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const (
	numberedKeys = 20
	redisLog     = "appendonlydir/appendonly.aof.1.incr.aof"
)

// fillNumbered sets key:N to <value N>, one write at a time, and returns the contents.
func (r running) fillNumbered() map[string]string {
	r.t.Helper()
	for i := range numberedKeys {
		r.Must("SET", "key:"+strconv.Itoa(i), "<value "+strconv.Itoa(i)+">")
	}
	return r.contents()
}

// locate finds the one file that holds text.
func (f folder) locate(text string) (name, data string, offset int) {
	f.t.Helper()
	files := f.files()
	maps.DeleteFunc(files, func(_, data string) bool { return !strings.Contains(data, text) })
	names := slices.Collect(maps.Keys(files))
	if len(names) != 1 {
		f.t.Fatalf("%q is in the files %q", text, names)
	}
	return names[0], files[names[0]], strings.Index(files[names[0]], text)
}

// spoil replaces text where it is stored.
func (f folder) spoil(text, with string) (name string, offset int) {
	f.t.Helper()
	name, data, offset := f.locate(text)
	f.write(name, strings.Replace(data, text, with, 1))
	return name, offset
}

// reportsDamage wants start-up and check to name the file and an offset from first to last.
func (f folder) reportsDamage(name string, first, last int) {
	f.t.Helper()
	before := f.files()
	for _, output := range []string{f.refusesToStart("--appendonly yes"), f.refusesToStart("--appendonly no"), f.check(false)} {
		testkit.ExpectParts(f.t, output, filepath.Base(name))
		offset := -1
		if match := regexp.MustCompile(`offset\W(\d+)`).FindStringSubmatch(output); match != nil {
			offset, _ = strconv.Atoi(match[1])
		}
		if offset < first || offset > last {
			f.t.Errorf("no offset from %d to %d in:\n%s", first, last, output)
		}
	}
	sameEntries(f.t, "the files after a check", f.files(), before)
}

// repair wants a copy of the damaged file to be kept, and the folder to be sound afterwards.
func (f folder) repair(name string) {
	f.t.Helper()
	damaged := f.files()[name]
	testkit.ExpectParts(f.t, f.check(true, "--repair"), filepath.Base(name))
	if !slices.Contains(slices.Collect(maps.Values(readTree(f.t, f.path("before-repair")))), damaged) {
		f.t.Errorf("no copy of %s was kept", name)
	}
	f.check(true)
}

func (p program) refusesASecondServer(t *testing.T) {
	for _, flags := range []string{"--appendonly yes --appendfsync always", "--save 3600 1"} {
		f := p.newFolder(t)
		first := f.start(flags)
		want := first.fillNumbered()
		first.Must("SAVE")
		f.refusesToStart(flags, "another server")
		testkit.ExpectParts(t, f.check(false, "--repair"), "another server")
		first.holds("in the first server", want)
		first.Kill()
		f.start(flags).holds("once the first is gone", want)
	}
}

func (p program) repairsADamagedLog(t *testing.T) {
	f := p.newFolder(t)
	server := f.start("--appendonly yes")
	want := server.fillNumbered()
	server.stop()
	f.check(true)

	_, _, previous := f.locate("<value 6>")
	name, offset := f.spoil("<value 7>", "<valve 7>")
	f.reportsDamage(name, previous, offset)
	f.repair(name)
	delete(want, "0 key:7")
	f.start("--appendonly yes").holds("after the repair", want)
}

func (p program) refusesADamagedSnapshot(t *testing.T) {
	f := p.newFolder(t)
	server := f.start("")
	server.fillNumbered()
	server.Must("SAVE")
	server.stop()
	f.check(true)

	name, offset := f.spoil("<value 7>", "<valve 7>")
	f.reportsDamage(name, offset, len(f.files()[name]))
	f.repair(name)
	if got := f.start("").Must("GET", "key:8").Text; got != "<value 8>" {
		t.Errorf("after the repair, key:8 is %q", got)
	}
}

func (p program) refusesADamagedRedisLog(t *testing.T) {
	f := p.newFolder(t)
	f.place(logFixture)
	log := f.files()[redisLog]
	// The length reaches past the end of the file, so Redis takes this for a torn tail.
	f.write(redisLog, log+"*3\r\n$3\r\nSET\r\n$1\r\na\r\n$90\r\n0123456789\r\n*2\r\n$4\r\nINCR\r\n$1\r\nb\r\n")
	f.reportsDamage(redisLog, len(log), len(log))
	f.repair(redisLog)
	f.start("--appendonly yes").answers(logFixture, true)
}

func (p program) trimsATornLog(t *testing.T) {
	f := p.newFolder(t)
	server := f.start("--appendonly yes --appendfsync no")
	want := server.fillNumbered()
	server.Must("EVAL", "redis.call('del', 'key:1') redis.call('set', 'key:2', '<torn>')", "0")
	server.Kill()
	name, data, offset := f.locate("<torn>")
	f.write(name, data[:offset])

	server = f.start("--appendonly yes")
	server.holds("without the torn script", want)
	server.Must("SET", "later", "1")
	want = server.contents()
	server.Kill()
	testkit.ExpectParts(t, server.Output(), "torn", filepath.Base(name))
	f.start("--appendonly yes").holds("with a write after the trimming", want)
}

func (p program) loadsATornRedisLog(t *testing.T) {
	f := p.newFolder(t)
	f.place(logFixture)
	f.write(redisLog, f.files()[redisLog]+"*1\r\n$5\r\nMULTI\r\n*1\r\n$8\r\nFLUSHALL\r\n*1\r\n$4\r\nEX")
	originals := f.files()
	server := f.start("--appendonly yes")
	server.answers(logFixture, true)
	server.stop()
	testkit.ExpectParts(t, server.Output(), "torn", filepath.Base(redisLog))
	f.keepsOriginals(originals)
}

package compat_test

import (
	"errors"
	"strconv"
	"testing"
)

func (p program) savesAtShutdown(t *testing.T) {
	for _, c := range []struct {
		log, rules string
		// shutdown is the command, or nil for SIGTERM.
		shutdown    []string
		saved, kept bool
	}{
		{"no", "", nil, false, false},
		{"no", "3600 1", nil, true, true},
		{"no", "", []string{"SHUTDOWN"}, false, false},
		{"no", "3600 1", []string{"SHUTDOWN"}, true, true},
		{"no", "", []string{"SHUTDOWN", "SAVE"}, true, true},
		{"no", "3600 1", []string{"SHUTDOWN", "NOSAVE"}, false, false},
		{"yes", "3600 1", []string{"SHUTDOWN", "NOSAVE"}, false, true},
		{"yes", "3600 1", nil, true, true},
	} {
		f := p.newFolder(t)
		server := f.start("--appendonly " + c.log)
		server.Must("CONFIG", "SET", "save", c.rules)
		server.Must("SET", "key", "1")
		if c.shutdown == nil {
			server.stop()
		} else if err := errors.Join(server.Send(c.shutdown...), server.Wait()); err != nil {
			t.Fatalf("%+v: %v\n%s", c, err, server.Output())
		}
		saved := f.snapshotAlone().start("").number("key") == 1
		kept := f.start("--appendonly "+c.log).number("key") == 1
		if saved != c.saved || kept != c.kept {
			t.Errorf("%+v: in the snapshot %t, after a restart %t", c, saved, kept)
		}
	}
}

func (p program) savesByRule(t *testing.T) {
	f := p.newFolder(t)
	server := f.start("")
	want := server.fillNumbered()
	server.await("rdb_changes_since_last_save:" + strconv.Itoa(numberedKeys))
	server.Must("CONFIG", "SET", "save", "3600 1 1 "+strconv.Itoa(numberedKeys))
	server.await("rdb_changes_since_last_save:0", "rdb_bgsave_in_progress:0")
	server.Kill()
	f.start("").holds("after a save by rule", want)
}

// turnsTheLogOnAndOff gives every run its own write, and wants the next run to start from it.
func (p program) turnsTheLogOnAndOff(t *testing.T) {
	f := p.newFolder(t)
	var want map[string]string
	for i, run := range []struct{ atStart, later string }{
		{"yes", "yes"}, {"no", "no"}, {"yes", "yes"}, {"yes", "no"}, {"yes", "yes"},
		{"no", "yes"}, {"no", "no"}, {"no", "yes"}, {"yes", "no"}, {"no", "no"}, {"yes", "yes"},
	} {
		server := f.start("--appendonly " + run.atStart)
		if i > 0 {
			server.holds("at the start of run "+strconv.Itoa(i), want)
			// A run that writes nothing and saves nothing must lose nothing.
			server.Kill()
			server = f.start("--appendonly " + run.atStart)
			server.holds("at the second start of run "+strconv.Itoa(i), want)
		}
		server.Must("RPUSH", "runs", "before")
		server.Must("CONFIG", "SET", "appendonly", run.later)
		server.awaitBackgroundWork()
		server.Must("RPUSH", "runs", "after")
		server.Must("DEL", "only:"+strconv.Itoa(i-1))
		server.Must("SET", "only:"+strconv.Itoa(i), "1")
		want = server.contents()
		if run.later == "no" {
			server.Must("SAVE")
		}
		server.Kill()
	}
}

package persistence_test

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cellserver/cellserver/internal/dev/faultfs"
)

// stopAndExpectData stops the server as SIGTERM does, and checks that a restart has all that it had.
func (s *server) stopAndExpectData() {
	s.t.Helper()
	want := s.read()
	if err := s.engine.Stop(); err != nil {
		s.t.Fatal(err)
	}
	expectData(s.t, s.files.PowerCut(0), want)
}

func TestAStopBeforeTheLogHasStartedSaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, faultfs.New(dataDir), "--save", "", "--appendonly", "no")
		s.expect("MULTI\nCONFIG SET appendonly yes\nEXEC\nSET k 1", "*1 +OK +OK")
		s.stopAndExpectData()
	})
}

func TestALogThatCouldNotBeRemovedIsNotLoadedLater(t *testing.T) {
	underEachFault(t, func(_ *testing.T, s *server) {
		s.expect("CONFIG SET appendonly no", "-MISCONF")
		s.files.SetHook(nil)
		s.expect("SET before 2", "+OK")
		s.stopAndExpectData()
	}, "--save", "")
}

// noRoomForSnapshots is a disk on which only the log's appends fit.
func noRoomForSnapshots(op faultfs.Op) error {
	if op.Kind == faultfs.Write && strings.HasSuffix(op.Path, ".tmp") {
		return syscall.ENOSPC
	}
	return nil
}

func TestAFailedSaveLeavesTheLogAbleToRecover(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, faultfs.New(dataDir), "--save", "")
		s.files.SetHook(failing(syscall.ENOSPC, faultfs.Write))
		s.expect("SET k 1", "-MISCONF")
		s.expect("SAVE", "-ERR")
		s.files.SetHook(noRoomForSnapshots)
		pass(recoveryTime)
		s.expect("SET k 2", "+OK")
		s.stopAndExpectData()
	})
}

func TestAFailingCompactionIsTriedEverLessOften(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, faultfs.New(dataDir), "--save", "", "--auto-aof-rewrite-min-size", "1")
		s.files.SetHook(noRoomForSnapshots)
		s.expect("SETRANGE k 0 "+strings.Repeat("x", 1000), ":1000")
		pass(time.Minute)
		if names, _ := s.files.ReadDir(dataDir + "/cellserver-log"); len(names) < 4 || len(names) > 10 {
			t.Errorf("the log has the files %v", names)
		}
		s.stopAndExpectData()
	})
}

func TestFlushAllIsSavedWhenThereIsNoLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, faultfs.New(dataDir), "--appendonly", "no")
		s.expect("SET k 1\nSAVE\nFLUSHALL", "+OK +OK +OK")
		pass(time.Second)
		expectData(t, s.files.Kill(), dataSet{})
	})
}

func TestASoundSnapshotExposesAndRepairsAnOlderLog(t *testing.T) {
	for name, length := range map[string]int64{"1.log": 100, "1.base.rdb": 3} {
		synctest.Test(t, func(t *testing.T) {
			s := start(t, faultfs.New(dataDir))
			for range 10 {
				s.do("APPEND k x")
			}
			s.expect("SAVE", "+OK")
			if name != "1.log" {
				s.do("APPEND k later")
			}
			want, files := s.read(), s.files.Kill()
			file, err := files.OpenFile(dataDir+"/cellserver-log/"+name, os.O_WRONLY)
			if err != nil || file.Truncate(length) != nil {
				t.Fatal(err)
			}
			if err := launch(t, files, epoch).awaitLoad(); err == nil || !strings.Contains(err.Error(), name) {
				t.Fatalf("start-up with %s cut off: %v", name, err)
			}
			var report strings.Builder
			if err := newEngine(t, files, epoch).Check(t.Context(), true, &report); err != nil {
				t.Fatal(err, report.String())
			}
			expectData(t, files, want)
		})
	}
}

package persistence_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cellserver/cellserver/internal/dev/faultfs"
	"github.com/cellserver/cellserver/internal/vfs"
)

// recoveryTime is enough for a server to notice that the disk is well again.
const recoveryTime = 3 * time.Second

func failing(err error, kinds ...faultfs.Kind) faultfs.Hook {
	return func(op faultfs.Op) error {
		if slices.Contains(kinds, op.Kind) {
			return err
		}
		return nil
	}
}

// underEachFault runs test with a server that holds one key, and whose disk has just begun to fail.
func underEachFault(t *testing.T, test func(*testing.T, *server), flags ...string) {
	for _, policy := range []string{"always", "everysec"} {
		for name, fault := range map[string]faultfs.Hook{
			"full disk":   failing(syscall.ENOSPC, faultfs.Write, faultfs.Create),
			"failed sync": failing(syscall.EIO, faultfs.Sync),
		} {
			t.Run(policy+","+name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					s := start(t, faultfs.New(dataDir), append(flags, "--appendfsync", policy)...)
					s.expect("SET before 1", "+OK")
					s.files.SetHook(fault)
					test(t, s)
				})
			})
		}
	}
}

func TestFailingDiskStopsWritesUntilItRecovers(t *testing.T) {
	underEachFault(t, func(t *testing.T, s *server) {
		first := s.ask("SET first " + strings.Repeat("x", 2000))
		if unnoticed := strings.HasSuffix(t.Name(), "everysec,failed_sync"); first.IsError() == unnoticed {
			t.Errorf("the first write got %q", first.Wire)
		}
		for range 3 {
			pass(recoveryTime)
			for _, write := range []string{"SET k 1", "CL.THROTTLE k 1 1 1", "BF.ADD k 1", "MULTI\nDEL before\nEXEC", `EVAL "redis.call('DEL', 'before')" 0`} {
				s.expect(write, "MISCONF Errors writing to the AOF file")
			}
			s.expect("GET before\nEXISTS k", "$1 1 :0")
			s.expect("INFO persistence", "aof_last_write_status:err")
		}
		if got := start(t, s.files.Kill()); got.ask("GET before").Text != "1" || !first.IsError() && got.ask("EXISTS first").Int != 1 {
			t.Error("a kill during the fault lost an acknowledged write")
		}
		s.files.SetHook(nil)
		pass(recoveryTime)
		s.expect("INFO persistence", "aof_last_write_status:ok")
		s.expect("SET after 1", "+OK")
		expectData(t, s.files.Kill(), s.read())
		pass(time.Second)
		expectData(t, s.files.PowerCut(0), s.read())
	})
}

func TestFailingDiskNeedNotStopWrites(t *testing.T) {
	underEachFault(t, func(t *testing.T, s *server) {
		for remaining := 4; remaining >= 0; remaining-- {
			s.expect("CL.THROTTLE limiter 4 1 60", fmt.Sprint("*5 :0 :5 :", remaining))
			pass(time.Second)
		}
		s.expect("CL.THROTTLE limiter 4 1 60", "*5 :1 :5 :0")
		s.expect("INFO persistence", "aof_last_write_status:err")
		s.files.SetHook(nil)
		pass(recoveryTime)
		s.expect("INFO persistence", "aof_last_write_status:ok")
		expectData(t, s.files.PowerCut(0), s.read())
	}, "--stop-writes-on-bgsave-error", "no")
}

func TestFailedSaveStopsWritesAndKeepsTheLastSnapshot(t *testing.T) {
	underEachFault(t, func(t *testing.T, s *server) {
		s.expect("BGSAVE", "+Background saving started")
		pass(recoveryTime)
		s.expect("SET k 1", "-MISCONF Redis is configured to save RDB snapshots")
		s.expect("GET before", "$1 1")
		s.expect("INFO persistence", "rdb_last_bgsave_status:err")
		s.expect("SHUTDOWN", "-ERR Errors trying to SHUTDOWN")
		s.files.SetHook(nil)
		pass(recoveryTime)
		saved := s.read()
		s.expect("SET k 1", "+OK")
		s.files.SetHook(failing(syscall.ENOSPC, faultfs.Write))
		s.expect("SAVE", "-ERR")
		expectData(t, s.files.PowerCut(0), saved)
	}, "--appendonly", "no")
}

// The system shows the next process data that it failed to sync, and has dropped.
func TestRestartAfterFailedSyncSurvivesPowerCut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, faultfs.New(dataDir))
		s.files.SetHook(failing(syscall.EIO, faultfs.Sync))
		s.expect("SET first "+strings.Repeat("x", 2000), "+OK")
		pass(recoveryTime)
		s = start(t, s.files.Kill(), "--appendfsync", "always")
		s.expect("SET second 1\nSET third 1", "+OK +OK")
		expectData(t, s.files.PowerCut(0), s.read())
	})
}

func TestPowerCutAfterShortWriteIsNotDamage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, faultfs.New(dataDir), "--appendfsync", "no")
		s.files.SetHook(failing(syscall.ENOSPC, faultfs.Write))
		s.expect("SET k "+strings.Repeat("x", 300), "-MISCONF")
		s.files.SetHook(nil)
		pass(recoveryTime)
		for seed := range uint64(50) {
			if got := start(t, s.files.PowerCut(seed)).ask("STRLEN k").Int; got != 0 && got != 300 {
				t.Errorf("seed %d: %d bytes", seed, got)
			}
		}
	})
}

// The background sync may write a transaction before its own client commits it.
func TestAlwaysWaitsForASyncThatAnotherBegan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, faultfs.New(dataDir), "--appendfsync", "always")
		s.files.SetHook(func(op faultfs.Op) error {
			if op.Kind == faultfs.Create {
				time.Sleep(recoveryTime) // holds the replies back
			}
			return failing(syscall.EIO, faultfs.Sync)(op)
		})
		s.expect("SET k 1\nSAVE", "-MISCONF")
	})
}

func TestClientsGetLoadingUntilTheDataIsThere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old := start(t, faultfs.New(dataDir))
		old.expect("SET k 1", "+OK")
		files, reads := old.files.Kill(), make(chan struct{})
		files.SetHook(func(op faultfs.Op) error {
			if op.Kind == faultfs.Read {
				<-reads
			}
			return nil
		})
		s := launch(t, files, epoch)
		defer s.discard()
		for {
			synctest.Wait()
			select {
			case reads <- struct{}{}:
				synctest.Wait()
			default:
				t.Fatal("the load neither reads nor ends")
			}
			select {
			case <-s.loaded:
				s.expect("GET k", "$1 1")
				s.expect("INFO persistence", " loading:0")
				return
			default:
				s.expect("GET k", "-LOADING")
				s.expect("SET k 2", "-LOADING")
				s.expect("INFO persistence", " loading:1")
			}
		}
	})
}

func TestReadErrorIsNotTakenForDamage(t *testing.T) {
	old := start(t, faultfs.New(dataDir))
	old.expect("SET k 1\nSAVE\nSET k 2", "+OK +OK +OK")
	for bad, reads := 0, 0; reads >= bad; {
		files := old.files.Kill()
		bad, reads = bad+1, 0
		files.SetHook(func(op faultfs.Op) error {
			if op.Kind == faultfs.Read {
				reads++
				if reads == bad {
					return syscall.EIO
				}
			}
			return nil
		})
		s := launch(t, files, epoch)
		if err := s.awaitLoad(); err == nil {
			s.expect("GET k", "$1 2")
		} else if !errors.Is(err, syscall.EIO) {
			t.Errorf("read %d fails, and the load with: %v", bad, err)
		}
		s.discard()
		expectData(t, files, old.read())
	}
}

func TestSecondServerIsRefused(t *testing.T) {
	first := start(t, faultfs.New(dataDir))
	second := launch(t, first.files, epoch)
	defer second.discard()
	if err := second.awaitLoad(); !errors.Is(err, vfs.ErrLocked) {
		t.Errorf("got %v", err)
	}
}

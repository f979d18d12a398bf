package persistence_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cellserver/cellserver/internal/dev/faultfs"
	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/util/invariants"
	"github.com/cellserver/cellserver/keyspace"
)

// onFullDisk runs test with a server whose disk has filled up, which it has yet to notice.
func onFullDisk(t *testing.T, name string, test func(*testing.T, *server), flags ...string) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			s := start(t, faultfs.New(dataDir), append(flags, "--appendfsync", "always")...)
			s.files.SetHook(failing(syscall.ENOSPC, faultfs.Write, faultfs.Create))
			test(t, s)
		})
	})
}

func TestNoWriteIsAcknowledgedThatTheLogDidNotTake(t *testing.T) {
	const (
		writes      = `EVAL "redis.call('SET', 'k', 'v') return redis.call('GET', 'other')" 0`
		onlyReads   = `EVAL_RO "return redis.call('GET', 'other')" 0`
		refused     = "-MISCONF"
		twoInAQueue = "+OK +QUEUED +QUEUED "
	)
	for requests, want := range map[string]string{
		"SET k v\nGET other":                                    refused + " $-1",
		"MULTI\nSET k v\nGET other\nEXEC":                       twoInAQueue + refused,
		"MULTI\nSET k v\nCONFIG SET appendonly no\nEXEC":        twoInAQueue + refused,
		"MULTI\n" + writes + "\nCONFIG SET appendonly no\nEXEC": twoInAQueue + refused,
		"MULTI\nGET other\nSET k v\nEXEC":                       twoInAQueue + refused,
		"MULTI\nSET k v\n" + onlyReads + "\nEXEC":               twoInAQueue + refused,
		"MULTI\n" + writes + "\nGET other\nEXEC":                twoInAQueue + refused,
		"MULTI\nSET k v\nCL.LIMIT 1 u FIXED 1 1000 PEEK\nEXEC":  twoInAQueue + refused,
		"MULTI\nCL.THROTTLE k 1 1 60\nINCR\nEXEC":               "+OK +QUEUED -ERR -EXECABORT",
		writes + "\n" + onlyReads:                               refused + " $-1",
		`EVAL "redis.call('SET', 'k', 'v') error('then')" 0`:    refused,
		"BF.ADD k item\nBF.ADD k item":                          refused + " " + refused,
		"SET k v\nSET k v NX":                                   refused + " " + refused,
		"SET k v\nSHUTDOWN NOSAVE":                              refused,
		"SET k v\nCONFIG SET appendonly no":                     refused + " " + refused,
		"MULTI\nSET k v\nGET other\nEXEC\nSHUTDOWN NOSAVE NOW":  twoInAQueue + refused,
		"MULTI\nGET other\nGET another\nEXEC\nSET k v\nGET any": twoInAQueue + "*2 $-1 $-1 " + refused + " $-1",
	} {
		onFullDisk(t, requests, func(t *testing.T, s *server) {
			if got := firstWords(s.do(requests)); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestAWriteWithoutTheFlagIsNotAcknowledgedEither(t *testing.T) {
	if invariants.Enabled {
		t.Skip("such a write ends this build")
	}
	onFullDisk(t, "SetString", func(_ *testing.T, s *server) {
		(*engine.Engine)(s.engine).Table().Add(&engine.Command{Name: "bug", Arity: 2, Flags: engine.AllShards, Run: func(c *engine.Call) error {
			c.Tx.SetString(c.Key(1), []byte("v"), keyspace.NoExpiry)
			return c.OK()
		}}, "server")
		s.expect("BUG k", "-MISCONF")
	})
}

// firstWords cuts each line of the replies down to its first word.
func firstWords(replies string) string {
	var words []string
	for line := range strings.Lines(replies) {
		words = append(words, strings.Fields(line)[0])
	}
	return strings.Join(words, " ")
}

func TestWritesAreAcknowledgedAgainOnceTheLogIsOffOrWhole(t *testing.T) {
	onFullDisk(t, "off, then on", func(t *testing.T, s *server) {
		s.do("SET k 1\nCONFIG SET appendonly no")
		s.expect("SET k 2", "+OK")
		s.files.SetHook(nil)
		s.expect("CONFIG SET appendonly yes\nSET k 3", "+OK +OK")
		expectData(t, s.files.PowerCut(0), s.read())
	}, "--save", "")
}

func TestAReadThatExpiresAKeyIsNoWrite(t *testing.T) {
	for _, read := range []string{"GET k", "MULTI\nGET k\nPING\nEXEC", `EVAL "return redis.call('GET', 'k')" 0`} {
		synctest.Test(t, func(t *testing.T) {
			s := start(t, faultfs.New(dataDir), "--appendfsync", "always")
			s.expect(fmt.Sprint("SET k v PXAT ", epoch/1e6+1), "+OK")
			s.files.SetHook(failing(syscall.ENOSPC, faultfs.Write))
			_ = (*engine.Engine)(s.engine).Host().Clock.Advance(2 * time.Millisecond) // which, unlike AdvanceClock, leaves the key
			s.expect(read, "$-1")
		})
	}
}

func TestPeekWorksWhileTheDiskIsFailing(t *testing.T) {
	const peek, allowed = "CL.LIMIT 1 u FIXED 5 1000 PEEK", "*7 :0 :5 :4 "
	underEachFault(t, func(_ *testing.T, s *server) {
		s.do("SET first 1")
		pass(recoveryTime)
		s.expect("CL.LIMIT 1 u FIXED 5 1000", "-MISCONF")
		s.expect(peek, allowed)
		s.expect("MULTI\n"+peek+"\nEXEC", "*1 "+allowed)
		s.expect(`EVAL "return redis.call('CL.LIMIT', 1, 'u', 'FIXED', 5, 1000, 'PEEK')" 0`, allowed)
	})
}

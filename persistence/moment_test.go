package persistence_test

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/faultfs"
)

// fillLarge makes a snapshot take many writes, some of them in the middle of a value.
func fillLarge(c *client) {
	for db := range databases {
		c.expect(fmt.Sprint("SELECT ", db, "\nBF.RESERVE filter 0.01 500000\nSETRANGE string 600000 x"), "+OK +OK :600001")
		for i := range 100 {
			c.do(fmt.Sprint("SETRANGE padding", i, " 3000 x"))
		}
	}
}

func TestSnapshotOfLargeValuesIgnoresLaterChanges(t *testing.T) {
	s := start(t, faultfs.New(dataDir), "--appendonly", "no")
	const elements = 3000
	element := func(i int) string { return fmt.Sprintf("%0100d", i) }
	for i := range elements {
		s.do(fmt.Sprintf("HSET hash %s v\nSADD set %[1]s\nZADD zset %d %[1]s\nRPUSH list %[1]s", element(i), i))
	}
	s.do("SETRANGE bits 600000 x\nCF.INSERT cuckoo CAPACITY 200000 ITEMS a a a a a a a a a")
	want, other, changes := s.read(), connect(t, s.engine), 0
	s.files.SetHook(func(op faultfs.Op) error {
		for i := 0; i < 20 && op.Kind == faultfs.Write; i++ {
			changes++
			at := changes * 7919 % elements
			other.do(fmt.Sprintf("HSET hash %s w\nSREM set %[1]s\nZINCRBY zset 5 %[1]s\nLSET list %d new", element(at), at))
			other.do(fmt.Sprintf("SETBIT bits %d 1\nBITFIELD bits SET i64 %d -1 INCRBY u8 #%d 1", at*1600, at*2048/2-4, at*199))
			other.do(fmt.Sprintf("CF.ADD cuckoo %d\nCF.DEL cuckoo a\nCF.COMPACT cuckoo", at))
		}
		return nil
	})
	s.expect("SAVE", "+OK")
	if changes < 200 {
		t.Errorf("only %d changes came between the writes", changes)
	}
	expectData(t, s.files.PowerCut(0), want)
}

func TestWhatChangesDuringASnapshotWaitsOnDisk(t *testing.T) {
	s := start(t, faultfs.New(dataDir), "--appendonly", "no")
	overwrite := func(c *client, text string) {
		for i := range 2000 {
			c.do(fmt.Sprint("SETRANGE ", i, " 3000 ", text))
		}
	}
	overwrite(s.client, "old")
	want, other := s.read(), connect(t, s.engine)
	spilled := make(chan struct{})
	noteSpill := sync.OnceFunc(func() { close(spilled) })
	s.files.SetHook(func(op faultfs.Op) error {
		switch isSpool := strings.Contains(op.Path, "transfer-"); {
		case op.Kind == faultfs.Create && !isSpool:
			overwrite(other, "new")
			<-spilled
		case op.Kind == faultfs.Write && isSpool:
			noteSpill()
		}
		return nil
	})
	s.expect("SAVE", "+OK")
	expectData(t, s.files.PowerCut(0), want)
}

func TestSnapshotIgnoresLaterChanges(t *testing.T) {
	for seed := range uint64(effort) {
		s, w := start(t, faultfs.New(dataDir), "--appendonly", "no"), newWorkload(seed)
		fillLarge(s.client)
		for range 50 {
			s.do(w.transaction())
		}
		s.do("SELECT 0\nBF.RESERVE large 0.01 500000\nSETRANGE long 600000 x")
		want, other := s.read(), connect(t, s.engine)
		s.files.SetHook(func(op faultfs.Op) error {
			if op.Kind == faultfs.Create || op.Kind == faultfs.Write {
				for range 10 {
					other.do(w.transaction())
					other.do(fmt.Sprintf("SELECT 0\nBF.ADD large %d\nSETRANGE long %[1]d y\nRENAME padding%d spare", w.IntN(600000), w.IntN(100)))
				}
			}
			return nil
		})
		s.expect("SAVE", "+OK")
		expectData(t, s.files.PowerCut(0), want)
	}
}

// pulse is the nth transaction of a database. Each key that it leaves tells n.
func pulse(n int64) string {
	flush := ""
	if n%50 == 1 {
		flush = fmt.Sprintf("FLUSHDB\nBF.RESERVE filter 0.000001 100000\nSET token%d x\n", n-1)
	}
	return fmt.Sprintf("MULTI\n%sSET n %d\nRENAME token%d token%[2]d\nBF.ADD filter %[2]d\nRPUSH list %[2]d\nEXEC", flush, n, n-1)
}

func expectWholePulses(s *server) {
	for db := range databases {
		s.do(fmt.Sprint("SELECT ", db))
		n := s.ask("INCRBY n 0").Int
		s.expect(fmt.Sprintf("DBSIZE\nEXISTS token%d\nBF.MEXISTS filter %[1]d %d\nBF.CARD filter\nLLEN list", n, n+1),
			fmt.Sprintf(":4 :1 *2 :1 :0 :%d :%[1]d ", (n-1)%50+1))
	}
}

func TestSnapshotsBesideConcurrentTransactions(t *testing.T) {
	s := start(t, faultfs.New(dataDir), "--appendonly", "no")
	var writers sync.WaitGroup
	var enough atomic.Bool
	for db := range databases {
		c := connect(t, s.engine)
		c.do(fmt.Sprint("SELECT ", db, "\n", pulse(1)))
		writers.Go(func() {
			for n := int64(2); !enough.Load(); n++ {
				if replies := c.do(pulse(n)); strings.Contains(replies, "-") {
					t.Error(replies)
					return
				}
			}
		})
	}
	var images []*faultfs.FS
	for range 1 + effort/2 {
		for _, job := range []string{"SAVE", "CONFIG SET appendonly yes", "BGREWRITEAOF", "SAVE", "CONFIG SET appendonly no"} {
			s.expect(job, "+")
			images = append(images, s.files.Kill(), s.files.PowerCut(uint64(len(images))))
		}
	}
	s.expect("CONFIG SET appendonly yes\nBGREWRITEAOF\nSAVE", "started +OK")
	enough.Store(true)
	writers.Wait()
	expectData(t, s.files.Kill(), s.read())
	for _, files := range images {
		expectWholePulses(start(t, files))
	}
}

func TestAlwaysKeepsWhatAnyClientWasTold(t *testing.T) {
	s := start(t, faultfs.New(dataDir), "--appendfsync", "always")
	var acknowledged [4]atomic.Int64
	var writers sync.WaitGroup
	var enough atomic.Bool
	for i := range acknowledged {
		c := connect(t, s.engine)
		writers.Go(func() {
			for n := int64(1); !enough.Load(); n++ {
				c.expect(fmt.Sprint("INCR counter", i), fmt.Sprint(":", n))
				acknowledged[i].Store(n)
			}
		})
	}
	type cut struct {
		files *faultfs.FS
		told  [len(acknowledged)]int64
	}
	cuts := make(chan cut, 20*effort)
	s.files.SetHook(func(op faultfs.Op) error {
		if op.Kind != faultfs.Sync {
			return nil
		}
		runtime.Gosched() // a real sync takes time, in which replies could slip out
		var c cut
		for i := range acknowledged {
			c.told[i] = acknowledged[i].Load()
		}
		c.files = s.files.PowerCut(0)
		select {
		case cuts <- c:
		default:
		}
		return nil
	})
	for len(cuts) < cap(cuts) {
		s.expect("BGREWRITEAOF\nSAVE", "started +OK")
	}
	enough.Store(true)
	writers.Wait()
	for range cap(cuts) {
		c := <-cuts
		recovered := start(t, c.files)
		for i, told := range c.told {
			if got := recovered.ask(fmt.Sprint("INCRBY counter", i, " 0")).Int; got < told {
				t.Fatalf("client %d was told %d, and a power cut leaves %d", i, told, got)
			}
		}
	}
}

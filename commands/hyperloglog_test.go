package commands

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/faultfs"
	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/keyspace"
)

func TestHyperLogLogsAreTheSameOnCopiesWithOtherSettings(t *testing.T) {
	s := newCopiedServer(t)
	s.do("CONFIG SET hll-sparse-max-bytes 30\nPFADD small a\nEXPIRE small 600")
	for _, step := range []string{
		"PFADD small b", "PFCOUNT small", "PFADD large a b c d e f g h", "PFADD large i", "PFCOUNT large", "PFMERGE small large",
		"MULTI\nPFADD large j\nPFCOUNT large\nEXEC", `EVAL "return redis.call('pfcount', 'small')" 0`,
	} {
		s.do(step)
		s.expectCopiesToAgree(step)
	}
	s.expect("PFCOUNT small\nSTRLEN small\nTTL small", ":9 :12304 :600")
	if s.complaint.Len() > 0 {
		t.Error(s.complaint.String())
	}
}

func TestASparseHyperLogLogIsNotPassedOnWholeForEachElement(t *testing.T) {
	const adds = 1200
	c := newLoneClient(t)
	effects := captureEffects(c.engine)
	for i := range adds {
		c.do(fmt.Sprint("PFADD h ", i))
	}
	if size, sketch := len(effects()), c.ask("STRLEN", "h").Int; size > adds*50 || sketch > 3000 {
		t.Errorf("%d bytes of effects for a sketch of %d", size, sketch)
	}
}

func TestADenseHyperLogLogChangesInPlace(t *testing.T) {
	const adds = 100
	c := newLoneClient(t, "--hll-sparse-max-bytes", "0")
	c.do("PFADD h a")
	effects := captureEffects(c.engine)
	c.expect("PFADD h a\nPFADD h b\nPFCOUNT h\nPFCOUNT h", ":0 :1 :2 :2")
	if got, want := effects(), "[PFADD h b]\n[SETRANGE h 8 \x02\x00\x00\x00\x00\x00\x00\x00]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	var requests strings.Builder
	for i := range adds {
		fmt.Fprintln(&requests, "PFADD h", i)
	}
	if allocated := testkit.AllocatedBy(func() { c.do(requests.String()) }); allocated > adds*4000 {
		t.Errorf("%d bytes allocated", allocated)
	}
}

func TestASnapshotKeepsAHyperLogLogAsItWas(t *testing.T) {
	for _, change := range []string{"PFADD h b", "PFCOUNT h", "PFMERGE h other"} {
		c := newLoneClient(t, "--hll-sparse-max-bytes", "0")
		c.do("PFADD h a\nPFADD other c")
		before, saved := c.ask("GET", "h").Text, map[string]string{}
		tx := c.engine.inner().Keyspace().NewTx()
		var snapshot *keyspace.Snapshot
		tx.Exclusively(func() {
			snapshot = tx.Snapshot(func(_ int, name []byte, v keyspace.Value) { saved[string(name)] = string(v.Text) })
		})
		c.do(change)
		for more := true; more; {
			more = snapshot.Step(tx)
		}
		snapshot.Close(tx)
		tx.Release()
		if saved["h"] != before || c.ask("GET", "h").Text == before {
			t.Errorf("%s changed the snapshot, or not the key", change)
		}
	}
}

func TestCountingWorksWhileWritesAreRefused(t *testing.T) {
	for refusal, begin := range map[string]func(*copiedServer){
		"-NOREPLICAS": func(s *copiedServer) { s.do("CONFIG SET min-replicas-to-write 1") },
		"-OOM":        func(s *copiedServer) { s.do("CONFIG SET maxmemory 1 maxmemory-policy noeviction") },
		"-MISCONF": func(s *copiedServer) {
			s.files.SetHook(func(faultfs.Op) error { return errors.New("the disk is full") })
		},
	} {
		s := newCopiedServer(t)
		s.do("PFADD h a b\nPFADD other a")
		begin(s)
		s.expect("PFCOUNT h\nGETRANGE h 8 8\nMULTI\nPFCOUNT other\nEXEC", ":2 $1 \x02 +OK +QUEUED *1 :1")
		testkit.ExpectParts(t, s.do("PFADD h c"), refusal)
		testkit.ExpectParts(t, s.do("INFO stats"), "keyspace_hits:3\r")
		s.files.SetHook(nil)
	}
}

func TestRedissCountInALogOrAStreamIsApplied(t *testing.T) {
	s := newCopiedServer(t)
	s.stream = []keyspace.Effects{{Commands: asArray("PFADD h a b")}, {Commands: asArray("PFCOUNT h")}}
	s.replicate()
	newTestClient(t, s.replica).expect("GETRANGE h 8 8", "$1 \x02")

	c := newLoneClient(t)
	c.do("PFADD h a b")
	tx := c.engine.inner().Keyspace().NewTx()
	tx.Exclusively(func() {
		if err := c.engine.inner().NewReplayer()(tx, [][]byte{[]byte("PFCOUNT"), []byte("h")}); err != nil {
			t.Error(err)
		}
	})
	c.expect("GETRANGE h 8 8", "$1 \x02")
}

func TestAddingToADamagedHyperLogLogChangesNothing(t *testing.T) {
	// Its registers end after the one for "a", and before the one for "b".
	const short = "HYLL\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x72\xff"
	c := newLoneClient(t)
	c.ask("SET", "h", short)
	c.expect("PFADD h a b", "-"+string(errCorruptSketch))
	if got := c.ask("GET", "h").Text; got != short {
		t.Errorf("got %q", got)
	}
	c.expect("PFADD h a", ":1")
}

// The engine is not started, so it makes no connection.
func TestAReplicaCountsAndSorts(t *testing.T) {
	c := newLoneClient(t)
	c.do("PFADD h a b\nRPUSH l 2 1\nREPLICAOF 127.0.0.1 1")
	c.expect("PFCOUNT h\nGETRANGE h 8 8\nSORT_RO l\nSORT l", ":2 $1 \x02 *2 $1 1 $1 2 -"+string(engine.ErrReadOnly))
}

package commands

import (
	"fmt"
	"maps"
	"testing"

	"github.com/cellserver/cellserver/keyspace"
)

func TestASnapshotKeepsDatabasesAsTheyWereBeforeASwap(t *testing.T) {
	c := newLoneClient(t)
	c.do("SET a first\nSELECT 1\nSET a second\nSET b third")
	saved, tx := map[string]string{}, c.engine.inner().Keyspace().NewTx()
	var snapshot *keyspace.Snapshot
	tx.Exclusively(func() {
		snapshot = tx.Snapshot(func(db int, name []byte, v keyspace.Value) { saved[fmt.Sprintf("%d %s", db, name)] = string(v.Text) })
	})
	c.expect("SWAPDB 0 1\nSET a changed GET\nEXISTS b", "+OK $5 first :0")
	for more := true; more; {
		more = snapshot.Step(tx)
	}
	snapshot.Close(tx)
	if want := map[string]string{"0 a": "first", "1 a": "second", "1 b": "third"}; !maps.Equal(saved, want) {
		t.Errorf("got %v", saved)
	}
}

func TestSwappedKeysStillExpireAndAreEvicted(t *testing.T) {
	c := newLoneClient(t, "--test-clock", "yes", "--maxmemory-policy", "allkeys-lru")
	c.do("SET brief 1 EX 1\nSET lasting 1\nSWAPDB 0 7\nSELECT 7\nCL.CLOCK ADVANCE 2000")
	c.expect("DBSIZE", ":1")
	c.do("CONFIG SET maxmemory 1\nDEL none")
	c.expect("DBSIZE", ":0")
}

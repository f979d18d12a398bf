package commands

import (
	"fmt"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/engine"
)

func TestARequestIsAdmittedAgainAfterWorkWithoutLocks(t *testing.T) {
	e := newTestEngine(t)
	c, other, meanwhile := newTestClient(t, e), newTestClient(t, e), "SET k other"
	e.inner().Table().Add(&command{Name: "slowget", Arity: 2, Flags: write, Keys: firstKey("RW access"), Run: func(c *call) error {
		if err := c.Unlocked(func() { other.do(meanwhile) }); err != nil {
			return err
		}
		c.Out.Bulk(c.Tx.Get(c.Key(1)).Text)
		return nil
	}}, "string")
	c.expect("SET k own\nSLOWGET k", "+OK $5 other")
	meanwhile = "REPLICAOF 127.0.0.1 1"
	c.expect("SLOWGET k\nGET k", "-"+string(engine.ErrReadOnly)+" $5 other")
}

func TestALongStringIsCopiedWhole(t *testing.T) {
	c := newLoneClient(t)
	c.do(fmt.Sprint("SET k start\nSETRANGE k ", longCopy, " end"))
	c.expect("COPY k copy\nCOPY k copy\nMULTI\nCOPY k nested\nEXEC\nSETRANGE k 0 other", fmt.Sprint(":1 :0 +OK +QUEUED *1 :1 :", longCopy+3))
	for _, key := range []string{"copy", "nested"} {
		c.expect("GETRANGE "+key+" 0 4\nGETRANGE "+key+" -3 -1", "$5 start $3 end")
	}
}

func TestALongStringGrowsIntoTheMemoryPreparedForIt(t *testing.T) {
	for request, grownTo := range map[string]int{
		"APPEND k more": 2*longCopy + 4, fmt.Sprint("SETRANGE k ", 3*longCopy, " x"): 3*longCopy + 1,
		fmt.Sprint("SETBIT k ", 16*longCopy, " 1"): 2*longCopy + 1, fmt.Sprint("BITFIELD k SET u8 #", 2*longCopy, " 1"): 2*longCopy + 1,
	} {
		c := newLoneClient(t)
		c.do(fmt.Sprint("SET old start\nSETRANGE old ", 2*longCopy-3, " end\nCOPY old k"))
		if allocated := testkit.AllocatedBy(func() { c.do(request) }); allocated > int64(grownTo+longCopy) {
			t.Errorf("%s: %d bytes allocated", request, allocated)
		}
		c.expect(fmt.Sprint("STRLEN k\nGETRANGE k 0 4\nGETRANGE k ", 2*longCopy-3, " ", 2*longCopy-1), fmt.Sprint(":", grownTo, " $5 start $3 end"))
	}
}

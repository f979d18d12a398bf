package commands

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/keyspace"
)

func TestOnlyASortWithKeyPatternsLocksEveryShard(t *testing.T) {
	for request, want := range map[string]bool{
		"SORT k": false, "SORT * BY nosort GET # STORE *": false, "SORT k STORE by *": false, "SORT k BY": false,
		"SORT k by w*": true, "SORT k LIMIT 0 1 GET # GET *->f": true,
	} {
		if got := sortFlags(write, bytes.Fields([]byte(request)))&allShards != 0; got != want {
			t.Errorf("%s: got %v", request, got)
		}
	}
}

func TestSortPassesOnWhatItStored(t *testing.T) {
	c := newLoneClient(t)
	c.do("RPUSH l b a c\nMSET w:a same w:b same\nSET out old EX 600")
	effects := captureEffects(c.engine)
	c.expect("SORT l BY w:* ALPHA STORE out\nTTL out\nSORT l ALPHA LIMIT 0 1\nSORT none STORE out", ":3 :-1 *1 $1 a :0")
	if got, want := effects(), "[DEL out][RPUSH out c b a]\n[DEL out]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALongSortReachesTheCopies(t *testing.T) {
	s := newCopiedServer(t)
	s.do("RPUSH l" + strings.Repeat(" 2 1", 1024))
	s.expect("SORT l STORE even\nSORT l LIMIT 1 -1 STORE odd", ":2048 :2047")
	s.expectCopiesToAgree("SORT")
}

func TestAPrimarysSortIsAppliedWhateverTheReplicasRules(t *testing.T) {
	s := newCopiedServer(t)
	c := newTestClient(t, s.replica)
	c.expect("ACL SETUSER default resetkeys ~out\nCONFIG SET maxmemory 1", "+OK +OK")
	for _, request := range []string{"RPUSH l 1 2", "MSET w:1 5 w:2 4", "SORT l BY w:* GET w:* STORE out"} {
		s.stream = append(s.stream, keyspace.Effects{Commands: asArray(request)})
	}
	s.replicate()
	c.expect("LRANGE out 0 -1", "*2 $1 4 $1 5")
}

func TestSortDoesNotMultiplyALongString(t *testing.T) {
	c := newLoneClient(t, "--maxmemory", "4mb", "--client-output-buffer-limit", "normal 2mb 0 0")
	c.do(fmt.Sprint("SETRANGE w:a ", megabyte, " x\nSET out kept\nRPUSH l", strings.Repeat(" a", 500)))
	allocated := testkit.AllocatedBy(func() {
		c.expect("SORT l BY w:* ALPHA LIMIT 0 1", "*1 $1 a")
		c.expect("SORT l ALPHA GET w:* STORE out\nGET out", "-"+string(engine.ErrOOM)+" $4 kept")
		c.do("SORT l ALPHA GET w:*")
	})
	if allocated > 20*megabyte || !c.aborted {
		t.Errorf("%d bytes allocated, and the client was closed: %v", allocated, c.aborted)
	}
}

func TestAccessIsCheckedForTheKeyThatSortStoresIn(t *testing.T) {
	c := newLoneClient(t, "--user", "u on nopass +@all ~l ~by")
	c.expect("AUTH u x\nRPUSH l 1\nSORT l STORE by STORE out", "+OK :1 -NOPERM No permissions to access a key")
	c.expect("SORT l STORE out STORE by", ":1")
}

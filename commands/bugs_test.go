package commands

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/replication"
	"github.com/cellserver/cellserver/internal/util/invariants"
	"github.com/cellserver/cellserver/internal/value"
	"github.com/cellserver/cellserver/keyspace"
	"github.com/cellserver/cellserver/persistence"
)

// silentChanges are what a handler can do to the list "k" and the string "j" without an effect.
// Each calls halfWay once it has changed something.
var silentChanges = map[string]func(c *call, halfWay func()){
	"edit": func(c *call, halfWay func()) {
		list := c.Tx.Get(c.Key(1)).Object.(*value.List)
		c.Tx.Edit(c.Key(1), func() bool {
			list.PushBack([]byte(strings.Repeat("x", 1000)))
			halfWay()
			return true
		})
	},
	"edit a collection": func(c *call, halfWay func()) {
		_ = editCollection(c, c.Cmd.Name, func(list *value.List) (effect, error) {
			list.PushBack([]byte("x"))
			halfWay()
			return nil, nil
		})
	},
	"empty": func(c *call, halfWay func()) {
		list := c.Tx.Get(c.Key(1)).Object.(*value.List)
		c.Tx.Edit(c.Key(1), func() bool {
			list.Trim(list.Len(), 0)
			halfWay()
			return true
		})
	},
	"edit a string": func(c *call, halfWay func()) {
		c.Tx.EditString(c.Key(2), 100)[99] = 'x'
		halfWay()
	},
	"set an object": func(c *call, halfWay func()) {
		hash := new(value.Hash)
		hash.Set([]byte("f"), []byte("v"))
		c.Tx.SetObject(c.Key(2), hash, c.Tx.NowMillis()+60_000)
		halfWay()
	},
	"move": func(c *call, halfWay func()) {
		c.Tx.Move(c.Key(1), c.Key(2), 2)
		halfWay()
	},
	"copy": func(c *call, halfWay func()) {
		c.Tx.Copy(c.Key(2), c.Key(1), 0)
		halfWay()
	},
	"flush": func(c *call, halfWay func()) {
		c.Tx.Flush()
		c.Tx.SetString(c.Key(2), []byte("after"), keyspace.NoExpiry)
		halfWay()
	},
	"emit for another key": func(c *call, halfWay func()) {
		c.Tx.EditString(c.Key(2), 100)
		c.Tx.Emit([]byte("DEL"), []byte("none"))
		halfWay()
	},
	"in another database": func(c *call, halfWay func()) {
		inDB(c, 2, func() {
			c.Tx.EditString(c.Key(2), 100)
			halfWay()
		})
	},
}

var buggyRequests = []string{
	"BUG k j",
	"MULTI\nINCR before\nBUG k j\nINCR after\nEXEC",
	`EVAL "redis.call('INCR', 'before') redis.pcall('BUG', 'k', 'j') redis.call('INCR', 'after')" 0`,
	`EVAL "coroutine.wrap(function() redis.call('BUG', 'k', 'j') end)()" 0`,
}

func tryEachSilentChange(t *testing.T, halfWay func(), check func(s *copiedServer, open bool)) {
	for name, change := range silentChanges {
		for n, request := range buggyRequests {
			t.Run(fmt.Sprint(name, ",", n), func(t *testing.T) {
				s := newCopiedServer(t, command{Name: "bug", Arity: 3, Flags: write | allShards, Keys: []keySpec{keysFrom(1, 1, "RW")},
					Run: func(c *call) error {
						change(c, halfWay)
						return c.OK()
					}})
				s.do("SELECT 1\nRPUSH k a b\nEXPIRE k 600\nSET j text\nSET other 1")
				before := dataOf(s.engine)
				_, open := s.Serve([]byte(request + "\n"))
				if maps.Equal(dataOf(s.engine), before) {
					t.Error("nothing changed")
				}
				check(s, open)
				s.expectCopiesToAgree(request)
				newTestClient(t, s.engine).expect("FLUSHALL", "+OK")
				if used := s.engine.inner().Keyspace().Used(); used != 0 {
					t.Errorf("%d bytes are used by no keys", used)
				}
			})
		}
	}
}

func TestAForgottenEffectIsMadeUpFor(t *testing.T) {
	if invariants.Enabled {
		t.Skip("a forgotten effect ends this build")
	}
	tryEachSilentChange(t, func() {}, func(s *copiedServer, open bool) {
		testkit.ExpectParts(s.t, s.complaint.String(), "without an effect", "command=bug")
		if !open {
			s.t.Error("the connection is closed")
		}
	})
}

func TestAWriteWithoutTheFlagIsReported(t *testing.T) {
	if invariants.Enabled {
		t.Skip("such a write ends this build")
	}
	for _, request := range buggyRequests {
		s := newCopiedServer(t, command{Name: "bug", Arity: 3, Keys: firstKey("RW"), Run: func(c *call) error {
			c.Tx.SetString(c.Key(1), c.Args[2], keyspace.NoExpiry)
			return c.OK()
		}})
		s.Serve([]byte(request + "\n"))
		testkit.ExpectParts(t, s.complaint.String(), "without being flagged as a write", "command=bug")
		s.expectCopiesToAgree(request)
	}
}

func TestAfterAPanicMemoryLogAndReplicaAgree(t *testing.T) {
	tryEachSilentChange(t, func() { panic("a bug") }, func(s *copiedServer, open bool) {
		testkit.ExpectParts(s.t, s.complaint.String(), `panic="a bug"`, "command=bug", "bugs_test.go")
		if open {
			s.t.Error("the connection stays open")
		}
	})
}

func TestAPanicInAReplayIsItsError(t *testing.T) {
	e := newTestEngine(t)
	e.inner().Table().Add(&command{Name: "bug", Arity: 1, Flags: write | module, Run: func(*call) error { panic("a bug") }}, "server")
	bug := [][]byte{[]byte("BUG")}
	tx := e.inner().Keyspace().NewTx()
	tx.Exclusively(func() {
		for _, args := range [][][]byte{bug, {[]byte("EVAL"), []byte("redis.pcall('bug')"), []byte("0")}} {
			err := e.inner().NewReplayer()(tx, args)
			if err == nil || errors.Is(err, persistence.ErrRefused) || errors.Is(err, persistence.ErrUnsupported) {
				t.Errorf("%s in a log gives %v, which lets the load go on", args, err)
			}
		}
	})
	socket, _ := net.Pipe()
	follower := e.inner().NewFollower(socket)
	defer follower.Close()
	defer tx.Release()
	follower.Prepare([]replication.Unit{{bug}})
	if err := follower.Apply(tx); err == nil {
		t.Error("the link goes on")
	}
}

package commands

import (
	"fmt"
	"log/slog"
	"maps"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/dev/faultfs"
	"github.com/cellserver/cellserver/internal/rdb"
	"github.com/cellserver/cellserver/internal/replication"
	"github.com/cellserver/cellserver/keyspace"
	"github.com/cellserver/cellserver/resp"
)

// A copiedServer is a primary with the two copies that its effects make: a replica and a log.
// The copies have other settings and a later clock, on which no effect may depend.
type copiedServer struct {
	*testClient
	files   *faultfs.FS
	replica *Engine
	// stream is what the replica has yet to apply.
	stream    []keyspace.Effects
	complaint strings.Builder // the primary's errors
}

const copiesLag = 1234 * time.Millisecond

func newCopiedServer(t *testing.T, extraRows ...command) *copiedServer {
	host := newTestHost(t, "--appendonly", "yes", "--save", "")
	// A copy's clock starts at the system's time and cannot go back, however long the test has taken by then.
	if err := host.Clock.Advance(time.Hour); err != nil {
		t.Fatal(err)
	}
	s := &copiedServer{files: faultfs.New(host.Settings.Load().Dir)}
	host.Files, host.Log = s.files, slog.New(slog.NewTextHandler(&s.complaint, &slog.HandlerOptions{Level: slog.LevelError}))
	primary := NewEngine(host)
	for i := range extraRows {
		primary.inner().Table().Add(&extraRows[i], "server")
	}
	startTestEngine(t, primary)
	s.testClient = newTestClient(t, primary)
	s.replica = NewEngine(s.hostOfCopy())
	setRole(primary, false, func(effects keyspace.Effects) {
		effects.Commands = append(asArray(fmt.Sprint("SELECT ", effects.FirstDB)), effects.Commands...)
		s.stream = append(s.stream, effects)
	})
	setRole(s.replica, true, nil)
	return s
}

func setRole(e *Engine, following bool, replicas func(keyspace.Effects)) {
	tx := e.inner().Keyspace().NewTx()
	tx.Exclusively(func() { tx.SetRole(following, replicas) })
}

func (s *copiedServer) hostOfCopy(flags ...string) Host {
	flags = append(flags, narrowCuckooSettings...)
	host := newTestHost(s.t, append(flags, "--bf-error-rate", "0.3", "--bf-initial-size", "3", "--bf-expansion-factor", "5")...)
	later := s.engine.inner().Host().Clock.Now() + int64(copiesLag)
	if err := host.Clock.Advance(time.Duration(later - host.Clock.Now())); err != nil {
		s.t.Fatal(err)
	}
	return host
}

func (s *copiedServer) replicate() {
	s.t.Helper()
	socket, _ := net.Pipe()
	follower, tx := s.replica.inner().NewFollower(socket), s.replica.inner().Keyspace().NewTx()
	defer follower.Close()
	defer tx.Release()
	tx.Replaying = true
	for _, effects := range s.stream {
		var unit replication.Unit
		for rest := effects.Commands; len(rest) > 0; {
			args, size, _ := new(resp.Parser).Parse(nil, rest)
			unit, rest = append(unit, args), rest[size:]
		}
		follower.Prepare([]replication.Unit{unit})
		if err := follower.Apply(tx); err != nil {
			s.t.Error("the replica:", err)
		}
	}
	s.stream = nil
}

// expectCopiesToAgree compares the primary with the replica, and with a server that loads the log after a kill.
func (s *copiedServer) expectCopiesToAgree(after string) {
	s.t.Helper()
	s.replicate()
	host := s.hostOfCopy("--appendonly", "yes", "--save", "")
	host.Files = s.files.Kill()
	restarted := NewEngine(host)
	startTestEngine(s.t, restarted)
	want := dataOf(s.engine)
	for name, got := range map[string]map[string]string{"replica": dataOf(s.replica), "log": dataOf(restarted)} {
		both := maps.Clone(want)
		maps.Copy(both, got)
		for key := range both {
			if got[key] != want[key] {
				s.t.Errorf("after %s, the %s has %s as %.60q, and the primary as %.60q", after, name, key, got[key], want[key])
				break
			}
		}
	}
}

// dataOf returns the expiry and the encoded value of each key of the first databases, and the source of each library.
func dataOf(e *Engine) map[string]string {
	data, tx := map[string]string{}, e.inner().Keyspace().NewTx()
	tx.Exclusively(func() {
		for tx.DB = range 3 {
			tx.Scan(0, 1<<30, func(name []byte, v keyspace.Value) {
				payload := rdb.AppendPayload(nil, &rdb.Key{Text: v.Text, Object: v.Object})
				data[fmt.Sprintf("%d/%s", tx.DB, name)] = fmt.Sprintf("%d %s", v.Expiry, payload)
			})
		}
		for _, library := range e.inner().Functions().Libraries() {
			data["library "+library.Name] = library.Source
		}
	})
	return data
}

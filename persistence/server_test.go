package persistence_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/commands"
	"github.com/cellserver/cellserver/internal/clock"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/dev/faultfs"
	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/vfs"
)

const (
	dataDir   = "/data"
	databases = 3
	// epoch is in 2100, which a clock can reach from the real time and from synctest's.
	epoch = 4102444800 * int64(time.Second)
)

// A server is an engine on a simulated disk and a frozen clock, with one client.
type server struct {
	*client
	engine *commands.Engine
	files  *faultfs.FS
	loaded <-chan struct{}
	wait   func() error
}

func newEngine(t *testing.T, files *faultfs.FS, now int64, flags ...string) *commands.Engine {
	t.Helper()
	settings, err := config.FromFlags(append([]string{"--databases", fmt.Sprint(databases)}, flags...))
	if err != nil {
		t.Fatal(err)
	}
	settings.Dir = dataDir // the flag would look for it on the real disk
	return frozenEngine(t, settings, files, now)
}

func frozenEngine(t *testing.T, settings *config.Settings, files vfs.FS, now int64) *commands.Engine {
	t.Helper()
	frozen := new(clock.Clock)
	frozen.Freeze()
	if err := frozen.Advance(time.Duration(now - frozen.Now())); err != nil {
		t.Fatal(err)
	}
	return commands.NewEngine(commands.Host{
		Settings: config.NewStore(settings), Clock: frozen, Log: slog.New(slog.DiscardHandler), Files: files,
	})
}

// launch does not wait for the load.
func launch(t *testing.T, files *faultfs.FS, now int64, flags ...string) *server {
	t.Helper()
	s := &server{files: files, engine: newEngine(t, files, now, flags...)}
	s.loaded, s.wait = s.engine.Start(context.Background())
	s.client = connect(t, s.engine)
	return s
}

func (s *server) awaitLoad() error {
	select {
	case <-s.loaded:
		return nil
	case <-s.engine.Done():
		return s.wait()
	}
}

// start returns a server that has loaded files, and stops with the test.
func start(t *testing.T, files *faultfs.FS, flags ...string) *server {
	t.Helper()
	s := launch(t, files, epoch, flags...)
	t.Cleanup(s.discard)
	if err := s.awaitLoad(); err != nil {
		t.Fatal(err)
	}
	return s
}

// discard stops a server whose files no longer matter.
func (s *server) discard() {
	s.files.SetHook(nil)
	s.session.Serve([]byte("DISCARD\nSHUTDOWN NOSAVE\n"))
	_ = s.wait()
}

// A client is a session without a socket.
type client struct {
	t       *testing.T
	session *commands.Session
	replies []byte
}

func connect(t *testing.T, engine *commands.Engine) *client {
	c := &client{t: t}
	c.session = engine.NewSession(c)
	return c
}

func (c *client) Send(replies []byte)   { c.replies = append(c.replies, replies...) }
func (c *client) Queue(pushes []byte)   { c.Send(pushes) }
func (c *client) Unsent() int           { return 0 }
func (c *client) Abort()                {}
func (c *client) Wake()                 {}
func (c *client) TakeOutput() io.Writer { return io.Discard }
func (c *client) LocalAddr() net.Addr   { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }
func (c *client) RemoteAddr() net.Addr  { return c.LocalAddr() }

// do sends inline commands, one to a line, and returns all the replies.
func (c *client) do(lines string) string {
	c.replies = c.replies[:0]
	c.session.Serve([]byte(lines + "\n"))
	return string(c.replies)
}

func (c *client) ask(line string) testkit.Reply {
	c.t.Helper()
	reply, err := testkit.Decode(c.do(line))
	if err != nil {
		c.t.Fatalf("%s: %v", line, err)
	}
	return reply
}

// expect looks for want in the replies, where a space stands for each line end.
func (c *client) expect(lines, want string) {
	c.t.Helper()
	if got := strings.ReplaceAll(c.do(lines), "\r\n", " "); !strings.Contains(got, want) {
		c.t.Errorf("%s\n got: %s\nwant: %s", lines, got, want)
	}
}

// A dataSet is every key, by database and name, as clients see it.
type dataSet map[string]entry

type entry struct {
	value  string
	expiry int64 // milliseconds, or -1
}

// read leaves the client in database 0.
func (c *client) read() dataSet {
	data := dataSet{}
	for db := databases - 1; db >= 0; db-- {
		c.do(fmt.Sprint("SELECT ", db))
		for _, key := range c.ask("KEYS *").Texts() {
			data[fmt.Sprint(db, "/", key)] = entry{c.readValue(key), c.ask("PEXPIRETIME " + key).Int}
		}
	}
	return data
}

// readValue sorts the types whose order a restart may change.
func (c *client) readValue(key string) string {
	switch kind := c.ask("TYPE " + key).Text; kind {
	case "hash":
		fields := map[string]string{}
		for field, reply := range c.ask("HGETALL " + key).Map() {
			fields[field] = reply.Text
		}
		return fmt.Sprint(fields)
	case "set":
		return fmt.Sprint(kind, slices.Sorted(slices.Values(c.ask("SMEMBERS "+key).Texts())))
	case "zset":
		return kind + c.do("ZRANGE "+key+" 0 -1 WITHSCORES")
	case "list":
		return kind + c.do("LRANGE "+key+" 0 -1")
	case "string":
		return c.do("GET " + key)
	default:
		return c.do("DUMP " + key)
	}
}

// at returns what is left of the data at a later time.
func (d dataSet) at(now int64) dataSet {
	left := maps.Clone(d)
	maps.DeleteFunc(left, func(_ string, e entry) bool { return e.expiry >= 0 && e.expiry <= now/int64(time.Millisecond) })
	return left
}

// differences is empty if d is want.
func (d dataSet) differences(want dataSet) (text string) {
	both := maps.Clone(want)
	maps.Copy(both, d)
	for key := range both {
		if d[key] != want[key] {
			text += fmt.Sprintf("\n%s is %.80q until %d, not %.80q until %d", key, d[key].value, d[key].expiry, want[key].value, want[key].expiry)
		}
	}
	return text
}

// expectData starts another server on files, and compares what it loads.
func expectData(t *testing.T, files *faultfs.FS, want dataSet) {
	t.Helper()
	if differences := start(t, files).read().differences(want); differences != "" {
		t.Error("after a restart:", differences)
	}
}

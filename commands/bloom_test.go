package commands

import (
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/clock"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/testkit"
	"github.com/cellserver/cellserver/keyspace"
)

// A filterRig is a session without a socket, which keeps its replies and effects.
type filterRig struct {
	t                *testing.T
	session          *Session
	replies, effects []byte
}

func (r *filterRig) Send(reply []byte)  { r.replies = append(r.replies, reply...) }
func (*filterRig) Queue([]byte)         {}
func (*filterRig) Unsent() int          { return 0 }
func (*filterRig) Abort()               {}
func (*filterRig) LocalAddr() net.Addr  { return &net.TCPAddr{} }
func (*filterRig) RemoteAddr() net.Addr { return &net.TCPAddr{} }

func newFilterRig(t *testing.T, flags ...string) *filterRig {
	settings, err := config.FromFlags(flags)
	if err != nil {
		t.Fatal(err)
	}
	engine := NewEngine(Host{Settings: config.NewStore(settings), Clock: new(clock.Clock), Log: slog.New(slog.NewTextHandler(t.Output(), nil))})
	r := &filterRig{t: t}
	r.session = engine.NewSession(r)
	tx := engine.keyspace.NewTx()
	tx.BeginExclusive()
	defer tx.Release()
	tx.SetSink(func(e keyspace.Effects) { r.effects = append(r.effects, e.Commands...) })
	return r
}

func (r *filterRig) do(args ...string) testkit.Reply {
	r.t.Helper()
	r.replies = nil
	r.session.Serve(testkit.AppendCommand(nil, args...))
	reply, err := testkit.Decode(string(r.replies))
	if err != nil {
		r.t.Fatalf("%q: %v", args, err)
	}
	return reply
}

// expect compares a reply, with spaces for its line ends.
func (r *filterRig) expect(line, want string) {
	r.t.Helper()
	if got := strings.Join(strings.Fields(r.do(strings.Fields(line)...).Wire), " "); got != want {
		r.t.Errorf("%s: got %q, want %q", line, got, want)
	}
}

// dump returns the iterators and chunks of a filter.
func (r *filterRig) dump(key string) (pairs [][]string) {
	for iterator := "0"; ; {
		reply := r.do("BF.SCANDUMP", key, iterator)
		if reply.IsError() || reply.Items[0].Int == 0 {
			return pairs
		}
		pairs, iterator = append(pairs, reply.Texts()), reply.Items[0].Text
	}
}

func TestFilterEffectsHoldEveryParameterAndOnlyNewItems(t *testing.T) {
	r := newFilterRig(t)
	for _, line := range []string{"BF.ADD k a", "BF.ADD k a", "BF.MADD k a b b c", "BF.INSERT k ITEMS c", "BF.RESERVE k 0.1 5"} {
		r.do(strings.Fields(line)...)
	}
	var want []byte
	for _, line := range []string{"BF.RESERVE k 0.01 100 EXPANSION 2", "BF.ADD k a", "BF.MADD k b c"} {
		want = testkit.AppendCommand(want, strings.Fields(line)...)
	}
	if !slices.Equal(r.effects, want) {
		t.Errorf("effects %q, want %q", r.effects, want)
	}
}

func TestFilterEffectsReplayUnderOtherSettings(t *testing.T) {
	lines := []string{
		"BF.ADD k ?", "BF.MADD k ? ? ? ?", "BF.RESERVE k 0.3 2", "BF.RESERVE k 1e-7 3 NONSCALING",
		"BF.RESERVE k 0.02 3 EXPANSION 0", "BF.INSERT k NONSCALING EXPANSION 7 CAPACITY 2 ITEMS ? ? ?",
		"BF.INSERT k EXPANSION 3 CAPACITY 1 ITEMS ? ?", "BF.LOADCHUNK k 6 ?",
	}
	random := rand.New(rand.NewPCG(5, 6))
	for _, expansions := range [][2]string{{"2", "0"}, {"0", "5"}} {
		primary := newFilterRig(t, "--bf-expansion-factor", expansions[0])
		replica := newFilterRig(t, "--bf-expansion-factor", expansions[1], "--bf-error-rate", "0.2", "--bf-initial-size", "7")
		for round := range 100 {
			key := strconv.Itoa(round)
			for range 10 {
				args := strings.Fields(lines[random.IntN(len(lines))])
				args[1] = key
				for i := slices.Index(args, "?"); i > 0 && i < len(args); i++ {
					args[i] = strconv.Itoa(random.IntN(30))
				}
				primary.do(args...)
			}
			replica.session.Serve(primary.effects)
			primary.effects = nil
			if got, want := replica.dump(key), primary.dump(key); len(want) == 0 || !slices.EqualFunc(got, want, slices.Equal) {
				t.Fatalf("replica has %q, primary %q", got, want)
			}
		}
	}
}

func TestFilterMovesInChunks(t *testing.T) {
	r := newFilterRig(t)
	r.expect("BF.INSERT from CAP 1 ITEM a b c d", "*4 :1 :1 :1 :1")
	chunks := r.dump("from")
	for _, pair := range chunks {
		r.do("BF.LOADCHUNK", "to", pair[0], pair[1])
	}
	if got := r.dump("to"); len(got) != 4 || !slices.EqualFunc(got, chunks, slices.Equal) {
		t.Errorf("loaded %q from %q", got, chunks)
	}
	r.expect("BF.LOADCHUNK to 1 header", "-ERR received bad data")
	r.expect("BF.LOADCHUNK to -9223372036854775808 x", "-ERR received bad data")
	r.expect("BF.LOADCHUNK to 10 xy", "-ERR invalid chunk - Too big for current filter")
	r.expect("BF.SCANDUMP to -9223372036854775808", "*2 :0 $0")
}

func TestFilterSizeLimit(t *testing.T) {
	const tooLarge = "-" + string(errFilterTooLarge)
	r := newFilterRig(t)
	r.expect("BF.RESERVE k 0.0001 1073741824", tooLarge)
	r.expect("BF.RESERVE big 0.01 1000", "+OK")
	r.expect("CONFIG SET bf-max-filter-size 200", "+OK")
	r.expect("BF.ADD k a", tooLarge)
	if got := r.do("BF.LOADCHUNK", "k", "1", r.dump("big")[0][1]); got.Text != string(errFilterTooLarge) {
		t.Errorf("loading: %q", got.Wire)
	}
	r.expect("EXISTS k", ":0")
	r.expect("BF.INSERT k CAPACITY 1 EXPANSION 1000 ITEMS a b c", "*2 :1 "+tooLarge)
	r.expect("BF.ADD k b", tooLarge)
	r.expect("BF.ADD big a", ":1")
}

func TestFilterOptionOddities(t *testing.T) {
	r := newFilterRig(t)
	r.expect("BF.RESERVE expansion 0.01 10 ignored", "+OK")
	r.expect("BF.RESERVE a 0.01 10 NONSCALING EXPANSION 0", "+OK")
	r.expect("BF.INSERT b EXPANSION 0 ITEMS x", "*1 :1")
	r.expect("BF.INFO b EXPANSION", "*1 $-1")
	r.expect("BF.INSERT c NOCREATE ERROR", "-ERR wrong number of arguments for 'bf.insert' command")
	r.expect("BF.INSERT c EXPANSION 32769 ITEMS x", "-Bad expansion")
}

func TestFilterLookupDoesNotAllocate(t *testing.T) {
	r := newFilterRig(t)
	r.expect("BF.ADD k a", ":1")
	b := newBatch(r.session.engine) // not the pool's, which drops batches under -race
	b.session = r.session
	input := testkit.AppendCommand(nil, "BF.EXISTS", "k", "a")
	allocations := testing.AllocsPerRun(100, func() {
		b.out.Buf = b.out.Buf[:0]
		_, _ = b.parse(input)
		b.runRequests()
	})
	if allocations != 0 || string(b.out.Buf) != ":1\r\n" {
		t.Errorf("%v allocations for %q", allocations, b.out.Buf)
	}
}

package persistence_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/faultfs"
	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/replication"
	"github.com/cellserver/cellserver/keyspace"
	"github.com/cellserver/cellserver/resp"
)

type writerFunc func([]byte) (int, error)

func (write writerFunc) Write(data []byte) (int, error) { return write(data) }

func isWanted(name []byte) bool { return !bytes.HasPrefix(name, []byte("unwanted")) }

func (s *server) exportTo(ctx context.Context, w io.Writer, begin func(*keyspace.Tx)) error {
	return (*engine.Engine)(s.engine).Store().ExportCommands(ctx, w, isWanted, begin)
}

// export calls meanwhile at each write.
func (s *server) export(meanwhile func()) (commands [][][]byte) {
	s.t.Helper()
	var stream bytes.Buffer
	w := writerFunc(func(data []byte) (int, error) {
		meanwhile()
		return stream.Write(data)
	})
	if err := s.exportTo(s.t.Context(), w, func(*keyspace.Tx) {}); err != nil {
		s.t.Fatal(err)
	}
	for rest := stream.Bytes(); len(rest) > 0; {
		args, size, err := new(resp.Parser).Parse(nil, rest)
		if err != nil || size == 0 {
			s.t.Fatalf("no command at %.80q: %v", rest, err)
		}
		commands, rest = append(commands, args), rest[size:]
	}
	return commands
}

// follow applies commands as if a primary had sent them.
func (s *server) follow(commands [][][]byte) {
	s.t.Helper()
	inner := (*engine.Engine)(s.engine)
	socket, _ := net.Pipe()
	follower := inner.NewFollower(socket)
	defer follower.Close()
	tx := inner.Keyspace().NewTx()
	tx.Replaying = true
	for _, args := range commands {
		follower.Prepare([]replication.Unit{{args}})
		err := follower.Apply(tx)
		tx.Release()
		if err != nil {
			s.t.Fatal(err)
		}
	}
	if err := inner.Store().Commit(); err != nil {
		s.t.Fatal(err)
	}
}

func startWithoutLog(t *testing.T) *server {
	return start(t, faultfs.New(dataDir), "--appendonly", "no")
}

const largeElements = 1500

func longElement(i int) string { return fmt.Sprintf("%0200d", i) }

// fillEveryType makes a small and a large key of each type.
func fillEveryType(c *client, prefix string) {
	do := func(format string, args ...any) {
		c.t.Helper()
		if replies := c.do(strings.ReplaceAll(fmt.Sprintf(format, args...), "@", prefix)); strings.Contains("\n"+replies, "\n-") {
			c.t.Fatal(replies)
		}
	}
	do("SET @text hello\nSET @empty \"\"\nSET @number 7\nPFADD @hll a b\nCL.THROTTLE @throttle 5 1 60\nCL.LIMIT 1 @limit SLIDING 5 60000")
	do("HSET @hash a 1\nSADD @set a\nSADD @integers 1 2\nZADD @zset 0.1 a\nRPUSH @list a a\nBF.ADD @filter a")
	do("ZADD @large-zset -inf a inf b 5e-324 c 1.7976931348623157e308 d")
	do("BF.RESERVE @large-filter 0.0001 100 EXPANSION 1000\nBF.RESERVE @fixed-filter 0.01 300000 NONSCALING")
	do("CF.ADD @cuckoo a\nCF.RESERVE @empty-cuckoo 300000 BUCKETSIZE 3\nCF.RESERVE @large-cuckoo 100000 EXPANSION 2")
	do("CF.INSERT @large-cuckoo ITEMS a a a a a")
	for i := range largeElements {
		do("CF.ADD @large-cuckoo %d", i)
		do("HSET @large-hash %s %d\nSADD @large-set %[1]s\nRPUSH @large-list %[1]s \"\"", longElement(i), i)
		do("ZADD @large-zset %v %s", float64(i)/7, longElement(i))
		do("BF.ADD @large-filter %d\nBF.ADD @fixed-filter %[1]d\nSETRANGE @large-text %d %[1]d", i, i*211)
	}
}

func TestExportedCommandsRebuildTheKeysOfTheirMoment(t *testing.T) {
	source := startWithoutLog(t)
	fillEveryType(source.client, "expiring-")
	for i, key := range source.ask("KEYS *").Texts() {
		source.do(fmt.Sprint("PEXPIRE ", key, " ", 100_000+i, " NX"))
	}
	fillEveryType(source.client, "")
	want := source.read()
	source.do("SET unwanted x\nSETRANGE unwanted-large 300000 x\nSELECT 1\nSET elsewhere x\nSETRANGE large-text 400000 x\nSELECT 0")

	changes := 0
	commands := source.export(func() {
		for _, prefix := range []string{"", "expiring-"} {
			changes++
			at := changes * 7919 % largeElements
			source.do(strings.ReplaceAll(fmt.Sprintf("HSET @large-hash %s new\nSREM @large-set %[1]s\nZINCRBY @large-zset 5 %[1]s\n"+
				"LSET @large-list %d new\nSETRANGE @large-text %d new\nBF.ADD @large-filter new%[2]d\nBF.ADD @fixed-filter new%[2]d\n"+
				"CF.ADD @large-cuckoo new%[2]d\nCF.DEL @large-cuckoo a\nCF.COMPACT @large-cuckoo\nCF.ADD @empty-cuckoo %[2]d\n"+
				"INCR @number\nDEL @set\nRPUSH @list b\nCL.THROTTLE @throttle 5 1 60\nPERSIST @large-set\nSET @later x",
				longElement(at), at, at*211), "@", prefix))
		}
	})
	if changes < 20 {
		t.Errorf("only %d changes came between the writes", changes)
	}
	inPieces := map[string]bool{}
	for _, args := range commands {
		if size := len(bytes.Join(args, nil)); size > 70<<10 {
			t.Errorf("%s %s has %d bytes", args[0], args[1], size)
		}
		if name := string(args[0]); name != "SET" && name != "RESTORE" {
			inPieces[string(args[1])] = true
		}
	}
	if len(inPieces) != 18 {
		t.Errorf("the large keys are %v", inPieces)
	}

	receiver := start(t, faultfs.New(dataDir), "--bf-error-rate", "0.3", "--bf-initial-size", "3", "--bf-expansion-factor", "5",
		"--cf-initial-size", "4")
	receiver.follow(commands)
	if differences := receiver.read().differences(want); differences != "" {
		t.Error(differences)
	}
	expectData(t, receiver.files.Kill(), want)
}

func TestExportedCommandsKeepElementsLongerThanAPiece(t *testing.T) {
	source, receiver := startWithoutLog(t), startWithoutLog(t)
	source.do("SETRANGE long 300000 x")
	source.expect(`EVAL "local long = redis.call('GET', 'long') redis.call('RPUSH', 'list', 'a', long, 'b') return redis.call('HSET', 'hash', long, long)" 0`, ":1")
	receiver.follow(source.export(func() {}))
	if differences := receiver.read().differences(source.read()); differences != "" {
		t.Error(differences)
	}
}

func TestALargeValueMovesWithoutSpareCopies(t *testing.T) {
	const size = 8 << 20
	for _, create := range []string{fmt.Sprint("SETRANGE key ", size-1, " x"), "BF.RESERVE key 0.01 6000000", fmt.Sprint("CF.RESERVE key ", size)} {
		source, receiver := startWithoutLog(t), startWithoutLog(t)
		source.do(create)
		sending := testkit.AllocatedBy(func() {
			if err := source.exportTo(t.Context(), io.Discard, func(*keyspace.Tx) {}); err != nil {
				t.Error(err)
			}
		})
		commands := source.export(func() {})
		receiving := testkit.AllocatedBy(func() { receiver.follow(commands) })
		if sending > size/8 || receiving > size*5/4 {
			t.Errorf("%s: the sender allocates %d bytes, and the receiver %d", create, sending, receiving)
		}
		receiver.expect("MEMORY USAGE key", fmt.Sprint(":", source.ask("MEMORY USAGE key").Int, " "))
	}
}

func TestARebuiltLimiterStaysCompact(t *testing.T) {
	source, receiver := startWithoutLog(t), startWithoutLog(t)
	source.do("CL.THROTTLE key 5 1 60")
	receiver.follow(source.export(func() {}))
	receiver.expect("MEMORY USAGE key", fmt.Sprint(":", source.ask("MEMORY USAGE key").Int, " "))
}

func TestAnExportOfCommandsHasTheMomentOfBegin(t *testing.T) {
	s := startWithoutLog(t)
	var stream strings.Builder
	err := s.exportTo(t.Context(), &stream, func(tx *keyspace.Tx) {
		tx.SetString((*engine.Engine)(s.engine).Keyspace().Key([]byte("k")), []byte("v"), keyspace.NoExpiry)
	})
	if err != nil || stream.String() != "*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$1\r\nv\r\n" {
		t.Errorf("%q, %v", stream.String(), err)
	}
}

func TestAFailedExportOfCommandsLeavesRoomForTheNext(t *testing.T) {
	source, receiver := startWithoutLog(t), startWithoutLog(t)
	fillEveryType(source.client, "")
	broken := writerFunc(func([]byte) (int, error) { return 0, io.ErrClosedPipe })
	if err := source.exportTo(t.Context(), broken, func(*keyspace.Tx) {}); !errors.Is(err, io.ErrClosedPipe) {
		t.Error("with a broken writer:", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if err := source.exportTo(ctx, io.Discard, func(*keyspace.Tx) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Error("when given up:", err)
	}
	receiver.follow(source.export(func() {}))
	if differences := receiver.read().differences(source.read()); differences != "" {
		t.Error(differences)
	}
}

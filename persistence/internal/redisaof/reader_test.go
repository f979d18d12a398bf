package redisaof

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// logOf encodes commands whose words are separated by spaces.
func logOf(commands ...string) string {
	var log []byte
	for _, command := range commands {
		log = testkit.AppendCommand(log, strings.Split(command, " ")...)
	}
	return string(log)
}

func readAll(r *Reader) (commands []string, err error) {
	for {
		args, err := r.Next()
		if err != nil {
			return commands, err
		}
		commands = append(commands, string(bytes.Join(args, []byte(" "))))
	}
}

func read(log string) ([]string, error) { return readAll(NewReader(strings.NewReader(log), 0)) }

func TestCommandsComeWithoutTheirWrapping(t *testing.T) {
	long := "SET long " + strings.Repeat("x", 3*readSize)
	log := "#TS:1700000000\r\n" + logOf("SELECT 0", "multi", long, "FLUSHALL") + "#TS:1700000001\r\n" + logOf("exec", "MULTI", "EXEC", "SET a \r\n")
	for _, source := range []io.Reader{strings.NewReader(log), iotest.DataErrReader(iotest.OneByteReader(strings.NewReader(log)))} {
		r := NewReader(source, 100)
		got, err := readAll(r)
		if want := []string{"SELECT 0", long, "FLUSHALL", "SET a \r\n"}; !slices.Equal(got, want) || !errors.Is(err, io.EOF) {
			t.Errorf("got %.20q, %v", got, err)
		}
		if want := int64(100 + len(log)); r.Offset() != want {
			t.Errorf("ended at %d, want %d", r.Offset(), want)
		}
	}
}

func TestEveryCutIsATornTail(t *testing.T) {
	var whole string
	var kept []string
	for _, unit := range [][]string{{"SELECT 0"}, {"MULTI", "INCR a", "SET b *2\r\n", "EXEC"}, {"SET key " + strings.Repeat("v", 120)}} {
		encoded := logOf(unit...)
		for cut := 1; cut < len(encoded); cut++ {
			got, err := read(whole + encoded[:cut])
			if !slices.Equal(got, kept) || !reflect.DeepEqual(err, &TornError{int64(len(whole))}) {
				t.Fatalf("%q: got %q, %v", whole+encoded[:cut], got, err)
			}
		}
		whole += encoded
		kept = append(kept, slices.DeleteFunc(unit, func(c string) bool { return c == "MULTI" || c == "EXEC" })...)
	}
}

func TestNoChangedByteCostsLaterCommandsSilently(t *testing.T) {
	head := logOf("SELECT 0", "SET key "+strings.Repeat("v", 120), "MULTI", "INCR a", "SET b 0123456789ab", "EXEC", "DEL c")
	log := []byte(head + logOf("SET last 1"))
	const commands = 6
	for at := range len(head) {
		original := log[at]
		for b := range 256 {
			log[at] = byte(b)
			got, err := read(string(log))
			_, damaged := errors.AsType[*DamageError](err)
			if !damaged && (len(got) != commands || !errors.Is(err, io.EOF)) {
				t.Fatalf("%q: got %q, %v", log, got, err)
			}
		}
		log[at] = original
	}
}

func TestDamageIsPlacedAndNamed(t *testing.T) {
	for _, c := range []struct{ good, bad, reason string }{
		{"", "SET a 1\r\n", `starts with "S"`},
		{"", "*0\r\n", "empty"},
		{"", "*1\r\n$-5\r\n", "invalid bulk length"},
		{"", "*1\r\n$3\r\nINCR\r\n", "does not end where"},
		{"", "*2\r\n$3\r\nDEL\r\n$900\r\na\r\n" + logOf("DEL b"), "others seem to follow"},
		{"", "#" + strings.Repeat("x", maxAnnotation), "annotation"},
		{"", logOf("EXEC"), "without MULTI"},
		{logOf("MULTI", "INCR b"), logOf("MULTI", "EXEC"), "inside a transaction"},
		{logOf("MULTI", "INCR b"), logOf("EXEB", "INCR c"), "in place of EXEC"},
	} {
		before := logOf("INCR a") + c.good
		r := NewReader(strings.NewReader(before+c.bad), 7)
		got, err := readAll(r)
		damage, ok := errors.AsType[*DamageError](err)
		if !ok || damage.Offset != int64(7+len(before)) || !strings.Contains(err.Error(), c.reason) || !slices.Equal(got, []string{"INCR a"}) {
			t.Errorf("%.40q: got %q, %v", c.bad, got, err)
		}
		if _, again := r.Next(); !errors.Is(again, err) {
			t.Errorf("%.40q: went on with %v", c.bad, again)
		}
	}
}

func TestAFailedReadIsNotATornTail(t *testing.T) {
	failure := errors.New("input/output error")
	_, err := readAll(NewReader(io.MultiReader(strings.NewReader("*1\r\n"), iotest.ErrReader(failure)), 0))
	if !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}

func FuzzReader(f *testing.F) {
	f.Add("#TS:1\r\n" + logOf("SELECT 0", "MULTI", "SET a 1", "EXEC", "DEL a"))
	f.Add(logOf("INCR a", "MULTI", "INCR b") + "*2147483647\r\n$536870912\r\n")
	f.Fuzz(func(t *testing.T, log string) {
		got, err := read(log)
		inPieces, errInPieces := readAll(NewReader(iotest.OneByteReader(strings.NewReader(log)), 0))
		if !slices.Equal(got, inPieces) || !reflect.DeepEqual(err, errInPieces) {
			t.Fatalf("whole: %q, %v; in pieces: %q, %v", got, err, inPieces, errInPieces)
		}
		if torn, ok := errors.AsType[*TornError](err); ok {
			if trimmed, err := read(log[:torn.Offset]); !slices.Equal(got, trimmed) || !errors.Is(err, io.EOF) {
				t.Fatalf("torn: %q; trimmed: %q, %v", got, trimmed, err)
			}
		}
	})
}

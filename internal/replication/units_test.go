package replication

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
)

// choppedReader gives its data in pieces of random sizes.
type choppedReader struct {
	io.Reader
	random *rand.Rand
}

func (r choppedReader) Read(into []byte) (int, error) {
	return r.Reader.Read(into[:min(len(into), 1+r.random.IntN(1<<r.random.IntN(18)))])
}

func readUnits(source io.Reader) (raw []byte, units []string, asked bool, err error) {
	r := unitReader{source: source}
	for r.fill() == nil {
		for {
			run, err := r.next()
			if err != nil {
				return raw, units, asked, err
			}
			if len(run.raw) == 0 {
				break
			}
			raw, asked = append(raw, run.raw...), asked || run.asksForAck
			for _, unit := range run.units {
				units = append(units, fmt.Sprintf("%s", unit))
			}
		}
	}
	return raw, units, asked, nil
}

func TestUnitsAreWholeWhereverTheStreamIsCut(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		var stream []byte
		var want []string
		for range 100 {
			size := random.IntN(1 << random.IntN(8))
			var commands []byte
			var unit [][]string
			for range max(size, 1) {
				words := []string{"SET", "EXEC", strings.Repeat("v", random.IntN(1<<random.IntN(12)))}
				commands, unit = append(commands, Command(words...)...), append(unit, words)
			}
			want = append(want, fmt.Sprint(unit))
			if size > 0 {
				commands = fmt.Appendf(nil, "%s%s%s", multi, commands, exec)
			}
			stream = append(append(stream, commands...), Command("PING")...)
		}
		stream = append(stream, Command("REPLCONF", "GETACK", "*")...)
		unfinished := multi + string(Command("DEL", "k"))
		raw, units, asked, err := readUnits(choppedReader{strings.NewReader(string(stream) + unfinished), random})
		if err != nil || !asked || !bytes.Equal(raw, stream) || fmt.Sprint(units) != fmt.Sprint(want) {
			t.Fatalf("seed %d: %v, asked %v, %d of %d bytes, %d of %d units", seed, err, asked, len(raw), len(stream), len(units), len(want))
		}
	}
}

func FuzzUnits(f *testing.F) {
	for _, seed := range []string{multi + exec, exec + multi + multi + exec, "*1\r\n$-5\r\n", "*2147483647\r\n$536870912\r\n", "\n\nPING\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		if raw, _, _, _ := readUnits(iotest.OneByteReader(bytes.NewReader(stream))); !bytes.HasPrefix(stream, raw) {
			t.Errorf("%q is not the start of the stream", raw)
		}
	})
}

func TestASnapshotEndsAtItsMark(t *testing.T) {
	mark := strings.Repeat("ab", idLength/2)
	snapshot := strings.Repeat(mark[1:]+"x", 300)
	for seed := range uint64(30) {
		from := bufio.NewReaderSize(choppedReader{strings.NewReader(snapshot + mark + "rest"), rand.New(rand.NewPCG(seed, 0))}, 100)
		var got strings.Builder
		err := copyUpTo(&got, from, []byte(mark))
		if rest, _ := io.ReadAll(from); err != nil || got.String() != snapshot || string(rest) != "rest" {
			t.Fatalf("seed %d: %v, %d bytes, then %q", seed, err, got.Len(), rest)
		}
	}
}

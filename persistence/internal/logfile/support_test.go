package logfile

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"
)

const testGeneration = 7

// sample is a log under construction.
type sample struct {
	data     []byte
	payloads [][]byte
	starts   []int // of each frame
	synced   int
}

func newSample() *sample { return &sample{data: FileHeader(testGeneration), synced: FileHeaderSize} }

func (s *sample) add(payloads ...[]byte) *sample {
	for _, payload := range payloads {
		s.addFrame(payload, false)
	}
	return s
}

func (s *sample) addFrame(payload []byte, last bool) *sample {
	frame := append(bytes.Repeat([]byte{0xFF}, FrameHeaderSize), payload...)
	FinishFrame(frame, Position{testGeneration, int64(len(s.data)), int64(s.synced)}, last)
	s.starts, s.payloads = append(s.starts, len(s.data)), append(s.payloads, payload)
	s.data = append(s.data, frame...)
	return s
}

func (s *sample) sync() *sample {
	s.synced = len(s.data)
	return s
}

// padTo adds a frame that ends at offset.
func (s *sample) padTo(offset int) *sample {
	return s.add(text(offset - len(s.data) - FrameHeaderSize))
}

// frameAt returns how many frames precede the one that holds offset, and where it starts.
// The file header counts as starting at 0.
func (s *sample) frameAt(offset int) (before, start int) {
	after, _ := slices.BinarySearch(s.starts, offset+1)
	if after == 0 {
		return 0, 0
	}
	return after - 1, s.starts[after-1]
}

func text(length int) []byte { return bytes.Repeat([]byte("SET k v\r\n"), length/9+1)[:length] }

// sparse is like a filter's bits: zeros, but for the given bytes.
func sparse(length int, set map[int]byte) []byte {
	data := make([]byte, length)
	for at, b := range set {
		data[at] = b
	}
	return data
}

func open(t testing.TB, data []byte) *Reader {
	t.Helper()
	r, err := NewReader(bytes.NewReader(data), int64(len(data)), testGeneration)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// ending is why and where reading stopped.
type ending struct {
	kind   string
	offset int
}

func endAt(offset int) ending     { return ending{"end", offset} }
func tornAt(offset int) ending    { return ending{"torn", offset} }
func damagedAt(offset int) ending { return ending{"damaged", offset} }

func readUntilError(r *Reader) ([][]byte, ending) {
	var payloads [][]byte
	for {
		payload, err := r.Next()
		if torn, ok := errors.AsType[*TornError](err); ok {
			return payloads, tornAt(int(torn.Offset))
		}
		if damage, ok := errors.AsType[*DamageError](err); ok {
			return payloads, damagedAt(int(damage.Offset))
		}
		if errors.Is(err, io.EOF) {
			return payloads, endAt(int(r.Offset()))
		}
		if err != nil {
			return payloads, ending{kind: err.Error()}
		}
		payloads = append(payloads, bytes.Clone(payload))
	}
}

func expect(t *testing.T, r *Reader, want [][]byte, wantEnding ending, context ...any) {
	t.Helper()
	got, gotEnding := readUntilError(r)
	if gotEnding != wantEnding || r.Offset() != int64(wantEnding.offset) || !slices.EqualFunc(got, want, bytes.Equal) {
		t.Fatalf("%v: got %d frames and %v at %d, want %d frames and %v", context, len(got), gotEnding, r.Offset(), len(want), wantEnding)
	}
}

package logfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"testing"
)

// The fixture stands for files that users have. It never changes: a new format gets a new one.
func TestVersion1IsStillReadAndWritten(t *testing.T) {
	s := newSample().add([]byte("*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$1\r\nv\r\n")).sync()
	s.add(nil, sparse(3*sectorSize, map[int]byte{600: 4, 1535: '\n'})).sync().addFrame(nil, true)
	fixture, err := os.ReadFile("testdata/version1.log")
	if err != nil {
		t.Fatal(err)
	}
	r := open(t, fixture)
	expect(t, r, s.payloads, endAt(len(fixture)))
	if !r.Sealed() || !bytes.Equal(s.data, fixture) {
		t.Errorf("sealed: %v; written as\n%q", r.Sealed(), s.data)
	}
}

func TestNewerFormatIsNotDamage(t *testing.T) {
	header := FileHeader(testGeneration)
	header[versionAt] = 2
	binary.LittleEndian.PutUint32(header[fileChecksumAt:], checksum(header[:fileChecksumAt]))
	_, err := NewReader(bytes.NewReader(header), FileHeaderSize, testGeneration)
	const want = "a newer cellserver wrote this log: its format is version 2, and this one reads version 1"
	if !errors.Is(err, ErrNewerFormat) || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestBadFileHeaderIsDamageWithItsCause(t *testing.T) {
	for data, reason := range map[string]string{
		"":                               "the file is shorter than its header",
		string(text(100)):                "the file does not begin as a cellserver log does",
		string(FileHeader(8)):            "the file holds generation 8, not 7",
		magic + string(make([]byte, 16)): "the file header's checksum is wrong",
	} {
		r := open(t, []byte(data))
		if _, err := r.Next(); err == nil || err.Error() != "damaged at offset 0: "+reason {
			t.Errorf("%q: got %v", data, err)
		}
		r.Skip()
		expect(t, r, nil, endAt(len(data)))
	}
}

func TestFramesOfAnySizeCrossTheBuffersEdge(t *testing.T) {
	for start := readAhead - FrameHeaderSize - 1; start <= readAhead+1; start++ {
		s := newSample().padTo(start).add(text(5), text(2*readAhead), nil)
		expect(t, open(t, s.data), s.payloads, endAt(len(s.data)), start)

		s.data[FileHeaderSize] = 0
		r := open(t, s.data)
		expect(t, r, nil, damagedAt(FileHeaderSize), start)
		r.Skip()
		expect(t, r, s.payloads[1:], endAt(len(s.data)), start)
	}
}

// claimLength rewrites the header at offset with another length and a checksum that holds.
func claimLength(data []byte, offset int, length uint64) {
	header := data[offset:]
	binary.LittleEndian.PutUint64(header[lengthAt:], length)
	place := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, testGeneration), uint64(offset))
	binary.LittleEndian.PutUint32(header[headerChecksumAt:], checksum(append(place, header[:headerChecksumAt]...)))
}

func TestHugeLengthIsNotAllocated(t *testing.T) {
	for _, length := range []uint64{11, 1 << 40, math.MaxInt64, math.MaxUint64} {
		s := newSample().add(text(10))
		claimLength(s.data, FileHeaderSize, length)
		expect(t, open(t, s.data), nil, tornAt(FileHeaderSize), length)
	}
}

// disk counts reads, and fails those that reach badFrom.
type disk struct {
	data         []byte
	badFrom      int
	reads, bytes int
}

var errDisk = errors.New("input/output error")

func (d *disk) ReadAt(p []byte, offset int64) (int, error) {
	d.reads++
	d.bytes += len(p)
	if int(offset)+len(p) > d.badFrom {
		return 0, errDisk
	}
	return bytes.NewReader(d.data).ReadAt(p, offset)
}

func (d *disk) open(t *testing.T, size int) *Reader {
	t.Helper()
	r, err := NewReader(d, int64(size), testGeneration)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestReadErrorIsNeitherTornNorDamage(t *testing.T) {
	s := newSample().add(text(2 * readAhead)).sync().add(nil)
	failing := func(data []byte) *Reader { return (&disk{data: data, badFrom: readAhead}).open(t, len(data)) }
	zeroed, _ := loseSectors(s.data, 1, FileHeaderSize)
	skipping := failing(slices.Concat([]byte{0}, s.data[1:]))
	skipping.Skip()
	for name, r := range map[string]*Reader{"reading": failing(s.data), "judging": failing(zeroed), "skipping": skipping} {
		if _, err := r.Next(); !errors.Is(err, errDisk) || r.Skip() != 0 {
			t.Errorf("%s: got %v", name, err)
		}
	}
	shrunk := (&disk{data: s.data[:readAhead], badFrom: math.MaxInt}).open(t, len(s.data))
	if _, err := shrunk.Next(); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a file that shrank: got %v", err)
	}
}

// salvage reads to the end, skipping what is bad, and checks that every byte is accounted for.
func salvage(t *testing.T, r *Reader, size int) {
	t.Helper()
	for accounted, faults := int(r.Offset()), 0; faults <= size+1; faults++ {
		payloads, end := readUntilError(r)
		for _, payload := range payloads {
			accounted += FrameHeaderSize + len(payload)
		}
		if end.offset != accounted {
			t.Fatalf("%v after %d bytes", end, accounted)
		}
		if end == endAt(size) {
			return
		}
		accounted += int(r.Skip())
	}
	t.Fatal("Skip makes no progress")
}

func TestHostileFilesAreReadInLinearTime(t *testing.T) {
	const size = 8 * readAhead
	holes, overlaps := newSample(), newSample()
	for len(holes.data) < size {
		holes.add(text(sectorSize))
		holes.data = append(holes.data, make([]byte, sectorSize)...)
	}
	for len(overlaps.data) < size {
		overlaps.add(nil)
	}
	for _, start := range overlaps.starts {
		claimLength(overlaps.data, start, size/2)
	}
	for name, data := range map[string][]byte{
		"a hole after each frame": holes.data,
		"overlapping frames":      overlaps.data,
		"near misses":             append(FileHeader(testGeneration), bytes.Repeat([]byte{kindOrdinary, endMark}, size/2)...),
	} {
		d := &disk{data: data, badFrom: math.MaxInt}
		salvage(t, d.open(t, len(data)), len(data))
		if d.bytes > 4*len(data) || d.reads > 4*size/readAhead {
			t.Errorf("%s: %d reads of %d bytes in a file of %d", name, d.reads, d.bytes, len(data))
		}
	}
}

func TestFramingDoesNotAllocate(t *testing.T) {
	s := newSample().add(slices.Repeat([][]byte{text(600)}, 1000)...)
	r, frame := open(t, s.data), text(600)
	if allocations := testing.AllocsPerRun(900, func() {
		FinishFrame(frame, Position{Offset: FileHeaderSize}, false)
		if _, err := r.Next(); err != nil {
			t.Fatal(err)
		}
	}); allocations != 0 {
		t.Errorf("%v allocations per frame", allocations)
	}
}

func FuzzReader(f *testing.F) {
	s := mixedSample().addFrame(nil, true)
	crashed, _ := loseSectors(s.data, 0b10, 0)
	f.Add(s.data)
	f.Add(crashed)
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := NewReader(bytes.NewReader(data), int64(len(data)), testGeneration)
		if err == nil {
			salvage(t, r, len(data))
		} else if !errors.Is(err, ErrNewerFormat) {
			t.Fatal(err)
		}
	})
}

// FuzzFlippedBit reaches behind the checksums, which FuzzReader seldom does.
func FuzzFlippedBit(f *testing.F) {
	f.Add(sparse(1200, map[int]byte{600: 1}), uint16(0), uint((FrameHeaderSize+600)*8))
	f.Fuzz(func(t *testing.T, payload []byte, padding uint16, bit uint) {
		s := newSample().add(text(int(padding%sectorSize)), payload)
		expect(t, open(t, s.data), s.payloads, endAt(len(s.data)))
		frame := s.data[s.starts[1]:]
		frame[bit/8%uint(len(frame))] ^= 1 << (bit % 8)
		expect(t, open(t, s.data), s.payloads[:1], damagedAt(s.starts[1]))
	})
}

func BenchmarkFinishFrame(b *testing.B) {
	for name, size := range map[string]int{"one limiter": 100, "32 limiters": 3200} {
		b.Run(name, func(b *testing.B) {
			frame, at := text(FrameHeaderSize+size), Position{}
			for b.Loop() {
				FinishFrame(frame, at, false)
				at.Offset += int64(len(frame))
			}
		})
	}
}

func BenchmarkNext(b *testing.B) {
	s := newSample().add(slices.Repeat([][]byte{text(100)}, 100_000)...)
	b.SetBytes(int64(len(s.data)))
	for b.Loop() {
		r := open(b, s.data)
		for range s.payloads {
			if _, err := r.Next(); err != nil {
				b.Fatal(err)
			}
		}
	}
}

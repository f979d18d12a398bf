package logfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
)

// Reader reads the frames of one file in order.
type Reader struct {
	window
	headers headerDecoder
	offset  int64
	sealed  bool
	durable int64
	stopped error // what Next returns until Skip moves on

	// synced is the furthest that any frame after the first bad one says the file was synced.
	// It is found once, so that a file with many bad frames is still read in linear time.
	synced      int64
	syncedKnown bool
}

// NewReader fails only on an I/O error or with ErrNewerFormat. A damaged file header is reported
// by the first Next, so that Skip can salvage the frames behind it.
func NewReader(file io.ReaderAt, size int64, generation uint64) (*Reader, error) {
	r := &Reader{window: window{file: file, size: size}, headers: headerDecoder{generation: generation}}
	header, err := r.from(0, FileHeaderSize)
	if err != nil {
		return nil, err
	}
	switch {
	case len(header) < FileHeaderSize:
		r.stopped = r.damage("the file is shorter than its header")
	case !bytes.HasPrefix(header, []byte(magic)):
		r.stopped = r.damage("the file does not begin as a cellserver log does")
	case checksum(header[:fileChecksumAt]) != binary.LittleEndian.Uint32(header[fileChecksumAt:]):
		r.stopped = r.damage("the file header's checksum is wrong")
	case binary.LittleEndian.Uint32(header[versionAt:]) != formatVersion:
		return nil, fmt.Errorf("%w: its format is version %d, and this one reads version %d",
			ErrNewerFormat, binary.LittleEndian.Uint32(header[versionAt:]), formatVersion)
	case binary.LittleEndian.Uint64(header[generationAt:]) != generation:
		r.stopped = r.damage(fmt.Sprintf("the file holds generation %d, not %d",
			binary.LittleEndian.Uint64(header[generationAt:]), generation))
	default:
		r.offset = FileHeaderSize
	}
	return r, nil
}

// Offset returns where the next frame begins: the end of the last good one, or where Skip stopped.
func (r *Reader) Offset() int64 { return r.offset }

// Sealed reports whether Next has returned the frame that ends this generation.
func (r *Reader) Sealed() bool { return r.sealed }

// Durable returns how much of the file was known to be synced when the last good frame was written.
func (r *Reader) Durable() int64 { return r.durable }

// Next returns the next frame's payload, which may be empty and is valid until the next call of
// Next or Skip. The error is io.EOF, a *TornError, a *DamageError or an I/O error, and is
// returned again until Skip is called.
func (r *Reader) Next() ([]byte, error) {
	if r.stopped != nil {
		return nil, r.stopped
	}
	payload, err := r.readFrame()
	r.stopped = err
	return payload, err
}

func (r *Reader) readFrame() ([]byte, error) {
	switch {
	case r.offset == r.size:
		return nil, io.EOF
	case r.sealed:
		return nil, r.damage("data follows the frame that ends the file")
	case r.size-r.offset < FrameHeaderSize:
		return nil, &TornError{r.offset}
	}
	data, err := r.from(r.offset, FrameHeaderSize+sectorSize)
	if err != nil {
		return nil, err
	}
	header, ok := r.headers.decode(data, r.offset)
	if !ok {
		return nil, r.judge(headerUnwritten(data, r.offset), "a frame's header is not valid")
	}
	end, whole := r.frameEnd(r.offset, header)
	if !whole {
		return nil, &TornError{r.offset}
	}
	payload, err := r.payload(r.offset, end)
	if err != nil {
		return nil, err
	}
	if checksum(payload) != header.checksum {
		unwritten := countSectors(payload, r.offset+FrameHeaderSize).lostSince(header.sectors)
		return nil, r.judge(unwritten, "a frame's contents do not match their checksum")
	}
	r.offset, r.sealed, r.durable = end, header.last, header.synced
	return payload, nil
}

// frameEnd returns where the frame at offset ends, or else the file, and whether the frame is whole.
func (r *Reader) frameEnd(offset int64, header frameHeader) (end int64, whole bool) {
	start := offset + FrameHeaderSize
	if header.length > uint64(r.size-start) {
		return r.size, false
	}
	return start + int64(header.length), true
}

// payload reads that of the frame from offset to end.
func (r *Reader) payload(offset, end int64) ([]byte, error) {
	length := end - offset
	frame, err := r.from(offset, length)
	if err != nil {
		return nil, err
	}
	return frame[FrameHeaderSize:length:length], nil
}

func (r *Reader) damage(reason string) error { return &DamageError{r.offset, reason} }

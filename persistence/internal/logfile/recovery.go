package logfile

import (
	"bytes"
	"errors"
)

// judge tells whether the bad frame at the reader's offset is a torn tail or damage.
// unwritten says that it looks as if some of its sectors never reached the disk.
func (r *Reader) judge(unwritten bool, reason string) error {
	if !unwritten {
		return r.damage(reason)
	}
	if !r.syncedKnown {
		if err := r.findSynced(); err != nil {
			return err
		}
	}
	if r.synced > r.offset {
		return r.damage("zeros have replaced data that was synced")
	}
	return &TornError{r.offset}
}

// findSynced believes every good header, since what it says was true even if its payload is torn.
func (r *Reader) findSynced() error {
	for offset := r.offset; ; {
		at, header, err := r.findHeader(offset)
		if err != nil {
			return err
		}
		if at == r.size {
			r.syncedKnown = true
			return nil
		}
		r.synced = max(r.synced, header.synced)
		offset, _ = r.frameEnd(at, header)
	}
}

// Skip moves past the damage or torn write that Next reported, to the next good frame or the end
// of the file, and returns the distance. Nothing after a sealing frame is good. If Skip meets an
// I/O error, Next returns it.
func (r *Reader) Skip() (lostBytes int64) {
	_, damaged := errors.AsType[*DamageError](r.stopped)
	_, torn := errors.AsType[*TornError](r.stopped)
	if !damaged && !torn {
		return 0
	}
	next := r.size
	r.stopped = nil
	if !r.sealed {
		next, r.stopped = r.findFrame()
		if r.stopped != nil {
			return 0
		}
	}
	lostBytes, r.offset = next-r.offset, next
	return lostBytes
}

// findFrame returns the offset of the next good frame, or the file's size. It never searches the
// payload of a good header, so no byte is checksummed for more than one frame.
func (r *Reader) findFrame() (int64, error) {
	for offset := r.offset; ; {
		at, header, err := r.findHeader(offset)
		if err != nil || at == r.size {
			return at, err
		}
		end, whole := r.frameEnd(at, header)
		if whole {
			payload, err := r.payload(at, end)
			if err != nil || checksum(payload) == header.checksum {
				return at, err
			}
		}
		offset = end
	}
}

// findHeader returns the first good frame header at or after offset, or the file's size for its place.
func (r *Reader) findHeader(offset int64) (int64, frameHeader, error) {
	for r.size-offset >= FrameHeaderSize {
		data, err := r.from(offset, FrameHeaderSize)
		if err != nil {
			return 0, frameHeader{}, err
		}
		distance := bytes.IndexByte(data[endMarkAt:], endMark)
		if distance < 0 {
			offset += int64(len(data) - endMarkAt)
			continue
		}
		offset += int64(distance)
		if header, ok := r.headers.decode(data[distance:], offset); ok {
			return offset, header, nil
		}
		offset++
	}
	return r.size, frameHeader{}, nil
}

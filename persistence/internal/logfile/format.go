// Package logfile is the format of one file of the log, as docs/formats.md specifies it.
// It frames payloads, reads them back, and tells a write that a crash cut short from damage.
package logfile

import (
	"encoding/binary"
	"hash/crc32"
)

// The file header. Its layout is the same in every version, so that a newer file is not taken for a damaged one.
const (
	magic         = "CELL-LOG"
	formatVersion = 1

	versionAt      = 8
	generationAt   = 12
	fileChecksumAt = 20

	// FileHeaderSize is the offset of the first frame.
	FileHeaderSize = 24
)

// The fields of a frame header.
const (
	kindAt            = 0
	lengthAt          = 1
	syncedAt          = 9
	zeroSectorsAt     = 17
	oneBitSectorsAt   = 21
	payloadChecksumAt = 25
	headerChecksumAt  = 29
	endMarkAt         = 33

	// FrameHeaderSize is the room to leave in front of a payload.
	FrameHeaderSize = 34
)

// A frame header begins and ends with a byte of several set bits. Wherever a sector's edge cuts
// it, no flipped bit can make either part look unwritten.
const (
	kindOrdinary = 'F'
	kindLast     = 'L'
	endMark      = 0xA5
)

// placeSize is the length of a generation and an offset.
const placeSize = 16

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

// FileHeader returns the bytes that begin a file. They must be synced before the file gets its name.
func FileHeader(generation uint64) []byte {
	header := binary.LittleEndian.AppendUint32([]byte(magic), formatVersion)
	header = binary.LittleEndian.AppendUint64(header, generation)
	return binary.LittleEndian.AppendUint32(header, checksum(header))
}

// Position says where a frame goes. The frame is valid nowhere else.
type Position struct {
	Generation uint64
	Offset     int64
	// Synced is how much of the file is known to be on disk. It is at most Offset.
	Synced int64
}

// FinishFrame fills in frame[:FrameHeaderSize]. The rest is the payload, which may be empty and is
// not changed. last seals the file: the log goes on in the next generation.
func FinishFrame(frame []byte, at Position, last bool) {
	header, payload := frame[:FrameHeaderSize], frame[FrameHeaderSize:]
	seed := placeChecksum(header, at.Generation, at.Offset)
	sectors := countSectors(payload, at.Offset+FrameHeaderSize)

	header[kindAt] = kindOrdinary
	if last {
		header[kindAt] = kindLast
	}
	binary.LittleEndian.PutUint64(header[lengthAt:], uint64(len(payload)))
	binary.LittleEndian.PutUint64(header[syncedAt:], uint64(at.Synced))
	binary.LittleEndian.PutUint32(header[zeroSectorsAt:], sectors.zero)
	binary.LittleEndian.PutUint32(header[oneBitSectorsAt:], sectors.oneBit)
	binary.LittleEndian.PutUint32(header[payloadChecksumAt:], checksum(payload))
	binary.LittleEndian.PutUint32(header[headerChecksumAt:], crc32.Update(seed, castagnoli, header[:headerChecksumAt]))
	header[endMarkAt] = endMark
}

// placeChecksum begins a frame header's checksum. It overwrites scratch, because a local array
// handed to crc32 would be allocated on the heap.
func placeChecksum(scratch []byte, generation uint64, offset int64) uint32 {
	binary.LittleEndian.PutUint64(scratch, generation)
	binary.LittleEndian.PutUint64(scratch[8:], uint64(offset))
	return checksum(scratch[:placeSize])
}

// frameHeader is a header whose checksum holds.
type frameHeader struct {
	last     bool
	length   uint64 // of the payload; not yet compared with the file's size
	synced   int64
	sectors  sectorCounts
	checksum uint32 // of the payload
}

// headerDecoder decodes the frame headers of one generation.
type headerDecoder struct {
	generation uint64
	scratch    [placeSize]byte
}

// decode reports whether data begins with a header that was written for this offset.
func (d *headerDecoder) decode(data []byte, offset int64) (frameHeader, bool) {
	kind, synced := data[kindAt], binary.LittleEndian.Uint64(data[syncedAt:])
	if kind != kindOrdinary && kind != kindLast || data[endMarkAt] != endMark || synced > uint64(offset) {
		return frameHeader{}, false
	}
	seed := placeChecksum(d.scratch[:], d.generation, offset)
	if crc32.Update(seed, castagnoli, data[:headerChecksumAt]) != binary.LittleEndian.Uint32(data[headerChecksumAt:]) {
		return frameHeader{}, false
	}
	return frameHeader{
		last:   kind == kindLast,
		length: binary.LittleEndian.Uint64(data[lengthAt:]),
		synced: int64(synced),
		sectors: sectorCounts{
			zero:   binary.LittleEndian.Uint32(data[zeroSectorsAt:]),
			oneBit: binary.LittleEndian.Uint32(data[oneBitSectorsAt:]),
		},
		checksum: binary.LittleEndian.Uint32(data[payloadChecksumAt:]),
	}, true
}

package logfile

import (
	"encoding/binary"
	"math/bits"
)

// sectorSize is the smallest unit that a disk writes whole or not at all. A sector that a crash
// kept from the disk reads as zeros.
const sectorSize = 512

// toSectorEdge returns the distance from offset to the first edge of a sector at or after it.
func toSectorEdge(offset int64) int { return int(-offset & (sectorSize - 1)) }

// sectorCounts describes the sectors that begin inside a payload, each as far as the payload goes.
// The sector before those holds the end of the header, and so was written if the header is good.
type sectorCounts struct {
	zero   uint32
	oneBit uint32 // sectors that a flipped bit could turn into zeros
}

func countSectors(payload []byte, offset int64) sectorCounts {
	var counts sectorCounts
	for at := toSectorEdge(offset); at < len(payload); at += sectorSize {
		switch setBits(payload[at:min(at+sectorSize, len(payload))]) {
		case 0:
			counts.zero++
		case 1:
			counts.oneBit++
		}
	}
	return counts
}

// lostSince reports whether sectors have turned into zeros, in a way that one flipped bit does not explain.
func (now sectorCounts) lostSince(written sectorCounts) bool {
	flipped := sectorCounts{zero: written.zero + 1, oneBit: written.oneBit - 1}
	return now.zero > written.zero && now != flipped
}

// setBits counts no further than it takes to tell none and one from more.
func setBits(data []byte) int {
	count := 0
	for ; len(data) >= 8 && count < 2; data = data[8:] {
		count += bits.OnesCount64(binary.LittleEndian.Uint64(data))
	}
	for ; len(data) > 0 && count < 2; data = data[1:] {
		count += bits.OnesCount8(data[0])
	}
	return count
}

// headerUnwritten reports whether either sector of a frame header is zeros from the header on.
// data begins at the header, and reaches the end of its last sector or of the file.
func headerUnwritten(data []byte, offset int64) bool {
	for at := 0; at < FrameHeaderSize; {
		end := min(at+1+toSectorEdge(offset+int64(at)+1), len(data))
		if setBits(data[at:end]) == 0 {
			return true
		}
		at = end
	}
	return false
}

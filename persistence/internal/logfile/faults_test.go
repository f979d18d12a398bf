package logfile

import (
	"bytes"
	"slices"
	"testing"
)

func mixedSample() *sample {
	return newSample().add(text(40), nil).sync().add(text(700), sparse(1100, map[int]byte{600: 0x11}), text(1))
}

func TestEveryTruncationIsATornTail(t *testing.T) {
	s := mixedSample().addFrame(text(9), true)
	for size := range len(s.data) {
		before, start := s.frameAt(size)
		want := tornAt(start)
		if size < FileHeaderSize {
			want = damagedAt(0)
		} else if size == start {
			want = endAt(start)
		}
		r := open(t, s.data[:size])
		expect(t, r, s.payloads[:before], want, "size", size)
		if r.Sealed() {
			t.Fatalf("sealed at size %d", size)
		}
	}
}

// flipEveryBit flips each bit from an offset on, and expects to lose its frame and no other.
func flipEveryBit(t *testing.T, s *sample, from int) {
	t.Helper()
	for bit := from * 8; bit < len(s.data)*8; bit++ {
		s.data[bit/8] ^= 1 << (bit % 8)
		before, start := s.frameAt(bit / 8)
		r := open(t, s.data)
		expect(t, r, s.payloads[:before], damagedAt(start), "bit", bit)
		resume := before + min(start, 1) // the file header has no payload to lose
		end := append(s.starts, len(s.data))[resume]
		if lost := r.Skip(); lost != int64(end-start) {
			t.Fatalf("bit %d: lost %d bytes, want %d", bit, lost, end-start)
		}
		expect(t, r, s.payloads[resume:], endAt(len(s.data)), "after bit", bit)
		s.data[bit/8] ^= 1 << (bit % 8)
	}
}

func TestEveryFlippedBitIsDamage(t *testing.T) {
	flipEveryBit(t, mixedSample(), 0)
}

func TestFlippedBitInASealingFrameIsDamage(t *testing.T) {
	flipEveryBit(t, newSample().addFrame(text(20), true), 0)
}

func TestFlippedBitThatLeavesASectorOfZerosIsDamage(t *testing.T) {
	flipEveryBit(t, newSample().add(sparse(3*sectorSize, map[int]byte{0: 1, 600: 0x10, 3*sectorSize - 1: 0x80})), 0)
}

func TestFlippedBitInAHeaderThatSpansSectorsIsDamage(t *testing.T) {
	for start := sectorSize - FrameHeaderSize - 2; start <= sectorSize; start++ {
		for _, payload := range [][]byte{nil, {0, 0}, {0, 1}} {
			flipEveryBit(t, newSample().padTo(start).add(payload), start)
		}
	}
}

// loseSectors returns the file with each sector of the set zeroed from an offset on, and the
// first byte that this changed, or -1.
func loseSectors(data []byte, set, from int) (crashed []byte, firstChange int) {
	crashed, firstChange = bytes.Clone(data), -1
	for at := len(data) - 1; at >= from; at-- {
		if set>>(at/sectorSize)&1 == 1 && data[at] != 0 {
			crashed[at], firstChange = 0, at
		}
	}
	return crashed, firstChange
}

func sectorSubsets(s *sample) int { return 1 << ((len(s.data) + sectorSize - 1) / sectorSize) }

func TestEverySubsetOfLostSectorsIsATornTail(t *testing.T) {
	for start := sectorSize - FrameHeaderSize - 2; start <= sectorSize+1; start++ {
		s := newSample().padTo(start).sync()
		s.add(text(600), nil, sparse(1500, map[int]byte{900: 3, 1499: '\n'}), text(30)).addFrame(nil, true)
		// A sector may also have reached the disk between two writes, and hold only the earlier.
		for _, from := range s.starts[1:] {
			for set := range sectorSubsets(s) {
				crashed, firstChange := loseSectors(s.data, set, from)
				if firstChange >= 0 {
					before, torn := s.frameAt(firstChange)
					expect(t, open(t, crashed), s.payloads[:before], tornAt(torn), "start", start, "from", from, "set", set)
				}
			}
		}
	}
}

func TestEverySubsetOfZeroedSectorsThatWereSyncedIsDamage(t *testing.T) {
	s := mixedSample().padTo(6 * sectorSize)
	subsets := sectorSubsets(s)
	s.sync().add(nil)
	for set := range subsets {
		if zeroed, firstChange := loseSectors(s.data, set, 0); firstChange >= 0 {
			before, start := s.frameAt(firstChange)
			expect(t, open(t, zeroed), s.payloads[:before], damagedAt(start), "set", set)
		}
	}
}

func TestLostSectorBesideSectorsOfOneBitIsATornTail(t *testing.T) {
	s := newSample().add(sparse(4*sectorSize, map[int]byte{600: 1, 1100: 1, 1600: 3}))
	for _, set := range []int{0b1000, 0b0110, 0b1010} {
		crashed, _ := loseSectors(s.data, set, 0)
		expect(t, open(t, crashed), nil, tornAt(FileHeaderSize), "set", set)
	}
}

func TestTornFrameStillTellsHowFarTheFileWasSynced(t *testing.T) {
	s := newSample().add(text(1200)).sync().add(text(100))
	zeroed, _ := loseSectors(s.data, 0b10, 0)
	expect(t, open(t, zeroed[:len(zeroed)-1]), nil, damagedAt(FileHeaderSize))
}

func TestZerosAfterTheFramesAreATornTail(t *testing.T) {
	s := mixedSample()
	for _, count := range []int{1, FrameHeaderSize, 3 * readAhead} {
		expect(t, open(t, slices.Concat(s.data, make([]byte, count))), s.payloads, tornAt(len(s.data)), count)
	}
}

func TestZeroedHeaderInAWrittenSectorIsDamage(t *testing.T) {
	s := newSample().add(text(100))
	clear(s.data[FileHeaderSize:][:FrameHeaderSize])
	expect(t, open(t, s.data), nil, damagedAt(FileHeaderSize))
}

func TestAnythingAfterTheSealIsDamage(t *testing.T) {
	s := mixedSample().addFrame(nil, true)
	sealed, payloads := s.data, s.payloads
	for _, extra := range [][]byte{{0}, make([]byte, 2*sectorSize), s.add(text(5)).data[len(sealed):]} {
		r := open(t, slices.Concat(sealed, extra))
		expect(t, r, payloads, damagedAt(len(sealed)))
		if lost := r.Skip(); lost != int64(len(extra)) || !r.Sealed() {
			t.Errorf("lost %d bytes of %d, sealed: %v", lost, len(extra), r.Sealed())
		}
		expect(t, r, nil, endAt(len(sealed)+len(extra)))
	}
}

func TestFrameInsideAValueIsNotTakenForOne(t *testing.T) {
	stored := newSample().add(text(10)).sync().add(text(10)).data
	s := newSample().padTo(sectorSize - FrameHeaderSize).add(stored)
	clear(s.data[s.starts[1]:sectorSize])
	r := open(t, s.data)
	expect(t, r, s.payloads[:1], tornAt(s.starts[1]))
	r.Skip()
	expect(t, r, nil, endAt(len(s.data)))
}

func TestFrameOfAnotherGenerationIsDamage(t *testing.T) {
	s := newSample().add(text(10))
	FinishFrame(s.data[FileHeaderSize:], Position{Generation: testGeneration - 1, Offset: FileHeaderSize}, false)
	expect(t, open(t, s.data), nil, damagedAt(FileHeaderSize))
}

package seen

import "math/bits"

// An entry is a fingerprint above a tag.
//
// A fingerprint is a 1 above the bits of a hash that come after those which chose its block and bucket. A split uses up
// the lowest of them, so fingerprints differ in length, and the 1 tells where each ends.
type entry uint64

const (
	tagBits = 4
	// noBits is the fingerprint that matches everything.
	noBits = 1

	// Widths are in bytes.
	minWidth, maxWidth = 3, 8

	// marginBits are what a fingerprint has beyond the error rate's own. A lookup meets 16 entries, which costs four bits.
	// Each doubling within a window leaves shorter fingerprints behind, which add as many errors again. Five bits cover 2^30 times.
	marginBits = 9
)

func newEntry(fingerprint uint64, t tag) entry { return entry(fingerprint<<tagBits) | entry(t) }

func (e entry) tag() tag            { return tag(e % maxCohorts) }
func (e entry) fingerprint() uint64 { return uint64(e) >> tagBits }

// width is the fewest bytes that hold the entry.
func (e entry) width() uint8 { return uint8((bits.Len64(uint64(e)) + 7) / 8) }

// matches is true if rest and the fingerprint first differ no lower than at its leading 1.
func (e entry) matches(rest uint64) bool {
	difference := e.fingerprint() ^ rest
	return difference^(difference-1) >= e.fingerprint()
}

// fingerprintBits is how much of a hash an entry has room for.
func fingerprintBits(width uint8) uint { return 8*uint(width) - tagBits - 1 }

// fingerprint takes as many of rest's low bits as fit.
func fingerprint(rest uint64, width uint8) uint64 {
	end := uint64(1) << fingerprintBits(width)
	return end | rest&(end-1)
}

// widthFor is the narrowest entry that holds an error rate.
func widthFor(errorRate float64) uint8 {
	width := uint8(minWidth)
	for width < maxWidth && errorRate*float64(uint64(1)<<(fingerprintBits(width)-marginBits)) < 1 {
		width++
	}
	return width
}

// appendEntry writes it in little-endian order.
func appendEntry(dst []byte, e entry, width uint8) []byte {
	for range width {
		dst = append(dst, byte(e))
		e >>= 8
	}
	return dst
}

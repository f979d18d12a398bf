// Package subsequence finds the longest common subsequence of two strings, and of several the one that Redis does.
package subsequence

// MaxCells bounds the work, as Redis's 512 MB do for its four bytes a cell. Here a cell takes one bit.
const MaxCells = 1 << 27

// cellsPerStep take about a millisecond.
const cellsPerStep = 1 << 19

// Cells measures the work for strings of two lengths.
func Cells(a, b int) int64 { return int64(a+1) * int64(b+1) }

// A Match is a piece of the subsequence that is unbroken in both strings, and where it starts in each.
type Match struct{ InA, InB, Length int }

// Longest returns the pieces of the subsequence, the last one first. The strings must not take more than
// [MaxCells]. It calls pause between the steps of long work.
func Longest(a, b []byte, pause func()) (matches []Match) {
	if len(a) == 0 || len(b) == 0 {
		return nil
	}
	needsB := compare(a, b, pause)
	for i, j := len(a)-1, len(b)-1; i >= 0 && j >= 0; {
		length := 0
		for length <= min(i, j) && a[i-length] == b[j-length] {
			length++
		}
		switch cell := i*len(b) + j; {
		case length > 0:
			i, j = i-length, j-length
			matches = append(matches, Match{InA: i + 1, InB: j + 1, Length: length})
		case needsB[cell/8]&(1<<(cell%8)) != 0:
			i--
		default:
			j--
		}
	}
	return matches
}

// compare returns a bit for each i and j. Where a[i] and b[j] differ, it is set if
// the subsequence of a[:i+1] and b[:j+1] would be shorter without b[j].
func compare(a, b []byte, pause func()) (needsB []byte) {
	needsB = make([]byte, len(a)*len(b)/8+1)
	// The shorter string has at most the root of MaxCells bytes, so 16 bits hold any length.
	lengths := make([]uint16, len(b))
	var cell uint
	for _, fromA := range a {
		var left, diagonal uint16
		for j, fromB := range b {
			above := lengths[j]
			switch {
			case fromA == fromB:
				left = diagonal + 1
			case above > left:
				left = above
				needsB[cell/8] |= 1 << (cell % 8)
			}
			lengths[j], diagonal = left, above
			cell++
			if cell%cellsPerStep == 0 {
				pause()
			}
		}
	}
	return needsB
}

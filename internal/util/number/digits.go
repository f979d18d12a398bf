package number

import (
	"encoding/binary"
	"math/bits"
	"strconv"
)

// AppendInt is [strconv.AppendInt] in base 10, at a third of its cost: a
// limiter's reply and its effect are mostly digits. It may overwrite bytes
// between the length and the capacity of what it returns.
func AppendInt(dst []byte, n int64) []byte {
	const group = 1e8
	switch {
	case uint64(n) < 10:
		return append(dst, '0'+byte(n))
	case n < 0:
		return strconv.AppendInt(dst, n, 10)
	case n < group:
		digits := eightDigits(uint64(n))
		zeros := bits.TrailingZeros64(digits) / 8
		return appendDigits(dst, digits>>(8*zeros&63), 8-zeros)
	}
	return appendDigits(AppendInt(dst, n/group), eightDigits(uint64(n%group)), 8)
}

func appendDigits(dst []byte, digits uint64, count int) []byte {
	end := len(dst) + count
	return binary.LittleEndian.AppendUint64(dst, digits|0x3030303030303030)[:end]
}

// eightDigits puts each digit of n in a byte, the first in the lowest. It splits
// n in two, both halves at once in two again, and then all four.
func eightDigits(n uint64) uint64 {
	fours := n/10000 | n%10000<<32
	hundreds := fours * 10486 >> 20 & 0x0000007f0000007f // x*10486>>20 is x/100, below 10,000
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000f000f000f000f // x*103>>10 is x/10, below 100
	return tens | (twos-10*tens)<<8
}

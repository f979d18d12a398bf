// Package slot maps keys to the slots of Redis Cluster, and has sets of slots.
package slot

import "bytes"

// Count is the number of slots.
const Count = 16384

// Of returns a key's slot.
func Of(key []byte) int { return int(checksum(Tag(key)) % Count) }

// Tag returns the part of a key that decides its slot: what stands between its first {
// and the next }, or the whole key if there is nothing.
func Tag(key []byte) []byte {
	start := bytes.IndexByte(key, '{') + 1
	if start == 0 {
		return key
	}
	if length := bytes.IndexByte(key[start:], '}'); length > 0 {
		return key[start : start+length]
	}
	return key
}

// remainders[n][b] is the checksum of the byte b followed by n zeros.
var remainders = func() (tables [8][256]uint16) {
	const polynomial = 0x1021
	for b := range 256 {
		sum := uint16(b) << 8
		for n := range tables {
			for range 8 {
				sum = sum<<1 ^ sum>>15*polynomial
			}
			tables[n][b] = sum
		}
	}
	return tables
}()

// checksum is CRC-16/XMODEM. It takes eight bytes at a time, since then six of the lookups need not wait for the last sum.
func checksum(data []byte) (sum uint16) {
	t := &remainders
	for ; len(data) >= 8; data = data[8:] {
		independent := t[5][data[2]] ^ t[4][data[3]] ^ t[3][data[4]] ^ t[2][data[5]] ^ t[1][data[6]] ^ t[0][data[7]]
		sum = independent ^ t[7][data[0]^byte(sum>>8)] ^ t[6][data[1]^byte(sum)]
	}
	for ; len(data) >= 2; data = data[2:] {
		sum = t[1][data[0]^byte(sum>>8)] ^ t[0][data[1]^byte(sum)]
	}
	if len(data) == 1 {
		sum = sum<<8 ^ t[0][data[0]^byte(sum>>8)]
	}
	return sum
}

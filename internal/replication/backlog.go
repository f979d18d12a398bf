package replication

const (
	blockSize = 64 << 10
	// A few blocks are reused, so that a steady stream makes no garbage.
	maxSpareBlocks = 32
)

// A backlog is the recent part of the stream, held once for all replicas.
// Offsets count the stream's bytes from 0.
type backlog struct {
	blocks     [][]byte // all full but the last
	start, end int64
	spare      [][]byte
}

func newBacklog(offset int64) *backlog {
	return &backlog{blocks: [][]byte{make([]byte, 0, blockSize)}, start: offset, end: offset}
}

func (b *backlog) append(data []byte) {
	b.end += int64(len(data))
	for {
		last := &b.blocks[len(b.blocks)-1]
		fits := min(len(data), blockSize-len(*last))
		*last, data = append(*last, data[:fits]...), data[fits:]
		if len(data) == 0 {
			return
		}
		b.blocks = append(b.blocks, b.newBlock())
	}
}

func (b *backlog) newBlock() []byte {
	if last := len(b.spare) - 1; last >= 0 {
		block := b.spare[last]
		b.spare = b.spare[:last]
		return block[:0]
	}
	return make([]byte, 0, blockSize)
}

func (b *backlog) has(offset int64) bool { return b.start <= offset && offset <= b.end }

// read adds pieces of the stream from offset on, up to the capacity of pieces.
// They stay as they are while trim is told that they are shared.
func (b *backlog) read(pieces [][]byte, offset int64) (_ [][]byte, end int64) {
	for offset < b.end && len(pieces) < cap(pieces) {
		at := offset - b.start
		piece := b.blocks[at/blockSize][at%blockSize:]
		pieces, offset = append(pieces, piece), offset+int64(len(piece))
	}
	return pieces, offset
}

// trim lets go of the blocks that end before offset. Those from shared on may still be read, and are not reused.
func (b *backlog) trim(offset, shared int64) {
	for len(b.blocks) > 1 && b.start+blockSize <= offset {
		if len(b.spare) < maxSpareBlocks && b.start+blockSize <= shared {
			b.spare = append(b.spare, b.blocks[0])
		}
		b.blocks[0], b.blocks = nil, b.blocks[1:]
		b.start += blockSize
	}
}

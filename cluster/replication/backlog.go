package replication

// A backlog is the end of the stream.
//
// Redis 6.2 has a ring of fixed size, and a further copy for each replica of what it has yet to be
// sent. Here, as in Redis 7, there is one copy: a queue of blocks, in which a replica is only an
// offset. Blocks leave once they are beyond repl-backlog-size and no replica needs them.
//
//	blocks   | full | full | full | half   |
//	         ^ start    ^ a replica   ^ end
type backlog struct {
	blocks     [][]byte
	start, end int64
	spare      [][]byte // to be used again
}

const (
	blockSize = 16 << 10 // bytes
	maxSpare  = 64       // blocks
)

func newBacklog(offset int64) *backlog { return &backlog{start: offset, end: offset} }

func (b *backlog) add(stream []byte) {
	for len(stream) > 0 {
		if (b.end-b.start)%blockSize == 0 {
			b.blocks = append(b.blocks, b.newBlock())
		}
		last := &b.blocks[len(b.blocks)-1]
		n := min(len(stream), blockSize-len(*last))
		*last, stream, b.end = append(*last, stream[:n]...), stream[n:], b.end+int64(n)
	}
}

func (b *backlog) newBlock() (block []byte) {
	if last := len(b.spare) - 1; last >= 0 {
		block, b.spare = b.spare[last], b.spare[:last]
		return block
	}
	return make([]byte, 0, blockSize)
}

func (b *backlog) reaches(offset int64) bool { return b.start <= offset && offset <= b.end }

// read appends up to limit bytes of the stream, from an offset that it reaches.
func (b *backlog) read(to []byte, offset int64, limit int) []byte {
	for at, end := int(offset-b.start), int(min(offset+int64(limit), b.end)-b.start); at < end; {
		part := b.blocks[at/blockSize][at%blockSize:]
		part = part[:min(len(part), end-at)]
		to, at = append(to, part...), at+len(part)
	}
	return to
}

// trim drops the blocks that lie wholly before an offset.
func (b *backlog) trim(offset int64) {
	for b.start+blockSize <= min(offset, b.end) {
		if len(b.spare) < maxSpare {
			b.spare = append(b.spare, b.blocks[0][:0])
		}
		b.blocks[0], b.blocks, b.start = nil, b.blocks[1:], b.start+blockSize
	}
}

// size is the bytes of memory that it holds.
func (b *backlog) size() int { return (len(b.blocks) + len(b.spare)) * blockSize }

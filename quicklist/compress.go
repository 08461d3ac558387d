package quicklist

import (
	"slices"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/lzf"
	"github.com/redglass/redglass/ziplist"
)

// A compressed node's data is this header and then the LZF bytes.
type packedHeader struct{ plainSize, packedSize uint32 }

const (
	packedHeaderSize = 8
	minPackedSaving  = 8       // bytes; for less, a node stays plain
	minSizeToPack    = 48      // bytes
	maxSizeToPack    = 1 << 20 // bytes; bounds the buffer, and the pause
)

func (l List) packedHeader(n node) *packedHeader { return arena.At[packedHeader](l.env.mem, n.data) }

// plainSize is the size of n's ziplist, whether or not it is compressed.
func (l List) plainSize(n node) int {
	if n.compressed {
		return int(l.packedHeader(n).plainSize)
	}
	return len(l.view(n))
}

// view returns n's ziplist for reading, in the shared buffer if it has to.
func (l List) view(n node) ziplist.Ziplist {
	if !n.compressed {
		return ziplist.At(l.env.mem, &n.data).View()
	}
	plain := l.env.borrowBuffer(l.plainSize(n))
	l.unpack(n, plain)
	return plain
}

// edit makes n plain, and returns its ziplist for changing.
func (l List) edit(n node) ziplist.Editor {
	if n.compressed {
		plain := l.env.mem.Alloc(l.plainSize(n))
		l.unpack(n, l.env.mem.Bytes(plain)[:l.plainSize(n)])
		l.env.mem.Free(n.data)
		n.data, n.compressed = plain, false
	}
	return ziplist.At(l.env.mem, &n.data)
}

func (l List) packed(n node) []byte {
	return l.env.mem.Bytes(n.data)[packedHeaderSize:][:l.packedHeader(n).packedSize]
}

func (l List) unpack(n node, plain []byte) {
	if err := lzf.Decompress(plain, l.packed(n)); err != nil {
		panic("quicklist: a compressed node is damaged: " + err.Error())
	}
}

// compressIfInner compresses n if it is further than Depth from both ends, and
// if that saves anything.
func (l List) compressIfInner(n node) {
	if l.env.Depth == 0 || n.compressed || !l.isInner(n) {
		return
	}
	plain := l.view(n)
	if len(plain) < minSizeToPack || len(plain) > maxSizeToPack {
		return
	}
	// With room for all of it now, reading the node will never allocate: a forked child must not.
	packed := l.env.borrowBuffer(len(plain))[:len(plain)-packedHeaderSize-minPackedSaving]
	size, ok := l.env.compressor.Compress(packed, plain)
	if !ok {
		return
	}
	l.env.mem.Free(n.data)
	n.data, n.compressed = l.env.mem.Alloc(packedHeaderSize+size), true
	*l.packedHeader(n) = packedHeader{uint32(len(plain)), uint32(size)}
	copy(l.env.mem.Bytes(n.data)[packedHeaderSize:], packed[:size])
}

func (l List) isInner(n node) bool {
	left, right := n, n
	for range l.env.Depth {
		if left.prev == arena.Nil || right.next == arena.Nil {
			return false
		}
		left, right = l.node(left.prev), l.node(right.next)
	}
	return true
}

// settleEnds runs when nodes have come or gone. It unpacks those that are now
// within Depth of an end, and compresses the one that was pushed beyond it.
func (l List) settleEnds() {
	if l.env.Depth == 0 {
		return
	}
	left, right := l.head, l.tail
	for depth := 0; depth < l.env.Depth && left != arena.Nil; depth++ {
		l.edit(l.node(left))
		l.edit(l.node(right))
		left, right = l.node(left).next, l.node(right).prev
	}
	if left != arena.Nil {
		l.compressIfInner(l.node(left))
		l.compressIfInner(l.node(right))
	}
}

func (env *Env) borrowBuffer(size int) []byte {
	env.buffer = slices.Grow(env.buffer[:0], size)
	return env.buffer[:size]
}

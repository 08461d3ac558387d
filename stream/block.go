package stream

import (
	"encoding/binary"
	"math/bits"
	"sort"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/scalar"
)

// A Block is a run of entries in one allocation. It is laid out as a database lays out a page:
// entries grow from the front, and from the back a *slot* for each, which says where it starts.
//
//	+--------+-------+---------+---------+-- ... --+--------+--------+
//	| header | names | entry 0 | entry 1 |  room   | slot 1 | slot 0 |
//	+--------+-------+---------+---------+-- ... --+--------+--------+
//
// The slots allow a binary search, and a walk backwards. Redis's block is a listpack, which it
// must go through from one end.
//
// Neighbours in a log are much alike, and a block saves on that in two ways. An ID is held as its
// distance from the first, the *base*. And the first entry's names are held once, for every entry
// that has the same ones:
//
//	with the shared names   | ms | seq | value | value | ...
//	with names of its own   | ms | seq | how many | name | value | name | value | ...
//
// The numbers are varints. ms is counted from the base's, and so is seq while ms is 0. For the
// strings see entry.go. Say that 1000-5 has temp=21, 1000-6 has temp=22 and 1003-0 has door=ajar:
//
//	names     04 "temp"
//	entries   00 00 F1 15    00 01 F1 16    03 00 01 04 "door" 04 "ajar"
//	slots     8<<2           4<<2 | shares  0<<2 | shares
type Block struct {
	*blockHeader
	ref   arena.Ref
	bytes []byte // the whole allocation
}

type blockHeader struct {
	base        ID
	count, live uint32 // entries: with the tombstones, and without
	head        uint32 // how many tombstones it starts with
	nameCount   uint32
	start, end  uint32 // of the entries, in bytes
	weight      uint32 // what Redis's block would take; see weight.go
}

// A slot is an entry's offset from the first entry, in bytes, shifted left to make room for two flags.
type slot uint32

const (
	tombstone slot = 1 << iota
	sharesNames

	flagBits        = 2
	maxOffset       = 1 << (32 - flagBits)
	slotSize        = 4
	blockHeaderSize = 44 // its struct's, less the padding
)

func (s Stream) block(ref arena.Ref) Block {
	bytes := s.env.mem.Bytes(ref)
	return Block{arena.View[blockHeader](bytes), ref, bytes}
}

func (b Block) len() int  { return int(b.count) }
func (b Block) used() int { return int(b.end) + b.len()*slotSize }

func (b Block) slot(i int) *slot { return arena.View[slot](b.bytes[len(b.bytes)-(i+1)*slotSize:]) }

func (b Block) offset(i int) uint32 { return b.start + uint32(*b.slot(i)>>flagBits) }

func (b Block) isTombstone(i int) bool { return *b.slot(i)&tombstone != 0 }

func (b Block) names() []byte { return b.bytes[blockHeaderSize:b.start] }

func (b Block) advanceHead() {
	for b.head < b.count && b.isTombstone(int(b.head)) {
		b.head++
	}
}

// read returns an entry's ID, and the bytes from there on.
func (b Block) read(i int) (id ID, rest []byte) {
	rest = b.bytes[b.offset(i):]
	id.Ms, rest = readNumber(rest)
	id.Seq, rest = readNumber(rest)
	if id.Ms == 0 {
		id.Seq += b.base.Seq
	}
	id.Ms += b.base.Ms
	return id, rest
}

// distance is what read turns back into id.
func (b Block) distance(id ID) (ms, seq uint64) {
	if id.Ms == b.base.Ms {
		return 0, id.Seq - b.base.Seq
	}
	return id.Ms - b.base.Ms, id.Seq
}

func (b Block) id(i int) ID {
	id, _ := b.read(i)
	return id
}

func (b Block) lastID() ID { return b.id(b.len() - 1) }

func (b Block) entry(i int) Entry {
	id, rest := b.read(i)
	if *b.slot(i)&sharesNames != 0 {
		return Entry{id, int(b.nameCount), b.names(), rest}
	}
	count, rest := readNumber(rest)
	return Entry{id, int(count), nil, rest}
}

// search returns the place of the first entry from the head on whose ID is at least id.
func (b Block) search(id ID) int {
	head := int(b.head)
	if !b.base.Less(id) {
		return head
	}
	b.prefetchProbes()
	return head + sort.Search(b.len()-head, func(i int) bool { return !b.id(head + i).Less(id) })
}

// prefetchProbes asks at once for the entries that the first four steps of a search may read. In a
// block that is not in the CPU's cache, each step would otherwise wait for the one before.
func (b Block) prefetchProbes() {
	const probes = 16
	for i := 1; i < probes && b.len() > probes; i++ {
		arena.PrefetchAt(&b.bytes[b.offset(i*b.len()/probes)])
	}
}

// searchAbove is search for an ID that is higher.
func (b Block) searchAbove(id ID) int {
	if next, ok := id.Next(); ok && id.Less(b.lastID()) {
		return b.search(next)
	}
	return b.len()
}

func (b Block) hasNames(names column) bool {
	if names.len() != int(b.nameCount) {
		return false
	}
	rest := b.names()
	for wanted := range names.all {
		var name scalar.Value
		if name, rest = readString(rest); !name.Equal(wanted) {
			return false
		}
	}
	return true
}

// entrySize is the bytes that put will take, with the slot.
func (b Block) entrySize(id ID, strings column, flags slot) int {
	ms, seq := b.distance(id)
	size := numberSize(ms) + numberSize(seq) + strings.size() + slotSize
	if flags&sharesNames == 0 {
		size += numberSize(uint64(strings.len() / 2))
	}
	return size
}

// put writes an entry for which there is room.
func (b Block) put(id ID, strings column, flags slot) {
	ms, seq := b.distance(id)
	out := binary.AppendUvarint(binary.AppendUvarint(b.bytes[:b.end], ms), seq)
	if flags&sharesNames == 0 {
		out = binary.AppendUvarint(out, uint64(strings.len()/2))
	}
	*b.slot(b.len()) = slot(b.end-b.start)<<flagBits | flags
	b.end = uint32(len(strings.appendTo(out)))
	b.count++
	b.weight += b.entryWeight(id, strings.len(), flags) + strings.weight()
}

// pop takes back the last entry, which is a tombstone.
func (b Block) pop() {
	b.weight -= b.weighEntry(b.len() - 1)
	b.count--
	b.end, b.head = b.offset(b.len()), min(b.head, b.count)
}

// numberSize is the bytes of a varint, which holds seven bits in each.
func numberSize(n uint64) int { return (bits.Len64(n|1) + 6) / 7 }

func readNumber(b []byte) (n uint64, rest []byte) {
	n, size := binary.Uvarint(b)
	return n, b[size:]
}

// Base is the ID of the block's first entry, which may be a tombstone.
func (b Block) Base() ID { return b.base }

// Counts returns the number of entries, of tombstones and of shared names.
func (b Block) Counts() (live, tombstones, names int) {
	return int(b.live), int(b.count - b.live), int(b.nameCount)
}

// Names yields the shared names.
func (b Block) Names(yield func(scalar.Value) bool) {
	for rest := b.names(); len(rest) > 0; {
		var name scalar.Value
		if name, rest = readString(rest); !yield(name) {
			return
		}
	}
}

// Entries yields every entry, and whether it is a tombstone.
func (b Block) Entries(yield func(Entry, bool) bool) {
	for i := 0; i < b.len() && yield(b.entry(i), b.isTombstone(i)); {
		i++
	}
}

package rdb

import (
	"bufio"
	"io"
	"math"
	"slices"

	"github.com/redglass/redglass/evict"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/value"
)

// A Writer writes snapshots and DUMP payloads. It has all its memory from the start, and
// takes no lock, so a forked child may use it.
type Writer struct {
	Compress bool // rdbcompression
	Checksum bool // rdbchecksum

	Libraries []string // the code of each library of functions
	NoKeys    bool     // a snapshot has only those
	ForValkey bool     // which has a format of its own for the deadlines of fields

	ks *keyspace.Keyspace
	encoder
}

// NewWriter returns a Writer of a keyspace's data.
func NewWriter(ks *keyspace.Keyspace) *Writer {
	return &Writer{ks: ks, encoder: encoder{out: bufio.NewWriterSize(nil, 128<<10)}}
}

// Snapshot writes a whole file. It calls keyDone after each key.
func (w *Writer) Snapshot(to io.Writer, facts []Fact, keyDone func()) error {
	w.start(to, w.Compress)
	switch {
	case !slices.ContainsFunc(w.ks.DBs(), func(db *keyspace.DB) bool { return db.TimedHashes() > 0 }):
		w.text(redisMagic + "0011") // writtenVersion
	case w.ForValkey:
		w.text(valkeyMagic + "080") // valkeyVersion
	default:
		w.text(redisMagic + "0012") // timedVersion
	}
	for _, fact := range facts {
		w.byte(opAux)
		w.length(len(fact.Name))
		w.text(fact.Name)
		w.length(len(fact.Value))
		w.text(fact.Value)
	}
	w.libraries(w.Libraries)
	for _, db := range w.ks.DBs() {
		if db.Len() == 0 || w.NoKeys {
			continue
		}
		volatile, _ := db.Volatile()
		w.byte(opSelectDB)
		w.length(db.ID())
		w.byte(opResizeDB)
		w.length(db.Len())
		w.length(volatile)
		db.Snapshot(func(k keyspace.Key) bool {
			w.key(k)
			keyDone()
			return w.sink.err == nil
		})
	}
	w.byte(opEOF)
	return w.finish(w.Checksum)
}

func (w *Writer) text(s string) { _, _ = w.out.WriteString(s) }

// Dump writes the payload of DUMP: a value with no key, the version and a checksum.
func (w *Writer) Dump(to io.Writer, o value.Object) error {
	w.start(to, w.Compress)
	w.byte(typeOf(o))
	w.object(o)
	if o.Timed() {
		return w.finishPayload(timedVersion)
	}
	return w.finishPayload(writtenVersion)
}

func (w *Writer) finishPayload(version byte) error {
	w.byte(version)
	w.byte(0)
	return w.finish(true)
}

func (w *Writer) key(k keyspace.Key) {
	if deadline := k.Deadline(); deadline != keyspace.NoDeadline {
		w.byte(opDeadline)
		w.uint64(uint64(deadline))
	}
	history := w.ks.History(k)
	if history.Idle != evict.Unknown {
		w.byte(opIdle)
		w.length(history.Idle)
	}
	if history.Frequency != evict.Unknown {
		w.byte(opFreq)
		w.byte(byte(history.Frequency))
	}
	o := k.Object()
	if w.ForValkey && o.Timed() {
		w.valkeyTimedHash(k.Name(), w.ks.Values.Hash(o))
		return
	}
	w.byte(typeOf(o))
	w.string(k.Name())
	w.object(o)
}

func typeOf(o value.Object) byte {
	switch t, e := o.Type(), o.Encoding(); {
	case t == value.TypeString:
		return typeString
	case t == value.TypeList:
		return typeQuicklist
	case t == value.TypeStream:
		return typeStream3
	case t == value.TypeBloom:
		return typeModule
	case o.Timed():
		return typeHashTimed
	case e == value.Intset:
		return typeSetIntset
	case t == value.TypeSet:
		return typeSet
	case e == value.Hashtable:
		return typeHash
	case t == value.TypeHash:
		return typeHashZiplist
	case e == value.Skiplist:
		return typeZSet2
	}
	return typeZSetZiplist
}

func (w *Writer) object(o value.Object) {
	switch values := w.ks.Values; o.Encoding() {
	case value.Int, value.Embstr, value.Raw:
		w.value(values.String(o).Value())
	case value.Ziplist, value.Intset:
		w.packedValue(values.Collection(o).Packed())
	case value.Quicklist:
		w.length(values.List(o).NodeCount())
		for held, plainSize := range values.List(o).Nodes {
			if len(held) < plainSize { // it is in LZF already
				w.lzfHead(len(held), plainSize)
				w.bytes(held)
			} else {
				w.packedValue(held)
			}
		}
	case value.Hashtable:
		w.length(values.Collection(o).Len())
		for member, v := range values.Collection(o).All() {
			w.value(member)
			if o.Type() == value.TypeHash {
				w.value(v)
			}
		}
	case value.Blocks:
		w.stream(o)
	case value.Layers:
		w.bloom(values.Bloom(o))
	case value.TimedZiplist, value.TimedHashtable:
		w.timedHash(values.Hash(o))
	case value.Skiplist:
		// From the highest down, so that the reader inserts each at the head, with no search.
		z := values.ZSet(o)
		w.length(z.Len())
		for member, score := range z.Range(0, z.Len(), true) {
			w.value(member)
			w.uint64(math.Float64bits(value.Score(score)))
		}
	}
}

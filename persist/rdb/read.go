package rdb

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/redglass/redglass/evict"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/value"
)

// IsSnapshot reports whether a file that starts with these bytes starts with a snapshot.
func IsSnapshot(start []byte) bool {
	return bytes.HasPrefix(start, []byte(redisMagic)) || bytes.HasPrefix(start, []byte(valkeyMagic))
}

// A Reader reads one snapshot. Its errors are those of the disk, or a *disk.Fault.
type Reader struct {
	// Facts are those that come before any data.
	Facts   []Fact
	Version int

	objectReader
	next byte // the first byte of the record that is to be read

	options  LoadOptions
	ks       *keyspace.Keyspace
	db       *keyspace.DB
	reserved int64 // keys, in all the databases
	deadline int64 // of the next key
	history  evict.History

	prefetcher *keyspace.Prefetcher
	batch      [batchSize]arrival
	waiting    int    // in the batch
	kept       []byte // holds their names and drafts
}

// An arrival is a key that has been read, but is not yet in its database.
type arrival struct {
	name     []byte
	draft    value.Object
	deadline int64
	history  evict.History
	offset   int64
}

// NewReader reads a snapshot's header and its Facts.
func NewReader(in *disk.Reader) (*Reader, error) {
	r := &Reader{}
	r.in, r.summed = in, in.Offset()
	r.header()
	const maxFacts = 100 // Redis 6.2 keeps a script in each
	for r.nextRecord(); r.next == opAux && r.err == nil; r.nextRecord() {
		if fact := (Fact{string(r.string()), string(r.string())}); len(r.Facts) < maxFacts {
			r.Facts = append(r.Facts, fact)
		}
	}
	return r, r.err
}

func (r *Reader) header() {
	header := string(r.bytes(headerSize))
	digits, isRedis := strings.CutPrefix(header, redisMagic)
	version, err := strconv.ParseUint(strings.TrimPrefix(digits, valkeyMagic), 10, 16)
	r.Version, r.valkey = int(version), !isRedis
	switch {
	case err != nil || version == 0 || !IsSnapshot([]byte(header)):
		r.damaged("this is not the start of an RDB file")
	case isRedis && version > newestVersion || !isRedis && version != valkeyVersion:
		r.fault(disk.Unsupported, fmt.Sprintf("data in RDB version %d", version))
	}
}

func (r *Reader) nextRecord() {
	r.record = r.in.Offset()
	r.next = r.byte()
}

// LoadOptions say how to load.
type LoadOptions struct {
	SkipChecksum bool
	KeyDone      func() error            // is called after each key, unless it is nil
	OnLibrary    func(code string) error // the same for each library of functions
	OnModule     func(name string)       // the same for a module's own data, which is left out

	// OnlyHistories is for a keyspace that has the keys already. They get their
	// evict.History from the snapshot, and nothing else changes.
	OnlyHistories bool
}

// Load adds the snapshot's keys to a keyspace that has none, and leaves the disk.Reader
// just after the checksum. It leaves out keys that have expired, unless the keyspace is
// Replaying. After an error some keys may have been added.
func (r *Reader) Load(ks *keyspace.Keyspace, options LoadOptions) error {
	r.options, r.ks, r.values, r.prefetcher = options, ks, ks.Values, ks.NewPrefetcher()
	r.in.Mem = ks.Values.Mem
	r.db, _ = ks.DB(0)
	r.forgetKey()
	for ; r.next != opEOF && r.err == nil; r.nextRecord() {
		if r.next >= opKeyMeta { // the lowest opcode; all below are types
			r.opcode()
			continue
		}
		r.key()
		if options.KeyDone != nil && r.err == nil {
			r.err = options.KeyDone()
		}
	}
	r.addWaiting()
	if r.Version >= firstWithCRC && r.err == nil {
		if sum, stated := r.checksum(), r.uint64(); sum != stated && stated != 0 && !options.SkipChecksum {
			r.damaged("the checksum is wrong, so some byte before this has changed")
		}
	}
	return r.err
}

func (r *Reader) opcode() {
	switch r.next {
	case opSelectDB:
		r.addWaiting()
		id := r.number()
		db, found := r.ks.DB(int(min(id, math.MaxInt32)))
		r.db = db
		if !found {
			r.fault(disk.NoSuchDB, fmt.Sprintf("database %d", id))
		}
	case opResizeDB:
		// Only a hint, so one that the file is too short for is cut down and not refused.
		const minKeySize = 3
		keys, _ := int64(min(r.number(), math.MaxUint32)), r.number()
		keys = max(min(keys, (r.in.Offset()+r.in.Left())/minKeySize-r.reserved), 0)
		r.reserved += keys
		if !r.values.Mem.HasRoomFor(4 * int(r.in.Left())) {
			keys = keys * 3 / 5 // near maxmemory a table grows late, and the data may fit only if it does
		}
		r.addWaiting()
		r.db.Reserve(int(keys))
	case opDeadline:
		r.deadline = max(int64(r.uint64()), 0)
	case opDeadlineOld:
		r.deadline = 1000 * int64(binary.LittleEndian.Uint32(r.bytes(4)))
	case opIdle:
		r.history.Idle = int(min(r.number(), math.MaxInt32))
	case opFreq:
		r.history.Frequency = int(r.byte())
	case opAux:
		r.string()
		r.string()
	case opSlotInfo: // hints: a slot, its keys, and those with deadlines
		_, _, _ = r.number(), r.number(), r.number()
	case opModuleAux:
		r.moduleAux()
	case opFunction:
		r.library()
	case opFunctionPreGA:
		r.fault(disk.Unsupported, "a library of functions from a release candidate of Redis 7.0")
	case opKeyMeta:
		r.fault(disk.Unsupported, "a module's metadata on a key, or Valkey's record of a slot import")
	}
}

// batchSize keys wait to be added together, so that they can wait for memory together.
const batchSize = 32

// key reads a key and its value into the batch.
func (r *Reader) key() {
	a := &r.batch[r.waiting]
	a.deadline, a.history = r.deadline, r.history
	r.forgetKey()
	a.offset, a.name = r.record, r.keep(r.string())
	if r.err != nil {
		return
	}
	draft := r.object(r.next)
	switch {
	case r.err != nil:
		if fault, ok := errors.AsType[*disk.Fault](r.err); ok {
			fault.Problem += fmt.Sprintf(", in the key %.100q", a.name)
		}
	case draft == nil: // an empty collection
	case a.deadline != keyspace.NoDeadline && r.ks.TooLate(a.deadline):
		r.ks.Stats.ExpiredInFile++
		r.values.Free(draft)
	default:
		a.draft = r.keep(draft)
		r.prefetcher.Add(r.db, a.name)
		r.waiting++
	}
	if r.waiting == batchSize || len(r.kept) > 1<<16 {
		r.addWaiting()
	}
}

// forgetKey forgets what the opcodes before a key have said of it.
func (r *Reader) forgetKey() { r.deadline, r.history = keyspace.NoDeadline, evict.NoHistory() }

// keep returns a copy that lasts until addWaiting.
func (r *Reader) keep(b []byte) []byte {
	r.kept = append(r.kept, b...)
	return r.kept[len(r.kept)-len(b):]
}

// addWaiting puts the batch's keys in their database.
func (r *Reader) addWaiting() {
	r.prefetcher.Run()
	r.prefetcher.Reset()
	for i := range r.waiting {
		if a := &r.batch[i]; r.options.OnlyHistories {
			r.annotate(a)
		} else {
			r.add(a)
		}
	}
	r.waiting, r.kept = 0, r.kept[:0]
	r.afford(0)
}

func (r *Reader) add(a *arrival) {
	before := r.db.Len()
	if k := r.db.Set(a.name, a.draft, a.deadline); a.history != evict.NoHistory() {
		r.ks.SetHistory(k, a.history)
	}
	if r.db.Len() == before {
		r.record = a.offset
		r.damaged(fmt.Sprintf("the key %.100q comes twice", a.name))
	}
}

func (r *Reader) annotate(a *arrival) {
	r.values.Free(a.draft)
	if k, found := r.db.Peek(a.name); found {
		r.ks.SetHistory(k, a.history)
	}
}

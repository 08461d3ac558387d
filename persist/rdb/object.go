package rdb

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/redglass/redglass/intset"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
	"github.com/redglass/redglass/ziplist"
)

// An objectReader reads values. Each comes out in the encoding that the limits of today
// call for, whatever it was saved in.
type objectReader struct {
	decoder
	values *value.Store
	valkey bool // wrote them

	member []byte // kept while its value or score is read
	room   []byte // for a ziplist made from a listpack
}

// ErrPayload is the error for a DUMP payload of a later version, or a wrong checksum.
var ErrPayload = errors.New("DUMP payload version or checksum are wrong")

// A Restorer reads DUMP payloads, and keeps its buffers from one to the next. The zero value is ready.
type Restorer struct {
	reader  objectReader
	payload disk.Reader
}

// Restore returns a draft of the value in a payload, and whether the payload is one
// that we might have written. Any error other than ErrPayload is a *disk.Fault.
func (rs *Restorer) Restore(values *value.Store, payload []byte) (o value.Object, ourVersion bool, err error) {
	const maxKept = 64 << 10 // bytes
	if len(payload) < payloadTailSize {
		return nil, false, ErrPayload
	}
	body, summed := payload[:len(payload)-payloadTailSize], payload[:len(payload)-checksumSize]
	version := int(binary.LittleEndian.Uint16(payload[len(body):]))
	if version > newestVersion && version != valkeyVersion || Checksum(0, summed) != binary.LittleEndian.Uint64(payload[len(summed):]) {
		return nil, false, ErrPayload
	}
	r := &rs.reader
	r.values, r.valkey, r.in, r.err = values, version == valkeyVersion, &rs.payload, nil
	r.in.Reset(body)
	r.in.Mem = values.Mem
	if o = r.object(r.byte()); o == nil {
		r.damaged("the value is empty")
	}
	err = r.err
	r.in.Reset(nil)
	if cap(r.plain)+cap(r.member)+cap(r.room) > maxKept {
		*r = objectReader{}
	}
	return o, version <= writtenVersion, err
}

// object returns a draft of a value. It returns nil after an error, and for an empty
// collection, which old versions of Redis could save by mistake.
func (r *objectReader) object(t byte) value.Object {
	o := r.draft(t)
	if o != nil && (r.err != nil || r.isEmpty(o)) {
		r.values.Free(o)
		return nil
	}
	return o
}

func (r *objectReader) isEmpty(o value.Object) bool {
	switch o.Type() {
	case value.TypeList:
		return r.values.List(o).Len() == 0
	case value.TypeHash, value.TypeSet, value.TypeZSet:
		return r.values.Collection(o).StoredLen() == 0
	}
	return false
}

func (r *objectReader) draft(t byte) value.Object {
	switch t {
	case typeString:
		return r.text()
	case typeList, typeListZiplist, typeQuicklist, typeQuicklist2:
		return r.list(t)
	case typeSet:
		return r.members(r.length(), r.value)
	case typeSetIntset:
		return r.intset()
	case typeSetListpack:
		z := r.ziplist(fromListpack)
		return r.members(z.Len(), entriesOf(z))
	case typeHash:
		return r.pairs(value.TypeHash, r.length(), r.value, r.value)
	case typeHashZipmap:
		return r.packedPairs(value.TypeHash, fromZipmap)
	case typeHashZiplist:
		return r.packedPairs(value.TypeHash, fromZiplist)
	case typeHashListpack:
		return r.packedPairs(value.TypeHash, fromListpack)
	case typeHashTimed, typeHashTimedPreGA:
		return r.timedHash(t)
	case typeHashListpackTimed, typeHashListpackTimedPreGA:
		return r.packedTimedHash(t)
	case typeZSet:
		return r.pairs(value.TypeZSet, r.length(), r.value, func() scalar.Value { return scalar.Double(r.textScore()) })
	case typeZSet2:
		return r.pairs(value.TypeZSet, r.length(), r.value, func() scalar.Value { return scalar.Double(math.Float64frombits(r.uint64())) })
	case typeZSetZiplist:
		return r.packedPairs(value.TypeZSet, fromZiplist)
	case typeZSetListpack:
		return r.packedPairs(value.TypeZSet, fromListpack)
	case typeStream, typeStream2, typeStream3, typeStream4, typeStream5:
		return r.stream(t)
	case typeModule, typeModulePreGA:
		return r.module(t)
	case typeArray:
		r.fault(disk.Unsupported, "an array")
	default:
		r.damaged(fmt.Sprintf("no value has the type %d", t))
	}
	return nil
}

// text reads a string. A long one goes straight to its place, or for a while it would take twice its size.
func (r *objectReader) text() (o value.Object) {
	const long = 64 << 10
	room := func(size int) (place []byte) {
		if size < long {
			return r.plainRoom(size)
		}
		if r.afford(size) {
			o, place = r.values.NewBlankString(size)
		}
		return place
	}
	var v scalar.Value
	switch first := r.byte(); first {
	case stringLZF:
		v = scalar.Text(r.unpack(room))
	case length32, length64:
		v = scalar.Text(room(r.stringLen(uint64(r.bounded(r.numberFrom(first))))))
		for piece := range slices.Chunk(v.Text(), long) {
			copy(piece, r.bytes(len(piece)))
		}
	default:
		v = r.valueFrom(first)
	}
	if o != nil {
		return o
	}
	if v.IsText() {
		v = scalar.Compact(v.Text())
	}
	return r.values.NewString(v)
}

// ziplist reads a string that is packed in some way. After an error it is empty.
func (r *objectReader) ziplist(unpack unpacker) ziplist.Ziplist {
	packed := r.string()
	if need := len(packed) + len(packed)/4 + ziplist.EmptySize; cap(r.room) < need && need < 1<<20 {
		r.room = make([]byte, 2*need)
	}
	z, err := unpack(packed, r.room)
	if err != nil {
		r.damaged(err.Error())
		return ziplist.Empty(nil)
	}
	return z
}

// A source gives a value's strings one by one: from the file, or from a packed string.
type source func() scalar.Value

func entriesOf(z ziplist.Ziplist) source {
	p := ziplist.First
	return func() (v scalar.Value) {
		v, p = z.Read(p)
		return v
	}
}

func (r *objectReader) list(t byte) value.Object {
	const plainNode, packedNode = 1, 2 // in typeQuicklist2
	o := r.values.NewEmpty(value.TypeList)
	l, parts := r.values.List(o), 1
	if t != typeListZiplist {
		parts = r.length()
	}
	for ; parts > 0 && r.err == nil; parts-- {
		var container uint64
		if t == typeQuicklist2 {
			container = r.number()
		}
		switch {
		case t == typeList || container == plainNode:
			l.Insert(l.Len(), r.value())
		case container == packedNode:
			l.AppendZiplist(r.ziplist(fromListpack))
		case t == typeQuicklist2:
			r.damaged(fmt.Sprintf("no quicklist node has the container %d", container))
		default:
			l.AppendZiplist(r.ziplist(fromZiplist))
		}
	}
	return o
}

func (r *objectReader) intset() value.Object {
	set := intset.Intset(r.string())
	if err := set.Check(); err != nil {
		r.damaged("a malformed intset: " + err.Error())
		return nil
	}
	if o, ok := r.values.AdoptIntset(set); ok {
		return o
	}
	i := -1
	return r.members(set.Len(), func() scalar.Value {
		i++
		return scalar.Int(set.At(i))
	})
}

// members makes a set.
func (r *objectReader) members(count int, next source) value.Object {
	o := r.values.NewEmpty(value.TypeSet)
	for ; count > 0 && r.err == nil; count-- {
		if !r.values.Set(o).AddOneOf(next(), count) {
			r.damaged("a set has a member twice")
		}
	}
	return o
}

func (r *objectReader) packedPairs(t value.Type, unpack unpacker) value.Object {
	z := r.ziplist(unpack)
	if o, ok := r.values.AdoptZiplist(t, z); ok {
		return o
	}
	if z.Len()%2 != 0 {
		r.damaged("a " + t.String() + " has half a pair")
	}
	next := entriesOf(z)
	return r.pairs(t, z.Len()/2, next, next)
}

// pairs makes a hash or a sorted set.
func (r *objectReader) pairs(t value.Type, count int, nextMember, nextValue source) value.Object {
	o := r.values.NewEmpty(t)
	r.values.Collection(o).Reserve(count)
	for ; count > 0 && r.err == nil; count-- {
		r.keepMember(nextMember())
		if t == value.TypeZSet {
			r.addScored(r.values.ZSet(o), scoreOrNaN(nextValue()))
		} else if !r.values.Hash(o).Set(r.member, nextValue().Bytes(&r.digits)) {
			r.damaged("a hash has a field twice")
		}
	}
	return o
}

func (r *objectReader) keepMember(member scalar.Value) {
	r.member = append(r.member[:0], member.Bytes(&r.digits)...)
}

func (r *objectReader) addScored(z value.ZSet, score float64) {
	if _, found := z.Find(r.member); found {
		r.damaged("a zset has a member twice")
	} else if math.IsNaN(score) {
		r.damaged("a score is not a number")
	} else {
		z.Insert(r.member, score)
	}
}

package rdb

import (
	"io"

	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// A hash whose fields have deadlines is written as typeHashTimed, whatever its encoding. Each
// deadline is how far it is past the soonest, plus 1, and 0 means none. This is a = "x" until
// 2000000000000, and b = "y":
//
//	18                        the type
//	00 20 4A A9 D1 01 00 00   the soonest deadline
//	02                        two fields
//	01   01 61   01 78        the soonest, "a", "x"
//	00   01 62   01 79        none, "b", "y"
//
// These are read too:
//
//	type 25            the soonest, then a listpack of field, value, deadline or 0
//	types 22 and 23    from release candidates of 7.4: like 24 and 25, with no soonest
//	type 22 in Valkey  a count, then field, value, and 8 bytes of deadline or -1
//
// Fields that have expired are written and read like the rest. The cron removes them.

func (w *Writer) timedHash(h value.Hash) {
	soonest := h.Soonest()
	w.uint64(uint64(soonest))
	w.length(h.StoredLen())
	for f := range h.Fields {
		if f.Deadline == value.NoDeadline {
			w.length(0)
		} else {
			w.length(int(f.Deadline - soonest + 1))
		}
		w.value(f.Name)
		w.value(f.Value)
	}
}

// DumpWithoutDeadlines is Dump for a hash, in a form that Valkey reads too.
func (w *Writer) DumpWithoutDeadlines(to io.Writer, h value.Hash) error {
	w.start(to, w.Compress)
	w.byte(typeHash)
	w.length(h.StoredLen())
	for f := range h.Fields {
		w.value(f.Name)
		w.value(f.Value)
	}
	return w.finishPayload(writtenVersion)
}

// valkeyTimedHash is for a replica that is Valkey.
func (w *Writer) valkeyTimedHash(name []byte, h value.Hash) {
	w.byte(typeHashTimedPreGA)
	w.string(name)
	w.length(h.StoredLen())
	for f := range h.Fields {
		w.value(f.Name)
		w.value(f.Value)
		w.uint64(uint64(f.Deadline))
	}
}

func (r *objectReader) timedHash(t byte) value.Object {
	if t == typeHashTimedPreGA && r.valkey {
		return r.valkeyTimedHash()
	}
	soonest := uint64(1)
	if t == typeHashTimed {
		soonest = r.uint64()
	}
	return r.fields(r.length(), func() (v scalar.Value, deadline int64) {
		deadline = value.NoDeadline
		if past := r.number(); past != 0 {
			deadline = r.fieldDeadline(soonest) + r.fieldDeadline(past) - 1
		}
		r.keepMember(r.value())
		return r.value(), deadline
	})
}

func (r *objectReader) valkeyTimedHash() value.Object {
	var text []byte // kept while the deadline is read
	return r.fields(r.length(), func() (scalar.Value, int64) {
		r.keepMember(r.value())
		text = append(text[:0], r.string()...)
		return scalar.Text(text), max(int64(r.uint64()), value.NoDeadline)
	})
}

func (r *objectReader) packedTimedHash(t byte) value.Object {
	if t == typeHashListpackTimed {
		r.uint64() // the soonest
	}
	z := r.ziplist(fromListpack)
	if z.Len()%3 != 0 {
		r.damaged("a hash has part of a field")
	}
	next := entriesOf(z)
	return r.fields(z.Len()/3, func() (scalar.Value, int64) {
		r.keepMember(next())
		v := next()
		deadline, isInt := next().Int()
		if !isInt {
			r.damaged("a field's deadline is not a number")
		}
		if deadline == 0 {
			return v, value.NoDeadline
		}
		return v, r.fieldDeadline(uint64(deadline))
	})
}

// fieldDeadline checks a time that Redis wrote, which keeps them in 48 bits.
func (r *objectReader) fieldDeadline(ms uint64) int64 {
	if ms > 1<<48 {
		r.damaged("a field's deadline is out of range")
		return 1
	}
	return int64(ms)
}

// fields makes a hash. next leaves each field's name in r.member.
func (r *objectReader) fields(count int, next func() (v scalar.Value, deadline int64)) value.Object {
	o := r.values.NewEmpty(value.TypeHash)
	h := r.values.Hash(o)
	h.Reserve(count)
	for ; count > 0 && r.err == nil; count-- {
		v, deadline := next()
		if deadline != value.NoDeadline { // Valkey allows later ones, and to Redis 0 means none
			deadline = min(max(deadline, 1), value.MaxFieldDeadline)
		}
		if !h.Put(r.member, v.Bytes(&r.digits), deadline) {
			r.damaged("a hash has a field twice")
		}
	}
	return o
}

package server

import (
	"crypto/sha1"
	"crypto/subtle"
	"encoding/binary"
	"encoding/hex"
	"fmt"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// A digest is a hash of data that does not depend on how the data is stored. It has the same digits
// as Redis 7.4's, so the data of two servers can be compared whatever their kind.
//
// It takes in things in two ways. The order of those that are *added* does not matter, which suits
// a set. That of those that are *mixed* in does, which suits a list. A deadline counts, but not its time.
type digest [sha1.Size]byte

func (d *digest) add(data []byte) {
	sum := sha1.Sum(data)
	subtle.XORBytes(d[:], d[:], sum[:])
}

func (d *digest) mix(data []byte) {
	d.add(data)
	*d = sha1.Sum(d[:])
}

func (d *digest) mixNumber(n int)         { d.mix(binary.BigEndian.AppendUint32(nil, uint32(n))) }
func (d *digest) mixValue(v scalar.Value) { d.mix(v.Bytes(new(scalar.Digits))) }

func (s *Server) debugDigest(call *command.Call) error {
	var all digest
	for _, db := range call.Keyspace.DBs() {
		if db.Len() == 0 {
			continue
		}
		all.mixNumber(db.ID())
		db.Snapshot(func(k keyspace.Key) bool {
			var one digest
			one.mix(k.Name())
			one.mixKey(s, k)
			all.add(one[:])
			return true
		})
	}
	call.Reply.Status(hex.EncodeToString(all[:]))
	return nil
}

func (s *Server) debugDigestValues(call *command.Call) error {
	call.Reply.Array(len(call.Args[2:]))
	for _, name := range call.Args[2:] {
		var d digest
		if k, found := call.DB.Peek(name); found {
			d.mixKey(s, k)
		}
		call.Reply.Status(hex.EncodeToString(d[:]))
	}
	return nil
}

// mixKey takes in all of a key but its name.
func (d *digest) mixKey(s *Server, k keyspace.Key) {
	values, o := s.values, k.Object()
	d.mixNumber([...]int{
		value.TypeString: 0, value.TypeList: 1, value.TypeSet: 2, value.TypeZSet: 3, value.TypeHash: 4, value.TypeBloom: 5, value.TypeStream: 6,
	}[o.Type()])
	switch o.Type() {
	case value.TypeString:
		d.mixValue(values.String(o).Value())
	case value.TypeList:
		for element := range values.List(o).Elements {
			d.mixValue(element)
		}
	case value.TypeSet:
		for member := range values.Collection(o).All() {
			d.add(member.Bytes(new(scalar.Digits)))
		}
	case value.TypeZSet:
		for member, score := range values.Collection(o).All() {
			var pair digest
			pair.mixValue(member)
			pair.mix(scalar.AppendShortest(nil, value.Score(score)))
			d.add(pair[:])
		}
	case value.TypeHash:
		d.addFields(values, o)
	case value.TypeStream: // as in Redis, without its groups
		for entry := range values.Stream(o).All {
			d.mix(fmt.Appendf(nil, "%d.%d", entry.ID.Ms, entry.ID.Seq))
			for name, v := range entry.Fields {
				d.mixValue(name)
				d.mixValue(v)
			}
		}
	case value.TypeBloom: // which Redis 7.4 does not have
		d.mix(s.persister.Serialized(o))
	}
	if k.Deadline() != keyspace.NoDeadline {
		d.add([]byte("!!expire!!"))
	}
}

func (d *digest) addFields(values *value.Store, hash value.Object) {
	add := func(f value.Field) bool {
		var pair digest
		pair.mixValue(f.Name)
		pair.mixValue(f.Value)
		if f.Deadline != value.NoDeadline {
			pair.add([]byte("!!hexpire!!"))
		}
		d.add(pair[:])
		return true
	}
	if hash.Timed() {
		values.Hash(hash).Fields(add)
		return
	}
	for name, v := range values.Collection(hash).All() {
		add(value.Field{Name: name, Value: v, Deadline: value.NoDeadline})
	}
}

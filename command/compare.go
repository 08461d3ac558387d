package command

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"

	"github.com/zeebo/xxh3"

	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// A comparison makes SET or DELEX depend on what the key holds, as in Redis 8.4 and later. With
// one, a client can release a lock or update a value that it has read, and needs no script.
// Zero is none.
type comparison uint8

const (
	ifEqual comparison = iota + 1
	ifNotEqual
	ifDigestEqual
	ifDigestNotEqual
)

func parseComparison(arg []byte) comparison {
	for i, keyword := range [...]string{"ifeq", "ifne", "ifdeq", "ifdne"} {
		if Is(arg, keyword) {
			return ifEqual + comparison(i)
		}
	}
	return 0
}

func (how comparison) wantsEqual() bool { return how == ifEqual || how == ifDigestEqual }

func (how comparison) holds(s scalar.Value, operand []byte) (bool, error) {
	if how == ifEqual || how == ifNotEqual {
		return s.Equal(scalar.Text(operand)) == how.wantsEqual(), nil
	}
	digest := digestOf(s)
	if len(operand) != len(digest) {
		return false, Error("ERR must be exactly 16 hexadecimal characters")
	}
	return bytes.EqualFold(digest[:], operand) == how.wantsEqual(), nil
}

// digestOf is the string's 64-bit XXH3, in hexadecimal.
func digestOf(s scalar.Value) (digest [16]byte) {
	var sum [8]byte
	binary.BigEndian.PutUint64(sum[:], xxh3.Hash(s.Bytes(new(scalar.Digits))))
	hex.Encode(digest[:], sum[:])
	return digest
}

func digestString(c *Call) error {
	k, found, err := c.find(c.Args[1], keyspace.ToRead, value.TypeString)
	if found {
		digest := digestOf(c.stringOf(k))
		c.Reply.Bulk(digest[:])
	} else if err == nil {
		c.Reply.Null()
	}
	return err
}

func delex(c *Call) (err error) {
	if len(c.Args) != 2 && len(c.Args) != 4 {
		return c.Spec.ArityError()
	}
	purpose := keyspace.ToWrite
	if len(c.Args) == 4 {
		purpose = keyspace.ToRead
	}
	k, removes := c.DB.Find(c.Args[1], purpose)
	if removes && len(c.Args) == 4 {
		switch how := parseComparison(c.Args[2]); {
		case k.Object().Type() != value.TypeString:
			err = Error("ERR Key should be of string type if conditions are specified")
		case how == 0:
			err = Error("ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE")
		default:
			removes, err = how.holds(c.stringOf(k), c.Args[3])
		}
	}
	if err != nil {
		return err
	}
	if removes {
		c.removeFound(c.Args[1], k, c.Keyspace.Lazy.ServerDel)
		c.Effect("DEL", c.Args[1])
	}
	c.Reply.Bool(removes)
	return nil
}

package command

import (
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// These string commands work on a part of a string.

func strlen(c *Call) error {
	s, err := c.readString(c.Args[1])
	if err == nil {
		c.Reply.Int(s.Len())
	}
	return err
}

func getrange(c *Call) error {
	first, last, err := parseTwoInts(c.Args[2], c.Args[3])
	if err != nil {
		return err
	}
	s, err := c.readString(c.Args[1])
	if err != nil {
		return err
	}
	text := s.Bytes(new(scalar.Digits))
	if first >= 0 || first <= last {
		last = max(last, -len(text)) // unlike LRANGE, an end before the start means the first byte
	}
	start, end := span(first, last, len(text))
	c.Reply.Bulk(text[start:end])
	return nil
}

const errStringTooLong Error = "ERR string exceeds maximum allowed size (proto-max-bulk-len)"

func setrange(c *Call) error {
	name, text := c.Args[1], c.Args[3]
	offset, err := ParseInt(c.Args[2])
	if err != nil {
		return err
	}
	if offset < 0 {
		return Error("ERR offset is out of range")
	}
	k, found, err := c.find(name, keyspace.ToWrite, value.TypeString)
	switch {
	case err != nil:
		return err
	case len(text) == 0 && found:
		c.Reply.Int(c.stringOf(k).Len())
		return nil
	case len(text) == 0:
		c.Reply.Int(0)
		return nil
	case offset > c.longestString()-len(text):
		return errStringTooLong
	}
	if err := c.needToGrow(k, found, offset+len(text)); err != nil {
		return err
	}
	if !found {
		k = c.DB.Set(name, c.Values.NewRawString(nil), keyspace.NoDeadline)
	}
	c.Reply.Int(c.rawString(k).WriteAt(offset, text))
	c.DB.Changed(name, "setrange")
	return nil
}

func appendString(c *Call) error {
	name, text := c.Args[1], c.Args[2]
	k, found, err := c.find(name, keyspace.ToWrite, value.TypeString)
	switch {
	case err != nil:
		return err
	case !found:
		c.DB.Set(name, c.Values.NewString(scalar.Compact(text)), keyspace.NoDeadline)
		c.Reply.Int(len(text))
	default:
		length := c.stringOf(k).Len()
		if length > c.longestString()-len(text) {
			return errStringTooLong
		}
		if err := c.needToGrow(k, found, length+len(text)); err != nil {
			return err
		}
		c.Reply.Int(c.rawString(k).WriteAt(length, text))
	}
	c.DB.Changed(name, "append")
	return nil
}

// rawString converts a key's string to the one encoding that can grow in place.
func (c *Call) rawString(k keyspace.Key) value.String {
	if k.Object().Encoding() != value.Raw {
		raw := c.Values.NewRawString(c.stringOf(k).Bytes(new(scalar.Digits)))
		k = c.DB.Replace(k, raw, keyspace.KeepDeadline)
	}
	return c.Values.String(k.Object())
}

package command

import (
	"bytes"
	"math"
	"strconv"

	"github.com/redglass/redglass/glob"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// A pattern is the argument of KEYS or of MATCH.
type pattern []byte

func (p pattern) matches(text []byte) bool { return string(p) == "*" || glob.Match(p, text) }

// A scan is one call of SCAN, HSCAN, SSCAN or ZSCAN.
type scan struct {
	cursor   uint32
	count    int
	match    pattern
	typeName []byte // nil for any
	noValues bool

	visited int
	found   []scalar.Value
}

// parseCursor is as lax as Redis's strtoull. Only the low bits of a cursor pick a
// bucket, so any number will do.
func parseCursor(arg []byte) (uint32, error) {
	arg = Quote(arg)
	if n, isInt := scalar.ParseInt(arg); isInt && n < 0 {
		return 0, Error("ERR invalid cursor")
	}
	digits := bytes.TrimLeft(arg, " \t\n\v\f\r")
	if len(digits) > 0 && (digits[0] == '+' || digits[0] == '-') {
		digits = digits[1:]
	}
	cursor, err := strconv.ParseUint(string(digits), 10, 64)
	if err != nil {
		return 0, Error("ERR invalid cursor")
	}
	return uint32(cursor), nil
}

func (s *scan) parseOptions(command string, opts Options) (err error) {
	s.count, s.match = 10, pattern("*")
	for opts.More() && err == nil {
		switch {
		case opts.Take("count", 1):
			if s.count, err = parseInt(opts.Next()); err == nil && s.count < 1 {
				err = ErrSyntax
			}
		case opts.Take("match", 1):
			s.match = opts.Next()
		case command == "scan" && opts.Take("type", 1):
			s.typeName = opts.Next()
		case opts.Take("novalues", 0):
			if s.noValues = true; command != "hscan" {
				err = Error("ERR NOVALUES option can only be used in HSCAN")
			}
		default:
			err = ErrSyntax
		}
	}
	return err
}

// run takes steps until it has visited COUNT elements, matching or not. In a
// sparse table it gives up sooner, so that a call is always short.
func (s *scan) run(step func(cursor uint32) uint32) {
	for steps := min(s.count, math.MaxInt32) * 10; steps > 0 && s.visited < s.count; steps-- {
		if s.cursor = step(s.cursor); s.cursor == 0 {
			break
		}
	}
}

func (s *scan) reply(c *Call) {
	c.Reply.Array(2)
	c.Reply.Value(scalar.Int(int64(s.cursor)))
	c.Reply.Array(len(s.found))
	for _, v := range s.found {
		c.Reply.Value(v)
	}
}

func scanKeys(c *Call) (err error) {
	var s scan
	if s.cursor, err = parseCursor(c.Args[1]); err != nil {
		return err
	}
	if err = s.parseOptions(c.Spec.Name, c.Args[2:]); err != nil {
		return err
	}
	visit := func(k keyspace.Key) {
		s.visited++
		if s.match.matches(k.Name()) && (s.typeName == nil || Is(s.typeName, k.Object().Type().String())) {
			s.found = append(s.found, scalar.Text(k.Name()))
		}
	}
	s.run(func(cursor uint32) uint32 { return c.DB.Scan(cursor, visit) })
	s.reply(c)
	return nil
}

func scanCollection(c *Call, t value.Type) (err error) {
	var s scan
	if s.cursor, err = parseCursor(c.Args[2]); err != nil {
		return err
	}
	from, err := c.collection(c.Args[1], keyspace.ToRead, t)
	if err != nil {
		return err
	}
	if err = s.parseOptions(c.Spec.Name, c.Args[3:]); err != nil && from.Len() > 0 {
		return err
	}
	visit := func(member, v scalar.Value) {
		if s.visited++; !s.match.matches(member.Bytes(new(scalar.Digits))) {
			return
		}
		if s.found = append(s.found, member); t != value.TypeSet && !s.noValues {
			s.found = append(s.found, v)
		}
	}
	if from.Len() == 0 {
		s.cursor = 0
	} else {
		s.run(func(cursor uint32) uint32 { return from.Scan(cursor, visit) })
	}
	s.reply(c)
	return nil
}

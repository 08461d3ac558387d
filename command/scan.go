package command

import (
	"slices"
	"strings"

	"github.com/redglass/redglass/cluster/slot"
	"github.com/redglass/redglass/glob"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// A pattern is the argument of KEYS or of MATCH.
type pattern []byte

func (p pattern) matches(text []byte) bool { return string(p) == "*" || glob.Match(p, text) }

// slot returns the one slot that a cluster need search, as for "{user:7}:*".
func (p pattern) slot(c *Call) (_ slot.Slot, only bool) {
	if !c.InCluster {
		return 0, false
	}
	return slot.OfPattern(p)
}

// A scan is one call of SCAN, HSCAN, SSCAN or ZSCAN.
type scan struct {
	cursor   keyspace.Cursor
	count    int
	filtered bool // by match
	match    pattern
	typeName []byte // nil for any
	noValues bool
}

// usualFinds is how many strings a scan has room for without allocating.
const usualFinds = 32

// parseCursor takes any number, since only the low bits of a cursor pick a bucket.
func parseCursor(arg []byte) (keyspace.Cursor, error) {
	cursor, ok := parseUnsigned(Quote(arg))
	if !ok {
		return 0, Error("ERR invalid cursor")
	}
	return keyspace.Cursor(cursor), nil
}

func (s *scan) parseOptions(command string, opts Options) (err error) {
	s.count = 10
	for opts.More() && err == nil {
		switch {
		case opts.Take("count", 1):
			if s.count, err = ParseInt(opts.Next()); err == nil && s.count < 1 {
				err = ErrSyntax
			}
		case opts.Take("match", 1):
			s.match = opts.Next()
			s.filtered = string(s.match) != "*"
		case command == "scan" && opts.Take("type", 1):
			s.typeName = opts.Next()
		case opts.Take("novalues", 0):
			s.noValues = true
			if command != "hscan" {
				err = Error("ERR NOVALUES option can only be used in HSCAN")
			}
		default:
			err = ErrSyntax
		}
	}
	return err
}

func (s *scan) matches(v scalar.Value) bool {
	return !s.filtered || s.match.matches(v.Bytes(new(scalar.Digits)))
}

// reserve asks for the memory to scan among so many items. COUNT is only a hint, so it is cut down until
// there is enough. It returns about how many strings will be found, or 0 if there is no telling.
func (s *scan) reserve(c *Call, items, stringsEach int) int {
	const lastChain, most = 4, 1 << 20
	const perString = 4 * 32 // bytes: a scalar.Value, and the slices that were outgrown
	for c.Need(min(s.count, items)*stringsEach*perString) != nil {
		s.count = min(s.count, items) / 4
	}
	if s.filtered || s.typeName != nil {
		return 0
	}
	return (min(max(s.count, 0), items, most) + lastChain) * stringsEach
}

func (s *scan) reply(c *Call, found []scalar.Value) {
	c.Reply.Array(2)
	c.Reply.Value(scalar.Int(int64(s.cursor)))
	c.Reply.Array(len(found))
	for _, v := range found {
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
	found := slices.Grow(make([]scalar.Value, 0, usualFinds), s.reserve(c, c.DB.Len(), 1))
	visit := func(k keyspace.Key) {
		if s.matches(scalar.Text(k.Name())) && (s.typeName == nil || Is(s.typeName, strings.ToLower(k.Object().Type().String()))) {
			found = append(found, scalar.Text(k.Name()))
		}
	}
	if in, only := s.match.slot(c); s.filtered && only {
		s.cursor = c.DB.ScanIn(in, s.cursor, s.count, visit)
	} else {
		s.cursor = c.DB.Scan(s.cursor, s.count, visit)
	}
	s.reply(c, found)
	return nil
}

func hintScan(p *value.Prefetcher, in value.Collection, args [][]byte) {
	cursor, _ := scalar.ParseInt(args[2])
	p.Scan(in, uint32(cursor))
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
	each := 2
	if t == value.TypeSet || s.noValues {
		each = 1
	}
	found := slices.Grow(make([]scalar.Value, 0, usualFinds), s.reserve(c, from.StoredLen(), each))
	visit := func(member, v scalar.Value) {
		if !s.matches(member) {
			return
		}
		found = append(found, member)
		if each == 2 {
			found = append(found, v)
		}
	}
	s.cursor = keyspace.Cursor(from.Scan(uint32(s.cursor), s.count, visit))
	s.reply(c, found)
	return nil
}

package command

import (
	"bytes"
	"math"

	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/skiplist"
	"github.com/redglass/redglass/value"
)

// A range of a sorted set is given by rank, by score or by member ("lex"), and
// may be reversed and limited. Every command here first turns it into ranks.
func zrangeCommands() Family {
	const options = "[BYSCORE|BYLEX] [REV] [LIMIT offset count]"
	anyForm := zrange{mayChoose: true}
	rank, score, lex := zrange{by: byRank}, zrange{by: byScore}, zrange{by: byLex}
	revRank, revScore, revLex := zrange{by: byRank, from: back}, zrange{by: byScore, from: back}, zrange{by: byLex, from: back}
	return zsetFamily([]*Spec{
		{Name: "zrange", Arity: -4, Flags: ReadOnly, Keys: key(reads), Run: anyForm.read, Hint: anyForm.hint(true),
			Syntax: "key start stop " + options + " [WITHSCORES]", Summary: "Get a range of members."},
		{Name: "zrangestore", Arity: -5, Flags: Grows, Keys: storing(keyAt(2, reads)), Run: anyForm.store,
			Syntax: "destination source start stop " + options, Summary: "Store what ZRANGE would give."},
		{Name: "zrevrange", Arity: -4, Flags: ReadOnly, Keys: key(reads), Run: revRank.read, Hint: revRank.hint(true),
			Syntax: "key start stop [WITHSCORES]", Summary: "Get a range of ranks, counted from the highest."},
		{Name: "zrangebyscore", Arity: -4, Flags: ReadOnly, Keys: key(reads), Run: score.read, Hint: score.hint(true),
			Syntax: "key min max [WITHSCORES] [LIMIT offset count]", Summary: "Get a range of scores."},
		{Name: "zrevrangebyscore", Arity: -4, Flags: ReadOnly, Keys: key(reads), Run: revScore.read, Hint: revScore.hint(true),
			Syntax: "key max min [WITHSCORES] [LIMIT offset count]", Summary: "Get a range of scores, from the highest."},
		{Name: "zrangebylex", Arity: -4, Flags: ReadOnly, Keys: key(reads), Run: lex.read, Hint: lex.hint(true),
			Syntax: "key min max [LIMIT offset count]", Summary: "Get a range of members that all have one score."},
		{Name: "zrevrangebylex", Arity: -4, Flags: ReadOnly, Keys: key(reads), Run: revLex.read, Hint: revLex.hint(true),
			Syntax: "key max min [LIMIT offset count]", Summary: "Get a range of members that all have one score, from the last."},

		{Name: "zcount", Arity: 4, Flags: ReadOnly | Fast, Keys: key(reads), Run: score.count, Hint: score.hint(false),
			Syntax: "key min max", Summary: "Count what ZRANGEBYSCORE would give."},
		{Name: "zlexcount", Arity: 4, Flags: ReadOnly | Fast, Keys: key(reads), Run: lex.count, Hint: lex.hint(false),
			Syntax: "key min max", Summary: "Count what ZRANGEBYLEX would give."},

		{Name: "zremrangebyrank", Arity: 4, Flags: Write, Keys: key(deletes), Run: rank.remove, Hint: rank.hint(true),
			Syntax: "key start stop", Summary: "Remove a range of ranks."},
		{Name: "zremrangebyscore", Arity: 4, Flags: Write, Keys: key(deletes), Run: score.remove, Hint: score.hint(true),
			Syntax: "key min max", Summary: "Remove a range of scores."},
		{Name: "zremrangebylex", Arity: 4, Flags: Write, Keys: key(deletes), Run: lex.remove, Hint: lex.hint(true),
			Syntax: "key min max", Summary: "Remove what ZRANGEBYLEX would give."},
	})
}

type rangeKind uint8

const (
	byRank rangeKind = iota
	byScore
	byLex
)

// A zrange is a range as a request gives it. A command's name presets some of it.
type zrange struct {
	by        rangeKind
	from      end
	mayChoose bool // whether options may set those two

	withScores    bool
	offset, limit int // a negative limit is none

	first, last int            // by rank
	min, max    skiplist.Bound // otherwise
}

// parse reads the two ends of the range, and the options after them.
func (r *zrange) parse(args [][]byte, storing bool) (err error) {
	r.limit = -1
	for opts := Options(args[2:]); opts.More() && err == nil; {
		switch {
		case !storing && opts.Take("withscores", 0):
			r.withScores = true
		case opts.Take("limit", 2):
			r.offset, r.limit, err = parseTwoInts(opts.Next(), opts.Next())
		case r.mayChoose && r.from == front && opts.Take("rev", 0):
			r.from = back
		case r.mayChoose && r.by == byRank && opts.Take("byscore", 0):
			r.by = byScore
		case r.mayChoose && r.by == byRank && opts.Take("bylex", 0):
			r.by = byLex
		default:
			err = ErrSyntax
		}
	}
	switch {
	case err != nil:
		return err
	case r.by == byRank && r.limit != -1:
		return Error("ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX")
	case r.by == byLex && r.withScores:
		return Error("ERR syntax error, WITHSCORES not supported in combination with BYLEX")
	case r.by == byRank:
		r.first, r.last, err = parseTwoInts(args[0], args[1])
		return err
	case r.from == back:
		return r.parseBounds(args[1], args[0])
	}
	return r.parseBounds(args[0], args[1])
}

func (r *zrange) parseBounds(low, high []byte) error {
	parse, otherwise := parseScoreBound, Error("ERR min or max is not a float")
	if r.by == byLex {
		parse, otherwise = parseLexBound, "ERR min or max not valid string range item"
	}
	var lowOK, highOK bool
	r.min, lowOK = parse(low, false)
	r.max, highOK = parse(high, true)
	if !lowOK || !highOK {
		return otherwise
	}
	return nil
}

// parseScoreBound reads "5", or "(5" to leave 5 out. To take 5 in, an upper bound
// lies after it and a lower one before it.
func parseScoreBound(arg []byte, upper bool) (skiplist.Bound, bool) {
	arg, exclusive := bytes.CutPrefix(arg, []byte("("))
	score, ok := scalar.ParseBound(arg)
	return skiplist.Bound{By: skiplist.ByScore, Score: score, After: upper != exclusive}, ok
}

// parseLexBound reads "[a", "(a" to leave a out, or "-" and "+" for the two ends.
func parseLexBound(arg []byte, upper bool) (skiplist.Bound, bool) {
	switch {
	case string(arg) == "-":
		return skiplist.Bound{By: skiplist.ByScore, Score: math.Inf(-1)}, true
	case string(arg) == "+":
		return skiplist.Bound{By: skiplist.ByScore, Score: math.Inf(1), After: true}, true
	case len(arg) > 0 && (arg[0] == '[' || arg[0] == '('):
		return skiplist.Bound{By: skiplist.ByMember, Member: arg[1:], After: upper != (arg[0] == '(')}, true
	}
	return skiplist.Bound{}, false
}

// ranks returns the range as ranks from start up to but not including end.
func (r *zrange) ranks(z value.ZSet) (start, end int) {
	if r.by == byRank {
		start, end = span(r.first, r.last, z.Len())
		if r.from == back {
			return z.Len() - end, z.Len() - start
		}
		return start, end
	}
	start, end = z.CountBefore(&r.min), z.CountBefore(&r.max)
	if r.offset < 0 || r.offset >= end-start {
		return 0, 0
	}
	count := end - start - r.offset
	if r.limit >= 0 {
		count = min(count, r.limit)
	}
	if r.from == back {
		return end - r.offset - count, end - r.offset
	}
	return start + r.offset, start + r.offset + count
}

// resolve reads a key and a range from args.
func (r *zrange) resolve(c *Call, args [][]byte, purpose keyspace.Purpose, storing bool) (z value.ZSet, start, end int, err error) {
	if err = r.parse(args[1:], storing); err != nil {
		return z, 0, 0, err
	}
	z, err = c.zset(args[0], purpose)
	start, end = r.ranks(z)
	return z, start, end, err
}

// The handlers take the preset by value, and fill in their copy.

func (r zrange) read(c *Call) error {
	z, start, end, err := r.resolve(c, c.Args[1:], keyspace.ToRead, false)
	if err != nil {
		return err
	}
	c.announce(end-start, r.withScores)
	for member, score := range z.Range(start, end, r.from == back) {
		c.replyMember(value.TypeZSet, member, score, r.withScores)
	}
	return nil
}

func (r zrange) store(c *Call) error {
	z, start, end, err := r.resolve(c, c.Args[2:], keyspace.ToRead, true)
	if err != nil {
		return err
	}
	if err := c.Need((end - start) * (memberToStore + meanLength(z.Collection))); err != nil {
		return err
	}
	c.storeResult(c.Values.NewZSet(end-start, z.Range(start, end, false)))
	if start < end { // by rank, for the reason given in remove
		c.Effect("ZRANGESTORE", c.Args[1], scalar.Text(c.Args[2]), scalar.Int(int64(start)), scalar.Int(int64(end-1)))
	}
	return nil
}

func (r zrange) count(c *Call) error {
	_, start, end, err := r.resolve(c, c.Args[1:], keyspace.ToRead, false)
	if err == nil {
		c.Reply.Int(end - start)
	}
	return err
}

func (r zrange) remove(c *Call) error {
	z, start, end, err := r.resolve(c, c.Args[1:], keyspace.ToWrite, false)
	if err != nil {
		return err
	}
	if start < end {
		z.RemoveRange(start, end)
		c.shrunk(c.Args[1], keyspace.Event(c.Spec.Name), z.Len())
		// Where scores differ, a range by member depends on the chance heights of the nodes.
		c.Effect("ZREMRANGEBYRANK", c.Args[1], scalar.Int(int64(start)), scalar.Int(int64(end-1)))
	}
	c.Reply.Int(end - start)
	return nil
}

// hint returns the Hint for a command that finds such a range, and may walk it.
func (r zrange) hint(walks bool) Hint {
	const likelyLen = 10 // of a range that has no LIMIT
	return hintZSet(func(p *value.Prefetcher, z value.ZSet, args [][]byte) {
		r := r
		if r.parse(args[2:], false) != nil {
			return
		}
		if r.by == byRank {
			start, end := r.ranks(z)
			p.Ranks(z, start, end, r.from == back)
			return
		}
		walk := r.limit
		switch {
		case !walks:
			walk = 0
		case r.limit < 0:
			walk = likelyLen
		}
		if r.from == back {
			p.Bound(z, r.min, 0)
			p.Bound(z, r.max, -walk)
		} else {
			p.Bound(z, r.min, walk)
			p.Bound(z, r.max, 0)
		}
	})
}

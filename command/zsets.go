package command

import (
	"math"

	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// zsetCommands are those that work on members. Ranges are in zrange.go, and
// unions and intersections in zalgebra.go.
func zsetCommands() Family {
	const zset = value.TypeZSet
	members := hintMembers(1)
	return zsetFamily([]*Spec{
		{Name: "zadd", Arity: -4, Flags: Grows | Fast, Keys: key(updates), Run: with(zadd, zaddOptions{}), Hint: hintZAdd(zaddOptions{}),
			Syntax: "key [NX|XX] [GT|LT] [CH] [INCR] <score member>...", Summary: "Add members, or change their scores."},
		{Name: "zincrby", Arity: 4, Flags: Grows | Fast, Keys: key(modifies), Run: with(zadd, zaddOptions{incr: true}), Hint: hintZAdd(zaddOptions{incr: true}),
			Syntax: "key increment member", Summary: "Add to a member's score."},
		{Name: "zrem", Arity: -3, Flags: Write | Fast, Keys: key(deletes), Run: with(removeMembers, zset), Hint: hintPaths(1),
			Syntax: "key member...", Summary: "Remove members."},
		{Name: "zpopmin", Arity: -2, Flags: Write | Fast, Keys: key(takes), Run: with(zpop, front),
			Syntax: "key [count]", Summary: "Take the members with the lowest scores."},
		{Name: "zpopmax", Arity: -2, Flags: Write | Fast, Keys: key(takes), Run: with(zpop, back),
			Syntax: "key [count]", Summary: "Take the members with the highest scores."},
		{Name: "zmpop", Arity: -4, Flags: Write, Keys: countedKeys(takes), Run: with(mpop, zsetPops),
			Syntax: "numkeys key... <MIN|MAX> [COUNT count]", Summary: "Take members from the first sorted set that has any."},

		{Name: "zcard", Arity: 2, Flags: ReadOnly | Fast, Keys: key(inspects), Run: with(cardinality, zset),
			Syntax: "key", Summary: "Count the members."},
		{Name: "zscore", Arity: 3, Flags: ReadOnly | Fast, Keys: key(reads), Run: with2(askOne, zset, answerValue), Hint: members,
			Syntax: "key member", Summary: "Get a member's score."},
		{Name: "zmscore", Arity: -3, Flags: ReadOnly | Fast, Keys: key(reads), Run: with2(askMany, zset, answerValue), Hint: members,
			Syntax: "key member...", Summary: "Get the scores of several members."},
		{Name: "zrank", Arity: -3, Flags: ReadOnly | Fast, Keys: key(reads), Run: with(zrank, front), Hint: hintPaths(2),
			Syntax: "key member [WITHSCORE]", Summary: "Count the members below a member."},
		{Name: "zrevrank", Arity: -3, Flags: ReadOnly | Fast, Keys: key(reads), Run: with(zrank, back), Hint: hintPaths(2),
			Syntax: "key member [WITHSCORE]", Summary: "Count the members above a member."},
		{Name: "zrandmember", Arity: -2, Flags: ReadOnly, Keys: key(reads), Run: with2(randomMembers, zset, "withscores"),
			Syntax: "key [count [WITHSCORES]]", Summary: "Get members at random."},
		{Name: "zscan", Arity: -3, Flags: ReadOnly, Keys: key(reads), Run: with(scanCollection, zset), Hint: hintScan,
			Syntax: "key cursor [MATCH pattern] [COUNT count]", Summary: "Go through the members, a few at a time."},
	})
}

func zsetFamily(specs []*Spec) Family {
	return Family{Group: "sorted-set", Categories: catSortedSet, Specs: specs}
}

func (c *Call) zset(name []byte, purpose keyspace.Purpose) (value.ZSet, error) {
	o, err := c.open(name, purpose, value.TypeZSet)
	return c.Values.ZSet(o), err
}

type zaddOptions struct {
	onlyNew, onlyOld      bool // NX, XX
	onlyHigher, onlyLower bool // GT, LT
	countChanged, incr    bool // CH, INCR
}

// parse reads the options, and returns the scores and members that follow them.
func (o *zaddOptions) parse(opts Options) (pairs [][]byte, err error) {
	for opts.More() && len(opts[0]) > 0 && opts[0][0] > '9' { // a score is seldom a word
		switch {
		case opts.Take("nx", 0):
			o.onlyNew = true
		case opts.Take("xx", 0):
			o.onlyOld = true
		case opts.Take("gt", 0):
			o.onlyHigher = true
		case opts.Take("lt", 0):
			o.onlyLower = true
		case opts.Take("ch", 0):
			o.countChanged = true
		case opts.Take("incr", 0):
			o.incr = true
		default:
			return opts, o.check(len(opts))
		}
	}
	return opts, o.check(len(opts))
}

func (o *zaddOptions) check(args int) error {
	switch {
	case args == 0 || args%2 != 0:
		return ErrSyntax
	case o.onlyNew && o.onlyOld:
		return Error("ERR XX and NX options at the same time are not compatible")
	case o.onlyNew && (o.onlyHigher || o.onlyLower) || o.onlyHigher && o.onlyLower:
		return Error("ERR GT, LT, and/or NX options at the same time are not compatible")
	case o.incr && args > 2:
		return Error("ERR INCR option supports a single increment-element pair")
	}
	return nil
}

// An outcome is what ZADD did with one member.
type outcome int

const (
	refused outcome = iota
	unchanged
	updated
	added
	outcomes
)

// apply adds or updates one member, and returns its new score.
func (o *zaddOptions) apply(z value.ZSet, member []byte, score float64) (float64, outcome) {
	place, found := z.Find(member)
	switch {
	case found && o.onlyNew || !found && o.onlyOld:
		return 0, refused
	case !found:
		z.Insert(member, score)
		return score, added
	}
	old := z.ScoreAt(place)
	if o.incr {
		score += old
	}
	switch {
	case math.IsNaN(score) || o.onlyHigher && score <= old || o.onlyLower && score >= old:
		return score, refused
	case score == old:
		return score, unchanged
	}
	z.SetScore(place, member, score)
	return score, updated
}

func zadd(c *Call, preset zaddOptions) error {
	o, scores := preset, make([]float64, 0, 16)
	pairs, err := o.parse(c.Args[2:])
	if err != nil {
		return err
	}
	for i := 0; i < len(pairs); i += 2 {
		score, ok := scalar.ParseFloat(pairs[i])
		if !ok {
			return errNotFloat
		}
		scores = append(scores, score)
	}
	inDecimal(pairs, 2)
	z, err := c.zsetToAddTo(!o.onlyOld)
	if err != nil {
		return err
	}

	var tally [outcomes]int
	var score float64
	for i := range scores {
		var did outcome
		score, did = o.apply(z, pairs[2*i+1], scores[i])
		tally[did]++
	}
	return c.finishZAdd(&o, &tally, score)
}

func (c *Call) zsetToAddTo(create bool) (value.ZSet, error) {
	if !create {
		return c.zset(c.Args[1], keyspace.ToWrite)
	}
	o, err := c.create(c.Args[1], value.TypeZSet)
	return c.Values.ZSet(o), err
}

func (c *Call) finishZAdd(o *zaddOptions, tally *[outcomes]int, score float64) error {
	switch {
	case math.IsNaN(score):
		return Error("ERR resulting score is not a number (NaN)")
	case o.incr && tally[refused] > 0:
		c.Reply.Null()
	case o.incr:
		c.Reply.Double(scalar.Double(score))
	case o.countChanged:
		c.Reply.Int(tally[added] + tally[updated])
	default:
		c.Reply.Int(tally[added])
	}
	if changed := tally[added]+tally[updated] > 0; changed && o.incr {
		c.DB.Changed(c.Args[1], "zincr")
	} else if changed {
		c.DB.Changed(c.Args[1], "zadd")
	}
	return nil
}

func hintZAdd(preset zaddOptions) Hint {
	return hintZSet(func(p *value.Prefetcher, z value.ZSet, args [][]byte) {
		o := preset
		pairs, err := o.parse(args[2:])
		for i := 0; i < len(pairs) && err == nil; i += 2 {
			if score, ok := scalar.ParseFloat(pairs[i]); ok {
				p.Score(z, pairs[i+1], score, o.incr)
			}
		}
	})
}

// hintPaths is hintMembers for a command that also searches the skip list.
func hintPaths(step int) Hint {
	return hintZSet(func(p *value.Prefetcher, z value.ZSet, args [][]byte) {
		for i := 2; i < len(args); i += step {
			p.Path(z, args[i])
		}
	})
}

func zrank(c *Call, from end) error {
	withScore := len(c.Args) == 4
	if len(c.Args) > 4 {
		return c.Spec.ArityError()
	}
	if withScore && !Is(c.Args[3], "withscore") {
		return ErrSyntax
	}
	z, err := c.zset(c.Args[1], keyspace.ToRead)
	if err != nil {
		return err
	}
	place, found := z.Find(c.Args[2])
	switch {
	case !found && withScore:
		c.Reply.NullArray()
	case !found:
		c.Reply.Null()
	case withScore:
		c.Reply.Array(2)
		c.Reply.Int(from.count(z.RankAt(place), z.Len()))
		c.Reply.Double(scalar.Double(z.ScoreAt(place)))
	default:
		c.Reply.Int(from.count(z.RankAt(place), z.Len()))
	}
	return nil
}

func zpop(c *Call, from end) error {
	if len(c.Args) > 3 {
		return ErrSyntax
	}
	count, counted, err := parsePopCount(c.Args)
	if err != nil {
		return err
	}
	z, err := c.zset(c.Args[1], keyspace.ToWrite)
	if err != nil {
		return err
	}
	count = min(count, z.Len())
	nested := counted && c.Reply.RESP3
	if nested {
		c.Reply.Array(count)
	} else {
		c.Reply.Array(2 * count)
	}
	return c.popMembers(c.Args[1], z, from, count, nested)
}

// popMembers writes count members and their scores to the reply, and removes
// them.
func (c *Call) popMembers(name []byte, z value.ZSet, from end, count int, nested bool) error {
	if count == 0 {
		return nil
	}
	const longestScore = len("$24\r\n-1.2345678901234567e-308\r\n")
	start, taken := from.offset(count, z.Len()), c.replyTab()
	for member, score := range z.Range(start, start+count, from == back) {
		if nested {
			c.Reply.Array(2)
		}
		if err := taken.reserve(c, len(member.Text())+longestScore); err != nil {
			return err
		}
		c.Reply.Value(member)
		c.Reply.Double(score)
	}
	z.RemoveRange(start, start+count)
	c.shrunk(name, from.choose("zpopmin", "zpopmax"), z.Len())
	return nil
}

func zsetPops() popKind {
	return popKind{value.TypeZSet, "min", "max", func(c *Call, name []byte, o value.Object, from end, count int) error {
		z := c.Values.ZSet(o)
		count = min(count, z.Len())
		c.Reply.Array(count)
		err := c.popMembers(name, z, from, count, true)
		if err == nil {
			c.Effect(string(from.choose("ZPOPMIN", "ZPOPMAX")), name, scalar.Int(int64(count)))
		}
		return err
	}}
}

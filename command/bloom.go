package command

import (
	"cmp"
	"errors"
	"slices"

	"github.com/redglass/redglass/bloom"
	"github.com/redglass/redglass/evict"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// These are the commands of the RedisBloom module, with its defaults and its errors, some of
// which have no code. Package bloom explains the filter.

func bloomCommands() Family {
	return Family{Group: "bf", Categories: catBloom, Specs: []*Spec{
		{Name: "bf.reserve", Arity: -4, Flags: Grows | Fast, Keys: key(inserts), Run: bfReserve,
			Syntax: "key error-rate capacity [EXPANSION expansion] [NONSCALING]", Summary: "Make an empty Bloom filter."},
		{Name: "bf.add", Arity: 3, Flags: Grows, Keys: key(modifies), Run: with(bfAdd, false),
			Syntax: "key item", Summary: "Add an item to a Bloom filter."},
		{Name: "bf.madd", Arity: -3, Flags: Grows, Keys: key(modifies), Run: with(bfAdd, true),
			Syntax: "key item...", Summary: "Add several items to a Bloom filter."},
		{Name: "bf.insert", Arity: -4, Flags: Grows, Keys: key(modifies), Run: bfInsert,
			Syntax:  "key [CAPACITY capacity] [ERROR error-rate] [EXPANSION expansion] [NOCREATE] [NONSCALING] ITEMS item...",
			Summary: "Add items to a Bloom filter, and say how to make it if it is missing."},

		{Name: "bf.exists", Arity: 3, Flags: ReadOnly | Fast, Keys: key(reads), Run: with(bfExists, false),
			Syntax: "key item", Summary: "Say whether a Bloom filter may have an item."},
		{Name: "bf.mexists", Arity: -3, Flags: ReadOnly | Fast, Keys: key(reads), Run: with(bfExists, true),
			Syntax: "key item...", Summary: "Say whether a Bloom filter may have each of several items."},
		{Name: "bf.card", Arity: 2, Flags: ReadOnly | Fast, Keys: key(reads), Run: bfCard,
			Syntax: "key", Summary: "Count the items that were added to a Bloom filter."},
		{Name: "bf.info", Arity: -2, Flags: ReadOnly | Fast, Keys: key(reads), Run: bfInfo,
			Syntax: "key [CAPACITY|SIZE|FILTERS|ITEMS|EXPANSION]", Summary: "Describe a Bloom filter."},
	}}
}

func defaultFilter() bloom.Settings {
	return bloom.Settings{ErrorRate: 0.01, Capacity: 100, Expansion: 2}
}

const errNoFilter Error = "ERR not found"

// parseErrorRate takes a rate above the highest for the highest, as RedisBloom does.
func parseErrorRate(arg []byte) (float64, error) {
	switch rate, ok := scalar.ParseFloat(arg); {
	case !ok:
		return 0, Error("ERR bad error rate")
	case rate <= 0 || rate >= 1:
		return 0, Error("ERR error rate must be in the range (0.000000, 1.000000)")
	case rate < bloom.MinErrorRate:
		return 0, Errorf("error rate must be at least %g", bloom.MinErrorRate)
	default:
		return min(rate, bloom.MaxErrorRate), nil
	}
}

func parseFilterSetting(arg []byte, name string, lowest, highest int) (int, error) {
	n, err := ParseInt(arg)
	switch {
	case err != nil:
		return 0, Errorf("bad %s", name)
	case n < lowest || n > highest:
		return 0, Errorf("%s must be in the range [%d, %d]", name, lowest, highest)
	}
	return n, nil
}

func parseCapacity(arg []byte) (int, error) {
	return parseFilterSetting(arg, "capacity", 1, bloom.MaxCapacity)
}

func parseExpansion(arg []byte) (int, error) {
	return parseFilterSetting(arg, "expansion", 0, bloom.MaxExpansion)
}

// parseReserve passes over words that it does not know, as RedisBloom does.
func parseReserve(args Options) (s bloom.Settings, err error) {
	s = defaultFilter()
	if s.ErrorRate, err = parseErrorRate(args.Next()); err != nil {
		return s, err
	}
	if s.Capacity, err = parseCapacity(args.Next()); err != nil {
		return s, err
	}
	fixed := slices.ContainsFunc(args, func(arg []byte) bool { return Is(arg, "nonscaling") })
	switch at := slices.IndexFunc(args, func(arg []byte) bool { return Is(arg, "expansion") }); {
	case at < 0 && fixed:
		s.Expansion = 0
	case at < 0:
	case at == len(args)-1:
		err = Error("ERR no expansion")
	default:
		if s.Expansion, err = parseExpansion(args[at+1]); fixed && s.Expansion != 0 {
			err = Error("Nonscaling filters cannot expand")
		}
	}
	return s, err
}

func bfReserve(c *Call) error {
	const maxArgs = 7
	if len(c.Args) > maxArgs {
		return c.Spec.ArityError()
	}
	settings, err := parseReserve(c.Args[2:])
	if err != nil {
		return err
	}
	_, found, err := c.find(c.Args[1], keyspace.ToWrite, value.TypeBloom)
	if found {
		return Error("ERR item exists")
	}
	if err == nil {
		_, err = c.createFilter(settings)
	}
	if err == nil {
		c.DB.Changed(c.Args[1], "bloom.reserve")
		c.Reply.OK()
	}
	return err
}

func (c *Call) createFilter(settings bloom.Settings) (keyspace.Key, error) {
	ref, err := bloom.New(c.Values.Mem, settings, c.filterMayGrow)
	switch {
	case errors.Is(err, bloom.ErrNoRoom):
		return keyspace.Key{}, Error("ERR Insufficient memory to create filter")
	case err != nil:
		return keyspace.Key{}, Error("ERR could not create filter: it would take more than 2 GiB")
	}
	return c.DB.Set(c.Args[1], c.Values.AdoptBloom(ref), keyspace.NoDeadline), nil
}

// filterMayGrow keeps a request of a few bytes from taking the server far past maxmemory. A small
// layer is a write like any other. A large one needs room that is free, or that eviction can make.
func (c *Call) filterMayGrow(has, more int) bool {
	const small = 16 << 10 // bytes
	mem, policy := c.Values.Mem, c.Keyspace.Evictor.Policy()
	switch {
	case c.Need(2*more) != nil: // to load it takes twice its size
		return false
	case more <= small || mem.HasRoomFor(more) || c.Keyspace.Replaying:
		return true
	case policy.By == evict.Nothing:
		return false
	case policy.Volatile: // there may be little to evict
		return more <= mem.Limit/16
	}
	return has+more <= mem.Limit/2
}

// replyTruth writes a boolean of RESP3, where the commands of Redis itself write 0 or 1.
func (c *Call) replyTruth(b bool) {
	switch {
	case !c.Reply.RESP3:
		c.Reply.Bool(b)
	case b:
		c.Reply.Raw([]byte("#t\r\n"))
	default:
		c.Reply.Raw([]byte("#f\r\n"))
	}
}

// An insertion is one call of BF.ADD, BF.MADD or BF.INSERT.
type insertion struct {
	bloom.Settings
	noCreate, many bool
	items          [][]byte // they end the request
}

func bfAdd(c *Call, many bool) error {
	return c.insert(insertion{Settings: defaultFilter(), many: many, items: c.Args[2:]})
}

func bfInsert(c *Call) error {
	in, fixed := insertion{Settings: defaultFilter(), many: true}, false
	for opts := Options(c.Args[2:]); opts.More() && in.items == nil; {
		var err, refusal error
		switch word := opts.Next(); {
		case Is(word, "nocreate"):
			in.noCreate = true
		case Is(word, "nonscaling"):
			fixed = true
		case Is(word, "items"):
			in.items = opts
		case !Is(word, "error") && !Is(word, "capacity") && !Is(word, "expansion"):
			return Error("Unknown argument received")
		case !opts.More():
		case Is(word, "error"):
			in.ErrorRate, err = parseErrorRate(opts.Next())
			refusal = Error("Bad error rate")
		case Is(word, "capacity"):
			in.Capacity, err = parseCapacity(opts.Next())
			refusal = Error("Bad capacity")
		default:
			in.Expansion, err = parseExpansion(opts.Next())
			refusal = Error("Bad expansion")
		}
		if err != nil {
			return refusal
		}
	}
	if len(in.items) == 0 {
		return c.Spec.ArityError()
	}
	if fixed {
		in.Expansion = 0
	}
	return c.insert(in)
}

// insert stops at an item that cannot be added. In a reply of many, its error is the last element.
func (c *Call) insert(in insertion) error {
	k, found, err := c.find(c.Args[1], keyspace.ToWrite, value.TypeBloom)
	switch {
	case err != nil || found:
	case in.noCreate:
		err = errNoFilter
	default:
		k, err = c.createFilter(in.Settings)
	}
	if err != nil {
		return err
	}
	filter, answers := c.Values.Bloom(k.Object()), c.scratch[:0]
	for _, item := range in.items {
		var added bool
		if added, err = filter.Add(item, c.filterMayGrow); err != nil {
			err = insertionError(err)
			break
		}
		answers = append(answers, 0)
		if added {
			answers[len(answers)-1] = 1
		}
	}
	if slices.Contains(answers, 1) {
		c.DB.Changed(c.Args[1], "bloom.add")
		// Not the items that were refused: when this is replayed there may be memory for them.
		rest := c.Args[2 : len(c.Args)-len(in.items)+len(answers)]
		c.longEffect(c.Spec.upper, c.Args[1], len(rest)).AddAll(rest)
	}
	switch {
	case err != nil && !in.many:
		return err
	case in.many:
		c.Reply.Array(min(len(answers)+1, len(in.items)))
	}
	for _, added := range answers {
		c.replyTruth(added == 1)
	}
	if err != nil {
		c.Reply.Error(err.Error())
	}
	return nil
}

func insertionError(err error) error {
	if errors.Is(err, bloom.ErrFull) {
		return Error("ERR non scaling filter is full")
	}
	return Errorf("problem inserting into filter: %v", err)
}

// bfExists takes a key of another type for an empty filter, as RedisBloom does.
func bfExists(c *Call, many bool) error {
	k, found, _ := c.find(c.Args[1], keyspace.ToRead, value.TypeBloom)
	if many {
		c.Reply.Array(len(c.Args) - 2)
	}
	for _, item := range c.Args[2:] {
		c.replyTruth(found && c.Values.Bloom(k.Object()).Has(item))
	}
	return nil
}

func bfCard(c *Call) error {
	k, found, err := c.find(c.Args[1], keyspace.ToRead, value.TypeBloom)
	switch {
	case found:
		c.Reply.Int(c.Values.Bloom(k.Object()).Len())
	case err == nil:
		c.Reply.Int(0)
	}
	return err
}

// A filterFigure is a line of BF.INFO. A negative one is null.
type filterFigure struct {
	keyword, label string
	n              int
}

func filterFigures(f bloom.Filter) []filterFigure {
	expansion := f.Expansion()
	if expansion == 0 {
		expansion = -1
	}
	return []filterFigure{
		{"capacity", "Capacity", f.Capacity()},
		{"size", "Size", f.Size()},
		{"filters", "Number of filters", f.Layers()},
		{"items", "Number of items inserted", f.Len()},
		{"expansion", "Expansion rate", expansion},
	}
}

func bfInfo(c *Call) error {
	if len(c.Args) > 3 {
		return c.Spec.ArityError()
	}
	k, found, err := c.find(c.Args[1], keyspace.ToRead, value.TypeBloom)
	if !found {
		return cmp.Or(err, error(errNoFilter))
	}
	figures, labelled := filterFigures(c.Values.Bloom(k.Object())), len(c.Args) == 2 || c.Reply.RESP3
	if len(c.Args) == 3 {
		if figures = slices.DeleteFunc(figures, func(f filterFigure) bool { return !Is(c.Args[2], f.keyword) }); len(figures) == 0 {
			return Error("Invalid information value")
		}
	}
	if labelled {
		c.Reply.Map(len(figures))
	} else {
		c.Reply.Array(1)
	}
	for _, f := range figures {
		if labelled {
			c.Reply.Status(f.label)
		}
		if f.n < 0 {
			c.Reply.Null()
		} else {
			c.Reply.Int(f.n)
		}
	}
	return nil
}

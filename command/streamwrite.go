package command

import (
	"bytes"
	"math"

	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/stream"
)

// trimOptions are those that XADD and XTRIM share.
type trimOptions struct {
	stream.Trim
	wanted, hasLimit bool
}

// take parses the next option, if it is one of these.
func (t *trimOptions) take(o *Options) (taken bool, err error) {
	switch {
	case o.Take("maxlen", 1):
		return true, t.takeThreshold(o, false)
	case o.Take("minid", 1):
		return true, t.takeThreshold(o, true)
	case o.Take("limit", 1):
		if t.Limit, err = ParseInt(o.Next()); t.Limit < 0 {
			err = Error("ERR The LIMIT argument must be >= 0.")
		}
		t.hasLimit = true
		return true, err
	}
	return false, nil
}

func (t *trimOptions) takeThreshold(o *Options, byID bool) (err error) {
	if t.wanted {
		return Error("ERR syntax error, MAXLEN and MINID options at the same time are not compatible")
	}
	t.wanted, t.ByID = true, byID
	if t.Approximate = o.Take("~", 1); !t.Approximate {
		o.Take("=", 1)
	}
	if byID {
		t.MinID, err = parseID(o.Next())
	} else if t.MaxLen, err = ParseInt(o.Next()); t.MaxLen < 0 {
		err = Error("ERR The MAXLEN argument must be >= 0.")
	}
	return err
}

const errLimitWithoutTrim Error = "ERR syntax error, LIMIT cannot be used without specifying a trimming strategy"

// settleTrim checks the options together, and supplies the limit if it is missing.
func (c *Call) settleTrim(t *trimOptions) error {
	const blocksPerTrim, usualBlock, largestBlock = 100, 100, 10_000
	switch entries := c.Values.Limits.StreamNodeEntries; {
	case t.Limit != 0 && !t.wanted:
		return errLimitWithoutTrim
	case c.Keyspace.Replaying:
		t.Limit = 0 // Redis records a "~" as "=", and leaves the LIMIT in
	case t.hasLimit && !t.Approximate:
		return Error("ERR syntax error, LIMIT cannot be used without the special ~ option")
	case t.hasLimit || !t.Approximate:
	case entries == 0:
		t.Limit = blocksPerTrim * usualBlock
	default:
		t.Limit = blocksPerTrim * min(entries, largestBlock)
	}
	return nil
}

// takeLaterOption is for an AOF that Redis 8 wrote. Its KEEPREF asks for what is done anyway.
func (c *Call) takeLaterOption(o *Options) (taken bool, err error) {
	if !c.Keyspace.Replaying {
		return false, nil
	}
	for _, option := range [...]string{"delref", "acked", "idmp", "idmpauto"} {
		if o.Take(option, 0) {
			return true, Errorf("Redis 8's option %s is not supported", bytes.ToUpper([]byte(option)))
		}
	}
	return o.Take("keepref", 0), nil
}

// addTrim adds two arguments to an effect: a trim that leaves the same entries, whatever blocks they are in.
func (c *Call) addTrim(effect keyspace.Effect, t stream.Trim, s stream.Stream) {
	switch {
	case t.Approximate:
		effect.Add(Word("MAXLEN"), scalar.Int(int64(s.Len())))
	case t.ByID:
		effect.Add(Word("MINID"), c.idText(t.MinID))
	default:
		effect.Add(Word("MAXLEN"), scalar.Int(int64(t.MaxLen)))
	}
}

// An addition is what an XADD asks for.
type addition struct {
	trim     trimOptions
	noCreate bool
	id       stream.ID
	given    idPart
	fields   [][]byte
}

// An idPart is how much of its ID an XADD gives.
type idPart uint8

const (
	noPartOfID idPart = iota // *
	msOfID                   // 5-*
	wholeID                  // 5-1, or 5
)

func (c *Call) parseAddition(a *addition) (err error) {
	o := Options(c.Args[2:])
	for taken := true; taken && err == nil; {
		if o.Take("nomkstream", 0) {
			a.noCreate = true
		} else if taken, err = a.trim.take(&o); !taken {
			taken, err = c.takeLaterOption(&o)
		}
	}
	if err == nil && o.More() {
		err = a.parseID(o.Next())
	}
	if err == nil {
		err = c.settleTrim(&a.trim)
	}
	switch a.fields = o; {
	case err != nil:
		return err
	case len(a.fields) == 0 || len(a.fields)%2 != 0:
		return c.Spec.ArityError()
	case a.given == wholeID && a.id.IsZero():
		return Error("ERR The ID specified in XADD must be greater than 0-0")
	}
	return nil
}

func (a *addition) parseID(arg []byte) (err error) {
	switch ms, noSeq := bytes.CutSuffix(arg, []byte("-*")); {
	case string(arg) == "*":
		a.given = noPartOfID
	case noSeq && bytes.IndexByte(ms, '-') < 0:
		a.given = msOfID
		a.id, err = parseID(ms)
	default:
		a.given = wholeID
		a.id, err = parseID(arg)
	}
	return err
}

// completeID fills in the parts of the ID that were not given.
func (a *addition) completeID(last stream.ID, now int64) error {
	switch {
	case last == stream.MaxID():
		return Error("ERR The stream has exhausted the last possible ID, unable to add more items")
	case a.given == noPartOfID:
		a.id = last.NextAt(uint64(now))
	case a.given == msOfID && a.id.Ms == last.Ms && last.Seq < math.MaxUint64:
		a.id.Seq = last.Seq + 1
	}
	if !last.Less(a.id) {
		return Error("ERR The ID specified in XADD is equal or smaller than the target stream top item")
	}
	return nil
}

func (a *addition) tooLarge() bool {
	bytes := 0
	for _, text := range a.fields {
		bytes += len(text)
	}
	return bytes > stream.MaxEntrySize
}

func xadd(c *Call) error {
	var a addition
	if err := c.parseAddition(&a); err != nil {
		return err
	}
	name, last := c.Args[1], stream.ID{}
	s, found, err := c.openStream(name, keyspace.ToWrite)
	switch {
	case err != nil:
		return err
	case found:
		last = s.LastID
	case a.noCreate:
		c.Reply.Null()
		return nil
	}
	if err := a.completeID(last, c.Keyspace.Now()); err != nil {
		return err
	}
	if a.tooLarge() {
		return Error("ERR Elements are too large to be stored")
	}
	if !found {
		s = c.createStream(name)
	}
	s.Add(a.id, a.fields, c.Values.StreamLimits())
	c.DB.Changed(name, "xadd")

	var effect keyspace.Effect
	if a.trim.wanted && s.Trim(a.trim.Trim) > 0 {
		c.DB.Notify(name, "xtrim")
		effect = c.longEffect("XADD", name, 3+len(a.fields))
		c.addTrim(effect, a.trim.Trim, s)
	} else {
		effect = c.longEffect("XADD", name, 1+len(a.fields))
	}
	id := c.idText(a.id)
	effect.Add(id)
	effect.AddAll(a.fields)
	c.Reply.Value(id)
	return nil
}

func (c *Call) parseTrim() (t trimOptions, err error) {
	for o := Options(c.Args[2:]); o.More() && err == nil; {
		var taken bool
		if taken, err = t.take(&o); !taken {
			taken, err = c.takeLaterOption(&o)
		}
		if !taken {
			err = ErrSyntax
		}
	}
	switch {
	case err != nil:
		return t, err
	case !t.wanted && t.Limit == 0:
		return t, Error("ERR syntax error, XTRIM must be called with a trimming strategy")
	}
	err = c.settleTrim(&t)
	return t, err
}

func xtrim(c *Call) error {
	t, err := c.parseTrim()
	if err != nil {
		return err
	}
	name, removed := c.Args[1], 0
	s, found, err := c.openStream(name, keyspace.ToWrite)
	if err != nil {
		return err
	}
	if found {
		removed = s.Trim(t.Trim)
	}
	if removed > 0 {
		c.DB.Changed(name, "xtrim")
		c.addTrim(c.longEffect("XTRIM", name, 2), t.Trim, s)
	}
	c.Reply.Int(removed)
	return nil
}

func xdel(c *Call) error {
	var ids []stream.ID
	s, found, err := c.openStream(c.Args[1], keyspace.ToWrite)
	if found {
		ids, err = parseIDs(make([]stream.ID, 0, fewIDs), c.Args[2:])
	}
	if err != nil {
		return err
	}
	deleted := 0
	for _, id := range ids {
		if s.Delete(id) {
			deleted++
		}
	}
	if deleted > 0 {
		c.DB.Changed(c.Args[1], "xdel")
	}
	c.Reply.Int(deleted)
	return nil
}

// parseCounters reads the arguments of XSETID. What is not given is -1 or 0-0.
func parseCounters(args [][]byte) (h stream.Header, err error) {
	h.Added = -1
	h.LastID, err = parseID(args[0])
	for o := Options(args[1:]); o.More() && err == nil; {
		switch {
		case o.Take("entriesadded", 1):
			var added int
			if added, err = ParseInt(o.Next()); added < 0 {
				err = Error("ERR entries_added must be positive")
			}
			h.Added = int64(added)
		case o.Take("maxdeletedid", 1):
			if h.MaxDeleted, err = parseID(o.Next()); h.LastID.Less(h.MaxDeleted) {
				err = Error("ERR The ID specified in XSETID is smaller than the provided max_deleted_entry_id")
			}
		default:
			err = ErrSyntax
		}
	}
	return h, err
}

func xsetid(c *Call) error {
	given, err := parseCounters(c.Args[2:])
	if err != nil {
		return err
	}
	s, err := c.needStream(c.Args[1], keyspace.ToWrite, errNoSuchKey)
	switch {
	case err != nil:
		return err
	case given.LastID.Less(s.MaxDeleted):
		return Error("ERR The ID specified in XSETID is smaller than current max_deleted_entry_id")
	case given.LastID.Less(s.Last().ID):
		return Error("ERR The ID specified in XSETID is smaller than the target stream top item")
	case given.Added >= 0 && given.Added < int64(s.Len()):
		return Error("ERR The entries_added specified in XSETID is smaller than the target stream length")
	}
	s.LastID = given.LastID
	if given.Added >= 0 {
		s.Added = given.Added
	}
	if !given.MaxDeleted.IsZero() {
		s.MaxDeleted = given.MaxDeleted
	}
	c.amended(c.Args[1], "xsetid")
	c.Reply.OK()
	return nil
}

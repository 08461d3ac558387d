package command

import (
	"math"
	"strconv"

	"github.com/redglass/redglass/resp"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/stream"
)

func xack(c *Call) error {
	var ids []stream.ID
	_, g, err := c.findGroup(c.Args[1], c.Args[2])
	if g != nil {
		ids, err = parseIDs(make([]stream.ID, 0, fewIDs), c.Args[3:])
	}
	if err != nil {
		return err
	}
	acknowledged := 0
	for _, id := range ids {
		if g.Ack(id) {
			acknowledged++
		}
	}
	if acknowledged > 0 {
		c.DB.Amended()
	}
	c.Reply.Int(acknowledged)
	return nil
}

// isIdle reports whether an entry was last delivered at least so many milliseconds ago.
func (c *Call) isIdle(p stream.Pending, millis int) bool {
	return millis == 0 || c.Keyspace.Now()-p.Time >= int64(millis)
}

// A pendingRange is what the long form of XPENDING asks for.
type pendingRange struct {
	minIdle, count int
	low, high      stream.ID
	consumer       [][]byte // its name, if one is given
}

func parsePendingRange(args [][]byte) (r pendingRange, err error) {
	const fewest, most = 3, 6
	if len(args) < fewest || len(args) > most {
		return r, ErrSyntax
	}
	o := Options(args)
	if o.Take("idle", 1) {
		if r.minIdle, err = ParseInt(o.Next()); err == nil && len(o) < fewest {
			err = ErrSyntax
		}
	}
	if err == nil {
		r.count, err = ParseInt(o[2])
	}
	if err == nil {
		r.low, r.high, err = parseIDRange(o[0], o[1])
		r.consumer = o[3:]
	}
	return r, err
}

func xpending(c *Call) (err error) {
	var r pendingRange
	ranged := len(c.Args) > 3
	if ranged {
		if r, err = parsePendingRange(c.Args[3:]); err != nil {
			return err
		}
	}
	switch _, g, err := c.needGroup(c.Args[1], c.Args[2], ""); {
	case err != nil:
		return err
	case ranged:
		c.Reply.Counted((*resp.Writer).Array, func() int { return c.replyPendingRange(g, r) })
	default:
		c.replyPendingSummary(g)
	}
	return nil
}

func (c *Call) replyPendingRange(g *stream.Group, r pendingRange) (n int) {
	var owner *stream.Consumer
	if len(r.consumer) > 0 {
		if owner = g.Consumer(r.consumer[0]); owner == nil {
			return 0
		}
	}
	for p := range g.PendingFrom(r.low, owner) {
		if n >= r.count || r.high.Less(p.ID) {
			break
		}
		if c.isIdle(p, r.minIdle) {
			n++
			c.Reply.Array(4)
			c.replyID(p.ID)
			c.Reply.Bulk(p.Owner.Name)
			c.Reply.Int64(max(c.Keyspace.Now()-p.Time, 0))
			c.Reply.Int64(p.Deliveries)
		}
	}
	return n
}

func (c *Call) replyPendingSummary(g *stream.Group) {
	c.Reply.Array(4)
	c.Reply.Int(g.PendingCount())
	if g.PendingCount() == 0 {
		c.Reply.Null()
		c.Reply.Null()
		c.Reply.NullArray()
		return
	}
	low, high := g.PendingBounds()
	c.replyID(low)
	c.replyID(high)
	c.Reply.Counted((*resp.Writer).Array, func() (n int) {
		for consumer := range g.Consumers {
			if consumer.PendingCount() > 0 {
				n++
				c.Reply.Array(2)
				c.Reply.Bulk(consumer.Name)
				c.Reply.Bulk(strconv.AppendInt(c.scratch[:0], int64(consumer.PendingCount()), 10))
			}
		}
		return n
	})
}

// claimOptions say how entries are claimed.
type claimOptions struct {
	minIdle       int
	time          int64 // to be recorded as that of the delivery
	deliveries    int   // to be recorded, unless it is negative
	force, justID bool
	lastID        stream.ID
}

func (c *Call) parseMinIdle() (claimOptions, error) {
	minIdle, err := c.parseClaimNumber(c.Args[4], "min-idle-time")
	return claimOptions{minIdle: max(minIdle, 0), time: c.Keyspace.Now(), deliveries: -1}, err
}

func (c *Call) parseClaimNumber(arg []byte, what string) (int, error) {
	n, err := ParseInt(arg)
	if err != nil {
		err = Errorf("Invalid %s argument for %s", what, c.Spec.upper)
	}
	return n, err
}

func (c *Call) parseClaimOptions(how *claimOptions, o Options) (err error) {
	now := c.Keyspace.Now()
	for n := 0; o.More() && err == nil; {
		switch {
		case o.Take("force", 0):
			how.force = true
		case o.Take("justid", 0):
			how.justID = true
		case o.Take("idle", 1):
			n, err = c.parseClaimNumber(o.Next(), "IDLE option")
			how.time = now - int64(n)
		case o.Take("time", 1):
			n, err = c.parseClaimNumber(o.Next(), "TIME option")
			how.time = int64(n)
		case o.Take("retrycount", 1):
			how.deliveries, err = c.parseClaimNumber(o.Next(), "RETRYCOUNT option")
		case o.Take("lastid", 1):
			how.lastID, err = parseID(o.Next())
		default:
			err = Errorf("Unrecognized XCLAIM option '%s'", Quote(o.Next()))
		}
	}
	if how.time < 0 || how.time > now { // it is no error, since the client's clock may be off
		how.time = now
	}
	return err
}

// claim makes an entry the consumer's, and writes it.
func (m *member) claim(p stream.Pending, e stream.Entry, how *claimOptions) {
	p.Owner, p.Time = m.consumer, how.time
	if how.deliveries >= 0 {
		p.Deliveries = int64(how.deliveries)
	} else if !how.justID {
		p.Deliveries = stream.Increment(p.Deliveries)
	}
	m.group.Assign(p)
	m.consumer.Active = m.Keyspace.Now()
	m.DB.Amended()
	m.claimEffect(p, p.ID)
	if how.justID {
		m.replyID(p.ID)
	} else {
		m.replyEntry(e)
	}
}

// dropDeleted takes an entry that is no longer in the stream off the pending list.
func (m *member) dropDeleted(id stream.ID) {
	if m.group.Ack(id) {
		m.DB.Amended()
		m.Effect("XACK", m.key, scalar.Text(m.group.Name), m.idText(id))
	}
}

func xclaim(c *Call) error {
	s, g, err := c.needGroup(c.Args[1], c.Args[2], "")
	if err != nil {
		return err
	}
	how, err := c.parseMinIdle()
	if err != nil {
		return err
	}
	ids, _ := parseIDs(make([]stream.ID, 0, fewIDs), c.Args[5:]) // what is no ID starts the options
	if err := c.parseClaimOptions(&how, c.Args[5+len(ids):]); err != nil {
		return err
	}
	if err := c.needToClaim(s, g, ids, &how); err != nil {
		return err
	}
	c.Keyspace.Effects.BeginGroup()
	defer c.Keyspace.Effects.EndGroup()
	m := member{c, c.Args[1], s, g, c.join(c.Args[1], g, c.Args[3])}
	if g.LastID.Less(how.lastID) {
		g.LastID = how.lastID
		c.DB.Amended()
		c.moveEffect("SETID", m.key, g)
	}
	c.Reply.Counted((*resp.Writer).Array, func() (n int) {
		for _, id := range ids {
			if e, exists := s.Find(id); !exists {
				m.dropDeleted(id)
			} else if p, ok := c.mayClaim(g, id, &how); ok {
				m.claim(p, e, &how)
				n++
			}
		}
		return n
	})
	return nil
}

// mayClaim says whether XCLAIM takes an entry, and if so, how that is pending.
func (c *Call) mayClaim(g *stream.Group, id stream.ID, how *claimOptions) (_ stream.Pending, ok bool) {
	if p, pending := g.Pending(id); pending {
		return p, c.isIdle(p, how.minIdle)
	}
	return stream.Pending{ID: id, Deliveries: 1}, how.force
}

// needToClaim is Need for all the entries that XCLAIM takes, since it has no way to give a part.
func (c *Call) needToClaim(s stream.Stream, g *stream.Group, ids []stream.ID, how *claimOptions) error {
	if how.justID {
		return nil
	}
	taken := c.replyTab()
	for _, id := range ids {
		e, exists := s.Find(id)
		if _, ok := c.mayClaim(g, id, how); !ok || !exists {
			continue
		}
		if err := taken.reserveEntry(c, e, false); err != nil {
			return err
		}
	}
	return nil
}

// An autoclaim is what an XAUTOCLAIM asks for.
type autoclaim struct {
	claimOptions
	start stream.ID
	count int // of entries that are claimed, or found to be deleted
}

func (c *Call) parseAutoclaim() (a autoclaim, err error) {
	const (
		usualCount, maxCount       = 100, math.MaxInt / 16
		errCount             Error = "ERR COUNT must be > 0"
	)
	a.count = usualCount
	if a.claimOptions, err = c.parseMinIdle(); err == nil {
		a.start, err = parseStartID(c.Args[5])
	}
	for o := Options(c.Args[6:]); o.More() && err == nil; {
		switch {
		case o.Take("count", 1):
			if a.count, err = parseAtLeast(o.Next(), 1, errCount); a.count > maxCount {
				err = errCount
			}
		case o.Take("justid", 0):
			a.justID = true
		default:
			err = ErrSyntax
		}
	}
	return a, err
}

func xautoclaim(c *Call) error {
	a, err := c.parseAutoclaim()
	if err != nil {
		return err
	}
	s, g, err := c.needGroup(c.Args[1], c.Args[2], "")
	if err != nil {
		return err
	}
	// The reply starts with where the search has ended, so the search comes first.
	found, err := c.searchPending(s, g, &a)
	if err != nil && len(found.idle)+len(found.deleted) == 0 {
		return err
	}
	c.Keyspace.Effects.BeginGroup()
	defer c.Keyspace.Effects.EndGroup()
	m := member{c, c.Args[1], s, g, c.join(c.Args[1], g, c.Args[3])}
	c.Reply.Array(3)
	c.replyID(found.cursor)
	c.Reply.Array(len(found.idle))
	for _, p := range found.idle {
		e, _ := s.Find(p.ID)
		m.claim(p, e, &a.claimOptions)
	}
	c.Reply.Array(len(found.deleted))
	for _, id := range found.deleted {
		m.dropDeleted(id)
		c.replyID(id)
	}
	return nil
}

// claimable is what XAUTOCLAIM has found.
type claimable struct {
	idle    []stream.Pending
	deleted []stream.ID
	cursor  stream.ID // where to go on, or 0-0 at the end
}

// searchPending goes through part of the pending list, and stops early if there is no memory to claim more.
func (c *Call) searchPending(s stream.Stream, g *stream.Group, a *autoclaim) (found claimable, refusal error) {
	const triesPerEntry = 10
	tries, taken := a.count*triesPerEntry, c.replyTab()
	for p := range g.PendingFrom(a.start, nil) {
		found.cursor = p.ID
		if tries--; tries < 0 || len(found.idle)+len(found.deleted) == a.count {
			return found, nil
		}
		e, exists := s.Find(p.ID)
		if exists && !c.isIdle(p, a.minIdle) {
			continue
		}
		if refusal = taken.reserveEntry(c, e, a.justID || !exists); refusal != nil {
			return found, refusal
		}
		if exists {
			found.idle = append(found.idle, p)
		} else {
			found.deleted = append(found.deleted, p.ID)
		}
	}
	found.cursor = stream.ID{}
	return found, nil
}

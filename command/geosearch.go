package command

import (
	"github.com/redglass/redglass/geohash"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/skiplist"
	"github.com/redglass/redglass/value"
)

// geoResults are what a search has found. They are kept from one to the next, to spare allocations.
type geoResults struct {
	places []geoPlace // in the order in which they were found
	ranked []geoRank  // one for each
}

type geoPlace struct {
	member scalar.Value
	score  float64
}

// A geoRank stands for a place while they are sorted.
type geoRank struct {
	metres float64
	place  int
}

const maxKeptPlaces = 4096

func (r *geoResults) reset() {
	if r.places, r.ranked = r.places[:0], r.ranked[:0]; cap(r.places) > maxKeptPlaces {
		*r = geoResults{}
	}
}

func (form geoSearch) run(c *Call) error {
	z, err := c.zset(c.Args[form.source], keyspace.ToRead)
	if err != nil {
		return err
	}
	var q geoQuery
	if err := q.parse(form, c.Args, z, c.Spec.Flags&Write != 0); err != nil {
		return err
	}
	found := form.found
	defer found.reset()
	if z.Len() > 0 {
		if err := found.search(c, z, &q); err != nil {
			return err
		}
		found.sort(&q)
	}
	if q.destination == 0 {
		c.replyFound(found, &q)
		return nil
	}
	const withEffect = 4
	if err = c.Need(withEffect * len(found.ranked) * (memberToStore + meanLength(z.Collection))); err == nil {
		c.storePlaces(found, &q)
	}
	return err
}

// search reads the part of each of the area's cells that is in its window.
func (r *geoResults) search(c *Call, z value.ZSet, q *geoQuery) (err error) {
	area, enough := q.area(), -1
	if q.any {
		enough = q.count
	}
	window := area.Window()
	for _, cell := range area.Cells(make([]geohash.Cell, 0, geohash.MaxCells)) {
		if part, overlap := window.Within(cell); overlap && len(r.places) != enough && err == nil {
			err = r.read(c, z, &area, part, enough)
		}
	}
	return err
}

// read goes through a window's range of scores, which leaves the window and comes back many times.
// After some members in a row from outside, it skips to where it next comes in.
func (r *geoResults) read(c *Call, z value.ZSet, area *geohash.Area, window geohash.Window, enough int) (err error) {
	const patience = 8 // members; a skip costs a search
	from, end := window.Range()
	for more := true; more; {
		strays, limit := 0, float64(end)
		more = false
		z.WalkFrom(float64(from), func(member scalar.Value, score float64) bool {
			if score >= limit {
				return false
			}
			hash := geohash.Hash(int64(score))
			if window.Contains(hash) {
				if metres, inside := area.Locate(hash.Point()); inside {
					if len(r.places) == cap(r.places) {
						err = c.Need(len(r.places) * memberToSort)
					}
					if err != nil {
						return false
					}
					r.ranked = append(r.ranked, geoRank{metres, len(r.places)})
					r.places = append(r.places, geoPlace{member, score})
				}
				strays = 0
			} else if strays++; strays == patience && !z.Compact() && score < 1<<53 { // past that, a hash may round down
				from, more = window.Next(hash)
				return false
			}
			return len(r.places) != enough
		})
	}
	return err
}

// sort puts the places in order, and keeps as many as were asked for.
func (r *geoResults) sort(q *geoQuery) {
	keep := len(r.ranked)
	if q.count > 0 {
		keep = min(keep, q.count)
	}
	if q.order != 0 {
		order, stable := q.order, keep == len(r.ranked)
		sortPart(r.ranked, 0, keep, func(a, b geoRank) int {
			switch {
			case a.metres < b.metres:
				return -order
			case a.metres > b.metres:
				return order
			case stable:
				return a.place - b.place
			}
			return 0
		})
	}
	r.ranked = r.ranked[:keep]
}

func (c *Call) replyFound(found *geoResults, q *geoQuery) {
	details := q.details()
	c.Reply.Array(len(found.ranked))
	for _, rank := range found.ranked {
		place := &found.places[rank.place]
		if details > 0 {
			c.Reply.Array(1 + details)
		}
		c.Reply.Value(place.member)
		if q.withDist {
			c.replyDistance(rank.metres / q.unit)
		}
		if q.withHash {
			c.Reply.Int64(int64(place.score))
		}
		if q.withCoord {
			c.replyPoint(geohash.FromScore(place.score).Point())
		}
	}
}

func (c *Call) storePlaces(found *geoResults, q *geoQuery) {
	name := c.Args[q.destination]
	if len(found.ranked) == 0 {
		c.storeNothing(name)
		return
	}
	// The effect is the result, since servers differ in what they find at an area's edge, or first.
	c.Keyspace.Effects.BeginGroup()
	defer c.Keyspace.Effects.EndGroup()
	exists(c.DB, name) // for the DEL of an expired key to come first
	c.Effect("DEL", name)
	effect := c.longEffect("ZADD", name, 2*len(found.ranked))
	result := c.Values.NewEmpty(value.TypeZSet).Detach()
	for _, rank := range found.ranked {
		place := found.places[rank.place]
		if q.storeDist {
			place.score = rank.metres / q.unit
		}
		c.Values.ZSet(result).Insert(place.member.Bytes(new(scalar.Digits)), place.score)
		effect.Add(scalar.Double(place.score), place.member)
	}
	c.DB.Set(name, result, keyspace.NoDeadline)
	if q.destination == 1 {
		c.DB.Changed(name, "geosearchstore")
	} else {
		c.DB.Changed(name, "georadiusstore")
	}
	c.Reply.Int(len(found.ranked))
}

// hint names the first members that the search will read in each cell.
func (form geoSearch) hint() Hint {
	const (
		likelyLen = 16
		cachedLen = 4096 // a smaller set is not worth working out the cells twice
	)
	return hintZSet(func(p *value.Prefetcher, z value.ZSet, args [][]byte) {
		var q geoQuery
		if z.Len() < cachedLen || q.parse(form, args, z, false) != nil {
			return
		}
		area := q.area()
		window := area.Window()
		for _, cell := range area.Cells(make([]geohash.Cell, 0, geohash.MaxCells)) {
			if part, overlap := window.Within(cell); overlap {
				from, _ := part.Range()
				p.Bound(z, skiplist.Bound{By: skiplist.ByScore, Score: float64(from)}, likelyLen)
			}
		}
	})
}

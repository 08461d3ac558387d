package command

import (
	"math"
	"strconv"

	"github.com/redglass/redglass/geohash"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/resp"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/skiplist"
	"github.com/redglass/redglass/value"
)

// A geospatial index is a sorted set whose scores are geohashes. Searches are in geosearch.go.
func geoCommands() Family {
	const (
		unit    = " <M|KM|FT|MI>"
		order   = " [ASC|DESC] [COUNT count [ANY]]"
		with    = " [WITHCOORD] [WITHDIST] [WITHHASH]"
		store   = " [STORE key|STOREDIST key]"
		area    = " <FROMMEMBER member|FROMLONLAT longitude latitude> <BYRADIUS radius" + unit + "|BYBOX width height" + unit + ">"
		atPoint = "key longitude latitude radius" + unit + with + order
		atPlace = "key member radius" + unit + with + order
	)
	found, members := new(geoResults), hintMembers(1)
	search := geoSearch{found: found, source: 1}
	searchStore := geoSearch{found: found, source: 2}
	radius := geoSearch{found: found, source: 1, fixed: 4}
	byMember := geoSearch{found: found, source: 1, fixed: 3}
	return Family{Group: "geo", Categories: catGeo, Specs: []*Spec{
		{Name: "geoadd", Arity: -5, Flags: Grows, Keys: key(updates), Run: geoadd, Hint: hintZSet(hintGeoAdd),
			Syntax: "key [NX|XX] [CH] <longitude latitude member>...", Summary: "Add places, or move them."},
		{Name: "geopos", Arity: -2, Flags: ReadOnly, Keys: key(reads), Run: geopos, Hint: members,
			Syntax: "key [member...]", Summary: "Get the longitudes and latitudes of places."},
		{Name: "geohash", Arity: -2, Flags: ReadOnly, Keys: key(reads), Run: geohashes, Hint: members,
			Syntax: "key [member...]", Summary: "Get the standard geohashes of places."},
		{Name: "geodist", Arity: -4, Flags: ReadOnly, Keys: key(reads), Run: geodist, Hint: hintGeoDist,
			Syntax: "key member1 member2 [M|KM|FT|MI]", Summary: "Get the distance between two places."},

		{Name: "geosearch", Arity: -7, Flags: ReadOnly, Keys: key(reads), Run: search.run, Hint: search.hint(),
			Syntax: "key" + area + order + with, Summary: "Find the places in a circle or a box."},
		{Name: "geosearchstore", Arity: -8, Flags: Grows, Keys: storing(keyAt(2, reads)), Run: searchStore.run,
			Syntax: "destination source" + area + order + " [STOREDIST]", Summary: "Store what GEOSEARCH would find."},
		{Name: "georadius", Arity: -6, Flags: Grows, Keys: radius.storingKeys(), Run: radius.run, Hint: radius.hint(),
			Syntax: atPoint + store, Summary: "Find the places near a point. GEOSEARCH does more."},
		{Name: "georadius_ro", Arity: -6, Flags: ReadOnly, Keys: key(reads), Run: radius.run, Hint: radius.hint(),
			Syntax: atPoint, Summary: "GEORADIUS that cannot store."},
		{Name: "georadiusbymember", Arity: -5, Flags: Grows, Keys: byMember.storingKeys(), Run: byMember.run, Hint: byMember.hint(),
			Syntax: atPlace + store, Summary: "Find the places near another. GEOSEARCH does more."},
		{Name: "georadiusbymember_ro", Arity: -5, Flags: ReadOnly, Keys: key(reads), Run: byMember.run, Hint: byMember.hint(),
			Syntax: atPlace, Summary: "GEORADIUSBYMEMBER that cannot store."},
	}}
}

func parsePoint(lon, lat []byte) (p geohash.Point, err error) {
	var lonOK, latOK bool
	p.Lon, lonOK = scalar.ParseFloat(lon)
	p.Lat, latOK = scalar.ParseFloat(lat)
	switch {
	case !lonOK || !latOK:
		return p, errNotFloat
	case !p.Valid():
		return p, Errorf("invalid longitude,latitude pair %s,%s", sixDecimals(p.Lon), sixDecimals(p.Lat))
	}
	return p, nil
}

// sixDecimals is C's %f.
func sixDecimals(f float64) string {
	if math.IsInf(f, 0) {
		return scalar.Double(f).String()
	}
	return strconv.FormatFloat(f, 'f', 6, 64)
}

// parseUnit returns a unit's length in metres.
func parseUnit(arg []byte) (float64, error) {
	switch {
	case Is(arg, "m"):
		return 1, nil
	case Is(arg, "km"):
		return 1000, nil
	case Is(arg, "ft"):
		return 0.3048, nil
	case Is(arg, "mi"):
		return 1609.34, nil
	}
	return 0, Error("ERR unsupported unit provided. please use M, KM, FT, MI")
}

// parseGeoAdd reads the options, which are ZADD's, and returns the places that follow them.
func parseGeoAdd(opts Options) (o zaddOptions, triples [][]byte, err error) {
	for more := true; more; {
		switch {
		case opts.Take("nx", 0):
			o.onlyNew = true
		case opts.Take("xx", 0):
			o.onlyOld = true
		case opts.Take("ch", 0):
			o.countChanged = true
		default:
			more = false
		}
	}
	if len(opts) == 0 || len(opts)%3 != 0 || o.onlyNew && o.onlyOld {
		return o, nil, ErrSyntax
	}
	return o, opts, nil
}

func geoadd(c *Call) error {
	o, triples, err := parseGeoAdd(c.Args[2:])
	if err != nil {
		return err
	}
	scores := make([]float64, 0, 16)
	for i := 0; i < len(triples); i += 3 {
		p, err := parsePoint(triples[i], triples[i+1])
		if err != nil {
			return err
		}
		scores = append(scores, float64(p.Hash()))
		inDecimal(triples[i:i+2], 1)
	}
	z, err := c.zsetToAddTo(!o.onlyOld)
	if err != nil {
		return err
	}
	var tally [outcomes]int
	for i, score := range scores {
		_, did := o.apply(z, triples[3*i+2], score)
		tally[did]++
	}
	return c.finishZAdd(&o, &tally, 0)
}

// hintGeoAdd is like hintZAdd.
func hintGeoAdd(p *value.Prefetcher, z value.ZSet, args [][]byte) {
	_, triples, _ := parseGeoAdd(args[2:])
	for i := 0; i < len(triples); i += 3 {
		if point, err := parsePoint(triples[i], triples[i+1]); err == nil {
			p.Path(z, triples[i+2])
			p.Bound(z, skiplist.Bound{Score: float64(point.Hash()), Member: triples[i+2]}, 0)
		}
	}
}

// placeOf returns where a member is. It changes nothing, so a Hint may call it.
func placeOf(z value.ZSet, member []byte) (p geohash.Point, found bool) {
	score, found := z.PeekScore(member)
	return geohash.FromScore(score).Point(), found
}

// replyPlaces replies for each member that the command names.
func (c *Call) replyPlaces(present func(*Call, geohash.Point), absent func(*resp.Writer)) error {
	z, err := c.zset(c.Args[1], keyspace.ToRead)
	if err != nil {
		return err
	}
	c.Reply.Array(len(c.Args) - 2)
	for _, member := range c.Args[2:] {
		if p, found := placeOf(z, member); found {
			present(c, p)
		} else {
			absent(c.Reply)
		}
	}
	return nil
}

func geopos(c *Call) error    { return c.replyPlaces((*Call).replyPoint, (*resp.Writer).NullArray) }
func geohashes(c *Call) error { return c.replyPlaces((*Call).replyGeohash, (*resp.Writer).Null) }

func (c *Call) replyPoint(p geohash.Point) {
	c.Reply.Array(2)
	c.Reply.Double(scalar.Text(scalar.AppendCoordinate(c.scratch[:0], p.Lon)))
	c.Reply.Double(scalar.Text(scalar.AppendCoordinate(c.scratch[:0], p.Lat)))
}

func (c *Call) replyGeohash(p geohash.Point) { c.Reply.Bulk(p.AppendText(c.scratch[:0])) }

// replyDistance writes a string, even in RESP3.
func (c *Call) replyDistance(d float64) { c.Reply.Bulk(scalar.AppendDistance(c.scratch[:0], d)) }

func geodist(c *Call) (err error) {
	unit := 1.0
	if len(c.Args) > 5 {
		return ErrSyntax
	}
	if len(c.Args) == 5 {
		if unit, err = parseUnit(c.Args[4]); err != nil {
			return err
		}
	}
	z, err := c.zset(c.Args[1], keyspace.ToRead)
	if err != nil {
		return err
	}
	from, fromFound := placeOf(z, c.Args[2])
	to, toFound := placeOf(z, c.Args[3])
	if fromFound && toFound {
		c.replyDistance(geohash.Distance(from, to) / unit)
	} else {
		c.Reply.Null()
	}
	return nil
}

func hintGeoDist(p *value.Prefetcher, in value.Collection, args [][]byte) {
	p.Member(in, args[2])
	p.Member(in, args[3])
}

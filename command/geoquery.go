package command

import (
	"github.com/redglass/redglass/geohash"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// A geoSearch is one of the six commands that search. They differ only in how they are spelled.
type geoSearch struct {
	source int // where the key is among the arguments
	fixed  int // how many after it give the circle without keywords: 4 for a point, 3 for a member, or 0
	found  *geoResults
}

// A geoQuery is a search as a request gives it.
type geoQuery struct {
	centre              geohash.Point
	width, height, unit float64 // a circle's radius is its width
	atMember, atPoint   bool
	round, square       bool

	order int // 1 for the nearest first, -1 for the farthest, or 0
	count int // 0 for all
	any   bool

	withDist, withHash, withCoord bool
	destination                   int // among the arguments, or 0
	storeDist                     bool
}

// parse reads a request to search z. Redis looks a member up as soon as it meets its name.
func (q *geoQuery) parse(form geoSearch, args [][]byte, z value.ZSet, mayStore bool) (err error) {
	opts := Options(args[form.source+1:])
	switch {
	case form.source == 2:
		q.destination = 1
	case form.fixed == 4:
		if q.centre, err = parsePoint(opts.Next(), opts.Next()); err == nil {
			err = q.parseRadius(&opts)
		}
	case form.fixed == 3 && z.Len() == 0:
		opts = opts[3:]
	case form.fixed == 3:
		if err = q.findCentre(z, opts.Next()); err == nil {
			err = q.parseRadius(&opts)
		}
	}
	for opts.More() && err == nil {
		switch {
		case q.takeFlag(&opts):
		case opts.Take("count", 1):
			if q.count, err = ParseInt(opts.Next()); err == nil && q.count <= 0 {
				err = Error("ERR COUNT must be > 0")
			}
		case form.source == 2 && opts.Take("storedist", 0):
			q.storeDist = true
		case form.fixed == 0:
			err = q.parseArea(&opts, z)
		case mayStore && opts.Take("store", 1):
			q.destination, q.storeDist, opts = len(args)-len(opts), false, opts[1:]
		case mayStore && opts.Take("storedist", 1):
			q.destination, q.storeDist, opts = len(args)-len(opts), true, opts[1:]
		default:
			err = ErrSyntax
		}
	}
	if err != nil {
		return err
	}
	return q.check(form, args[0])
}

// takeFlag takes an option that is one word.
func (q *geoQuery) takeFlag(opts *Options) bool {
	switch {
	case opts.Take("asc", 0):
		q.order = 1
	case opts.Take("desc", 0):
		q.order = -1
	case opts.Take("any", 0):
		q.any = true
	case opts.Take("withdist", 0):
		q.withDist = true
	case opts.Take("withhash", 0):
		q.withHash = true
	case opts.Take("withcoord", 0):
		q.withCoord = true
	default:
		return false
	}
	return true
}

// parseArea takes one of GEOSEARCH's options that say where to look.
func (q *geoQuery) parseArea(opts *Options, z value.ZSet) (err error) {
	switch {
	case !q.atMember && opts.Take("fromlonlat", 2):
		q.atPoint = true
		q.centre, err = parsePoint(opts.Next(), opts.Next())
		return err
	case !q.atPoint && opts.Take("frommember", 1):
		return q.findCentre(z, opts.Next())
	case !q.square && opts.Take("byradius", 2):
		return q.parseRadius(opts)
	case !q.round && opts.Take("bybox", 3):
		return q.parseBox(opts)
	}
	return ErrSyntax
}

func (q *geoQuery) findCentre(z value.ZSet, member []byte) error {
	var found bool
	if q.centre, found = placeOf(z, member); !found && z.Len() > 0 {
		return Error("ERR could not decode requested zset member")
	}
	q.atMember = true
	return nil
}

func (q *geoQuery) parseRadius(opts *Options) (err error) {
	if q.width, q.round = scalar.ParseFloat(opts.Next()); !q.round {
		return Error("ERR need numeric radius")
	}
	if q.width < 0 {
		return Error("ERR radius cannot be negative")
	}
	q.unit, err = parseUnit(opts.Next())
	return err
}

func (q *geoQuery) parseBox(opts *Options) (err error) {
	if q.width, q.square = scalar.ParseFloat(opts.Next()); !q.square {
		return Error("ERR need numeric width")
	}
	if q.height, q.square = scalar.ParseFloat(opts.Next()); !q.square {
		return Error("ERR need numeric height")
	}
	if q.width < 0 || q.height < 0 {
		return Error("ERR height or width cannot be negative")
	}
	q.unit, err = parseUnit(opts.Next())
	return err
}

func (q *geoQuery) check(form geoSearch, name []byte) error {
	const noDetails = " is not compatible with WITHDIST, WITHHASH and WITHCOORD options"
	switch {
	case q.details() > 0 && form.source == 2:
		return Error("ERR GEOSEARCHSTORE" + noDetails)
	case q.details() > 0 && q.destination != 0:
		return Error("ERR STORE option in GEORADIUS" + noDetails)
	case form.fixed == 0 && !q.atMember && !q.atPoint:
		return Errorf("exactly one of FROMMEMBER or FROMLONLAT can be specified for %s", name)
	case form.fixed == 0 && !q.round && !q.square:
		return Errorf("exactly one of BYRADIUS and BYBOX can be specified for %s", name)
	case q.any && q.count == 0:
		return Error("ERR the ANY argument requires COUNT argument")
	case q.count > 0 && q.order == 0 && !q.any: // the first few would be of no use, unless they were the nearest
		q.order = 1
	}
	return nil
}

// details is how many things are wanted of each place, beside its name.
func (q *geoQuery) details() (n int) {
	for _, wanted := range [...]bool{q.withDist, q.withHash, q.withCoord} {
		if wanted {
			n++
		}
	}
	return n
}

func (q *geoQuery) area() geohash.Area {
	if q.round {
		return geohash.Circle(q.centre, q.width, q.unit)
	}
	return geohash.Box(q.centre, q.width, q.height, q.unit)
}

// storingKeys is the layout of GEORADIUS and GEORADIUSBYMEMBER.
func (form geoSearch) storingKeys() []KeySpec {
	after := func(keyword string) KeySpec {
		return KeySpec{Use: overwrites, First: form.source + form.fixed + 1, Step: 1, Keyword: keyword}
	}
	return append(key(reads), after("STORE"), after("STOREDIST"))
}

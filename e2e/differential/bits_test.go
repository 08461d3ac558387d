package differential

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/redglass/redglass/internal/peer"
)

func bitTopics() []topic {
	return []topic{bitmapTopic(), hyperLogLogTopic(), geoTopic(), sortTopic(), comparisonTopic()}
}

// single makes a topic's words from functions that each draw one argument.
func single(words map[string]func(*dice) string) map[string]func(*dice) []string {
	all := map[string]func(*dice) []string{}
	for word, draw := range words {
		all[word] = func(d *dice) []string { return []string{draw(d)} }
	}
	return all
}

func bitmapTopic() topic {
	return topic{
		name: "bitmaps",
		generators: []generator{
			{template: "SETBIT string offset (0|1|1)", weight: many},
			{template: "GETBIT string offset"},
			{template: "BITCOUNT string [index index [BYTE|BIT]]", weight: many},
			{template: "BITPOS string (0|1) [index [index [BYTE|BIT]]]", weight: many},
			{template: "BITOP (AND|OR|XOR) string <string>"},
			{template: "BITOP NOT string string"},
			{template: "BITFIELD string <(GET width place|[OVERFLOW (WRAP|SAT|FAIL)] (SET|INCRBY) width place operand)>", weight: many},
			{template: "BITFIELD_RO string {GET width place|GET width place|OVERFLOW SAT|SET width place 1}"},
			{template: "SET string (value|integer|solid) [KEEPTTL]"},
			{template: "PEXPIREAT string 4000000000000", weight: few, noSlips: true},
			{template: "RPUSH list value", weight: rare},
			{template: "GET string"},
			{template: "DEL string"},
		},
		words: single(map[string]func(*dice) string{
			"offset": func(d *dice) string {
				return d.usually(pick(d, d.between(0, 20), d.between(0, 2000)), []string{"-1", "4294967296", "#1", "x", ""})
			},
			"place": func(d *dice) string {
				return d.usually(pick(d, d.between(0, 70), "0", "#"+d.between(0, 9)), []string{"-1", "#-1", "#", "4294967296", "#4294967296", ""})
			},
			"width": func(d *dice) string {
				return d.usually(pick(d, "i", "u")+pick(d, d.between(1, 9), d.between(1, 63), "63"), []string{"i64", "i64", "u64", "i65", "i0", "I8", "u", ""})
			},
			"operand": func(d *dice) string {
				return pick(d, d.between(-3, 3), strconv.FormatInt(int64(d.Uint64())>>d.IntN(64), 10), maxInt64, "-9223372036854775808")
			},
			"solid": func(d *dice) string {
				return strings.Repeat(pick(d, "\x00", "\xff"), d.IntN(200)) + d.text("\x00\xff\x10", d.IntN(3))
			},
		}),
		hazard: func(c command) bool {
			// Redis saturates the wrong way when it is to SET a narrow field to nearly -2^63.
			for i, arg := range c {
				if strings.EqualFold(arg, "SET") && c.has("SAT") && c.arg(i+1) != "i64" && within(c.arg(i+3), math.MinInt64, -1<<62) {
					return true
				}
			}
			isLong := func(arg string) bool { return within(arg, 1<<16, 1<<32-1) }
			return c.name() == "SETBIT" && isLong(c.arg(2)) || c.name() == "BITFIELD" && slices.ContainsFunc(c, isLong)
		},
	}
}

func hyperLogLogTopic() topic {
	words := single(map[string]func(*dice) string{
		"sketch": func(d *dice) string { return d.usually("hll:"+d.between(1, 6), []string{"str:1", "list:1"}) },
		// A sketch of one's own has runs of equal ranks, which random elements seldom make.
		"made-up": func(d *dice) string {
			sketch := []byte("HYLL\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x80")
			left := 16384
			for n := d.IntN(1200); n > 0 && left > 100; n-- {
				zeros, rank, length := d.IntN(pick(d, 2, 40)), d.IntN(pick(d, 1, 2, 32)), d.IntN(4)
				if zeros > 0 {
					sketch = append(sketch, byte(zeros-1))
				}
				sketch, left = append(sketch, byte(0x80|rank<<2|length)), left-zeros-length-1
			}
			return string(append(sketch, byte(0x40|(left-1)>>8), byte(left-1)))
		},
		"damaged": func(d *dice) string {
			const header = "HYLL\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x80"
			return pick(d, header, header[:15], "HYLL\x00"+header[5:], "HYLL\x02"+header[5:]+"\x7f\xff", "hyll"+header[4:]+"\x7f\xff", "12")
		},
	})
	words["elements"] = func(d *dice) (elements []string) {
		for range d.IntN(pick(d, 3, 3, 20, 600)) {
			elements = append(elements, strings.Repeat("e", d.IntN(20))+d.between(0, 3000))
		}
		return elements
	}
	return topic{
		name: "hyperloglog",
		generators: []generator{
			{template: "PFADD sketch elements", weight: many},
			{template: "PFCOUNT sketch {sketch}", weight: many},
			{template: "PFMERGE sketch {sketch}"},
			{template: "PFDEBUG (ENCODING|DECODE|BOGUS) sketch"},
			{template: "PFDEBUG (TODENSE|GETREG) sketch", weight: rare},
			{template: "GET sketch"},
			{template: "SET sketch (made-up|made-up|damaged)", weight: few},
			{template: "PEXPIREAT sketch 4000000000000", weight: few, noSlips: true},
			{template: "RPUSH list A", weight: rare},
			{template: "DEL sketch"},
		},
		words: words,
	}
}

func geoTopic() topic {
	words := single(map[string]func(*dice) string{
		"places": func(d *dice) string { return d.usually(pick(d, "geo:1", "geo:1", "geo:2"), []string{"str:1", "geo:3"}) },
		"odd":    func(*dice) string { return "geo:odd" },
		"no-hash": func(d *dice) string {
			return pick(d, "0", "1.5", "-1", "1e19", "1e30", "-1e30", "inf", "-inf", "4503599627370496")
		},
		"distances": func(*dice) string { return "geo:distances" },
		"found":     func(d *dice) string { return pick(d, "geo:3", "geo:4") },
		"member":    func(d *dice) string { return pick(d, "", "p") + d.between(0, pick(d, 10, 300)) },
		"length": func(d *dice) string {
			return d.usually(fmt.Sprintf("%.3g", math.Pow(10, 5*d.Float64()-0.5)), []string{"0", "-1", "x", "inf", "1e300", "1e-300"})
		},
		"unit": func(d *dice) string {
			return d.usually(d.anyCase(pick(d, "M", "KM", "KM", "FT", "MI")), []string{"yd", ""})
		},
	})
	words["point"] = func(d *dice) []string {
		town := pick(d, [2]float64{13.4, 52.5}, [2]float64{0, 0}, [2]float64{180, -17}, [2]float64{-70, 84.9}, [2]float64{100, -70})
		spread, decimals := pick(d, 0.001, 0.1, 0.1, 5, 60), pick(d, 1, 6, 15)
		lon := town[0] + spread*d.NormFloat64()
		lat := town[1] + spread*d.NormFloat64()
		return []string{
			strconv.FormatFloat(math.Remainder(lon, 360), 'f', decimals, 64),
			pick(d, strconv.FormatFloat(min(max(lat, -85), 85), 'f', decimals, 64), strconv.FormatFloat(min(max(lat, -85.05112878), 85.05112878), 'f', -1, 64)),
		}
	}
	const options = " {ASC|DESC|COUNT count|COUNT count ANY|WITHDIST|WITHHASH|WITHCOORD}"
	const area = " (FROMMEMBER member|FROMLONLAT point) (BYRADIUS length unit|BYBOX length length unit)"
	return topic{
		name: "geo",
		generators: []generator{
			{template: "GEOADD places {NX|XX|CH} <point member>", weight: many},
			{template: "GEOADD places <point member>", weight: many, noSlips: true},
			{template: "GEOPOS (places|odd) {member}"},
			{template: "GEOHASH (places|odd) {member}"},
			{template: "GEODIST (places|odd) member member [unit]"},
			{template: "GEOSEARCH places" + area + options, weight: many},
			{template: "GEOSEARCHSTORE found places" + area + " {ASC|DESC|COUNT count|COUNT count ANY}"},
			{template: "GEOSEARCHSTORE distances places" + area + " STOREDIST", judge: judge{followUp: checkDistances}, noSlips: true},
			{template: "GEORADIUS places point length unit STOREDIST distances", judge: judge{followUp: checkDistances}, noSlips: true},
			{template: "GEORADIUS places point length unit" + options + " [STORE found]", noSlips: true},
			{template: "GEORADIUS_RO places point length unit" + options},
			{template: "GEORADIUSBYMEMBER places member length unit" + options + " [STORE found]", noSlips: true},
			{template: "GEORADIUSBYMEMBER_RO places member length unit" + options},
			{template: "ZADD odd no-hash member", weight: few, noSlips: true},
			{template: "SET string value", weight: rare},
			{template: "DEL places", weight: rare},
		},
		words:    words,
		profiles: []string{"--zset-max-ziplist-entries 0"},
	}
}

// checkDistances allows for the last digits, which depend on the C library that Redis runs on.
func checkDistances(d *duel, _ exchange) {
	near := judge{agree: func(x exchange) bool {
		return slices.EqualFunc(x.ours.Elems, x.redis.Elems, func(a, b reply) bool {
			ours, oursErr := strconv.ParseFloat(a.Text, 64)
			theirs, theirsErr := strconv.ParseFloat(b.Text, 64)
			return oursErr == nil && theirsErr == nil && math.Abs(ours-theirs) <= 1e-12*theirs
		})
	}}
	if members := d.ask(unordered, "ZRANGE", "geo:distances", "0", "-1").Texts(); len(members) > 0 {
		d.ask(near, append([]string{"ZMSCORE", "geo:distances"}, members...)...)
	}
	d.ask(exact, "DEL", "geo:distances")
}

// Redis leaves ties of BY with ALPHA, and the order of a set that is not sorted, to its hash tables.
// So those are tried on lists only, and on sets with STORE.
func sortTopic() topic {
	const options = " {ASC|DESC|LIMIT index count|GET lookup|GET lookup}"
	return topic{
		name: "sort",
		generators: []generator{
			{template: "SORT sortable [ALPHA]" + options + " [STORE sorted]", weight: many, noSlips: true},
			{template: "SORT sortable BY starred" + options + " [STORE sorted]", weight: many, noSlips: true},
			{template: "SORT elements [BY lookup] [ALPHA]" + options + " [STORE sorted]", weight: many},
			{template: "SORT_RO elements [BY lookup] [ALPHA]" + options + " [STORE sorted]"},
			{template: "SORT scored BY NOSORT" + options, noSlips: true},
			{template: "SORT members BY NOSORT" + options + " STORE sorted", noSlips: true},
			{template: "RPUSH elements <element>", weight: many, noSlips: true},
			{template: "SADD members <element>", noSlips: true},
			{template: "ZADD scored <(1|2|3) element>", noSlips: true},
			{template: "SET weight-key weight", weight: many, noSlips: true},
			{template: "HSET hash-key (field|F) weight", noSlips: true},
			{template: "DEL (sortable|weight-key)", weight: few},
		},
		words: single(map[string]func(*dice) string{
			"sortable":   func(d *dice) string { return pick(d, "l:1", "l:2", "s", "z", "w:1", "missing") },
			"elements":   func(d *dice) string { return "l:" + d.between(1, 2) },
			"members":    func(*dice) string { return "s" },
			"scored":     func(*dice) string { return "z" },
			"sorted":     func(d *dice) string { return pick(d, "sorted", "sorted", "") },
			"field":      func(*dice) string { return "f" },
			"weight-key": func(d *dice) string { return "w:" + d.between(0, 40) + pick(d, "", "", "", "->") },
			"hash-key":   func(d *dice) string { return "h:" + d.between(0, 40) },
			"starred":    func(d *dice) string { return pick(d, "w:*", "h:*->f", "none:*") },
			"lookup": func(d *dice) string {
				return pick(d, "w:*", "w:*", "h:*->f", "#", "nosort", "w:*->", "w:*->f", "h:*", "h:1->*", "**")
			},
			"element": func(d *dice) string { return pick(d, d.between(0, 40), d.between(0, 40), d.between(-9, 9)+".5") },
			"weight": func(d *dice) string {
				if d.percent(1) {
					return pick(d, "x", "1 ", "nan", "a\x00b", "a\x00a")
				}
				return pick(d, d.between(0, 5), d.between(-100, 100), d.between(0, 9)+"e-1", pick(d, "", " 2", "inf", "-inf", "0x10", "-0", "3\x00x"))
			},
		}),
	}
}

func comparisonTopic() topic {
	return topic{
		name: "comparisons",
		peer: peer.Redis88,
		generators: []generator{
			{template: "SET string known {IFEQ known|IFNE known|IFDEQ digest|IFDNE digest|NX|XX|GET|KEEPTTL|PXAT 4000000000000}", weight: many, noSlips: true},
			{template: "DELEX key [(IFEQ|IFNE) known|(IFDEQ|IFDNE) (digest|known)]"},
			{template: "DIGEST key"},
			{template: "MSETEX 2 string known key value {NX|XX|KEEPTTL|GET|EX 0|EXAT 4000000000|PXAT 4000000000000}", noSlips: true},
			{template: "MSETEX count string known [NX|XX]"},
			{template: "RPUSH list A", weight: few},
		},
		words: single(map[string]func(*dice) string{
			"known": func(d *dice) string { return pick(d, "hello", "12", "012", "") },
			"digest": func(d *dice) string {
				return pick(d, "9555e8555c62dcfd", "9555E8555C62DCFD", "2d06800538d394c2", "zzzzzzzzzzzzzzzz")
			},
		}),
	}
}

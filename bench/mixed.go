package main

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// shapeCount is high enough that no branch predictor learns the shapes. They
// repeat, but nothing gains from that: an RDB compresses each value by itself.
const shapeCount = 10_000

// A shape is what some of the mixed keys look like. Their holes set them apart.
type shape struct {
	add       *exchange
	read      *exchange // holds while the key is as it was added
	overwrite *exchange // leaves its size as it is; nil for a set
	remove    *exchange
}

// mixed is the data that is saved and loaded: many small keys of every type,
// and a few large collections.
type mixed struct {
	keys   uint32 // in all
	small  uint32
	shapes []shape
	large  []collection
}

// A collection is a dataset of one large key.
type collection struct {
	dataset
	members uint32
}

func newMixed(keys uint32) *mixed {
	m := &mixed{keys: keys}
	a := author{rand.New(rand.NewPCG(1, 1))}
	for i := range shapeCount {
		m.shapes = append(m.shapes, a.shape(i%100))
	}
	for _, members := range []uint32{keys / 50, keys / 200, keys / 1000} {
		for _, d := range []dataset{
			{load: "HSET index:# user:{k} {R} => :1", size: "HLEN index:# => :{C}"},
			{load: "RPUSH queue:# job:{r}:resize:{k}.png => :~", size: "LLEN queue:# => :{C}", ordered: true},
			{load: "SADD seen:# {K} => :1", size: "SCARD seen:# => :{C}"},
			{load: "SADD emails:# u{k}@example.com => :1", size: "SCARD emails:# => :{C}"},
			{load: "ZADD ranking:# {R} player:{k} => :1", size: "ZCARD ranking:# => :{C}"},
			{load: "ZADD weights:# {e}.{r} page:{k} => :1", size: "ZCARD weights:# => :{C}"},
		} {
			name := strings.NewReplacer("#", fmt.Sprint(members))
			d.load, d.size = name.Replace(d.load), name.Replace(d.size)
			m.large = append(m.large, collection{d, members})
		}
	}
	m.small = keys - uint32(len(m.large))
	return m
}

// newUnmixed returns data of a single shape: strings of one size.
func newUnmixed(keys uint32, size int) *mixed {
	return &mixed{keys: keys, small: keys, shapes: []shape{stringShape(plainKey, plainValue(size), "")}}
}

func (m *mixed) shapeOf(r *request) *shape {
	return &m.shapes[mix(uint64(r.draw[varKey]))%uint64(len(m.shapes))]
}

// adds is the source that adds each small key once.
func (m *mixed) adds() source {
	keys := itemDraws(0, m.small, false)
	return func(conn int, r *request) bool {
		more := keys(conn, r)
		r.exchange = m.shapeOf(r).add
		return more
	}
}

// removes is the source that deletes each small key once, in another order than
// they were added in.
func (m *mixed) removes() source {
	keys := itemDraws(0, m.small, false)
	return func(conn int, r *request) bool {
		more := keys(conn, r)
		r.draw[varKey] = uint32(uint64(r.draw[varKey]) * stride % uint64(m.small))
		r.exchange = m.shapeOf(r).remove
		return more
	}
}

// reads is the source that reads back a sample of the small keys.
func (m *mixed) reads() source {
	const sampled = 5000
	done := uint64(0)
	return func(_ int, r *request) bool {
		done++
		r.draw.setItem(uint32(done*stride%uint64(m.small)), m.small)
		r.exchange = m.shapeOf(r).read
		return done <= sampled
	}
}

// overwrites is the endless source of writes to random small keys.
func (m *mixed) overwrites() source {
	seq := uint64(0)
	return func(_ int, r *request) bool {
		for r.exchange = nil; r.exchange == nil; seq++ {
			r.draw.set(1, seq, m.small)
			r.exchange = m.shapeOf(r).overwrite
		}
		return true
	}
}

// An author makes up shapes. Its texts hold no space, which would end an
// argument of an exchange.
type author struct{ *rand.Rand }

// shape makes one of the kind that a percentile of the keys has.
func (a author) shape(percentile int) shape {
	switch {
	case percentile < 42:
		return a.str(a.text(a.between(4, 60)))
	case percentile < 68:
		return a.str(a.integer())
	case percentile < 76:
		return a.str(a.document(a.between(100, 500)))
	case percentile < 86:
		return a.str(a.token(a.between(16, 200)))
	case percentile < 91:
		return a.collection("HSET", "HLEN", "HSET @ id {R} => :0", func(i int) string {
			if i == 0 {
				return "id {K}"
			}
			return a.word() + strconv.Itoa(i) + " " + a.scalar()
		})
	case percentile < 94:
		return a.collection("RPUSH", "LLEN", "LSET @ 0 "+a.scalar()+" => +OK", func(int) string { return a.scalar() })
	case percentile < 96:
		spread := 100 << a.IntN(20)
		return a.collection("SADD", "SCARD", "", func(i int) string { return strconv.Itoa(i*spread + a.IntN(spread)) })
	case percentile < 98:
		return a.collection("SADD", "SCARD", "", a.member)
	case percentile < 99:
		return a.sortedSet("{R}", a.integer)
	}
	return a.sortedSet("{e}.{r}", func() string { return strconv.FormatFloat(a.Float64()*1000, 'f', a.between(1, 6), 64) })
}

func (a author) str(value string) shape {
	key, ttl := a.key(), ""
	if a.IntN(4) == 0 {
		ttl = " EX " + strconv.Itoa(a.between(1, 30)*86_400)
	}
	return stringShape(key, value, ttl)
}

func stringShape(key, value, ttl string) shape {
	set := parseExchange("SET " + key + " " + value + ttl + " => +OK")
	return shape{set, parseExchange("GET " + key + " => $" + value), set, removal(key)}
}

func removal(key string) *exchange { return parseExchange("DEL " + key + " => :1") }

// collection makes a small one. In overwrite, @ stands for the key.
func (a author) collection(add, count, overwrite string, element func(i int) string) shape {
	key, elements := a.key(), make([]string, a.between(2, 12))
	for i := range elements {
		elements[i] = element(i)
	}
	s := shape{
		add:    parseExchange(fmt.Sprintf("%s %s %s => :%d", add, key, strings.Join(elements, " "), len(elements))),
		read:   parseExchange(fmt.Sprintf("%s %s => :%d", count, key, len(elements))),
		remove: removal(key),
	}
	if overwrite != "" {
		s.overwrite = parseExchange(strings.Replace(overwrite, "@", key, 1))
	}
	return s
}

func (a author) sortedSet(newScore string, score func() string) shape {
	return a.collection("ZADD", "ZCARD", "ZADD @ "+newScore+" user:{k} => :0", func(i int) string {
		if i == 0 {
			return score() + " user:{k}"
		}
		return score() + " " + a.member(i)
	})
}

func (a author) between(low, high int) int { return low + a.IntN(high-low+1) }

const vocabulary = `id name email status active pending created updated price total count user
	order item cart session page title city country language device mobile web error level
	message the of and to in for with new last first view click search red green blue account
	product category payment shipping address comment rating description`

func (a author) word() string {
	words := strings.Fields(vocabulary)
	return words[a.IntN(len(words))]
}

func (a author) key() string {
	if a.IntN(2) == 0 {
		return a.word() + ":{k}"
	}
	return a.word() + ":{k}:" + a.word()
}

func (a author) member(i int) string { return a.word() + ":" + strconv.Itoa(i*1000+a.IntN(1000)) }

// integer favours no magnitude, up to 40 bits.
func (a author) integer() string { return strconv.FormatInt(a.Int64N(2<<a.IntN(40)), 10) }

func (a author) text(length int) string {
	text := a.word()
	for len(text) < length {
		text += "_" + a.word()
	}
	return text[:length]
}

func (a author) scalar() string {
	if a.IntN(3) == 0 {
		return a.integer()
	}
	return a.text(a.between(3, 24))
}

// document is JSON of about the given length: records with the same fields.
func (a author) document(length int) string {
	text := `{"id":"{k}","etag":"{r}","items":[`
	number, label := a.word(), a.word()
	for len(text) < length-30 {
		text += fmt.Sprintf(`{"%s_id":%s,"%s":"%s","enabled":%t},`, number, a.integer(), label, a.word(), a.IntN(2) == 0)
	}
	return strings.TrimSuffix(text, ",") + "]}"
}

// token is random base 64, in which LZF finds nothing to save.
func (a author) token(length int) string {
	const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	text := make([]byte, length-8)
	for i := range text {
		text[i] = digits[a.IntN(len(digits))]
	}
	return string(text) + "{r}"
}

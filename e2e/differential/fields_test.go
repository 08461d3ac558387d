package differential

import (
	"slices"
	"strconv"
	"strings"

	"github.com/redglass/redglass/internal/peer"
)

// Neither server's clock decides anything here: a deadline is long past or far off, and one that
// counts from now is made a fixed one straight away.
var fieldGenerators = []generator{
	{template: "HSET hash <field value>", weight: many},
	{template: "HDEL hash <field>", weight: few},
	{template: "HGET hash field"},
	{template: "HGETALL hash", judge: unorderedPairs},
	{template: "HINCRBY hash field integer"},
	{template: "HINCRBYFLOAT hash field float"},
	{template: "HLEN hash"},
	{template: "HRANDFIELD hash [index [WITHVALUES]]", judge: randomSample, weight: few},
	{template: "HSCAN hash cursor", judge: wholeScan, weight: few},
	{template: "HSETNX hash field value"},
	{template: "HEXPIRETIME hash fields"},
	{template: "HPEXPIRETIME hash fields", weight: many},
	{template: "COPY hash hash [REPLACE]", weight: few},
	{template: "RENAME hash hash", weight: few},
	{template: "MOVE hash (0|1)", weight: rare},
	{template: "SWAPDB 0 1", weight: rare, noSlips: true},
	{template: "(DEL|UNLINK|PERSIST) hash", weight: few},
	{template: "PEXPIREAT hash 4102444800000", weight: few},
	{template: "SET hash value", weight: rare},
}

func fieldTopics() []topic {
	of74 := []generator{
		{template: "HEXPIRE hash seconds [NX|XX] fields", judge: setsFieldDeadlines},
		{template: "HPEXPIRE hash millis [NX|XX] fields", judge: setsFieldDeadlines},
		{template: "HEXPIREAT hash unix-seconds {NX|XX|GT|LT} fields", weight: many},
		{template: "HPEXPIREAT hash unix-millis {NX|XX|GT|LT} fields", weight: many},
		{template: "HPERSIST hash fields"},
		{template: "HTTL hash fields", judge: nearTimes(1000)},
		{template: "HPTTL hash fields", judge: nearTimes(1)},
	}
	of88 := []generator{
		{template: "HGETDEL hash fields"},
		{template: "HGETEX hash {PERSIST|EXAT unix-seconds|PXAT unix-millis} fields [[[PERSIST|PXAT unix-millis]]]", weight: many},
		{template: "HGETEX hash (EX seconds|PX millis) fields", judge: setsFieldDeadlines},
		{template: "HSETEX hash {FNX|FXX|KEEPTTL|EXAT unix-seconds|PXAT unix-millis} pairs [[[FXX|KEEPTTL]]]", weight: 2 * many},
		{template: "HSETEX hash [FNX|FXX] (EX seconds|PX millis) pairs", judge: setsFieldDeadlines},
	}
	t := topic{
		name:       "fields",
		generators: slices.Concat(fieldGenerators, of74),
		profiles:   []string{"--hash-max-ziplist-entries 4 --hash-max-ziplist-value 8"},
		words: map[string]func(*dice) []string{
			"field":  func(d *dice) []string { return []string{d.field()} },
			"fields": func(d *dice) []string { return d.fields(false) },
			"pairs":  func(d *dice) []string { return d.fields(true) },
		},
		hazard:  fieldMayExpireMidTest,
		compare: compareFieldDeadlines,
	}
	later := t
	later.name, later.peer, later.generators = "fields of Redis 8", peer.Redis88, of88
	for _, g := range fieldGenerators { // Redis 8 words some of their errors differently
		g.noSlips = true
		if !strings.Contains(g.template, "index") && !strings.Contains(g.template, "cursor") {
			later.generators = append(later.generators, g)
		}
	}
	return []topic{t, later}
}

func (d *dice) field() string {
	return pick(d, "a", "b", "c", "d", "1", "-7", "", "fields", d.between(0, 12), d.between(0, 12))
}

func (d *dice) fields(withValues bool) []string {
	count := pick(d, 1, 1, 2, 3, 20)
	args := []string{d.anyCase("FIELDS"), strconv.Itoa(count)}
	for range count {
		if args = append(args, d.field()); withValues {
			args = append(args, d.value())
		}
	}
	return args
}

func fieldMayExpireMidTest(c command) bool {
	relative := c.name() == "HEXPIRE" || c.name() == "HPEXPIRE" || c.has("EX") || c.has("PX")
	for i, arg := range c {
		afterWord := i > 0 && (strings.EqualFold(c[i-1], "EX") || strings.EqualFold(c[i-1], "PX"))
		if relative && (i == 2 || afterWord) && within(arg, 1, 99_999) {
			return true
		}
	}
	return false
}

func nearTimes(unit int64) judge {
	return judge{agree: func(x exchange) bool {
		return slices.EqualFunc(x.ours.Elems, x.redis.Elems, func(ours, redis reply) bool {
			return nearTime(unit).accepts(exchange{x.command, ours, redis})
		})
	}}
}

var setsFieldDeadlines = judge{followUp: func(d *duel, x exchange) {
	if key := x.command.arg(1); d.ask(exact, "TYPE", key).Text == "hash" {
		fields := d.fieldsOf(key)
		d.ask(nearTimes(1), slices.Concat([]string{"HPEXPIRETIME", key}, fields)...)
		d.ask(exact, slices.Concat([]string{"HPEXPIREAT", key, "4102444800250", "XX"}, fields)...)
	}
}}

func (d *duel) fieldsOf(key string) []string {
	fields := d.ask(unordered, "HKEYS", key).Texts()
	return append([]string{"FIELDS", strconv.Itoa(len(fields))}, fields...)
}

func compareFieldDeadlines(d *duel, keyType, key string) (done bool) {
	if keyType == "hash" {
		d.ask(exact, append([]string{"HPEXPIRETIME", key}, d.fieldsOf(key)...)...)
	}
	return false
}

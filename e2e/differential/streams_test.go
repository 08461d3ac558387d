package differential

import (
	"slices"
	"strconv"
	"strings"

	"github.com/redglass/redglass/internal/servertest"
)

// The two servers' clocks differ, so XADD is always given the time, and an entry is either idle
// for days or not at all. Nothing waits, since BLOCK is sent only in transactions.
func streamTopics() []topic {
	const trim = "(MAXLEN [tilde] length|MINID [tilde] id) [LIMIT count]"
	return []topic{{
		name: "streams",
		generators: []generator{
			{template: "XADD stream new-id fields", weight: 3 * many},
			{template: "XADD stream {NOMKSTREAM|" + trim + "} new-id fields", weight: many / 2},
			{template: "XTRIM stream " + trim},
			{template: "XDEL stream <id>"},
			{template: "XSETID stream id {ENTRIESADDED added|MAXDELETEDID id}", weight: few},
			{template: "XLEN stream", weight: few},
			{template: "XRANGE stream low high {COUNT count}"},
			{template: "XREVRANGE stream high low {COUNT count}"},
			{template: "XREAD {COUNT count|BLOCK timeout} STREAMS (stream after|stream stream after after)"},
			{template: "XREADGROUP GROUP group consumer {COUNT count|COUNT count|NOACK|BLOCK timeout} STREAMS " +
				"(stream unread|stream unread|stream stream unread unread)", weight: many},
			{template: "XGROUP CREATE stream group position {MKSTREAM|ENTRIESREAD added}"},
			{template: "XGROUP SETID stream group (position|high) {ENTRIESREAD added}", weight: few},
			{template: "XGROUP DESTROY stream group", weight: few / 2},
			{template: "XGROUP CREATECONSUMER stream group consumer", weight: few},
			{template: "XGROUP DELCONSUMER stream group consumer", weight: few},
			{template: "XACK stream group <id>"},
			{template: "XPENDING stream group [[IDLE min-idle] low high count [consumer]]", judge: apartFromTimes},
			{template: "XCLAIM stream group consumer min-idle <id> {IDLE idle|TIME time|RETRYCOUNT count|FORCE|JUSTID|LASTID id}", weight: 2 * usual},
			{template: "XAUTOCLAIM stream group consumer min-idle low {COUNT count|JUSTID}"},
			{template: "XINFO STREAM stream [FULL [COUNT count]]", judge: apartFromTimes, weight: 2 * usual},
			{template: "XINFO GROUPS stream", weight: many},
			{template: "XINFO CONSUMERS stream group", judge: apartFromTimes},
			{template: "COPY stream stream REPLACE", weight: rare},
			{template: "RENAME stream stream", weight: rare},
			{template: "SET stream value", weight: rare, noSlips: true},
			{template: "DEL stream", weight: few / 2},
		},
		words:    streamWords(),
		hazard:   isStreamHazard,
		arrange:  blockOnlyInTransactions,
		profiles: []string{"--stream-node-max-entries 3", "--stream-node-max-entries 0 --stream-node-max-bytes 150"},
		compare: func(d *duel, keyType, key string) bool {
			if keyType == "stream" {
				d.ask(apartFromTimes, "XINFO", "STREAM", key, "FULL", "COUNT", "0")
			}
			return keyType == "stream"
		},
	}}
}

func streamWords() map[string]func(*dice) []string {
	const top = "18446744073709551615"
	oddIDs := []string{
		"0", "0-0", "0-1", "-", "+", "$", ">", "", "1-", "-1", "1--1", "1--0", "+1-+1", " 01- 02", "1-1-1", "1-1 ", "(", "(1", "((1", "(-", "(+",
		"1-*-*", "*-1", "-*", "0-*", "1\x00x", top + "0", "1-" + top, "(1-" + top, "(" + top + "-" + top, "(0-0", strings.Repeat("0", 128),
	}
	// IDs creep upwards, so that most that are added are new and most that are named are known.
	ticks := map[*dice]int{} // for each duel
	clock := func(d *dice) int { return ticks[d] / 8 }
	id := func(d *dice) string {
		return d.usually(d.between(max(clock(d)-pick(d, 1, 3, 12), 0), clock(d))+pick(d, "", "-0", "-1", "-2"), oddIDs)
	}
	one := func(draw func(*dice) string) func(*dice) []string {
		return func(d *dice) []string { return []string{draw(d)} }
	}
	among := func(words ...string) func(*dice) []string {
		return one(func(d *dice) string { return pick(d, words...) })
	}
	idOr := func(words ...string) func(*dice) []string {
		return one(func(d *dice) string { return pick(d, id(d), pick(d, words...)) })
	}
	return map[string]func(*dice) []string{
		"stream": among("s", "s", "s", "t", "u\x00\r\n"), "group": among("g", "g", "g", "", "STREAMS"), "consumer": among("ann", "bob", "", "\xff"),
		"tilde": among("~", "~", "="), "length": among("0", "1", "5", "10", "20", "40", "150", "150", "-1"),
		"added": among("-2", "-1", "0", "3", "50", "1000", "x"), "timeout": among("0", "1", "1000", "-1", "1.5", maxInt64),
		"min-idle": among("0", "0", "0", "-1", "100000000", "x"), "idle": among("0", "200000000", "-200000000", maxInt64, "x"),
		"time": among("0", "1000", "-1", maxInt64, "x"),
		"id":   one(id), "after": idOr("$", "+", "0"), "position": idOr("$", "0"),
		"unread": one(func(d *dice) string { return pick(d, ">", ">", ">", ">", "0", id(d)) }),
		"low":    one(func(d *dice) string { return pick(d, "-", id(d), "("+id(d)) }),
		"high":   one(func(d *dice) string { return pick(d, "+", id(d), "("+id(d)) }),
		"new-id": one(func(d *dice) string {
			if ticks[d]++; d.IntN(1000) == 0 {
				return pick(d, top+"-*", top+"-"+top)
			}
			return d.usually(d.between(clock(d), clock(d))+pick(d, "-*", "-*", "-*", "-*", "", "-2"), oddIDs)
		}),
		"fields": func(d *dice) []string {
			return pick(d, []string{"a", d.value()}, []string{"a", d.integer()}, []string{"a", d.value(), "7", d.integer()}, []string{d.value(), ""})
		},
	}
}

// isStreamHazard is for what a slip may lead to: an ID or an idle time that depends on the clock, or
// a counter that Redis would let overflow.
func isStreamHazard(c command) bool {
	isHuge := func(arg string) bool { return strings.HasPrefix(arg, "92233720368547758") }
	for i, arg := range c {
		switch strings.ToUpper(arg) {
		case "RETRYCOUNT", "ENTRIESADDED", "ENTRIESREAD":
			if isHuge(c.arg(i + 1)) {
				return true
			}
		case "XADD":
			return slices.Contains(c, "*")
		case "XCLAIM", "XAUTOCLAIM":
			if isBrief(c.arg(4)) {
				return true
			}
		case "IDLE":
			if isBrief(c.arg(i + 1)) {
				return true
			}
		}
	}
	return false
}

func isBrief(millis string) bool { return len(millis) < 7 && millis >= "1" && millis < ":" }

func blockOnlyInTransactions(pipeline []call) (arranged []call) {
	for _, c := range pipeline {
		if slices.ContainsFunc(c.command, func(arg string) bool { return strings.EqualFold(arg, "block") }) {
			arranged = append(arranged, call{command{"MULTI"}, exact}, c, call{command{"EXEC"}, exact})
		} else {
			arranged = append(arranged, c)
		}
	}
	return arranged
}

// apartFromTimes lets times differ a little, and ignores the size of Redis's radix tree.
var apartFromTimes = judge{agree: func(x exchange) bool { return sameButForTimes(x.ours, x.redis, false) }}

func sameButForTimes(ours, redis reply, isTime bool) bool {
	switch {
	case ours.Kind != redis.Kind || len(ours.Elems) != len(redis.Elems):
		return false
	case isTime && ours.Kind == servertest.Integer:
		return isNear(ours.Text, redis.Text)
	}
	// In an item of a pending list, the time is last but one.
	isPending := len(redis.Elems) >= 3 && len(redis.Elems) <= 4 && strings.Contains(redis.Elems[0].Text, "-")
	for i, name := 0, ""; i < len(redis.Elems); i, name = i+1, redis.Elems[i].Text {
		isTime := isPending && i == len(redis.Elems)-2 || slices.Contains([]string{"seen-time", "active-time", "idle", "inactive"}, name)
		if name != "radix-tree-nodes" && !sameButForTimes(ours.Elems[i], redis.Elems[i], isTime) {
			return false
		}
	}
	return ours.Text == redis.Text
}

func isNear(ours, redis string) bool {
	m, _ := strconv.Atoi(ours)
	n, _ := strconv.Atoi(redis)
	return (m == -1) == (n == -1) && max(m-n, n-m) <= clockSlack
}

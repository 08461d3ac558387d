package differential

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/redglass/redglass/internal/servertest"
)

type reply = servertest.Reply

// An exchange is a command and both replies to it.
type exchange struct {
	command     command
	ours, redis reply
}

// A judge decides whether our reply is as good as Redis's. Errors, nulls and
// the kind of the reply are always compared exactly, before it is asked.
type judge struct {
	// agree compares the replies. Nil means that they must be equal.
	agree func(exchange) bool
	// followUp may send further commands to reach a verdict, and leaves the servers
	// in step. So its command must be the last of its pipeline.
	followUp func(*duel, exchange)
}

func (j judge) accepts(x exchange) bool {
	if x.ours.Kind != x.redis.Kind {
		return false
	}
	if j.agree == nil || isRefusal(x.redis) {
		return x.ours.String() == x.redis.String()
	}
	return j.agree(x)
}

func isRefusal(r reply) bool { return r.Kind == servertest.Error || r.IsNull() }

var (
	exact          = judge{}
	sameKind       = judge{agree: anyContent}
	unordered      = judge{agree: sameItems(1)}
	unorderedPairs = judge{agree: sameItems(2)}
	existingKey    = judge{agree: anyContent, followUp: checkKeyExists}
	randomSample   = judge{agree: sameLength, followUp: checkPicked}
	poppedSample   = judge{agree: sameLength, followUp: checkPopped}
	setsDeadline   = judge{followUp: checkDeadline}
	wholeScan      = judge{agree: sameLength, followUp: checkWholeScan}
)

func anyContent(exchange) bool { return true }

func sameLength(x exchange) bool { return len(x.ours.Elems) == len(x.redis.Elems) }

func sameItems(width int) func(exchange) bool {
	return func(x exchange) bool { return slices.Equal(items(x.ours, width), items(x.redis, width)) }
}

// items groups the elements of r, width at a time, and sorts the groups.
func items(r reply, width int) (sorted []string) {
	for item := range slices.Chunk(r.Elems, width) {
		sorted = append(sorted, fmt.Sprint(item))
	}
	slices.Sort(sorted)
	return sorted
}

// clockSlack, in milliseconds, allows for the two servers running a command at
// different moments. The transcripts check times exactly, on a fake clock.
const clockSlack = 30_000

// nearTime compares times whose unit is so many milliseconds.
func nearTime(unit int64) judge {
	return judge{agree: func(x exchange) bool {
		ours, _ := strconv.ParseInt(x.ours.Text, 10, 64)
		redis, _ := strconv.ParseInt(x.redis.Text, 10, 64)
		if ours <= 0 || redis <= 0 {
			return x.ours.Text == x.redis.Text
		}
		return max(ours-redis, redis-ours) <= clockSlack/unit
	}}
}

// checkDeadline also has the effect of deleting a key whose new deadline has
// passed, which each server would otherwise do in its own time.
func checkDeadline(d *duel, x exchange) {
	key := x.command.arg(1)
	if len(x.command.ttls()) == 0 {
		d.ask(exact, "PEXPIRETIME", key)
		return
	}
	d.ask(nearTime(1), "PEXPIRETIME", key)
	d.ask(exact, "PEXPIREAT", key, "4102444800250", "XX")
}

func checkKeyExists(d *duel, x exchange) {
	if !isRefusal(x.ours) && d.redis.Do("EXISTS", x.ours.Text).Text != "1" {
		d.fail(x, "there is no such key")
	}
}

// checkPicked asks Redis for all that we could have picked, in the same form.
func checkPicked(d *duel, x exchange) {
	if isRefusal(x.ours) {
		return
	}
	options := x.command[min(3, len(x.command)):]
	all := d.redis.Do(append([]string{x.command[0], x.command[1], "1000000"}, options...)...)
	respellScores(x.command, &all)
	width := 1
	if len(options) > 0 && d.protocol == "2" { // RESP3 nests each pair in an array
		width = 2
	}
	mayRepeat := within(x.command.arg(2), -1<<63, -1)
	checkSample(d, x, items(asList(x.ours), width), items(all, width), mayRepeat)
}

// checkPopped then makes Redis lose the members that we popped, not its own.
func checkPopped(d *duel, x exchange) {
	ours, redis := asList(x.ours), asList(x.redis)
	if isRefusal(x.ours) || len(ours.Elems) == 0 {
		return
	}
	key := x.command[1]
	d.redis.Do(append([]string{"SADD", key}, redis.Texts()...)...)
	checkSample(d, x, items(ours, 1), items(d.redis.Do("SMEMBERS", key), 1), false)
	d.redis.Do(append([]string{"SREM", key}, ours.Texts()...)...)
}

func asList(r reply) reply {
	if r.IsAggregate() {
		return r
	}
	return reply{Kind: servertest.Array, Elems: []reply{r}}
}

func checkSample(d *duel, x exchange, sample, all []string, mayRepeat bool) {
	for i, item := range sample {
		if _, found := slices.BinarySearch(all, item); !found {
			d.fail(x, "the collection does not hold "+item)
		}
		if !mayRepeat && i > 0 && item == sample[i-1] {
			d.fail(x, "we picked "+item+" twice")
		}
	}
}

// checkWholeScan follows each server's cursor to the end, which is the first
// point at which the two must have returned the same.
func checkWholeScan(d *duel, x exchange) {
	cursorAt, width := 2, 1
	switch name := x.command.name(); {
	case name == "SCAN":
		cursorAt = 1
	case name == "ZSCAN", name == "HSCAN" && !x.command.has("NOVALUES"):
		width = 2
	}
	if isRefusal(x.redis) || x.command[cursorAt] != "0" {
		return
	}
	finish := func(client *servertest.Client, page reply) reply {
		found, next := page.Elems[1], slices.Clone(x.command)
		for page.Elems[0].Text != "0" {
			next[cursorAt] = page.Elems[0].Text
			page = client.Do(next...)
			if len(page.Elems) != 2 {
				d.fail(x, "a later page is "+page.String())
			}
			found.Elems = append(found.Elems, page.Elems[1].Elems...)
		}
		respellScores(x.command, &found)
		return found
	}
	x.ours, x.redis = finish(d.ours, x.ours), finish(d.redis, x.redis)
	// A scan may return an item more than once.
	if !slices.Equal(slices.Compact(items(x.ours, width)), slices.Compact(items(x.redis, width))) {
		d.fail(x, "the whole scans differ")
	}
}

// respellScores prints the scores in a reply anew, to hide three things. About one
// long score in a thousand has other digits in Redis, for the same double. Only the
// skiplist encoding keeps the sign of a zero. And Redis's ZSCAN prints 0.1 from that
// encoding as 0.10000000000000001. The transcripts and package scalar pin our spelling.
func respellScores(c command, r *reply) {
	switch name := c.name(); {
	case slices.Contains([]string{"ZSCORE", "ZMSCORE", "ZINCRBY", "ZADD", "ZRANK", "ZREVRANK"}, name):
		respell(r, true, func(int) bool { return true })
	case slices.Contains([]string{"ZPOPMIN", "ZPOPMAX", "ZMPOP", "ZSCAN"}, name), c.has("WITHSCORES"):
		respell(r, false, func(i int) bool { return i%2 == 1 })
	}
}

func respell(r *reply, isScore bool, scoreAt func(index int) bool) {
	for i := range r.Elems {
		respell(&r.Elems[i], scoreAt(i), scoreAt)
	}
	if score, err := strconv.ParseFloat(r.Text, 64); err == nil && isScore {
		r.Text = fmt.Sprint(cmp.Or(score, 0)) // which drops the sign of a zero
	}
}

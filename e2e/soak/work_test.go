package soak

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/redglass/redglass/internal/servertest"
)

// Each errand is some commands, in which the words with $ are filled in by chance. A key's name begins
// with a letter for its type.
var errands = [...]string{
	"SET s$k $value", "SET s$k $value PX $ms", "SET s$k $text EX 3600", "GET s$k", "MGET s$k s$j", "APPEND s$k $member", "GETDEL s$k",
	"SETRANGE s$k $n $member", "GETEX s$k PX $ms", "INCR n$k", "INCRBYFLOAT f$k 0.1", "MSET s$k $value s$j $value",
	"SETBIT b$k $n 1", "BITOP XOR b$k b$k b$j", "PFADD p$k $members", "PFMERGE p$k p$j; PFCOUNT p$k", "BF.MADD m$k $members",

	"HSET h$k $member $value", "HSET h$k $pairs", "HDEL h$k $members", "HGETALL h$k", "HRANDFIELD h$k 5", "HSCAN h$k 0",
	"HSET h$k $member $value; HPEXPIRE h$k $ms FIELDS 1 $member", "HSETEX h$k PX $ms FIELDS 1 $member $value",
	"HEXPIRE h$k 3600 FIELDS 1 $member", "HPERSIST h$k FIELDS 1 $member",

	"RPUSH l$k $value; LTRIM l$k -500 -1", "LPUSH l$k $members; LTRIM l$k 0 500", "LPOP l$k 3", "LRANGE l$k 0 50", "LREM l$k 0 $member",
	"LINSERT l$k BEFORE $member $value", "LMOVE l$k l$j LEFT RIGHT", "SORT l$k ALPHA LIMIT 0 20 STORE l$j",

	"SADD e$k $member", "SADD e$k $members", "SADD e$k $n", "SPOP e$k 2", "SMOVE e$k e$j $member", "SINTERSTORE e$k e$k e$j", "SUNION e$k e$j",
	"ZADD z$k $n $member", "ZADD z$k $pairs", "ZPOPMIN z$k 2", "ZRANGE z$k 0 50 WITHSCORES", "ZREMRANGEBYSCORE z$k 0 $n", "ZUNIONSTORE z$k 2 z$k z$j",
	"GEOADD g$k 13.$n 38.$n $member", "GEOSEARCH g$k FROMLONLAT 13.5 38.5 BYRADIUS 30 km ASC",

	"XADD x$k MAXLEN ~ 200 * $member $value", "XADD x$k MAXLEN 50 * a $n; XADD x$k * b $n", "XRANGE x$k - + COUNT 20", "XGROUP DESTROY x$k g",
	"XGROUP CREATE x$k g 0 MKSTREAM; XREADGROUP GROUP g c$member COUNT 5 STREAMS x$k >", "XAUTOCLAIM x$k g c$member 0 0", "XGROUP DELCONSUMER x$k g c$member",

	"DEL $type$k", "UNLINK $type$k", "PEXPIRE $type$k $ms", "PERSIST $type$k", "COPY $type$k $type$j REPLACE", "RENAME $type$k $type$j",
	"MOVE $type$k $db", "DUMP $type$k", "SELECT $db", "SCAN $n", "RANDOMKEY", "MEMORY USAGE $type$k",

	"WATCH s$k l$j; MULTI; INCR n$k; RPUSH l$k $value; EXEC", "WATCH h$k; UNWATCH", "MULTI; SADD e$k $member; DISCARD",
	"EVAL return(redis.call('SET',KEYS[1],cjson.encode({ARGV[1],$unique}))) 1 s$k $member", "EVAL error('meant') 0",
	"EVAL return(redis.call('LRANGE',KEYS[1],0,20)) 1 l$k", "FCALL bump 1 n$k",

	"SUBSCRIBE c$k; PUBLISH c$k $value; PUBLISH c$j $value; UNSUBSCRIBE", "PSUBSCRIBE c$k*; PUBLISH c$k $value; PUNSUBSCRIBE",
	"SSUBSCRIBE c$k; SPUBLISH c$k $value; SUNSUBSCRIBE", "PUBLISH loud $text", "SUBSCRIBE __keyevent@0__:expired",

	// Pests wait for these keys too.
	"RPUSH q$few $value; LTRIM q$few 0 3", "ZADD y$few $n $few", "XADD w$few MAXLEN 5 * a $n",
	"BLPOP q$few l$k 0.001", "BLMOVE q$few l$k LEFT LEFT 0.001", "BZPOPMIN y$few z$k 0.001", "XREAD BLOCK 1 STREAMS w$few x$k + +",
}

const library = `#!lua name=soak
redis.register_function('bump', function(keys) return redis.call('INCR', keys[1]) end)`

// expectedErrors are in those that errands may get.
var expectedErrors = [...]string{"no such key", "BUSYGROUP", "NOGROUP", "requires the key to exist", "are the same", "meant"}

func pick[T any](choices ...T) T { return choices[rand.IntN(len(choices))] }

// A namer gives out names from a window that moves on with each use.
type namer struct{ uses atomic.Int64 }

// next is as often one of a few, whose keys grow large, as one of many.
func (n *namer) next() string {
	uses := n.uses.Add(1)
	return pick(fmt.Sprint("hot", uses/5000+rand.Int64N(4)), fmt.Sprint(uses/50+rand.Int64N(500)))
}

// errand fills in a template, and returns its commands as they are sent.
func (n *namer) errand(template string) (wire string) {
	number := func(below int) string { return strconv.Itoa(rand.IntN(below)) }
	text := func(upTo int) string { return strings.Repeat(number(1e9), 1+rand.IntN(upTo)/9) }
	// These stay the same throughout an errand.
	words := map[string]string{
		"k": n.next(), "j": n.next(), "type": pick("s", "h", "l", "e", "z", "x", "m", "p"), "few": number(8), "member": "m" + number(600),
	}
	draw := func(word string) string {
		switch word {
		case "n", "ms":
			return strconv.Itoa(1 + rand.IntN(2000))
		case "db":
			return number(databases)
		case "unique":
			return number(1e9)
		case "value":
			return text(pick(1, 20, 20, 200, 1000))
		case "text":
			return text(pick(2000, 2000, 2000, 40_000))
		case "members", "pairs":
			var list []string
			for range 1 + rand.IntN(pick(4, 4, 4, 200)) {
				if word == "pairs" {
					list = append(list, number(600))
				}
				list = append(list, "m"+number(600))
			}
			return strings.Join(list, " ")
		}
		return words[word]
	}
	for command := range strings.SplitSeq(os.Expand(template, draw), ";") {
		wire += servertest.Encode(strings.Fields(command)...)
	}
	return wire
}

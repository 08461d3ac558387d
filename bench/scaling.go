package main

import (
	"fmt"
	"strings"
)

// A complexity is how a command's cost may grow, by Redis's documentation.
type complexity struct {
	name string
	most float64 // times the cost, for ten times the size
}

// Each allows a factor of about three more, for data that has outgrown a cache. The next class would be ten times more.
var (
	constant     = complexity{"O(1)", 3}
	logarithmic  = complexity{"O(log N)", 4}
	linear       = complexity{"O(N)", 30}
	linearithmic = complexity{"O(N log N)", 40}
)

// A growing is a command on data of some size N, or with N arguments.
//
// In its text, {N} is the size and {H} half of it. A word with # is repeated for each number below N, and words that are
// joined by + are repeated together. Commands before a & make ready, and are not timed.
type growing struct {
	complexity
	text    string
	divisor int // of the size
}

// scaledKeys are in database 1, with N members each. A command gets a fresh copy of those that it names.
var scaledKeys = map[string]string{
	"string":  "SETRANGE string {N}0 x",
	"hash":    "HSET hash m#+#",
	"ttls":    "HSET ttls m#+# & HEXPIRE ttls 9999 FIELDS {N} m#",
	"list":    "RPUSH list #",
	"set":     "SADD set m#",
	"numbers": "SADD numbers #",
	"zset":    "ZADD zset #+m#",
	"words":   "ZADD words 0+m#",
	"places":  "GEOADD places 11.#+45.#+m#",
	"stream":  "EVAL " + oneArgument("for i = 1, ARGV[1] do redis.call('XADD', KEYS[1], i, 'f', i) end") + " 1 stream {N} & XGROUP CREATE stream idle 0",
	"jobs": "EVAL " + oneArgument("for i = 1, ARGV[1] do redis.call('XADD', KEYS[1], i, 'f', i) end") + " 1 jobs {N} & " +
		"XGROUP CREATE jobs busy 0 & XREADGROUP GROUP busy one STREAMS jobs >",
}

const manyKeys = "MSET k#+# & "

func growings() []growing {
	var all []growing
	add := func(c complexity, texts string) {
		for text := range strings.SplitSeq(strings.ReplaceAll(texts, "\n\t\t", " "), "; ") {
			all = append(all, growing{c, text, 1})
		}
	}
	add(constant, `STRLEN string; GETRANGE string {H} {H}; SETRANGE string {H} x; APPEND string x; GETBIT string {N}; SETBIT string {N} 1;
		BITFIELD string INCRBY u8 {N} 1; BITFIELD_RO string GET u8 {N};
		HSET hash m{H} x; HSETNX hash m1 x; HGET hash m{H}; HDEL hash none; HINCRBY hash m{H} 1; HINCRBYFLOAT hash m{H} 0.5; HEXISTS hash m{H};
		HSTRLEN hash m{H}; HLEN hash; HRANDFIELD hash 5; HSCAN hash 0; HEXPIRE ttls 99999 FIELDS 1 m{H}; HTTL ttls FIELDS 1 m{H}; HSET ttls new x;
		LPUSH list x; RPUSH list x; LPOP list; RPOP list; LLEN list; LMOVE list list LEFT RIGHT; LMPOP 1 list LEFT; BLPOP list 0; LINDEX list -1;
		LRANGE list -5 -1; LTRIM list 1 -1; LPOS list 3; LSET list 0 x;
		SADD set m{H}; SREM set none; SPOP set; SPOP set 5; SRANDMEMBER set 5; SISMEMBER set m{H}; SCARD set; SMOVE set numbers m{H}; SSCAN set 0;
		SADD few m1 m2 & SINTER set few; SADD few m1 m2 & SDIFF few set; SINTERCARD 2 set set LIMIT 5;
		ZSCORE zset m{H}; ZCARD zset; ZRANDMEMBER zset 5; ZSCAN zset 0; ZADD few 1 m1 & ZINTER 2 zset few; ZADD few 1 m1 & ZDIFF 2 few zset;
		XLEN stream; XADD stream * f x; XADD stream MAXLEN {N} * f x; XACK jobs busy {H}; XDEL stream {H}; XINFO STREAM jobs; XPENDING jobs busy;
		XREADGROUP GROUP idle one COUNT 1 STREAMS stream >; XAUTOCLAIM jobs busy two 0 {H} COUNT 5; GEOPOS places m1; GEODIST places m1 m2; GEOHASH places m1;
		TYPE zset; EXISTS zset; EXPIRE zset 9999; TTL zset; RENAME zset zset; OBJECT ENCODING zset; MEMORY USAGE zset; MEMORY USAGE list; MEMORY USAGE jobs;
		`+manyKeys+`GET k1; `+manyKeys+`SET k1 x EX 9999; `+manyKeys+`RANDOMKEY; `+manyKeys+`SCAN 0; `+manyKeys+`DBSIZE; `+manyKeys+`INFO; `+manyKeys+`SWAPDB 0 2`)
	add(logarithmic, `ZADD zset {H} new; ZINCRBY zset 7 m{H}; ZRANK zset m{H}; ZREVRANK zset m{H}; ZCOUNT zset 5 {H}; ZLEXCOUNT words [m2 [m7; ZPOPMIN zset;
		ZPOPMAX zset; ZMPOP 1 zset MIN; ZRANGE zset {H} {H}; ZRANGE zset {H} +inf BYSCORE LIMIT 0 5; ZRANGE words [m5 - BYLEX REV LIMIT 0 5;
		ZREMRANGEBYRANK zset {H} {H}; ZREMRANGEBYSCORE zset {H} {H}; GEOADD places 11.5 45.5 new; GEOSEARCH places FROMLONLAT 12 47 BYRADIUS 1 km;
		XRANGE stream {H} + COUNT 5; XREVRANGE stream {H} - COUNT 5; XREAD COUNT 5 STREAMS stream {H}; XPENDING jobs busy {H} + 5; XCLAIM jobs busy two 0 {H}`)
	add(linear, `GET string; BITCOUNT string; BITPOS string 1; BITOP XOR out string string; MSET k#+#; MSETNX k#+#; `+manyKeys+`MGET k#; `+manyKeys+`DEL k#;
		`+manyKeys+`UNLINK k#; `+manyKeys+`EXISTS k#; `+manyKeys+`TOUCH k#; `+manyKeys+`KEYS *1; `+manyKeys+`FLUSHDB SYNC; `+manyKeys+`SCAN 0 COUNT {N};
		BITFIELD out INCRBY+u8+#+1; PFADD out m#; PFCOUNT none#; PFMERGE out none#; PUBSUB NUMSUB c#;
		HSET out m#+#; HMGET hash m#; HDEL hash m#; HGETALL hash; HKEYS hash; HVALS hash; HRANDFIELD hash {H}; HRANDFIELD hash -{N}; HSCAN hash 0 COUNT {N};
		HEXPIRE hash 9999 FIELDS {N} m#; HTTL ttls FIELDS {N} m#; HPERSIST ttls FIELDS {N} m#; HDEL ttls m#; DEL hash; COPY hash out; DUMP hash;
		LPUSH out #; RPUSH out #; LPOP list {H}; RPOP list {H}; LRANGE list 0 -1; LINDEX list {H}; LSET list {H} x; LPOS list none; LINSERT list BEFORE {H} x;
		LREM list 0 none; RPUSH out x+# & LREM out 0 x; RPUSH out x+# & LREM out -{N} x; RPUSH out x+# & LPOS out x COUNT 0; LTRIM list {H} -1; LMPOP {N} none# LEFT;
		DEL list; COPY list out; DUMP list;
		SADD out m#; SADD out #; SREM set m#; SMISMEMBER set m#; SMEMBERS set; SPOP set {H}; SRANDMEMBER set {H}; SRANDMEMBER set -{N}; SUNION set numbers;
		SINTER set set; SDIFF set numbers; SUNIONSTORE out set numbers; SINTERSTORE out set set; SDIFFSTORE out set numbers; SINTERCARD 2 set set; SUNION none#;
		SDIFF set none#; DEL set; COPY set out; DUMP set;
		ZMSCORE zset m#; ZRANGE zset 0 -1 WITHSCORES; ZRANGE words - + BYLEX; ZRANGE zset -inf +inf BYSCORE LIMIT {H} 5; ZRANDMEMBER zset {H};
		ZREMRANGEBYRANK zset 0 {H}; ZREMRANGEBYSCORE zset 0 {H}; ZREMRANGEBYLEX words - [m5; ZINTERCARD 2 zset words; ZUNION {N} none#; DEL zset; DUMP zset;
		XRANGE stream - +; XREVRANGE stream + -; XADD out * f#+#; XTRIM stream MAXLEN {H}; XDEL stream #; XACK jobs busy #; XPENDING jobs busy - + {N};
		XREADGROUP GROUP idle one STREAMS stream >; XAUTOCLAIM jobs busy two 0 0 COUNT {H}; XGROUP DELCONSUMER jobs busy one; XINFO STREAM jobs FULL COUNT 0;
		XREAD STREAMS none# 0-#; DEL jobs; COPY jobs out; DUMP jobs; GEOPOS places m#; GEOHASH places m#;
		EVAL `+oneArgument("return ARGV")+` 0 #; SCRIPT EXISTS #`)
	add(linearithmic, `ZADD out #+m#; ZREM zset m#; ZPOPMIN zset {H}; ZPOPMAX zset {H}; ZRANGESTORE out zset 0 -1; ZUNION 2 zset words; ZINTER 2 zset words;
		ZDIFF 2 zset numbers; ZUNIONSTORE out 2 zset set; ZINTERSTORE out 2 zset set; ZDIFFSTORE out 2 zset numbers; COPY zset out; XCLAIM jobs busy two 0 #;
		GEOADD out 11.#+45.#+m#; GEOSEARCH places FROMLONLAT 11 45 BYRADIUS 999 km ASC; GEOSEARCHSTORE out places FROMLONLAT 11 45 BYBOX 999 999 km;
		SORT list; SORT set ALPHA; SORT numbers LIMIT 0 5; SORT zset BY nosort STORE out; `+manyKeys+`SORT list BY k* GET k*`)
	for _, text := range []string{"WATCH k#", "WATCH k# & UNWATCH"} { // which take the peers O(N²)
		all = append(all, growing{linear, text, 10})
	}
	return all
}

// expand returns the commands of a text, for a size.
func expand(text string, size int) (commands [][]string) {
	text = strings.NewReplacer("{N}", fmt.Sprint(size), "{H}", fmt.Sprint(size/2)).Replace(text)
	for command := range strings.SplitSeq(text, " & ") {
		var args []string
		for word := range strings.SplitSeq(command, " ") {
			if !strings.Contains(word, "#") {
				args = append(args, word)
				continue
			}
			for i := range size {
				args = append(args, strings.Split(strings.ReplaceAll(word, "#", fmt.Sprint(i)), "+")...)
			}
		}
		commands = append(commands, args)
	}
	return commands
}

package differential

// A generator makes commands of one form.
type generator struct {
	template string // see parseTemplate for the grammar, and dice.draw for the words
	weight   int    // how often it is picked; zero means usual
	judge    judge  // zero means exact
	noSlips  bool
}

// Weights. Collections must grow faster than they are popped and trimmed, and
// DEL must clear keys that have ended up with the wrong type for their name.
const (
	rare  = 1
	few   = 10
	usual = 30
	many  = 150
)

var generators = []generator{
	// Strings
	{template: "APPEND string value"},
	{template: "DECR string"},
	{template: "DECRBY string integer"},
	{template: "GET string"},
	{template: "GETDEL string"},
	{template: "GETEX string {PERSIST|EX seconds|PX millis|EXAT unix-seconds|PXAT unix-millis}", judge: setsDeadline},
	{template: "GETRANGE string index index"},
	{template: "GETSET string value"},
	{template: "INCR string"},
	{template: "INCRBY string integer"},
	{template: "INCRBYFLOAT string float"},
	{template: "LCS text text {LEN|IDX|IDX|WITHMATCHLEN|MINMATCHLEN count}"},
	{template: "LCS text key [IDX WITHMATCHLEN]", weight: few, noSlips: true},
	{template: "MGET <key>"},
	{template: "MSET string value {string value}"},
	{template: "MSETNX string value {string value}"},
	{template: "PSETEX string millis value", judge: setsDeadline},
	{template: "SET string (value|integer|float) {NX|XX|GET|KEEPTTL}", weight: many},
	{template: "SET string value {NX|XX|GET|KEEPTTL|EX seconds|PX millis|EXAT unix-seconds|PXAT unix-millis}", judge: setsDeadline},
	{template: "SET text letters"},
	{template: "SETEX string seconds value", judge: setsDeadline},
	{template: "SETNX string value"},
	{template: "SETRANGE string count value"},
	{template: "STRLEN string"},
	{template: "SUBSTR string index index", weight: few},

	// Hashes
	{template: "HDEL hash <value>"},
	{template: "HEXISTS hash value"},
	{template: "HGET hash value"},
	{template: "HGETALL hash", judge: unorderedPairs},
	{template: "HINCRBY hash value integer"},
	{template: "HINCRBYFLOAT hash value float"},
	{template: "HKEYS hash", judge: unordered},
	{template: "HLEN hash"},
	{template: "HMGET hash <value>"},
	{template: "HMSET hash <value value>"},
	{template: "HRANDFIELD hash [index [WITHVALUES]]", judge: randomSample},
	{template: "HSCAN hash cursor {MATCH pattern|COUNT count|NOVALUES}", judge: wholeScan},
	{template: "HSET hash <value (value|integer)>", weight: many},
	{template: "HSETNX hash value value"},
	{template: "HSTRLEN hash value"},
	{template: "HVALS hash", judge: unordered},

	// Lists
	{template: "LINDEX list index"},
	{template: "LINSERT list (BEFORE|AFTER) value value", weight: many},
	{template: "LLEN list"},
	{template: "LMOVE list list (LEFT|RIGHT) (LEFT|RIGHT)"},
	{template: "LMPOP counted-lists (LEFT|RIGHT) [COUNT count [[COUNT count]]]"},
	{template: "LPOP list [count]"},
	{template: "LPOS list value {RANK index|COUNT count|MAXLEN count}"},
	{template: "LPUSH list <value>", weight: many},
	{template: "LPUSHX list <value>"},
	{template: "LRANGE list (index index|0 -1)"},
	{template: "LREM list index value"},
	{template: "LSET list index value"},
	{template: "LTRIM list index (index|-2)"},
	{template: "RPOP list [count]"},
	{template: "RPOPLPUSH list list"},
	{template: "RPUSH list <value>", weight: many},
	{template: "RPUSHX list <value>"},

	// Sets
	{template: "SADD set <value>", weight: many},
	{template: "SCARD set"},
	{template: "SDIFF set {set}", judge: unordered},
	{template: "SDIFFSTORE set set {set}"},
	{template: "SINTER set {set}", judge: unordered},
	{template: "SINTERCARD counted-sets {LIMIT count}"},
	{template: "SINTERSTORE set set {set}"},
	{template: "SISMEMBER set value"},
	{template: "SMEMBERS set", judge: unordered},
	{template: "SMISMEMBER set <value>"},
	{template: "SMOVE set set value"},
	{template: "SPOP set [count]", judge: poppedSample},
	{template: "SRANDMEMBER set [index]", judge: randomSample},
	{template: "SREM set <value>"},
	{template: "SSCAN set cursor {MATCH pattern|COUNT count}", judge: wholeScan},
	{template: "SUNION set {set}", judge: unordered},
	{template: "SUNIONSTORE set set {set}"},

	// Sorted sets
	{template: "ZADD zset <score value>", weight: 2 * many},
	{template: "ZADD zset {NX|XX|GT|LT|CH|INCR} float value [float value]", weight: many},
	{template: "ZCARD zset"},
	{template: "ZCOUNT zset min max"},
	{template: "ZDIFF counted-zsets {WITHSCORES}"},
	{template: "ZDIFFSTORE zset counted-zsets [[[WITHSCORES]]]"},
	{template: "ZINCRBY zset float value"},
	{template: "ZINTER counted-zsets {WEIGHTS weights|AGGREGATE (SUM|MIN|MAX)|WITHSCORES} [WITHSCORES]"},
	{template: "ZINTERCARD counted-zsets {LIMIT count}"},
	{template: "ZINTERSTORE zset counted-zsets {WEIGHTS weights|AGGREGATE (SUM|MIN|MAX)}"},
	{template: "ZMPOP counted-zsets (MIN|MAX) [COUNT count [[COUNT count]]]"},
	{template: "ZMSCORE zset <value>"},
	{template: "ZPOPMAX zset [count]"},
	{template: "ZPOPMIN zset [count]"},
	{template: "ZRANDMEMBER zset [index [WITHSCORES]]", judge: randomSample},
	{template: "ZRANGE zset (index index|0 -1) {REV|WITHSCORES|WITHSCORES|BYSCORE|LIMIT count index}"},
	{template: "ZRANGE zset (min max BYSCORE|max min REV BYSCORE) {WITHSCORES|LIMIT index index}"},
	{template: "ZRANGEBYSCORE zset min max {WITHSCORES|LIMIT index index} [[[REV]]]"},
	{template: "ZRANGESTORE zset zset index index {REV|WITHSCORES|LIMIT count index}"},
	{template: "ZRANGESTORE zset zset (min max BYSCORE|max min BYSCORE REV) {LIMIT index index}"},
	{template: "ZRANK zset value [WITHSCORE]"},
	{template: "ZREM zset <value>"},
	{template: "ZREMRANGEBYRANK zset index index"},
	{template: "ZREMRANGEBYSCORE zset min max"},
	{template: "ZREVRANGE zset index index {WITHSCORES} [[[BYSCORE]]]"},
	{template: "ZREVRANGEBYSCORE zset max min {WITHSCORES|LIMIT index index}"},
	{template: "ZREVRANK zset value [WITHSCORE]"},
	{template: "ZSCAN zset cursor {MATCH pattern|COUNT count}", judge: wholeScan},
	{template: "ZSCORE zset value"},
	{template: "ZUNION counted-zsets {WEIGHTS weights|AGGREGATE (SUM|MIN|MAX)|WITHSCORES} [WITHSCORES]"},
	{template: "ZUNIONSTORE zset counted-zsets {WEIGHTS weights|AGGREGATE (SUM|MIN|MAX)}"},

	// Sorted sets whose scores are all equal, for ranges by name
	{template: "ZADD lexset <0 value>", weight: 2 * usual, noSlips: true},
	{template: "ZLEXCOUNT lexset lex-min lex-max"},
	{template: "ZRANGE lexset (lex-min lex-max BYLEX|lex-max lex-min BYLEX REV) {LIMIT index index} [[WITHSCORES|BYSCORE]]"},
	{template: "ZRANGEBYLEX lexset lex-min lex-max {LIMIT index index} [[[WITHSCORES]]]"},
	{template: "ZRANGESTORE zset lexset (lex-min lex-max BYLEX|lex-max lex-min REV BYLEX) {LIMIT index index}"},
	{template: "ZREMRANGEBYLEX lexset lex-min lex-max", weight: few},
	{template: "ZREVRANGEBYLEX lexset lex-max lex-min {LIMIT index index}"},

	// Keys of any type
	{template: "COPY key twin {REPLACE|REPLACE|DB db}"},
	{template: "DEL key {key}", weight: 2 * usual},
	{template: "EXISTS <key>"},
	{template: "EXPIRE key seconds {NX|XX|GT|LT}", judge: setsDeadline},
	{template: "EXPIREAT key unix-seconds {NX|XX|GT|LT}"},
	{template: "EXPIRETIME key"},
	{template: "KEYS pattern", judge: unordered},
	{template: "MOVE key db"},
	{template: "OBJECT (ENCODING|IDLETIME|REFCOUNT|FREQ) key", judge: sameKind},
	{template: "OBJECT HELP", weight: rare, judge: sameKind},
	{template: "PERSIST key"},
	{template: "PEXPIRE key millis {NX|XX|GT|LT}", judge: setsDeadline},
	{template: "PEXPIREAT key unix-millis {NX|XX|GT|LT}"},
	{template: "PEXPIRETIME key"},
	{template: "PTTL key", judge: nearTime(1)},
	{template: "RANDOMKEY", judge: existingKey},
	{template: "RENAME key twin"},
	{template: "RENAMENX key twin"},
	{template: "SCAN cursor {MATCH pattern|COUNT count|TYPE (STRING|HASH|LIST|SET|ZSET|STREAM|NOTHING)}", judge: wholeScan},
	{template: "TOUCH <key>"},
	{template: "TTL key", judge: nearTime(1000)},
	{template: "TYPE key"},
	{template: "UNLINK key {key}"},

	// Databases and the connection
	{template: "DBSIZE"},
	{template: "ECHO value", weight: few},
	{template: "FLUSHALL {SYNC|ASYNC}", weight: rare},
	{template: "FLUSHDB {SYNC|ASYNC}", weight: rare},
	{template: "PING [value]", weight: few},
	{template: "SELECT db", weight: few},
	{template: "SWAPDB db db", weight: few},
}

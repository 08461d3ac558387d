package main

import (
	"fmt"
	"slices"
	"strings"
)

// familyData has the commands and the sizes that rows.go and features.go leave out.
func familyData() []dataset {
	return slices.Concat(keyFamily(), stringFamily(), hashFamily(), listFamily(), setFamily(), sortedSetFamily(), otherFamilies(), hugeCollections())
}

// more is a dataset of rows.go or features.go, with other rows.
func more(name string, rows ...row) dataset {
	d := named(name)
	d.rows = rows
	return d
}

func named(name string) dataset {
	all := slices.Concat(datasets, featureData)
	return all[slices.IndexFunc(all, func(d dataset) bool { return d.name == name })]
}

// series is each for a collection of any size. Its numbers have four digits, and start at 1000.
func series(size int, text string) string {
	words := make([]string, size)
	for i := range words {
		words[i] = strings.ReplaceAll(text, "#", fmt.Sprint(1000+i))
	}
	return strings.Join(words, " ")
}

// valueOfKey is a value of the given size that depends on its key alone.
func valueOfKey(size int) string { return "{k}" + strings.Repeat("v", size-8) }

// ten is the DUMP of the string 10.
const ten = "\x00\xc0\n\t\x00\xbem\x06\x89Z(\x00\n"

func keyFamily() []dataset {
	return []dataset{
		more("strings",
			row{name: "EXISTS", do: "EXISTS key:{k} => :1"},
			row{name: "TYPE", do: "TYPE key:{k} => +string"},
			row{name: "OBJECT ENCODING", do: "OBJECT ENCODING key:{k} => $~"},
			row{name: "MEMORY USAGE", do: "MEMORY USAGE key:{k} => :~"},
			row{name: "RANDOMKEY", do: "RANDOMKEY => $key:????????"},
			row{name: "SCAN", do: "SCAN {R} COUNT 10 => *2 ~"},
			row{name: "SCAN 1,000 with MATCH", do: "SCAN {R} COUNT 1000 MATCH key:*77 => *2 ~", depth: 4},
			row{name: "DUMP", do: "DUMP key:{k} => $~"},
			row{name: "RESTORE/DEL", do: "RESTORE key:{n} 0 " + ten + " => +OK", undo: "DEL key:{n} => :1", proof: "GET key:{n} => $10"},
			row{name: "COPY/UNLINK", do: "COPY key:{k} key:{n} => :1", undo: "UNLINK key:{n} => :1", proof: "GET key:{n} => $" + loadedValue},
			row{name: "RENAME and back", do: "RENAME key:{k} key:{n} & RENAME key:{n} key:{k} => +OK +OK"},
			row{name: "EXPIRE/PERSIST", do: "EXPIRE key:{k} 3600 => :1", undo: "PERSIST key:{k} => :?", proof: "TTL key:{k} => :3???"}),
		more("strings with a TTL",
			row{name: "TTL", do: "TTL key:{k} => :????"},
			row{name: "EXPIRE", do: "EXPIRE key:{k} 7200 => :1", proof: "TTL key:{k} => :7???"},
			row{name: "GETEX", do: "GETEX key:{k} EX 9000 => $" + loadedValue, proof: "PTTL key:{k} => :???????"}),
		{name: "no data", rows: []row{
			{name: "PING", do: "PING => +PONG"},
			{name: "ECHO", do: "ECHO {r} => ${r}"},
			{name: "SELECT", do: "SELECT 0 => +OK"},
			{name: "TIME", do: "TIME => *2 ~"},
			{name: "CLIENT SETNAME", do: "CLIENT SETNAME worker:{r} => +OK", proof: "CLIENT GETNAME => $worker:{r}"},
			{name: "CLIENT LIST", do: "CLIENT LIST => $id=~", depth: 4},
			{name: "CONFIG GET", do: "CONFIG GET maxmemory => *2 $maxmemory $0"},
			{name: "INFO", do: "INFO => $#~", depth: 4},
			{name: "COMMAND INFO", do: "COMMAND INFO get => *1 *10 $get ~"},
			{name: "ACL WHOAMI", do: "ACL WHOAMI => $default"},
			{name: "SUBSCRIBE+UNSUBSCRIBE", do: "SUBSCRIBE news:{r} & UNSUBSCRIBE news:{r} => *3 $subscribe $news:{r} :1 *3 $unsubscribe $news:{r} :0"},
			{name: "EVAL of a constant", do: "EVAL " + oneArgument("return 1") + " 0 => :1"},
			{name: "EVAL with cjson", do: "EVAL " + oneArgument(recodeJSON) + ` 0 {"name":"ada","visits":1{r},"tags":["a","b"]} => ${"~`},
		}},
	}
}

const recodeJSON = "local user = cjson.decode(ARGV[1]) user.visits = user.visits + 1 return cjson.encode(user)"

func stringFamily() []dataset {
	data := []dataset{
		more("strings",
			row{name: "GET of no key", do: "GET key:{n} => $-1"},
			row{name: "MGET 10", do: "MGET " + each("key:{i+#}") + " => *10 " + each("$value:{i+#}:as-first-loaded..")},
			row{name: "STRLEN", do: "STRLEN key:{k} => :32"},
			row{name: "GETRANGE", do: "GETRANGE key:{k} 6 13 => ${k}"},
			row{name: "LCS", do: "LCS key:{k} key:{j} => $value:~"},
			row{name: "SET NX PX/GETDEL", do: "SET key:{n} {r} NX PX 3600000 => +OK", undo: "GETDEL key:{n} => ${r}"},
			row{name: "SETRANGE", do: "SETRANGE key:{k} 15 {r} => :32", proof: "GETRANGE key:{k} 15 22 => ${r}"},
			row{name: "GETSET", do: "GETSET key:{k} " + writtenValue + " => $value:{k}~", proof: "GET key:{k} => $" + writtenValue},
			row{name: "MSET 10", do: "MSET " + each("key:{i+#} "+writtenValue) + " => +OK", proof: "GET key:{i+9} => $" + writtenValue},
			row{name: "APPEND twice/DEL", do: "APPEND key:{n} {r} & APPEND key:{n} {k} => :8 :16", undo: "DEL key:{n} => :1", proof: "GET key:{n} => ${r}{k}"}),
		more("counters",
			row{name: "DECRBY", do: "DECRBY count:{k} 3 => :~", proof: "SET count:{k} 10 => +OK; DECRBY count:{k} 3 => :7"},
			row{name: "INCRBYFLOAT", do: "INCRBYFLOAT count:{k} 0.25 => $~", proof: "SET count:{k} 10 => +OK; INCRBYFLOAT count:{k} 0.25 => $10.25"}),
	}
	for _, size := range []struct {
		name         string
		bytes, depth int
	}{{"8 B", 8, 0}, {"256 B", 256, 0}, {"4 KiB", 4 << 10, 16}, {"64 KiB", 64 << 10, 4}, {"1 MiB", 1 << 20, 2}} {
		value, items := valueOfKey(size.bytes), uint32(256<<20/size.bytes)
		set := "SET key:{k} " + value + " => +OK"
		data = append(data, dataset{name: "values of " + size.name, items: items, load: set, size: everyKey, depth: size.depth, rows: []row{
			{name: "GET", do: "GET key:{k} => $" + value},
			{name: "SET", do: set},
		}})
	}
	return data
}

func hashFamily() []dataset {
	reads := func(key, field string) []row {
		return []row{
			{name: "HMGET 3", do: "HMGET " + key + " " + field + " none:1 none:2 => *3 $~"},
			{name: "HRANDFIELD", do: "HRANDFIELD " + key + " => $f~"},
			{name: "HSCAN", do: "HSCAN " + key + " {R} => *2 ~"},
			{name: "HSET/HDEL", do: "HSET " + key + " f:{n} {r} => :1", undo: "HDEL " + key + " f:{n} => :1", proof: "HGET " + key + " f:{n} => ${r}"},
		}
	}
	ofSize := func(fields int) dataset {
		return dataset{name: fmt.Sprintf("100 hashes of %d", fields), size: fmt.Sprintf("HLEN hash:{l} => :%d", fields),
			prepare: "HSET hash:{l} " + series(fields, "field:# {l}:#") + fmt.Sprintf(" => :%d", fields), rows: []row{
				{name: "HGET", do: "HGET hash:{l} field:12{e}0 => ${l}:12{e}0"},
				{name: "HGETALL", do: fmt.Sprintf("HGETALL hash:{l} => *%d ~", 2*fields), depth: 4},
				{name: "HSET", do: "HSET hash:{l} field:10{e}0 {r}:0000 => :0", proof: "HGET hash:{l} field:10{e}0 => ${r}:0000"},
			}}
	}
	page := valueOfKey(4096)
	return []dataset{
		more("small hashes", append(reads("hash:{k}", "field:{e}"),
			row{name: "HKEYS", do: "HKEYS hash:{k} => *10 " + each("$field:#")},
			row{name: "HSET 3/DEL", do: "HSET hash:{n} id {n} name ada age 36 => :3", undo: "DEL hash:{n} => :1", proof: "HGET hash:{n} id => ${n}"},
			row{name: "DUMP", do: "DUMP hash:{k} => $~"})...),
		more("large hash", reads("hash", "f:{k}")...),
		{name: "hashes of 3 counters", load: "HSET hash:{k} views 1000 likes 10 price 9.5 => :3", size: everyKey, rows: []row{
			{name: "HVALS", do: "HVALS hash:{k} => *3 $1000 $10 $9.5"},
			{name: "HINCRBY", do: "HINCRBY hash:{k} views 1 => :1???"},
			{name: "HINCRBYFLOAT", do: "HINCRBYFLOAT hash:{k} price 0.25 => $~"},
		}},
		ofSize(500), ofSize(1000),
		{name: "hash of 4 KiB values", items: 50_000, depth: 16, load: "HSET hash f:{k} " + page + " => :1", size: "HLEN hash => :{C}", rows: []row{
			{name: "HGET", do: "HGET hash f:{k} => $" + page},
			{name: "HSET", do: "HSET hash f:{k} " + page + " => :0"},
		}},
	}
}

func listFamily() []dataset {
	page := valueOfKey(4096)
	return []dataset{
		more("small lists",
			row{name: "LLEN", do: "LLEN list:{k} => :10"},
			row{name: "LINDEX", do: "LINDEX list:{k} {e} => $item:{k}:0{e}"},
			row{name: "LPOS", do: "LPOS list:{k} item:{k}:0{e} => :{e}"},
			row{name: "SORT ALPHA", do: "SORT list:{k} ALPHA DESC => *10 $item:{k}:09 ~"},
			row{name: "LINSERT/LREM", do: "LINSERT list:{k} AFTER item:{k}:0{e} new:{n} => :1?", undo: "LREM list:{k} 1 new:{n} => :1"},
			row{name: "LSET", do: "LSET list:{k} {e} item:{r}:00 => +OK", proof: "LINDEX list:{k} {e} => $item:{r}:00"},
			row{name: "LMOVE", do: "LMOVE list:{k} list:{k} LEFT RIGHT => $item:????????:??"},
			row{name: "LPUSH+LTRIM", do: "LPUSH list:{k} item:{r}:00 & LTRIM list:{k} 0 9 => :11 +OK", proof: "LINDEX list:{k} 0 => $item:{r}:00"},
			row{name: "RPUSH/BLPOP", do: "RPUSH list:{k} item:{r}:00 => :1?", undo: "BLPOP list:{k} 0 => *2 $list:{k} ~"},
			row{name: "RPUSH 3/LMPOP 3", do: "RPUSH list:{n} a b {r} => :3", undo: "LMPOP 1 list:{n} LEFT COUNT 3 => *2 $list:{n} *3 $a $b ${r}"}),
		{name: "100 lists of 1000", prepare: "RPUSH list:{l} " + series(1000, "#") + " => :1000; RPUSH names:{l} " + series(1000, "item:{l}:#") + " => :1000",
			size: "LLEN list:{l} => :1000; LLEN names:{l} => :1000", depth: 4, rows: []row{
				{name: "LRANGE", do: "LRANGE names:{l} 0 -1 => *1000 $item:{l}:1000 ~"},
				{name: "LPOS", do: "LPOS names:{l} item:{l}:1{e}00 => :~"},
				{name: "LINSERT/LREM", do: "LINSERT names:{l} BEFORE item:{l}:1{e}00 new:{n} => :1???", undo: "LREM names:{l} 1 new:{n} => :1"},
				{name: "SORT", do: "SORT list:{l} DESC LIMIT 0 10 => *10 $1999 ~"},
				{name: "SORT BY and GET", do: "SORT list:{l} BY weight:* GET name:* => *1000 $-1 ~"},
			}},
		more("large list",
			row{name: "LINDEX any", do: "LINDEX list {K} => $item:{k}:00"},
			row{name: "LSET any", do: "LSET list {K} item:{r}:00 => +OK", proof: "LINDEX list {K} => $item:{r}:00"},
			row{name: "LMOVE", do: "LMOVE list list RIGHT LEFT => $item:????????:00"},
			row{name: "LPUSH 10+RPOP 10", do: "LPUSH list " + each("item:{r}:0#") + " & RPOP list 10 => :~"}),
		{name: "list of 4 KiB values", items: 50_000, depth: 16, load: "RPUSH list " + page + " => :~", size: "LLEN list => :{C}", rows: []row{
			{name: "RPUSH/LPOP", do: "RPUSH list " + page + " => :~", undo: "LPOP list => $~"},
		}},
	}
}

func setFamily() []dataset {
	small := func(name, member, added string) dataset {
		return more(name,
			row{name: "SMEMBERS", do: "SMEMBERS set:{k} => *10 ~"},
			row{name: "SMISMEMBER 3", do: "SMISMEMBER set:{k} " + member + " 1 2 => *3 :1 :0 :0"},
			row{name: "SRANDMEMBER", do: "SRANDMEMBER set:{k} => $~"},
			row{name: "SSCAN", do: "SSCAN set:{k} 0 COUNT 20 => *2 $0 *10 ~"},
			row{name: "SINTER", do: "SINTER set:{k} set:{j} => *~"},
			row{name: "SUNION", do: "SUNION set:{k} set:{j} => *?0 ~"},
			row{name: "SDIFFSTORE/DEL", do: "SDIFFSTORE set:{n} set:{k} set:{j} => :~", undo: "DEL set:{n} => :?"},
			row{name: "SMOVE and back", do: "SMOVE set:{k} set:{j} " + member + " & SMOVE set:{j} set:{k} " + member + " => :1 :1"},
			row{name: "SADD 3/SPOP 3", do: "SADD set:{n} " + added + " => :3", undo: "SPOP set:{n} 3 => *3 ~"})
	}
	medium := func(name string, size int, member string) dataset {
		count, half := fmt.Sprint(size), fmt.Sprint(size/2)
		return dataset{name: name, depth: 4, size: "SCARD set:{l} => :" + count,
			prepare: "SADD set:{l} " + series(size, member) + " => :" + count + "; SADD half:{l} " + series(size/2, member) + " => :" + half, rows: []row{
				{name: "SMEMBERS", do: "SMEMBERS set:{l} => *" + count + " ~"},
				{name: "SRANDMEMBER 10", do: "SRANDMEMBER set:{l} 10 => *10 ~", depth: featureDepth},
				{name: "SINTER", do: "SINTER set:{l} half:{l} => *" + half + " ~"},
				{name: "SINTERCARD", do: "SINTERCARD 2 set:{l} half:{l} => :" + half},
				{name: "SDIFF", do: "SDIFF set:{l} half:{l} => *" + half + " ~"},
				{name: "SUNIONSTORE", do: "SUNIONSTORE both:{l} set:{l} half:{l} => :" + count},
			}}
	}
	return []dataset{
		small("small integer sets", "1{e}{k}", "1 2 1{r}"), small("small string sets", "m{e}:{k}", "a b m:{r}"),
		medium("100 sets of 500 integers", 500, "#"), medium("100 sets of 1000 strings", 1000, "m:{l}:#"),
		more("large set",
			row{name: "SRANDMEMBER", do: "SRANDMEMBER set => $m:????????"},
			row{name: "SSCAN", do: "SSCAN set {R} => *2 ~"}),
		{name: "large pool", load: "SADD set m:{k} => :1", size: "SCARD set => :{C}", rows: []row{
			{name: "SADD+SPOP", do: "SADD set m:{n} & SPOP set => :1 $m:????????"},
		}},
	}
}

func sortedSetFamily() []dataset {
	common := func(key, member string) []row {
		return []row{
			{name: "ZMSCORE 3", do: "ZMSCORE " + key + " " + member + " none:1 none:2 => *3 $1~"},
			{name: "ZREVRANK", do: "ZREVRANK " + key + " " + member + " => :~"},
			{name: "ZCOUNT", do: "ZCOUNT " + key + " 1{k} +inf => :~"},
			{name: "ZRANGE BYSCORE 10", do: "ZRANGE " + key + " 1{i} +inf BYSCORE LIMIT 0 10 WITHSCORES => *~"},
			{name: "ZRANDMEMBER", do: "ZRANDMEMBER " + key + " => $m~"},
			{name: "ZSCAN", do: "ZSCAN " + key + " {R} => *2 ~"},
			{name: "ZADD/ZREM", do: "ZADD " + key + " 1{j} m:{n} => :1", undo: "ZREM " + key + " m:{n} => :1", proof: "ZSCORE " + key + " m:{n} => $1{j}"},
			// Another connection's pair can come between the two.
			{name: "ZADD+ZPOPMIN", do: "ZADD " + key + " 0 m:{n} & ZPOPMIN " + key + " => :1 *2 $m:???????? $0"},
			{name: "ZADD+ZREMRANGEBYSCORE", do: "ZADD " + key + " 0 m:{n} & ZREMRANGEBYSCORE " + key + " 0 1 => :1 :?"},
			{name: "ZINCRBY", do: "ZINCRBY " + key + " 1.5 " + member + " => $1~"},
		}
	}
	medium := func(size int) dataset {
		count, half := fmt.Sprint(size), fmt.Sprint(size/2)
		return dataset{name: "100 sorted sets of " + count, depth: 4, size: "ZCARD zset:{l} => :" + count,
			prepare: "ZADD zset:{l} " + series(size, "#.25 m:{l}:#") + " => :" + count + "; ZADD half:{l} " + series(size/2, "0 m:{l}:#") + " => :" + half, rows: []row{
				{name: "ZSCORE", do: "ZSCORE zset:{l} m:{l}:10{e}5 => $10{e}5.25", depth: featureDepth},
				{name: "ZRANGE WITHSCORES", do: fmt.Sprintf("ZRANGE zset:{l} 0 -1 WITHSCORES => *%d $m:{l}:1000 $1000.25 ~", 2*size)},
				{name: "ZRANGE BYLEX 10", do: "ZRANGE half:{l} [m:{l}:103{e} + BYLEX LIMIT 0 10 => *10 $m:{l}:103{e} ~", depth: featureDepth},
				{name: "ZRANGESTORE", do: "ZRANGESTORE both:{l} zset:{l} 0 -1 => :" + count},
				{name: "ZINTER", do: "ZINTER 2 zset:{l} half:{l} => *" + half + " $m:{l}:1000 ~"},
				{name: "ZDIFF", do: "ZDIFF 2 zset:{l} half:{l} => *" + half + " ~"},
				{name: "ZUNIONSTORE", do: "ZUNIONSTORE both:{l} 2 zset:{l} half:{l} WEIGHTS 1 2 => :" + count},
				{name: "ZADD", do: "ZADD zset:{l} 1{e}{e}0.5 m:{l}:10{e}5 => :0", depth: featureDepth},
			}}
	}
	return []dataset{
		more("small sorted sets", append(common("zset:{k}", "m{e}:{k}"), row{name: "ZUNION", do: "ZUNION 2 zset:{k} zset:{j} => *?0 ~"})...),
		more("large sorted set", common("zset", "m:{k}")...),
		medium(128), medium(1000),
	}
}

func otherFamilies() []dataset {
	return []dataset{
		more("large stream",
			row{name: "XLEN", do: "XLEN stream => :{C}"},
			row{name: "XREVRANGE any 10", do: "XREVRANGE stream 1{i+9}-0 - COUNT 10 => *10 *2 $1{i+9}-0 ~"},
			row{name: "XINFO STREAM", do: "XINFO STREAM stream => *~"}),
		{name: "small streams", items: 200_000, load: "XADD stream:{k} 1-0 reading {k} => $1-0", size: everyKey, rows: []row{
			{name: "XRANGE", do: "XRANGE stream:{k} - + => *1 *2 $1-0 *2 $reading ${k}"},
			{name: "XADD MAXLEN", do: "XADD stream:{k} MAXLEN 3 * reading {r} => $?????????????-~"},
		}},
		{name: "100 busy queues", size: "XLEN jobs:{l} => :100", rows: []row{
			{name: "XPENDING 10", do: "XPENDING jobs:{l} workers - + 10 => *10 *4 $1000-0 ~"},
			{name: "XAUTOCLAIM 10", do: "XAUTOCLAIM jobs:{l} workers two 0 10{e}0 COUNT 10 => *3 ~"},
			{name: "XADD+XDEL", do: "XADD jobs:{l} 1{s}-0 job {r} & XDEL jobs:{l} 1{s}-0 => $1{s}-0 :1"},
		}, prepare: series(100, "XADD jobs:{l} #-0 job # => $#-0;") + " XGROUP CREATE jobs:{l} workers 0 => +OK; XREADGROUP GROUP workers one STREAMS jobs:{l} > => *1 ~"},
		{name: "100 bitmaps of 16 KiB", prepare: "SETBIT bits:{l} 131071 1 => :0; SETBIT odd:{l} 131070 1 => :0", size: "STRLEN bits:{l} => :16384", rows: []row{
			{name: "BITPOS", do: "BITPOS bits:{l} 1 => :131071"},
			{name: "BITOP", do: "BITOP OR both:{l} bits:{l} odd:{l} => :16384", proof: "BITCOUNT both:{l} => :2"},
		}},
		more("100 dense HyperLogLogs", row{name: "PFMERGE", do: "PFMERGE both:{l} seen:{l} seen:00000000 => +OK", depth: 4, proof: "STRLEN both:{l} => :12304"}),
		more("sparse HyperLogLogs", row{name: "PFCOUNT of two", do: "PFCOUNT seen:{k} seen:{j} => :~", depth: 4}),
	}
}

func hugeCollections() []dataset {
	var data []dataset
	for _, name := range []string{"large hash", "large list", "large set", "large sorted set"} {
		d := named(name)
		d.name, d.scale = "huge"+strings.TrimPrefix(name, "large"), 5
		data = append(data, d)
	}
	return data
}

// resp3Data is for connections that have said HELLO 3.
func resp3Data() []dataset {
	return []dataset{
		more("strings", row{name: "GET", do: "GET key:{k} => $" + loadedValue}),
		more("small hashes", row{name: "HGETALL", do: "HGETALL hash:{k} => %10 " + each("$field:# ${k}:loaded-#")}),
		more("small sorted sets", row{name: "ZRANGE WITHSCORES", do: "ZRANGE zset:{k} 0 -1 WITHSCORES => *10 " + each("*2 $m#:{k} ,1#2345678")}),
	}
}

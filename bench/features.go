package main

import (
	"crypto/sha1" //nolint:gosec // it is how Redis names a script
	"fmt"
	"strings"
)

// featureData is what the features section times, under one target.
var featureData = []dataset{
	{name: "large stream", load: "XADD stream 1{k}-0 sensor {k} reading {k}:loaded => $1{k}-0", size: "XLEN stream => :{C}", ordered: true, rows: []row{
		{name: "XRANGE any 10", do: "XRANGE stream 1{i}-0 + COUNT 10 => *10 " + each("*2 $1{i+#}-0 *4 $sensor ${i+#} $reading ${i+#}:loaded")},
		{name: "XREAD any 1", do: "XREAD COUNT 1 STREAMS stream 1{i}-0 => *1 *2 $stream *1 *2 $1{i+1}-0 *4 $sensor ${i+1} $reading ${i+1}:loaded"},
		{name: "XADD MAXLEN", do: "XADD stream MAXLEN {C} * sensor {k} reading {r}:loaded => $~",
			proof: "XREVRANGE stream + - COUNT 1 => *1 *2 $?????????????-~"},
	}},
	{name: "100 queues", prepare: "XGROUP CREATE jobs:{l} workers 0 MKSTREAM => +OK", size: "XPENDING jobs:{l} workers => *4 :0 ~", rows: []row{
		{name: "XADD+XREADGROUP+XACK", do: "XADD jobs:{l} MAXLEN ~ 1000 1{s}-0 job {r} & XREADGROUP GROUP workers one COUNT 1 STREAMS jobs:{l} > & " +
			"XACK jobs:{l} workers 1{s}-0 => $1{s}-0 *1 *2 $jobs:{l} *1 *2 $1{s}-0 *2 $job ${r} :1"},
	}},

	{name: "sparse HyperLogLogs", load: "PFADD seen:{k} " + each("m#:{k}") + " => :1", size: everyKey, rows: []row{
		{name: "PFADD", do: "PFADD seen:{k} m{e}:{k} => :0"},
		{name: "PFCOUNT", do: "PFCOUNT seen:{k} => :~"},
	}},
	{name: "100 dense HyperLogLogs", prepare: "PFADD seen:{l} " + numbered(3000) + " => :1", size: "STRLEN seen:{l} => :12304", rows: []row{
		{name: "PFADD", do: "PFADD seen:{l} m:{n} => :?", proof: "PFADD seen:{l} m:{n} => :0"},
		{name: "PFCOUNT of two", do: "PFCOUNT seen:{l} seen:00000000 => :~"},
	}},

	{name: "small bitmaps", load: "SETBIT days:{k} 364 1 => :0", size: everyKey + "; STRLEN days:{k} => :46", rows: []row{
		{name: "BITCOUNT", do: "BITCOUNT days:{k} => :1"},
		{name: "SETBIT", do: "SETBIT days:{k} 1{e}0 1 => :?", proof: "GETBIT days:{k} 1{e}0 => :1"},
	}},
	{name: "large bitmap", prepare: "SETBIT bits 100000015 1 => :?", load: "SETBIT bits {R} 1 => :?", size: "STRLEN bits => :12500002", rows: []row{
		{name: "GETBIT", do: "GETBIT bits {R} => :?"},
		{name: "BITCOUNT 4 KiB", do: "BITCOUNT bits {K} {K+4095} => :~"},
		{name: "BITFIELD", do: "BITFIELD bits SET u8 {R} 165 => *1 :~", proof: "BITFIELD bits GET u8 {R} => *1 :165"},
	}},

	// The places lie in a strip of 78 km by 1 km, so about 15 are within 20 m of each.
	{name: "places", load: "GEOADD places 11.{r} 45.{k} m:{k} => :1", size: "ZCARD places => :{C}", rows: []row{
		{name: "GEOPOS", do: "GEOPOS places m:{k} => *1 *2 $1~"},
		{name: "GEODIST", do: "GEODIST places m:{k} m:{j} km => $~"},
		{name: "GEOSEARCH", do: "GEOSEARCH places FROMMEMBER m:{k} BYRADIUS 20 m ASC COUNT 10 WITHDIST => *~"},
		{name: "GEOADD", do: "GEOADD places 11.{r} 45.{k} m:{k} => :0", proof: "GEOADD places CH 11.{r} 45.{k} m:{k} => :0"},
	}},

	{name: "counters", load: "SET count:{k} 1{k} => +OK", size: everyKey, rows: []row{
		{name: "MULTI of two", do: "MULTI & INCR count:{k} & EXPIRE count:{k} 3600 & EXEC => +OK +QUEUED +QUEUED *2 :1???????? :1",
			proof: "TTL count:{k} => :3???"},
		{name: "WATCH and MULTI", do: "WATCH count:{k} & GET count:{k} & MULTI & SET count:{k} 1{j} & EXEC => +OK $1???????? +OK +QUEUED *~",
			proof: "GET count:{k} => $1{j}"},
	}},

	{name: "channels", size: "DBSIZE => :0", rows: []row{
		fanOut("PUBLISH to 1", 1, "SUBSCRIBE news:world", "*3 $message"),
		fanOut("PUBLISH to 10", 10, "SUBSCRIBE news:world", "*3 $message"),
		fanOut("PUBLISH to 100", 100, "SUBSCRIBE news:world", "*3 $message"),
		fanOut("PUBLISH to 10 by pattern", 10, "PSUBSCRIBE news:*", "*4 $pmessage $news:*"),
	}},
}

func fanOut(name string, listeners int, subscribe, messageStart string) row {
	return row{name: name, do: fmt.Sprintf("PUBLISH news:world %s => :%d", writtenValue, listeners),
		audience: audience{listeners, subscribe + " => *3 ~", messageStart + " $news:world $value:????????:written:????????."}}
}

// Three rate limiters. Each replies whether a request may go ahead.
const (
	fixedWindow = `local used = redis.call('INCR', KEYS[1])
		if used == 1 then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end
		if used > tonumber(ARGV[1]) then return 0 end
		return 1`
	slidingWindow = `local now, window = tonumber(ARGV[1]), tonumber(ARGV[2])
		redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, now - window)
		if redis.call('ZCARD', KEYS[1]) >= tonumber(ARGV[3]) then return 0 end
		redis.call('ZADD', KEYS[1], now, ARGV[1])
		redis.call('EXPIRE', KEYS[1], 3600)
		return 1`
	tokenBucket = `local now, rate, size = tonumber(args[1]), tonumber(args[2]), tonumber(args[3])
		local state = redis.call('HMGET', keys[1], 'tokens', 'at')
		local tokens = math.min(size, tonumber(state[1]) + math.max(0, now - tonumber(state[2])) * rate)
		if tokens < 1 then return 0 end
		redis.call('HSET', keys[1], 'tokens', tokens - 1, 'at', now)
		return 1`
)

// scriptData has a target of its own.
var scriptData = []dataset{
	{name: "fixed window", prepare: loadScript(fixedWindow), load: "SET used:{k} 1 EX 3600 => +OK", size: everyKey, rows: []row{
		{name: "EVALSHA", do: runScript(fixedWindow) + " 1 used:{k} 1000000 3600000 => :1"},
	}},
	{name: "sliding window", prepare: loadScript(slidingWindow), load: "ZADD recent:{k} 1 first => :1", size: everyKey, rows: []row{
		{name: "EVALSHA", do: runScript(slidingWindow) + " 1 recent:{k} 1{s} 5000000 10 => :?", proof: "ZSCORE recent:{k} 1{s} => $1{s}"},
	}},
	{name: "token bucket", load: "HSET bucket:{k} tokens 100 at 100000000 => :2", size: everyKey,
		prepare: "FUNCTION LOAD REPLACE " + oneArgument("#!lua name=limits\nredis.register_function('take', function(keys, args) "+tokenBucket+" end)") + " => $limits",
		rows: []row{
			{name: "FCALL", do: "FCALL take 1 bucket:{k} 1{s} 0.25 100 => :?", proof: "HGET bucket:{k} at => $1{s}"},
		}},
}

func loadScript(lua string) string { return "SCRIPT LOAD " + oneArgument(lua) + " => $~" }
func runScript(lua string) string {
	return fmt.Sprintf("EVALSHA %x", sha1.Sum([]byte(oneArgument(lua)))) //nolint:gosec // as above
}

// otherData is timed with no target.
var otherData = []dataset{
	{name: "hashes with field TTLs", size: everyKey + "; HLEN hash:{k} => :10",
		load: "HSET hash:{k} " + each("field:# {k}:loaded-#") + " & HEXPIRE hash:{k} 3600 FIELDS 10 " + each("field:#") + " => :10 *10 " + each(":1"),
		rows: []row{
			{name: "HGET", do: "HGET hash:{k} field:{e} => ${k}:loaded-{e}"},
			{name: "HEXPIRE", do: "HEXPIRE hash:{k} 7200 FIELDS 1 field:{e} => *1 :1", proof: "HTTL hash:{k} FIELDS 1 field:{e} => *1 :7???"},
		}},
}

// bloomData is for Redglass alone, since the peers' builds have no Bloom filters.
var bloomData = []dataset{
	{name: "large Bloom filter", prepare: "BF.INSERT filter CAPACITY 20000000 ITEMS first => *1 :?", load: "BF.ADD filter m:{k} => :?",
		size: "BF.EXISTS filter m:{k} => :1", rows: []row{
			{name: "BF.EXISTS", do: "BF.EXISTS filter m:{k} => :1"},
			{name: "BF.ADD", do: "BF.ADD filter m:{n} => :?", proof: "BF.EXISTS filter m:{n} => :1"},
		}},
}

// numbered is so many members, each with its number and that of its lane.
func numbered(members int) string {
	words := make([]string, members)
	for i := range words {
		words[i] = fmt.Sprintf("{l}:%d", i)
	}
	return strings.Join(words, " ")
}

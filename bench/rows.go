package main

import (
	"cmp"
	"strconv"
	"strings"
)

// A dataset is what a fresh server is loaded with, and the rows timed on it.
type dataset struct {
	name    string
	prepare string // exchanges that come first, for each lane {l}
	load    string // the exchange that adds item {k}, if there are items
	size    string // exchanges that hold after loading and after each row
	ordered bool   // loaded from 0 upwards, not scattered
	weighed bool   // part of the memory section
	items   uint32 // the most that it has, if they are large
	scale   uint32 // how many times the usual number it has, if not 1
	depth   int    // of the pipeline, if not the usual one
	rows    []row  // reads first, while the contents are known
}

// A row is one timed piece of work.
type row struct {
	name   string
	do     string
	undo   string // alternates with do, where do alone would grow the data
	proof  string // untimed exchanges that hold after do, to show that it wrote
	logged bool   // part of the aof-writes section
	depth  int    // of the pipeline, if not the dataset's

	audience audience
}

// An audience is the subscribers of a row that publishes.
type audience struct {
	size      int
	subscribe string // an exchange
	message   string // as a reply is written
}

// count is how many items the dataset has, given the usual number.
func (d dataset) count(usual uint32) uint32 {
	return min(usual*max(d.scale, 1), cmp.Or(d.items, maxKeys))
}

func everyRow(row) bool { return true }

// Keys of strings have 12 bytes and their values 32. Members have 10 or 11
// bytes, and the values in hashes and lists 16 or 17.
const (
	loadedValue  = "value:{k}:as-first-loaded.."
	writtenValue = "value:{k}:written:{r}."
	everyKey     = "DBSIZE => :{C}"
)

var datasets = []dataset{
	{name: "strings", load: "SET key:{k} " + loadedValue + " => +OK", size: everyKey, weighed: true, rows: []row{
		{name: "GET", do: "GET key:{k} => $" + loadedValue},
		{name: "SET", logged: true, do: "SET key:{k} " + writtenValue + " => +OK", proof: "GET key:{k} => $" + writtenValue},
	}},
	{name: "strings with a TTL", load: "SET key:{k} " + loadedValue + " EX 3600 => +OK", size: everyKey + "; TTL key:{k} => :????", weighed: true, rows: []row{
		{name: "SET EX", do: "SET key:{k} " + writtenValue + " EX 7200 => +OK", proof: "GET key:{k} => $" + writtenValue + "; TTL key:{k} => :7???"},
	}},
	{name: "counters", load: "SET count:{k} 1{k} => +OK", size: everyKey, rows: []row{
		{name: "INCR", logged: true, do: "INCR count:{k} => :1????????", proof: "SET count:{k} 1{j} => +OK; INCR count:{k} => :1{j+1}; GET count:{k} => $1{j+1}"},
	}},

	{name: "small hashes", load: "HSET hash:{k} " + each("field:# {k}:loaded-#") + " => :10", size: everyKey + "; HLEN hash:{k} => :10", weighed: true, rows: []row{
		{name: "HGET", do: "HGET hash:{k} field:{e} => ${k}:loaded-{e}"},
		{name: "HGETALL", do: "HGETALL hash:{k} => *20 " + each("$field:# ${k}:loaded-#")},
		{name: "HSET", logged: true, do: "HSET hash:{k} field:{e} {k}:{r} => :0", proof: "HGET hash:{k} field:{e} => ${k}:{r}"},
	}},
	{name: "large hash", load: "HSET hash f:{k} {k}:original => :1", size: "HLEN hash => :{C}", rows: []row{
		{name: "HGET", do: "HGET hash f:{k} => ${k}:original"},
		{name: "HSET", do: "HSET hash f:{k} {k}:{r} => :0", proof: "HGET hash f:{k} => ${k}:{r}"},
	}},

	{name: "small lists", load: "RPUSH list:{k} " + each("item:{k}:0#") + " => :10", size: everyKey + "; LLEN list:{k} => :10", rows: []row{
		{name: "LRANGE", do: "LRANGE list:{k} 0 -1 => *10 " + each("$item:{k}:0#")},
		{name: "RPUSH/LPOP", do: "RPUSH list:{k} item:{k}:1{e} => :1?", undo: "LPOP list:{k} => $item:{k}:??", proof: "LINDEX list:{k} -1 => $item:{k}:1{e}"},
	}},
	{name: "large list", load: "RPUSH list item:{k}:00 => :{K+1}", size: "LLEN list => :{C}", ordered: true, rows: []row{
		{name: "LRANGE first 10", do: "LRANGE list 0 9 => *10 " + each("$item:0000000#:00")},
		{name: "LRANGE any 10", do: "LRANGE list {I} {I+9} => *10 " + each("$item:{i+#}:00")},
		{name: "RPUSH/LPOP", logged: true, do: "RPUSH list item:{r}:00 => :~", undo: "LPOP list => $item:????????:00", proof: "LINDEX list -1 => $item:{r}:00"},
	}},

	{name: "small integer sets", load: "SADD set:{k} " + each("1#{k}") + " => :10", size: everyKey + "; SCARD set:{k} => :10; SISMEMBER set:{k} 1{e}{n} => :0", rows: []row{
		{name: "SISMEMBER", do: "SISMEMBER set:{k} 1{e}{k} => :1"},
		{name: "SADD/SREM", do: "SADD set:{k} 1{e}{n} => :1", undo: "SREM set:{k} 1{e}{n} => :1", proof: "SISMEMBER set:{k} 1{e}{n} => :1"},
	}},
	{name: "small string sets", load: "SADD set:{k} " + each("m#:{k}") + " => :10", size: everyKey + "; SCARD set:{k} => :10; SISMEMBER set:{k} m{e}:{n} => :0", rows: []row{
		{name: "SISMEMBER", do: "SISMEMBER set:{k} m{e}:{k} => :1"},
		{name: "SADD/SREM", do: "SADD set:{k} m{e}:{n} => :1", undo: "SREM set:{k} m{e}:{n} => :1", proof: "SISMEMBER set:{k} m{e}:{n} => :1"},
	}},
	{name: "large set", load: "SADD set m:{k} => :1", size: "SCARD set => :{C}; SISMEMBER set m:{n} => :0", weighed: true, rows: []row{
		{name: "SISMEMBER", do: "SISMEMBER set m:{k} => :1"},
		{name: "SADD/SREM", logged: true, do: "SADD set m:{n} => :1", undo: "SREM set m:{n} => :1", proof: "SISMEMBER set m:{n} => :1"},
	}},

	{name: "small sorted sets", load: "ZADD zset:{k} " + each("1#2345678 m#:{k}") + " => :10", size: everyKey + "; ZCARD zset:{k} => :10", rows: []row{
		{name: "ZSCORE", do: "ZSCORE zset:{k} m{e}:{k} => $1{e}2345678"},
		{name: "ZRANGE", do: "ZRANGE zset:{k} 0 -1 => *10 " + each("$m#:{k}")},
		{name: "ZADD", logged: true, do: "ZADD zset:{k} 1{r} m{e}:{k} => :0", proof: "ZSCORE zset:{k} m{e}:{k} => $1{r}"},
	}},
	{name: "large sorted set", load: "ZADD zset 1{k} m:{k} => :1", size: "ZCARD zset => :{C}", weighed: true, rows: []row{
		{name: "ZSCORE", do: "ZSCORE zset m:{k} => $1{k}"},
		{name: "ZRANK", do: "ZRANK zset m:{k} => :{K}"},
		{name: "ZRANGE any 10", do: "ZRANGE zset {I} {I+9} => *10 " + each("$m:{i+#}")},
		{name: "ZADD", do: "ZADD zset 1{j} m:{k} => :0", proof: "ZSCORE zset m:{k} => $1{j}"},
	}},
}

// each repeats text for every element of a small collection, with its number
// in place of #.
func each(text string) string {
	words := make([]string, smallSize)
	for i := range words {
		words[i] = strings.ReplaceAll(text, "#", strconv.Itoa(i))
	}
	return strings.Join(words, " ")
}

// title names a row in reports, and is what the -rows flag matches.
func (d dataset) title(r row) string { return r.name + ", " + d.name }

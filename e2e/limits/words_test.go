package limits

import (
	"fmt"
	"strings"
)

// smallThresholds let a few members reach each encoding, so that the data is quick to make and to compare.
const smallThresholds = `hash-max-ziplist-entries 4
zset-max-ziplist-entries 4
set-max-intset-entries 4
list-max-ziplist-size 3
list-compress-depth 1
stream-node-max-entries 2
`

const script = "return ARGV"

const library = "#!lua name=lib\nredis.register_function{function_name='f', callback=function(keys, args) return args end, flags={'no-writes'}}"

// data makes a key of each type and encoding, all in one slot. A name starts with the group of the commands that it is meant for.
func data() (commands [][]string) {
	const pairs = " 1 1 2 2 3 3 4 a 5 b 6 c"
	long := strings.Repeat("x", 80)
	for _, line := range []string{
		"set string:int 9223372036854775806", "set string:low -9223372036854775807", "set string:embstr 1.5 px 5000", "set string:raw " + long,
		"hset hash:ziplist 1 9223372036854775807 2 1e308 a b", "hset hash:table" + pairs, "expire hash:table 100",
		"hsetex hash:timed ex 100 fields 2 1 1 a b", "hsetex hash:timed-table ex 100 fields 6" + pairs,
		"rpush list:one 1", "rpush list:long " + long + " 1 2 " + long + pairs,
		"sadd set:intset 1 2 -9223372036854775808", "sadd set:table" + pairs,
		"zadd sorted-set:ziplist -inf a 1.5 1 inf 2", "zadd sorted-set:skiplist inf z" + pairs, "zadd sorted-set:level 0 1 0 2 0 3 0 a 0 b",
		"xadd stream:few 1 a b", "xadd stream:few 2 a b", "xadd stream:few 3 c d", "xadd stream:few 4 c d", "xgroup create stream:few g 0",
		"xreadgroup group g c count 3 streams stream:few >", "xdel stream:few 2",
		"xadd stream:last 18446744073709551615-18446744073709551615 a b", "xgroup create stream:last g 0", "xgroup create stream:empty g $ mkstream",
		"setbit bitmap:long 100 1", "set bitmap:int 12", "pfadd hyperloglog:sparse a b", "pfadd hyperloglog:empty",
		"geoadd geo:ziplist 1 1 1 180 85 2", "geoadd geo:skiplist 1 1 1 2 2 2 -180 -85 3 0 0 a 1 2 b", "zadd geo:odd inf 1 -1 2 1e300 3",
		"bf.reserve bf:scaling 0.1 1", "bf.madd bf:scaling a b", "bf.reserve bf:full 0.1 1 nonscaling", "bf.add bf:full a",
	} {
		args := strings.Fields(line)
		for i, arg := range args {
			if strings.Contains(arg, ":") {
				args[i] = "{k}" + arg
			}
		}
		commands = append(commands, args)
	}
	return append(commands, []string{"function", "load", "replace", library}, []string{"script", "load", script})
}

// fittingWords are for the arguments without which a command would seldom get past its checks.
func fittingWords() map[string][]string {
	all := map[string][]string{"script": {"return {KEYS, ARGV}", "return tonumber(ARGV[1])"}, "code": {library}}
	for line := range strings.Lines(`: 0 1 1 2 3 -1 -2 100
		numkeys, numfields: 2
		count, limit, seconds, milliseconds, timeout, radius, width, height, capacity, expansion, quorum: 1 2 3 100
		unix-time-seconds: 1 1735689700
		unix-time-milliseconds, unix-time-ms: 1 1735689700000
		field, member, member1, member2, element, pivot, item: 1 2 3 a
		min, max, sorted-set start, sorted-set stop: - + [1 (2 [a -inf +inf 0 1 -1
		stream start, stream end: - + 1 (2 3-0
		stream id, last-id, lastid, max-deleted-id: 0 1 2 3 9
		xreadgroup id: > > 0
		group: g
		consumer: c d
		min-idle-time, cursor, ttl, db, destination-db, database: 0 0 1
		encoding: u1 u63 i8 i64
		bit, setbit value, numlocal: 0 1
		bitmap offset: 0 7 #1 100
		error-rate: 0.1 0.001
		pattern: * # {k}string:* {k}hash:*->1
		type: string zset normal map push
		protover: 2 3
		username: default u limited
		rule: on off >p <p nopass ~* %R~k* &* +@all -@write +get +config|get (+get~k*) reset clearselectors
		category: read
		event: command
		section: all server
		command: get config|get
		function: f
		library: lib
		slot, start-slot, end-slot: 0 7629 16383
		sentinel name: primary second
		runid: * aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
		period: info-period ping-period ask-period publish-period default-down-after tilt-trigger tilt-period election-timeout
		sentinel set option: quorum down-after-milliseconds failover-timeout parallel-syncs master-reboot-down-after-period auth-user auth-pass
		sentinel config option: sentinel-user sentinel-pass loglevel
		replconf option: ack getack capa version rdb-only rdb-filter-only`) {
		names, words, _ := strings.Cut(strings.TrimSpace(line), ": ")
		for name := range strings.SplitSeq(names, ", ") {
			all[name] = strings.Fields(words)
		}
	}
	return all
}

const ourID, otherID = "1111111111111111111111111111111111111111", "2222222222222222222222222222222222222222"

// nodesFile gives a node all the slots, and a neighbour at a port that never answers.
func nodesFile(mute string) string {
	return fmt.Sprintf("%s :0@0 myself,master - 0 0 1 connected 0-16383\n%s %s:%s@%[4]s master - 0 0 2 connected\nvars currentEpoch 2 lastVoteEpoch 0\n",
		ourID, otherID, loopback, mute)
}

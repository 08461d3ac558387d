package command

import (
	"slices"
	"strings"
)

// IsAbsent reports whether name is that of a command of Redis 7.4 that Redglass lacks.
func IsAbsent(name string) bool {
	return slices.Contains(strings.Fields(absentCommands), strings.ToLower(name))
}

// absentCommands may be renamed by a hardened redis.conf or found in an AOF, and are
// then neither a typo nor damage.
const absentCommands = `
acl asking bitcount bitfield bitfield_ro bitop bitpos blmove blmpop blpop brpop brpoplpush bzmpop bzpopmax
bzpopmin cluster debug discard eval eval_ro evalsha evalsha_ro exec failover fcall fcall_ro function geoadd
geodist geohash geopos georadius georadius_ro georadiusbymember georadiusbymember_ro geosearch geosearchstore
getbit hexpire hexpireat hexpiretime hpersist hpexpire hpexpireat hpexpiretime hpttl httl latency lolwut
migrate module monitor multi pfadd pfcount pfdebug pfmerge pfselftest psubscribe psync publish pubsub
punsubscribe readonly readwrite replconf replicaof restore-asking role script setbit slaveof slowlog sort
sort_ro spublish ssubscribe subscribe sunsubscribe sync unsubscribe unwatch wait waitaof watch xack xadd
xautoclaim xclaim xdel xgroup xinfo xlen xpending xrange xread xreadgroup xrevrange xsetid xtrim`

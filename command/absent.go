package command

// absentCommands are those of Redis 7.4 that Redglass lacks. A hardened redis.conf
// renames some of them, and that is no typo.
const absentCommands = `
acl asking bgrewriteaof bgsave bitcount bitfield bitfield_ro bitop bitpos blmove blmpop blpop brpop brpoplpush
bzmpop bzpopmax bzpopmin cluster debug discard dump eval eval_ro evalsha evalsha_ro exec failover fcall
fcall_ro function geoadd geodist geohash geopos georadius georadius_ro georadiusbymember georadiusbymember_ro
geosearch geosearchstore getbit hexpire hexpireat hexpiretime hpersist hpexpire hpexpireat hpexpiretime hpttl
httl lastsave latency lolwut memory migrate module monitor multi pfadd pfcount pfdebug pfmerge pfselftest
psubscribe psync publish pubsub punsubscribe readonly readwrite replconf replicaof restore restore-asking role
save script setbit slaveof slowlog sort sort_ro spublish ssubscribe subscribe sunsubscribe sync unsubscribe
unwatch wait waitaof watch xack xadd xautoclaim xclaim xdel xgroup xinfo xlen xpending xrange xread xreadgroup
xrevrange xsetid xtrim`

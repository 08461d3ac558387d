package command

import (
	"slices"
	"strings"
)

// tips tell a client of a cluster where to send a command that has no single slot, and how to make one
// reply of the nodes'. They also say if the same request on the same data may get another reply.
func (s *Spec) tips() (tips []string) {
	for _, row := range [...]struct{ tip, commands string }{
		{"nondeterministic_output", `client|info client|list cluster|bumpepoch cluster|count-failure-reports cluster|getkeysinslot
			cluster|info cluster|links cluster|myshardid cluster|nodes cluster|replicas cluster|shards cluster|slaves cluster|slots
			dump function|stats hrandfield hscan info lastsave
			latency|doctor latency|graph latency|histogram latency|history latency|latest
			memory|doctor memory|malloc-stats memory|stats migrate object|encoding object|freq object|idletime object|refcount
			pttl randomkey scan slowlog|get slowlog|len spop srandmember sscan time ttl
			xadd xautoclaim xclaim xinfo|consumers xpending xtrim zrandmember zscan`},
		{"nondeterministic_output_order", `command command|docs command|info command|list function|list
			hgetall hkeys hvals keys module|list sdiff sinter smembers sunion`},
	} {
		if s.isAmong(row.commands) {
			tips = append(tips, row.tip)
		}
	}
	for _, row := range [...]struct{ request, response, commands string }{
		{"multi_shard", "", "mget"},
		{"multi_shard", "all_succeeded", "mset msetex"},
		{"multi_shard", "agg_sum", "del exists touch unlink"},
		{"all_shards", "", "keys"},
		{"all_shards", "all_succeeded", "flushall flushdb function|delete function|flush function|load function|restore memory|purge ping"},
		{"all_shards", "one_succeeded", "function|kill script|kill"},
		{"all_shards", "agg_sum", "dbsize"},
		{"all_shards", "agg_min", "wait waitaof"},
		{"all_shards", "agg_logical_and", "script|exists"},
		{"all_shards", "special", "function|stats info memory|doctor memory|malloc-stats memory|stats randomkey"},
		{"all_nodes", "", "slowlog|get"},
		{"all_nodes", "all_succeeded", `acl|deluser acl|save acl|setuser client|setinfo client|setname
			config|resetstat config|rewrite config|set script|flush script|load slowlog|reset`},
		{"all_nodes", "agg_sum", "latency|reset slowlog|len"},
		{"all_nodes", "special", "latency|doctor latency|graph latency|histogram latency|history latency|latest"},
		{"special", "special", "scan"},
	} {
		if s.isAmong(row.commands) {
			tips = append(tips, "request_policy:"+row.request)
			if row.response != "" {
				tips = append(tips, "response_policy:"+row.response)
			}
		}
	}
	return tips
}

// docFlag is empty, or says that programs have no need of the command.
func (s *Spec) docFlag() string {
	switch {
	case s.isAmong(`brpoplpush cluster|slaves cluster|slots georadius georadius_ro georadiusbymember georadiusbymember_ro getset hmset psetex quit rpoplpush
		setex setnx slaveof substr zrangebylex zrangebyscore zrevrange zrevrangebylex zrevrangebyscore`):
		return "deprecated"
	case s.isAmong("debug pfdebug pfselftest replconf restore-asking"):
		return "syscmd"
	}
	return ""
}

func (s *Spec) isAmong(names string) bool {
	return strings.Contains(names, s.Name) && slices.Contains(strings.Fields(names), s.Name)
}

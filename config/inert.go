package config

import "slices"

// inert lists the settings that have no effect. A default is written as CONFIG
// GET gives it.
func inert() []setting {
	return slices.Concat(inertPersistence(), inertNodes(), inertSecurity(), inertMemory(), inertProcess(), inertElsewhere())
}

func inertPersistence() []setting {
	return []setting{
		{"aof-disable-auto-gc", toggle(), "no", hidden, ""},
		{"aof-rewrite-cpulist aof_rewrite_cpulist", anyText(), "", fixed, ""},
		{"aof-rewrite-incremental-fsync", toggle(), "yes", mutable, ""},
		{"aof-timestamp-enabled", toggle(), "no", mutable, ""},
		{"bgsave-cpulist bgsave_cpulist", anyText(), "", fixed, ""},
		{"rdb-del-sync-files", toggle(), "no", mutable, ""},
		{"rdb-save-incremental-fsync", toggle(), "yes", mutable, ""},
		{"sanitize-dump-payload", choice("no yes clients"), "no", mutable, ""},
	}
}

func inertNodes() []setting {
	return []setting{
		{"propagation-error-behavior", choice("ignore panic panic-on-replicas"), "ignore", mutable, ""},
		{"repl-disable-tcp-nodelay", toggle(), "no", mutable, ""},
		{"replica-ignore-disk-write-errors", toggle(), "no", mutable, ""},
		{"replica-lazy-flush slave-lazy-flush", toggle(), "no", mutable, ""},
	}
}

func inertSecurity() []setting {
	return []setting{
		{"max-new-tls-connections-per-cycle", number(1, 1000), "1", mutable, ""},
		{"tls-dh-params-file", anyText(), "", mutable, ""},
		{"tls-prefer-server-ciphers", toggle(), "no", mutable, ""},
		{"tls-session-cache-size", number(0, maxInt32), "20480", mutable, ""},
		{"tls-session-cache-timeout", number(0, maxInt32), "300", mutable, ""},
	}
}

func inertMemory() []setting {
	return []setting{
		{"disable-thp", toggle(), "yes", fixed, ""},
		{"jemalloc-bg-thread", toggle(), "yes", mutable, ""},
		{"oom-score-adj", choice("no yes relative absolute"), "no", mutable, ""},
		{"oom-score-adj-values", oomScores(), "0 200 800", mutable, ""},
		{"set-max-listpack-entries", number(0, maxInt64), "128", mutable, ""},
		{"set-max-listpack-value", number(0, maxInt64), "64", mutable, ""},
	}
}

func inertProcess() []setting {
	return []setting{
		{"always-show-logo", toggle(), "no", fixed, ""},
		{"bio-cpulist bio_cpulist", anyText(), "", fixed, ""},
		{"crash-log-enabled", toggle(), "yes", mutable, ""},
		{"crash-memcheck-enabled", toggle(), "yes", mutable, ""},
		{"dynamic-hz", toggle(), "yes", mutable, ""},
		{"hide-user-data-from-log", toggle(), "no", mutable, ""},
		{"ignore-warnings", anyText(), "", mutable, ""},
		{"io-threads-do-reads", toggle(), "no", fixed, ""},
		{"loading-process-events-interval-bytes", number(1024, maxInt32), "2097152", hidden, ""},
		{"locale-collate", anyText(), "", mutable, ""},
		{"max-new-connections-per-cycle", number(1, 1000), "10", mutable, ""},
		{"proc-title-template", anyText(), "{title} {listen-addr} {server-mode}", mutable, ""},
		{"server-cpulist server_cpulist", anyText(), "", fixed, ""},
		{"set-proc-title", toggle(), "yes", fixed, ""},
		{"syslog-enabled", toggle(), "no", fixed, ""},
		{"syslog-facility", choice("user local0 local1 local2 local3 local4 local5 local6 local7"), "local0", fixed, ""},
		{"syslog-ident", anyText(), "redis", fixed, ""},
		{"tcp-backlog", number(0, maxInt32), "511", fixed, ""},
		{"use-exit-on-panic", toggle(), "no", hidden, ""},
		{"watchdog-period", number(0, maxInt32), "0", hidden, ""},
	}
}

// inertElsewhere lists what Redis 6.2, Redis 8 and Valkey have and Redis 7.4 lacks.
func inertElsewhere() []setting {
	return []setting{
		{"active-defrag-cycle-us", number(0, maxInt64), "500", hidden, ""},
		{"aof-load-corrupt-tail-max-size", anySize(0), "0", hidden, ""},
		{"array-slice-size", number(0, maxInt64), "4096", hidden, ""},
		{"array-sparse-kmax", number(0, maxInt64), "10", hidden, ""},
		{"array-sparse-kmin", number(0, maxInt64), "5", hidden, ""},
		{"availability-zone", anyText(), "", hidden, ""},
		{"cluster-announce-client-ipv4", anyText(), "", hidden, ""},
		{"cluster-announce-client-ipv6", anyText(), "", hidden, ""},
		{"cluster-announce-client-port", number(0, maxInt64), "0", hidden, ""},
		{"cluster-announce-client-tls-port", number(0, maxInt64), "0", hidden, ""},
		{"cluster-blacklist-ttl", number(0, maxInt64), "60", hidden, ""},
		{"cluster-compatibility-sample-ratio", number(0, maxInt64), "0", hidden, ""},
		{"cluster-config-save-behavior", anyText(), "sync", hidden, ""},
		{"cluster-databases", number(0, maxInt64), "1", hidden, ""},
		{"cluster-manual-failover-timeout", number(0, maxInt64), "5000", hidden, ""},
		{"cluster-slot-migration-handoff-max-lag-bytes", anySize(0), "1048576", hidden, ""},
		{"cluster-slot-migration-log-max-len", number(0, maxInt64), "1000", hidden, ""},
		{"cluster-slot-migration-write-pause-timeout", number(0, maxInt64), "10000", hidden, ""},
		{"cluster-slot-stats-enabled", listed(anyText()), "no", hidden, ""},
		{"commandlog-execution-slower-than", number(-1, maxInt64), "10000", hidden, ""},
		{"commandlog-large-reply-max-len", number(0, maxInt64), "128", hidden, ""},
		{"commandlog-large-request-max-len", number(0, maxInt64), "128", hidden, ""},
		{"commandlog-reply-larger-than", number(-1, maxInt64), "1048576", hidden, ""},
		{"commandlog-request-larger-than", number(-1, maxInt64), "1048576", hidden, ""},
		{"commandlog-slow-execution-max-len", number(0, maxInt64), "128", hidden, ""},
		{"dual-channel-replication-enabled", toggle(), "no", hidden, ""},
		{"extended-redis-compatibility", toggle(), "no", hidden, ""},
		{"gopher-enabled", toggle(), "no", hidden, ""},
		{"hash-seed", anyText(), "", hidden, ""},
		{"import-mode", toggle(), "no", hidden, ""},
		{"key-memory-histograms", toggle(), "no", hidden, ""},
		{"list-max-ziplist-entries", number(0, maxInt64), "512", hidden, ""},
		{"list-max-ziplist-value", number(0, maxInt64), "64", hidden, ""},
		{"log-format", choice("legacy logfmt json"), "legacy", hidden, ""},
		{"log-timestamp-format", choice("legacy iso8601 milliseconds"), "legacy", hidden, ""},
		{"lookahead", number(0, maxInt64), "16", hidden, ""},
		{"lua-replicate-commands", toggle(), "yes", hidden, ""},
		{"mptcp", toggle(), "no", hidden, ""},
		{"prefetch-batch-max-size", number(0, maxInt64), "16", hidden, ""},
		{"primaryauth", anyText(), "", hidden, ""},
		{"primaryuser", anyText(), "", hidden, ""},
		{"rdb-version-check", choice("strict relaxed"), "strict", hidden, ""},
		{"rdma-bind", listed(anyText()), "", hidden, ""},
		{"rdma-completion-vector", number(-1, maxInt64), "-1", hidden, ""},
		{"rdma-rx-size", anySize(0), "1048576", hidden, ""},
		{"repl-mptcp", toggle(), "no", hidden, ""},
		{"replica-full-sync-buffer-limit", anySize(0), "0", hidden, ""},
		{"slot-migration-max-failover-repl-bytes", anyText(), "0", hidden, ""},
		{"slowlog-entry-max-argc", number(0, maxInt64), "32", hidden, ""},
		{"slowlog-entry-max-string-len", number(0, maxInt64), "128", hidden, ""},
		{"stream-idmp-duration", number(0, maxInt64), "100", hidden, ""},
		{"stream-idmp-maxsize", number(0, maxInt64), "100", hidden, ""},
		{"tls-auth-clients-user", choice("cn uri off"), "off", hidden, ""},
		{"tls-auto-reload-interval", number(0, maxInt64), "0", hidden, ""},
		{"vset-force-single-threaded-execution", toggle(), "no", hidden, ""},
	}
}

package config

// active lists the settings that do their job, each tied to its field of c.
func (c *Config) active() []setting {
	return []setting{
		{"port", integer(&c.Port, 0, 65535), "6379", fixed, "The TCP port. 0 turns TCP off"},
		{"bind", addresses(&c.Bind), "127.0.0.1 -::1", fixed, "Where to listen. `*` is every IPv4 address and `::*` every IPv6 one; a leading `-` lets an address be missing"},
		{"unixsocket", text(&c.UnixSocket), "", fixed, "The path of a Unix socket to listen on as well"},
		{"unixsocketperm", permissions(&c.UnixSocketPerm), "0", fixed, "That socket's permissions. 0 leaves them to the umask"},
		{"io-threads", integer(&c.IOThreads, 1, 128), "1", fixed, "Above 1, goroutines read and write the sockets and the loop only runs commands"},

		{"protected-mode", yesNo(&c.ProtectedMode), "yes", mutable, "While there is no password, turn away clients from other machines"},
		{"requirepass", text(&c.RequirePass), "", mutable, "The password that clients must give to AUTH"},

		{"maxclients", integer(&c.MaxClients, 1, maxUint32), "10000", mutable, "How many clients may be connected at once"},
		{"timeout", integer(&c.Timeout, 0, maxInt32), "0", mutable, "Seconds after which an idle client is closed. 0 means never"},
		{"tcp-keepalive", integer(&c.TCPKeepAlive, 0, maxInt32), "300", mutable, "Seconds of silence before TCP probes a client. 0 means never"},
		{"proto-max-bulk-len", size(&c.ProtoMaxBulkLen, 1<<20), "512mb", mutable, "The longest argument, and the longest string"},
		{"client-query-buffer-limit", size(&c.ClientQueryBufferLimit, 1<<20), "1gb", mutable, "How much unprocessed input one client may have"},
		{"client-output-buffer-limit", bufferLimits(&c.OutputBufferLimits), "normal 0 0 0 replica 256mb 64mb 60 pubsub 32mb 8mb 60", mutable, "Close a client whose unsent replies reach the hard size, or stay at the soft size for that many seconds. A size of 0 means no limit"},

		{"dir", directory(&c.Dir), ".", protected, "The working directory, where relative paths start"},
		{"logfile", text(&c.LogFile), "", fixed, "The file to append the log to. Empty means standard output"},
		{"loglevel", oneOf(&c.LogLevel, "debug verbose notice warning nothing"), "notice", mutable, "How much to log. `debug` and `verbose` are the same"},
		{"pidfile", text(&c.PidFile), "", fixed, "A file that holds the process id while the server runs"},
		{"daemonize", yesNo(&c.Daemonize), "no", fixed, "Run in the background. Not on Windows"},
		{"supervised", oneOf(&c.Supervised, "upstart systemd auto no"), "no", fixed, "`systemd` and `auto` report readiness to systemd, if it started the server. `upstart` has no effect"},

		{"save", saveRules(&c.SaveRules), "3600 1 300 100 60 10000", mutable, "Save an RDB file in the background once that many seconds have passed and that many changes were made since the last save. `\"\"` means never"},
		{"dbfilename", fileName(&c.DBFilename, "dbfilename", "filename"), "dump.rdb", protected, "The RDB file, in `dir`"},
		{"rdbcompression", yesNo(&c.RDBCompression), "yes", mutable, "Compress long strings in the RDB file with LZF"},
		{"rdbchecksum", yesNo(&c.RDBChecksum), "yes", fixed, "Write and verify the RDB file's checksum"},
		{"stop-writes-on-bgsave-error", yesNo(&c.StopWritesOnBgsaveError), "yes", mutable, "While there are `save` rules and the last save has failed, writes get a MISCONF error"},
		{"shutdown-on-sigint", shutdownFlags(&c.ShutdownOnSigint), "default", mutable, "The options of SHUTDOWN that SIGINT stands for. `now` has no effect"},
		{"shutdown-on-sigterm", shutdownFlags(&c.ShutdownOnSigterm), "default", mutable, "The same for SIGTERM"},
		{"rdb-key-save-delay", integer(&c.RDBKeySaveDelay, minInt32, maxInt32), "0", hidden, "For tests: microseconds to wait after saving each key. 0 or less means none"},
		{"key-load-delay", integer(&c.KeyLoadDelay, minInt32, maxInt32), "0", hidden, "For tests: microseconds to wait after loading each key. 0 or less means none"},

		{"appendonly", yesNo(&c.AppendOnly), "yes", mutable, "Log every write to the AOF. Redis's default is `no`"},
		{"appendfsync", oneOf(&c.AppendFsync, "everysec always no"), "everysec", mutable, "When the AOF is synced to disk: once a second, before each reply, or when the system chooses"},
		{"appendfilename", fileName(&c.AppendFilename, "appendfilename", "filename"), "appendonly.aof", fixed, "The AOF, a single file in `dir`"},
		{"appenddirname", fileName(&c.AppendDirname, "appenddirname", "dirname"), "appendonlydir", fixed, "The directory, in `dir`, where Redis 7 or later left its AOF. Redglass reads it, and renames it once its own AOF has taken over"},
		{"aof-use-rdb-preamble", yesNo(&c.AOFUseRDBPreamble), "yes", mutable, "A rewritten AOF starts with the data in RDB format rather than as commands"},
		{"aof-load-truncated", yesNo(&c.AOFLoadTruncated), "yes", mutable, "Load an AOF whose end is torn. With `no` the server does not start"},
		{"no-appendfsync-on-rewrite", yesNo(&c.NoAppendFsyncOnRewrite), "no", mutable, "Do not sync the AOF during a background save or rewrite"},
		{"auto-aof-rewrite-percentage", integer(&c.AutoAOFRewritePercentage, 0, maxInt32), "100", mutable, "Rewrite the AOF once it has grown by this percentage since the last rewrite. 0 means never"},
		{"auto-aof-rewrite-min-size", size(&c.AutoAOFRewriteMinSize, 0), "64mb", mutable, "An AOF up to this size is not rewritten automatically"},

		{"databases", integer(&c.Databases, 1, maxInt32), "16", fixed, "How many databases SELECT can choose from"},
		{"hz", clamped(&c.Hz, 1, 500), "10", mutable, "How many times a second background work runs"},
		{"activerehashing", yesNo(&c.ActiveRehashing), "yes", mutable, "Let background work finish the rehashing that commands began"},
		{"active-expire-effort", integer(&c.ActiveExpireEffort, 1, 10), "1", mutable, "How hard background work looks for expired keys"},

		{"maxmemory", size(&c.MaxMemory, 0), "0", mutable, "The most memory for data. Above it keys are evicted, or commands that need memory get an OOM error. 0 means no limit"},
		{"maxmemory-policy", evictionPolicy(&c.Eviction.Policy), "noeviction", mutable, "Which keys are evicted"},
		{"maxmemory-samples", integer(&c.Eviction.Samples, 1, 64), "5", mutable, "How many keys of each database are looked at for each eviction"},
		{"maxmemory-eviction-tenacity", integer(&c.EvictionTenacity, 0, 100), "10", mutable, "How long eviction may run before clients get a turn: 50 µs for each step up to 10, then 15% longer for each, and without limit at 100"},
		{"maxmemory-clients", clientsLimit(&c.MaxMemoryClients), "auto", mutable, "The most memory for all clients' buffers, above which those with the largest are closed. A percentage is of `maxmemory`. `auto` closes only clients that have stopped reading. Redis's default is 0, for no limit"},
		{"lfu-log-factor", integer(&c.Eviction.LFULogFactor, 0, maxInt32), "10", mutable, "The higher, the more uses it takes to raise the LFU counter"},
		{"lfu-decay-time", integer(&c.Eviction.LFUDecayTime, 0, maxInt32), "1", mutable, "The idle minutes that take one off the LFU counter. 0 means never"},

		{"lazyfree-lazy-eviction", yesNo(&c.LazyEviction), "no", mutable, "Free a large value in the background when it is evicted"},
		{"lazyfree-lazy-expire", yesNo(&c.LazyExpire), "no", mutable, "The same when it expires"},
		{"lazyfree-lazy-server-del", yesNo(&c.LazyServerDel), "no", mutable, "The same when a command replaces it"},
		{"lazyfree-lazy-user-del", yesNo(&c.LazyUserDel), "no", mutable, "DEL acts as UNLINK"},
		{"lazyfree-lazy-user-flush", yesNo(&c.LazyUserFlush), "no", mutable, "FLUSHDB and FLUSHALL are ASYNC unless they say SYNC"},

		{"activedefrag", yesNo(&c.Defrag.Active), "yes", mutable, "Move data out of sparse pages, so that those can go back to the system. Redis's default is `no`"},
		{"active-defrag-ignore-bytes", size(&c.Defrag.IgnoreBytes, 1), "1mb", mutable, "The least gain that a pass in the background is started for. Redis's default is 100mb"},
		{"active-defrag-threshold-lower", integer(&c.Defrag.ThresholdLower, 0, 1000), "5", mutable, "The same, as a percentage of `used_memory`. Redis's default is 10"},
		{"active-defrag-threshold-upper", integer(&c.Defrag.ThresholdUpper, 0, 1000), "100", mutable, "The waste, as such a percentage, at which a pass works hardest"},
		{"active-defrag-cycle-min", integer(&c.Defrag.CycleMin, 1, 99), "1", mutable, "The percentage of the time that a pass takes at the lower threshold"},
		{"active-defrag-cycle-max", integer(&c.Defrag.CycleMax, 1, 99), "25", mutable, "The same at the upper threshold"},
		{"active-defrag-max-scan-fields", integer(&c.Defrag.MaxScanFields, 1, maxInt64), "1000", mutable, "A value of more allocations than this is moved in several steps"},

		{"hash-max-listpack-entries hash-max-ziplist-entries", integer(&c.HashMaxZiplistEntries, 0, maxInt64), "512", mutable, "The most fields in a hash that is a ziplist"},
		{"hash-max-listpack-value hash-max-ziplist-value", size(&c.HashMaxZiplistValue, 0), "64", mutable, "The longest field or value in a hash that is a ziplist"},
		{"set-max-intset-entries", integer(&c.SetMaxIntsetEntries, 0, maxInt64), "512", mutable, "The most members in a set that is an intset"},
		{"zset-max-listpack-entries zset-max-ziplist-entries", integer(&c.ZSetMaxZiplistEntries, 0, maxInt64), "128", mutable, "The most members in a sorted set that is a ziplist"},
		{"zset-max-listpack-value zset-max-ziplist-value", size(&c.ZSetMaxZiplistValue, 0), "64", mutable, "The longest member in a sorted set that is a ziplist"},
		{"list-max-listpack-size list-max-ziplist-size", integer(&c.ListMaxZiplistSize, minInt32, maxInt32), "-2", mutable, "The most elements in a quicklist node; or -1 to -5 for nodes of 4, 8, 16, 32 or 64 KiB"},
		{"list-compress-depth", integer(&c.ListCompressDepth, 0, maxInt32), "0", mutable, "How many nodes at each end of a quicklist stay uncompressed. 0 compresses none"},
		{"stream-node-max-entries", integer(&c.StreamNodeMaxEntries, 0, maxInt64), "100", mutable, "The most entries in a block of a stream. 0 means no limit"},
		{"stream-node-max-bytes", size(&c.StreamNodeMaxBytes, 0), "4096", mutable, "The most bytes in such a block. 0 means no limit"},
		{"hll-sparse-max-bytes", size(&c.HLLSparseMaxBytes, 0), "3000", mutable, "The longest HyperLogLog that is sparse"},

		{"notify-keyspace-events", eventClasses(&c.NotifyKeyspaceEvents), "", mutable, "Which changes are published, as [letters](guide/pubsub.md#keyspace-events)"},
		{"tracking-table-max-keys", integer(&c.TrackingTableMaxKeys, 0, maxInt64), "1000000", mutable, "The most keys whose readers are remembered for client tracking. 0 means no limit"},
		{"busy-reply-threshold lua-time-limit", integer(&c.BusyReplyThreshold, 0, maxInt64), "5000", mutable, "Milliseconds after which a script can be killed, and other clients get BUSY. 0 means never"},

		{"slowlog-log-slower-than", integer(&c.SlowlogLogSlowerThan, -1, maxInt64), "10000", mutable, "Microseconds from which a command is in SLOWLOG. -1 means none is"},
		{"slowlog-max-len", integer(&c.SlowlogMaxLen, 0, maxInt64), "128", mutable, "How many commands SLOWLOG keeps"},
		{"latency-monitor-threshold", integer(&c.LatencyMonitorThreshold, 0, maxInt64), "0", mutable, "Milliseconds from which a delay is recorded for LATENCY. 0 means none is"},
		{"latency-tracking", yesNo(&c.LatencyTracking), "yes", mutable, "Keep a histogram of each command's times"},
		{"latency-tracking-info-percentiles", percentiles(&c.LatencyPercentiles), "50 99 99.9", mutable, "The percentiles of those that INFO gives"},
		{"enable-debug-command", oneOf(&c.EnableDebugCommand, "no yes local"), "no", fixed, "Who may use DEBUG: nobody, anybody, or clients on this machine"},
	}
}

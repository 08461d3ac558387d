// Package config holds the server's settings, and reads them from redis.conf,
// the command line and CONFIG SET. Its counterpart is config.c in Redis 7.4.
//
// A setting has one or more names, a value and a default. Each is declared on
// one line of a table, and loading, CONFIG GET, CONFIG SET and the manual all
// work from those lines. There are three tables:
//
//   - Active settings (active.go) do their job. Each is tied to a field of
//     [Config]; to add one, add the field and its line.
//   - Inert settings (inert.go) have no effect. They are checked and
//     remembered, so that files and tools made for Redis work.
//   - Refused settings (refused.go) promise safety that this server cannot
//     give. To ignore one would mislead, so only its default is accepted.
//
// A directive is one line of a file, or one --name with its arguments.
// CONFIG REWRITE puts the values back into the file (rewrite.go).
//
// No error repeats a value: behind a mistyped name it may be a password.
package config

import (
	"io/fs"
	"log/slog"

	"github.com/redglass/redglass/evict"
)

// A Config is the value of every setting. It does not change once it is in
// use: [Table.Set] makes a new one. active.go says what each field means.
type Config struct {
	File     string // absolute path of the file loaded, or ""
	StartDir string // the working directory when it was loaded

	Sentinel           bool // --sentinel
	SentinelDirectives []SentinelDirective

	Port           int      // 0 means no TCP
	Bind           []string // "*" is all of IPv4, "::*" all of IPv6; a leading "-" makes one optional
	BindSource     string
	UnixSocket     string
	UnixSocketPerm fs.FileMode // 0 leaves it to the umask
	IOThreads      int
	InspectPort    int // 0 means no page

	ProtectedMode   bool
	RequirePass     string
	RenamedCommands []Rename // in the order given

	Users            []User // as they were at start-up
	ACLFile          string
	ACLPubSubDefault string
	ACLLogMaxLen     int

	// Each is "no", "yes" or "local".
	EnableDebugCommand, EnableModuleCommand, EnableProtectedConfigs string

	TLSPort int // 0 means no TLS
	TLS     TLS

	MaxClients             int
	Timeout                int // seconds; 0 means never
	TCPKeepAlive           int // seconds; 0 means off
	ProtoMaxBulkLen        int64
	ClientQueryBufferLimit int64
	OutputBufferLimits     OutputBufferLimits

	Dir        string // Load makes it absolute
	LogFile    string
	LogLevel   string
	PidFile    string
	Daemonize  bool
	Supervised string

	SaveRules               []SaveRule
	DBFilename              string
	RDBCompression          bool
	RDBChecksum             bool
	StopWritesOnBgsaveError bool
	ShutdownOnSigint        ShutdownFlags
	ShutdownOnSigterm       ShutdownFlags
	ShutdownTimeout         int // seconds
	RDBKeySaveDelay         int // microseconds per key; 0 or less means none
	KeyLoadDelay            int // likewise

	AppendOnly               bool
	AppendFsync              string // "always", "everysec" or "no"
	AppendFilename           string
	AppendDirname            string
	AOFUseRDBPreamble        bool
	AOFLoadTruncated         bool
	NoAppendFsyncOnRewrite   bool
	AutoAOFRewritePercentage int // 0 means never
	AutoAOFRewriteMinSize    int64

	Replication Replication
	Cluster     Cluster

	Databases          int
	Hz                 int // 1 to 500
	ActiveRehashing    bool
	ActiveExpireEffort int

	MaxMemory          int64 // 0 means no limit
	ProcessMemoryLimit int64 // 0 means that the system is asked
	Eviction           evict.Settings
	EvictionTenacity   int
	MaxMemoryClients   ClientsLimit
	Defrag             Defrag

	LazyEviction, LazyExpire, LazyServerDel, LazyUserDel, LazyUserFlush bool

	HashMaxZiplistEntries int
	HashMaxZiplistValue   int
	SetMaxIntsetEntries   int
	ZSetMaxZiplistEntries int
	ZSetMaxZiplistValue   int
	ListMaxZiplistSize    int
	ListCompressDepth     int
	StreamNodeMaxEntries  int
	StreamNodeMaxBytes    int
	HLLSparseMaxBytes     int

	NotifyKeyspaceEvents string
	TrackingTableMaxKeys int
	BusyReplyThreshold   int // milliseconds

	SlowlogLogSlowerThan    int // microseconds
	SlowlogMaxLen           int
	LatencyMonitorThreshold int // milliseconds
	LatencyTracking         bool
	LatencyPercentiles      []float64

	// Inert holds the settings that have no field and are not at their default.
	Inert map[string]string
}

// A Rename gives a command another name. An empty To removes the command.
type Rename struct{ From, To string }

// A User is a line that defines one. Package acl knows what its rules mean.
type User struct {
	Origin string // such as "/etc/redis.conf:12"
	Name   string
	Rules  []string
}

// TLS is the settings that start with "tls-", but for the port.
type TLS struct {
	CertFile, KeyFile, KeyFilePass                   string
	ClientCertFile, ClientKeyFile, ClientKeyFilePass string
	CACertFile, CACertDir                            string
	AuthClients                                      string // "no", "yes" or "optional"
	Protocols, Ciphers, CipherSuites                 string
	SessionCaching                                   bool
}

// A SaveRule asks for a save once Seconds have passed, and Changes were made,
// since the last one. Seconds may be too large for a time.Duration.
type SaveRule struct{ Seconds, Changes int64 }

// ShutdownFlags are the options of SHUTDOWN. Save and NoSave are never both set. Now
// does not wait for replicas.
type ShutdownFlags struct{ Save, NoSave, Now, Force bool }

// OutputBufferLimits has one limit for each class of client.
type OutputBufferLimits struct{ Normal, Replica, PubSub OutputBufferLimit }

// An OutputBufferLimit ends a client whose unsent replies reach Hard bytes, or
// stay at Soft bytes for SoftSeconds. A size of 0 means no limit.
type OutputBufferLimit struct {
	Hard, Soft  int64
	SoftSeconds int
}

// Default returns the settings of a server that was given none.
func Default() *Config {
	c := &Config{Inert: map[string]string{}}
	for _, s := range c.active() {
		if err := s.set(s.initial); err != nil {
			panic("config: bad default for " + s.name() + ": " + err.Error())
		}
	}
	return c
}

// Path makes the value of a setting that names a file absolute.
func (c *Config) Path(path string) string { return resolve(c.Dir, path) }

// SlogLevel is the lowest level that LogLevel lets into the log.
func (c *Config) SlogLevel() slog.Level {
	switch c.LogLevel {
	case "debug", "verbose":
		return slog.LevelDebug
	case "warning":
		return slog.LevelWarn
	case "nothing":
		return slog.LevelError + 1
	default:
		return slog.LevelInfo
	}
}

// Ignored names the settings that have no effect but were changed from their
// defaults, so that the server can say so.
func (c *Config) Ignored() []string {
	var names []string
	for _, s := range inert() {
		if _, changed := c.Inert[s.name()]; changed {
			names = append(names, s.name())
		}
	}
	return names
}

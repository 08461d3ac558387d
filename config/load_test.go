package config

import (
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/textfile/savedas"
)

// load reads file from stdin, and then the options.
func load(file string, options ...string) (*Config, error) {
	return Load(append([]string{"-"}, options...), strings.NewReader(file))
}

func mustLoad(t *testing.T, file string, options ...string) *Config {
	t.Helper()
	c, err := load(file, options...)
	require.NoError(t, err)
	return c
}

// inFolderWith moves the test to a new folder that holds the files.
func inFolderWith(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	t.Chdir(dir)
	for path, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	}
	return dir
}

func TestDefaultsAreSafe(t *testing.T) {
	c := Default()
	assert.Equal(t, []string{"127.0.0.1", "-::1"}, c.Bind)
	assert.True(t, c.ProtectedMode)
	assert.True(t, c.AppendOnly)
	assert.Empty(t, c.Ignored())
}

func TestDirectivesReachTheirFields(t *testing.T) {
	c := mustLoad(t, `
		port 7000
		bind * -::*
		unixsocketperm 770
		requirepass "two words\x21"
		maxmemory 2GB
		proto-max-bulk-len 2m
		hz 9000
		hash-max-ziplist-entries 7
		zset-max-listpack-value 1kb
		client-output-buffer-limit normal 1mb 2k 3
		client-output-buffer-limit slave 4 5 6
		rename-command CONFIG ""
		rename-command keys Slow
		dynamic-hz NO
		repl-backlog-size 1mb`)

	want := mustLoad(t, "")
	want.Port, want.Bind, want.UnixSocketPerm = 7000, []string{"*", "-::*"}, 0o770
	want.RequirePass, want.MaxMemory, want.ProtoMaxBulkLen, want.Hz = "two words!", 2<<30, 2e6, 500
	want.HashMaxZiplistEntries, want.ZSetMaxZiplistValue = 7, 1024
	want.OutputBufferLimits.Normal = OutputBufferLimit{1 << 20, 2000, 3}
	want.OutputBufferLimits.Replica = OutputBufferLimit{4, 5, 6}
	want.RenamedCommands = []Rename{{"CONFIG", ""}, {"keys", "Slow"}}
	want.Inert["dynamic-hz"] = "no"
	assert.Equal(t, want, c)
	assert.Equal(t, []string{"dynamic-hz"}, c.Ignored())
}

func TestPersistenceDirectivesReachTheirFields(t *testing.T) {
	for line, change := range map[string]func(*Config){
		"save 1 2 3 0":                   func(c *Config) { c.SaveRules = []SaveRule{{1, 2}, {3, 0}} },
		"dbfilename a":                   func(c *Config) { c.DBFilename = "a" },
		"rdbcompression no":              func(c *Config) { c.RDBCompression = false },
		"rdbchecksum no":                 func(c *Config) { c.RDBChecksum = false },
		"stop-writes-on-bgsave-error no": func(c *Config) { c.StopWritesOnBgsaveError = false },
		"shutdown-on-sigint nosave now":  func(c *Config) { c.ShutdownOnSigint = ShutdownFlags{NoSave: true, Now: true} },
		"shutdown-on-sigterm force save": func(c *Config) { c.ShutdownOnSigterm = ShutdownFlags{Save: true, Force: true} },
		"rdb-key-save-delay 5":           func(c *Config) { c.RDBKeySaveDelay = 5 },
		"key-load-delay -5":              func(c *Config) { c.KeyLoadDelay = -5 },
		"appendonly no":                  func(c *Config) { c.AppendOnly = false },
		"appendfsync Always":             func(c *Config) { c.AppendFsync = "always" },
		"appendfilename a":               func(c *Config) { c.AppendFilename = "a" },
		"appenddirname a":                func(c *Config) { c.AppendDirname = "a" },
		"aof-use-rdb-preamble no":        func(c *Config) { c.AOFUseRDBPreamble = false },
		"aof-load-truncated no":          func(c *Config) { c.AOFLoadTruncated = false },
		"no-appendfsync-on-rewrite yes":  func(c *Config) { c.NoAppendFsyncOnRewrite = true },
		"auto-aof-rewrite-percentage 0":  func(c *Config) { c.AutoAOFRewritePercentage = 0 },
		"auto-aof-rewrite-min-size 1kb":  func(c *Config) { c.AutoAOFRewriteMinSize = 1024 },
	} {
		want := mustLoad(t, "")
		change(want)
		assert.Equal(t, want, mustLoad(t, line), line)
	}
}

func TestSaveRulesAddUp(t *testing.T) {
	for _, test := range []struct {
		file    string
		options []string
		want    []SaveRule
	}{
		{"", nil, []SaveRule{{3600, 1}, {300, 100}, {60, 10000}}},
		{"save 1 2\nsave '3 4'", nil, []SaveRule{{1, 2}, {3, 4}}},
		{"save 1 2\nsave ''\nsave 3 4", nil, []SaveRule{{3, 4}}},
		{"save 1 2\nsave", nil, []SaveRule{{1, 2}}},
		{"save 1 2", []string{"--save", "3", "4"}, []SaveRule{{1, 2}, {3, 4}}},
		{"save 1 2", []string{"--save", ""}, nil},
		{"save 1 2", []string{"--save"}, nil},
		{"save 1 2", []string{"--save", "--save", "3 4"}, []SaveRule{{3, 4}}},
	} {
		assert.Equal(t, test.want, mustLoad(t, test.file, test.options...).SaveRules, test)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "port 7000\nrequirepass 'Sécret'\nloglevel Warning\nsave 1 2\nuser ann on\nsentinel monitor a 127.0.0.1 1 2\n"
	dir := inFolderWith(t, nil)
	for how, file := range savedas.Forms(clean) {
		check := func(file string, port int) *Config {
			require.NoError(t, os.WriteFile("a.conf", []byte(file), 0o600))
			c, err := Load([]string{"a.conf", "--sentinel"}, nil)
			require.NoError(t, err, how)
			assert.Equal(t, []any{port, "Sécret", "warning", []SaveRule{{1, 2}}, dir}, []any{c.Port, c.RequirePass, c.LogLevel, c.SaveRules, c.Dir}, how)
			assert.Equal(t, []string{"on"}, c.Users[0].Rules, how)
			assert.Equal(t, strings.Fields("monitor a 127.0.0.1 1 2"), c.SentinelDirectives[0].Words, how)
			return c
		}
		c := check(file, 7000)
		c.Port = 7001
		rewritten, err := c.Rewrite(file, c.Users, isAnn)
		require.NoError(t, err, how)
		check(rewritten, 7001)
	}
}

func TestCommandLine(t *testing.T) {
	for file, options := range map[string][]string{
		"port 2":                       {"--port", "1", "--PORT", "2"},
		"port 6\nhz 7":                 {os.DevNull, "port", "6", "--hz", "7"},
		"port 3\nhz 4":                 {"--port 3", "--hz", "4"},
		"bind ::1 -127.0.0.1":          {"--bind", "::1", "-127.0.0.1"},
		"bind ::1 127.0.0.1":           {"--bind", "::1 127.0.0.1"},
		`requirepass "--a \"b\" \nc"`:  {"--requirepass", "--a \"b\" \nc"},
		"port 5\nsave ''":              {"--save", "--port", "5", "--save"},
		"list-max-listpack-size -1":    {"--list-max-ziplist-size", "-1"},
		`rename-command flushall ""`:   {"--rename-command", "flushall", ""},
		"replicaof NO ONE\ntls-port 0": {},
	} {
		c, err := Load(options, nil)
		require.NoError(t, err, options)
		c.File = ""
		assert.Equal(t, mustLoad(t, file), c, options)
	}
}

func TestLaterSourcesWin(t *testing.T) {
	dir := inFolderWith(t, map[string]string{"a.conf": "port 1\nhz 1\ntimeout 1\nrdma-port 1"})
	args := []string{"a.conf", "--timeout", "3", "--rdma-port", "0", "-"}
	c, err := Load(args, strings.NewReader("hz 2\ntimeout 2"))
	require.NoError(t, err)
	assert.Equal(t, []int{1, 2, 3}, []int{c.Port, c.Hz, c.Timeout})
	assert.Equal(t, filepath.Join(dir, "a.conf"), c.File)
}

func TestInclude(t *testing.T) {
	dir := inFolderWith(t, map[string]string{
		"data/conf.d/1.conf":  "port 1\nhz 1",
		"data/conf.d/2.conf":  "port 2",
		"[old]/conf.d/1.conf": "\ufeffport 3\r\n",
		"typo.conf":           "\r\n\r\nprot 1",
		"loop.conf":           "include loop.conf",
	})
	c := mustLoad(t, "dir data\ninclude conf.d/*.conf\ninclude none/*.conf")
	assert.Equal(t, []int{2, 1}, []int{c.Port, c.Hz})
	assert.Equal(t, filepath.Join(dir, "data"), c.Dir)

	assert.Equal(t, 3, mustLoad(t, "dir [old]\ninclude conf.d/*.conf").Port, "dir is no pattern")

	_, err := load("include typo.conf")
	require.EqualError(t, err, filepath.Join(dir, "typo.conf")+`:3: unknown setting "prot"; the nearest is "port"`)
	_, err = load("include loop.conf")
	require.ErrorContains(t, err, "loop.conf:1: include: too many levels")
	_, err = load("include missing.conf")
	require.ErrorIs(t, err, os.ErrNotExist)
}

func TestBadDirectives(t *testing.T) {
	for line, want := range map[string]string{
		"maxmemroy 1gb":           `unknown setting "maxmemroy"; the nearest is "maxmemory"`,
		"daemonise":               `unknown setting "daemonise"; the nearest is "daemonize"`,
		"port=1":                  "port: put a space, and nothing else, between the name and its value",
		"[redis]":                 "expected a setting's name and then its value",
		"port":                    "port: wrong number of arguments",
		"rename-command keys":     "rename-command: wrong number of arguments",
		"port 1 # mine":           "port: wrong number of arguments (a comment needs a line of its own)",
		"bind ::1 # mine":         "bind: an address cannot contain '#' (a comment needs a line of its own)",
		"port 1 # it's mine":      "unbalanced quotes (a comment needs a line of its own)",
		"port 1\u00a0":            "port: argument couldn't be parsed into an integer (the line has a no-break space or another invisible character)",
		"save “”":                 "save: Invalid save parameters (the line has a curly quote or a long dash)",
		"port 65536":              "port: argument must be between 0 and 65535 inclusive",
		"unixsocketperm 8":        "unixsocketperm: argument couldn't be parsed as an octal number",
		"maxmemory 1.5gb":         "maxmemory: argument must be a memory value",
		"maxmemory 99999999999gb": "maxmemory: argument must be between 0 and 9223372036854775807 inclusive",
		"rdbchecksum maybe":       "rdbchecksum: argument must be 'yes' or 'no'",
		`logfile "a`:              "unbalanced quotes",
		"p\x00o\x00r\x00t\x00":    "this is not plain text; save the file as UTF-8",
		"save 900":                "save: Invalid save parameters",
		"dbfilename a/b":          "dbfilename: dbfilename can't be a path, just a filename",
		"dbfilename ''":           "dbfilename: dbfilename can't be empty",
		`appendfilename a\b`:      "appendfilename: appendfilename can't be a path, just a filename",
		"appenddirname ..":        "appenddirname: appenddirname can't be a path, just a dirname",
		"slaveof 127.0.0.1 x":     "slaveof: Invalid master port",
		"replicaof 127.0.0.1":     "replicaof: wrong number of arguments",
		"user":                    "user: wrong number of arguments",
		"rdma-port 1":             "rdma-port: Redglass has no RDMA",
		"loadmodule a.so":         "loadmodule: Redglass cannot load modules",
	} {
		_, err := load("# first\n" + line + "\nhz 1")
		assert.EqualError(t, err, "standard input:2: "+want)
	}

	_, err := Load([]string{"-p", "1"}, nil)
	assert.EqualError(t, err, "argument 1: expected --name and a value; see --help")
	_, err = load("appendfilename Dump.rdb")
	assert.ErrorContains(t, err, "dbfilename and appendfilename must differ")
	_, err = load(strings.Repeat("#", maxFileSize+1))
	assert.EqualError(t, err, "standard input is larger than 16 MiB")
}

func TestErrorsKeepPasswordsSecret(t *testing.T) {
	for _, line := range []string{
		"requirepas hunter2", "requirepass hunter2 hunter2", `requirepass "hunter2`, "requirepass=hunter2",
		"requirepas:hunter2", `"requirepass hunter2"`, "hunter2", `user ann on ">hunter2`, "rename-command a hunter2 b",
	} {
		_, inFile := load(line)
		_, inOption := Load([]string{"--" + line}, nil)
		for _, err := range []error{inFile, inOption} {
			require.Error(t, err, line)
			assert.NotContains(t, err.Error(), "hunter")
		}
	}
}

func TestSlogLevel(t *testing.T) {
	for name, want := range map[string]slog.Level{
		"debug": slog.LevelDebug, "verbose": slog.LevelDebug, "notice": slog.LevelInfo, "warning": slog.LevelWarn,
	} {
		assert.Equal(t, want, mustLoad(t, "loglevel "+name).SlogLevel())
	}
	assert.Greater(t, mustLoad(t, "loglevel nothing").SlogLevel(), slog.LevelError)
}

func TestStockFilesLoad(t *testing.T) {
	example := regexp.MustCompile(`(?m)^# ?([a-z]+-[-a-z]+ (?:yes|no|\d+[a-z]{0,2}))$`)
	for _, release := range []peer.Release{peer.Redis62, peer.Redis74, peer.Redis88} {
		path := release.Need(t, "etc/redis.conf")
		c, err := Load([]string{path}, nil)
		require.NoError(t, err)
		assert.NotEmpty(t, c.PidFile)
		assert.Equal(t, Default().OutputBufferLimits, c.OutputBufferLimits)

		// People uncomment the examples. Each loads, or is refused with a reason.
		file, err := os.ReadFile(path)
		require.NoError(t, err)
		examples := example.FindAllStringSubmatch(string(file), -1)
		require.Greater(t, len(examples), 40)
		for _, match := range examples {
			if _, err := load(match[1]); err != nil {
				assert.ErrorContains(t, err, ": Redglass ", match[1])
			}
		}
	}
}

func TestAnnouncedNamesAreCheckedOnlyInACluster(t *testing.T) {
	for _, line := range []string{"cluster-announce-hostname a_b", "cluster-announce-human-nodename a,b", "cluster-announce-ip " + strings.Repeat("a", 46)} {
		mustLoad(t, line)
		for _, file := range []string{line + "\ncluster-enabled yes", "cluster-enabled yes\n" + line} {
			_, err := load(file)
			assert.Error(t, err, file)
		}
	}
}

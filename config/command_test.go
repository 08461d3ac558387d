package config

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
)

func get(c *Config, patterns ...string) (pairs []Pair) {
	var args [][]byte
	for _, pattern := range patterns {
		args = append(args, []byte(pattern))
	}
	NewTable().Get(c, args, func(name []byte, value string) { pairs = append(pairs, Pair{string(name), value}) })
	return pairs
}

func ExampleTable() {
	table := NewTable()
	c, _ := table.Set(Default(), Pair{"hash-max-ziplist-value", "1kb"})
	table.Get(c, [][]byte{[]byte("hash-*-value")}, func(name []byte, value string) { fmt.Printf("%s %s\n", name, value) })

	_, err := table.Set(c, Pair{"hz", "100"}, Pair{"timeout", "soon"})
	fmt.Println(c.Hz, err)
	// Output:
	// hash-max-listpack-value 1024
	// hash-max-ziplist-value 1024
	// 10 CONFIG SET failed (possibly related to argument 'timeout') - argument couldn't be parsed into an integer
}

func TestATableRemembersNothingOfItsLastUse(t *testing.T) {
	table, port := NewTable(), [][]byte{[]byte("port")}
	_, err := table.Set(Default(), Pair{"port", "1"}, Pair{"dynamic-hz", "no"}, Pair{"hz", "?"})
	require.Error(t, err)
	for range 2 {
		assert.Equal(t, 1, table.Get(Default(), port, func(_ []byte, value string) { assert.Equal(t, "6379", value) }))
	}
	same, err := table.Set(Default())
	require.NoError(t, err)
	assert.Equal(t, Default(), same)
}

func TestTablesAreSound(t *testing.T) {
	for _, s := range refused() {
		assert.NotZero(t, s.flags&fixed, s.names)
	}
	c := Default()
	seen := map[string]bool{}
	for _, s := range c.settings() {
		for name := range strings.FieldsSeq(s.names) {
			assert.False(t, seen[name], "%s is declared twice", name)
			seen[name] = true
		}
		assert.NoError(t, s.set(s.get()), "%s rejects its own default", s.name())
	}
	assert.Equal(t, Default(), c, "a default is not written as CONFIG GET gives it")
}

func TestGet(t *testing.T) {
	c := Default()
	assert.Equal(t, []Pair{{"Port", "6379"}, {"save", "3600 1 300 100 60 10000"}}, get(c, "Port", "nothing", "P?RT", "port", "sav[e]"))
	assert.Equal(t, []Pair{{"key-load-delay", "0"}}, get(c, "key-load-delay"))
	assert.Empty(t, get(c, "key-load-*"))
}

func TestWithLeavesTheOriginalAlone(t *testing.T) {
	c := Default()
	next, err := NewTable().Set(c, Pair{"dynamic-hz", "NO"}, Pair{"save", "5 6"}, Pair{"client-output-buffer-limit", "normal 1 2 3"})
	require.NoError(t, err)
	assert.Equal(t, Default(), c)
	assert.Equal(t, []string{"dynamic-hz"}, next.Ignored())
	assert.Equal(t, []SaveRule{{5, 6}}, next.SaveRules)
	assert.Equal(t, OutputBufferLimit{1, 2, 3}, next.OutputBufferLimits.Normal)
}

func TestWithRefuses(t *testing.T) {
	for pair, why := range map[Pair]string{
		{"aclfile", "a"}:     "can't set immutable config",
		{"dir", "."}:         "can't set protected config",
		{"replicaof", "a 1"}: "can't set immutable config",
	} {
		_, err := NewTable().Set(Default(), Pair{"hz", "1"}, pair)
		assert.EqualError(t, err, "CONFIG SET failed (possibly related to argument '"+pair.Name+"') - "+why)
	}
}

func TestWithProtected(t *testing.T) {
	c, err := NewTable().SetProtected(mustLoad(t, "dir a"), Pair{"dir", "b"}, Pair{"dbfilename", "c"})
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(c.StartDir, "a", "b", "c"), c.Path(c.DBFilename))

	_, err = NewTable().SetProtected(c, Pair{"dbfilename", "appendonly.aof"})
	require.ErrorContains(t, err, "must differ")
	_, err = NewTable().SetProtected(c, Pair{"enable-protected-configs", "yes"})
	require.ErrorContains(t, err, "immutable")
}

func connect(t *testing.T, release peer.Release) *redis.Client {
	t.Helper()
	client := redis.NewClient(&redis.Options{Addr: release.Serve(t)})
	t.Cleanup(func() { client.Close() })
	return client
}

func configGet(t *testing.T, client *redis.Client, pattern string) map[string]string {
	t.Helper()
	values, err := client.ConfigGet(t.Context(), pattern).Result()
	require.NoError(t, err)
	return values
}

func asMap(pairs []Pair) map[string]string {
	values := map[string]string{}
	for _, p := range pairs {
		values[p.Name] = p.Value
	}
	return values
}

func TestDefaultsAreThoseOfRedis(t *testing.T) {
	theirs, ours := configGet(t, connect(t, peer.Redis74), "*"), asMap(get(Default(), "*"))
	for _, name := range []string{"port", "bind", "dir", "save"} { // set by the test
		theirs[name] = ours[name]
	}
	maps.Copy(theirs, map[string]string{ // our departures
		"appendonly": "yes", "maxmemory-clients": "auto", "repl-diskless-load": "on-empty-db", "repl-diskless-sync-delay": "0",
		"activedefrag": "yes", "active-defrag-ignore-bytes": "1048576", "active-defrag-threshold-lower": "5",
	})
	assert.Equal(t, theirs, ours)
}

func TestEverySettingOfThePeersLoads(t *testing.T) {
	for _, release := range []peer.Release{peer.Redis62, peer.Redis88, peer.Valkey91} {
		for name, value := range configGet(t, connect(t, release), "*") {
			_, err := Load([]string{"--" + name, value}, nil)
			assert.NoError(t, err, release)
		}
	}
}

// TestSetAnswersAsRedisDoes gives good and bad values to every setting that is
// not free text, and compares the error and the resulting value.
func TestSetAnswersAsRedisDoes(t *testing.T) {
	client, c := connect(t, peer.Redis74), Default()
	table := NewTable()
	compare := func(pairs ...Pair) {
		command := []any{"config", "set"}
		for _, p := range pairs {
			command = append(command, p.Name, p.Value)
		}
		theirErr := client.Do(t.Context(), command...).Err()
		next, ourErr := table.Set(c, pairs...)
		if theirErr != nil {
			assert.EqualError(t, ourErr, strings.TrimPrefix(theirErr.Error(), "ERR "), command)
		} else if assert.NoError(t, ourErr, command) {
			c = next
			assert.Equal(t, configGet(t, client, pairs[0].Name), asMap(get(c, pairs[0].Name)), command)
		}
	}

	// These are refused here, or Redis's answer depends on applying them.
	skip := strings.Fields(`port tls-port tls-cluster tls-replication bind maxclients activedefrag oom-score-adj oom-score-adj-values
		jemalloc-bg-thread repl-backlog-size`)
	for _, s := range refused() {
		skip = append(skip, s.name())
	}
	index := c.byName()
	for _, name := range slices.Sorted(maps.Keys(configGet(t, client, "*"))) {
		s := index[name]
		if slices.Contains(skip, s.name()) || s.accepts == "text" && s.flags == mutable {
			continue
		}
		values := []string{"?", "", "-2", "0", "2", "101", "YES", "no", "3MB", "65536", "2147483648", "10%", "101%", s.initial}
		if s.initial == "auto" { // which Redis lacks
			values = values[:len(values)-1]
		}
		for _, value := range values {
			compare(Pair{name, value})
		}
	}

	for name, values := range map[string][]string{
		"notify-keyspace-events":     {"KEA", "Elg", "mn$", "dtexzhsl$g"},
		"client-output-buffer-limit": {"Replica 1k 2 3 pubsub 4 5 6", "master 0 0 0", "normal x 0 0", "normal 0 0 -1"},
		"maxmemory-clients":          {"50%", "101%", "-1%", "0%"},
		"Maxmemory-Policy":           {"ALLKEYS-LFU", "none"},
		"timeout":                    {"+1", "01", " 1", "1.0"},
		"save":                       {"1", "a b", "", "0 1", "1 -1", "1 0", "+900 01 30 4", "5 6"},
		"shutdown-on-sigint":         {"force NOW nosave", "now never", "save nosave", "default save", "now now"},
		"appendfsync":                {"ALWAYS"},
		"key-load-delay":             {"-1", "2147483648"},
		"rdb-key-save-delay":         {"100", "1ms"},
		"Databases":                  {"1"},
	} {
		for _, value := range values {
			compare(Pair{name, value})
		}
	}
	compare(Pair{"hz", "bad"}, Pair{"Unheard-Of", "1"})
	compare(Pair{"hz", "1"}, Pair{"HZ", "2"})
	compare(Pair{"hash-max-ziplist-value", "1"}, Pair{"hash-max-listpack-value", "2"})
}

package config

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// namesAFile reports whether loading would open one, which may be anywhere.
func namesAFile(file string, args []string) bool {
	args, _ = takeSentinelFlag(args)
	line, _ := parseCommandLine(args)
	directives, _ := parseFile("", strings.NewReader(file))
	return line.file != "" || slices.ContainsFunc(append(directives, line.options...), func(d directive) bool { return d.name == "include" })
}

// meaning is all that a Config says, less where it was said.
func meaning(c *Config) (lines []string) {
	for _, s := range c.settings() {
		lines = append(lines, s.name()+" "+s.get())
	}
	for _, u := range c.Users {
		lines = append(lines, strings.Join(append([]string{"user", u.Name}, u.Rules...), "\x00"))
	}
	for _, d := range c.SentinelDirectives {
		lines = append(lines, strings.Join(d.Words, "\x00"))
	}
	slices.Sort(lines)
	return lines
}

// FuzzLoad loads a file and a command line, which has an argument on each line. Whatever loads can be
// rewritten into a file that alone means the same, and that a second rewrite leaves as it is.
func FuzzLoad(f *testing.F) {
	f.Add("\ufeff# Ours\r\nPORT 1\r\n\trequirepass \"a\\x21 b\"\rdir 'it\\'s'\nsave 1 2\nsave ''", "--save\n3 4\n--dir\n..\n--port 2")
	f.Add("\xff\xfeh\x00z\x00 \x001\x00", "--hz\n2")
	f.Add("user ann on >a\nrename-command keys ''\nslaveof a 1", "--user\nbob\noff\n--replicaof\nno\none")
	f.Add("sentinel monitor a b 1 2\nsentinel myid x\nsentinel auth-pass a p", "--sentinel\n--sentinel\nannounce-port\n1")
	f.Add("cluster-enabled yes\ncluster-announce-ip a\ncluster-announce-human-nodename é", "--cluster-announce-hostname\na.b")
	f.Add("bind * -::1\nunixsocketperm 70\nmaxmemory 1gb\ndbfilename a", "--maxmemory-clients\n5%\n--maxmemory-policy\nallkeys-lru\n--bind\n")
	f.Add("client-output-buffer-limit pubsub 1 2k 3\nshutdown-on-sigint now save", "--notify-keyspace-events\nKEA\n--oom-score-adj-values\n1 2 3")
	f.Add("latency-tracking-info-percentiles 1e-3 50\ndynamic-hz no", "--latency-tracking-info-percentiles\n0x1p-2\n--rdma-port\n0")
	f.Fuzz(func(t *testing.T, file, commandLine string) {
		args := []string{"-"}
		if commandLine != "" {
			args = append(args, strings.Split(commandLine, "\n")...)
		}
		if namesAFile(file, args) {
			return
		}
		c, err := Load(args, strings.NewReader(file))
		if err != nil {
			return
		}
		c.File = filepath.Join(c.StartDir, "redis.conf")
		slices.SortStableFunc(c.Users, func(a, b User) int { return strings.Compare(a.Name, b.Name) })
		c.Users = slices.CompactFunc(c.Users, func(a, b User) bool { return a.Name == b.Name }) // package acl refuses a second

		rewritten, err := c.Rewrite(file, c.Users, isAnn)
		require.NoError(t, err)
		loaded, err := c.reload(rewritten)
		require.NoError(t, err)
		require.Equal(t, meaning(c), meaning(loaded.config), "%q", rewritten)
		again, err := c.Rewrite(rewritten, c.Users, isAnn)
		require.NoError(t, err)
		require.Equal(t, rewritten, again)
	})
}

package differential

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

// A description is the part of COMMAND INFO that clients act on.
type description struct {
	Name, Arity             string
	FirstKey, LastKey, Step string
	Flags, Categories, Tips []string
	KeySpecs, DocFlags      []string
}

func describe(t *testing.T, c *servertest.Client, name string) description {
	t.Helper()
	infos := c.Do("COMMAND", "INFO", name).Elems
	require.Len(t, infos, 1)
	info := infos[0].Elems
	require.Len(t, info, 10, "COMMAND INFO %s", name)
	var keySpecs []string
	for _, spec := range info[8].Elems {
		keySpecs = append(keySpecs, field(spec, "flags").String()+field(spec, "begin_search").String()+field(spec, "find_keys").String())
	}
	return description{
		Tips: items(info[7], 1), KeySpecs: keySpecs, DocFlags: field(c.Do("COMMAND", "DOCS", name).Elems[1], "doc_flags").Texts(),
		Name: info[0].String(), Arity: info[1].String(),
		FirstKey: info[3].String(), LastKey: info[4].String(), Step: info[5].String(),
		Flags: items(info[2], 1), Categories: items(info[6], 1),
	}
}

func field(pairs servertest.Reply, name string) servertest.Reply {
	for i := 0; i < len(pairs.Elems); i += 2 {
		if pairs.Elems[i].Text == name {
			return pairs.Elems[i+1]
		}
	}
	return servertest.Reply{}
}

func commandNames(t *testing.T, c *servertest.Client) []string {
	t.Helper()
	names := c.Do("COMMAND", "LIST").Texts()
	require.Subset(t, names, []string{"get", "object|encoding"})
	return names
}

// noPeerHas is true of INSPECT, and of the commands that in Redis are a module's.
func noPeerHas(name string) bool {
	return strings.HasPrefix(name, "bf.") || strings.HasPrefix(name, "inspect")
}

func TestCommandsAreDescribedAsInRedis(t *testing.T) {
	redis, later := servertest.Dial(t, "tcp", peer.Redis74.Serve(t)), servertest.Dial(t, "tcp", peer.Redis88.Serve(t))
	ours := servertest.Epoll.Start(t).Dial(t)
	for _, name := range commandNames(t, ours) {
		switch {
		case noPeerHas(name):
		case redis.Do("COMMAND", "INFO", name).Elems[0].IsNull():
			assert.Equal(t, describe(t, later, name), describe(t, ours, name), name)
		default:
			assert.Equal(t, describe(t, redis, name), describe(t, ours, name), name)
		}
	}
}

func TestEveryDataCommandHasAGenerator(t *testing.T) {
	ours := servertest.Epoll.Start(t).Dial(t)
	var missing []string
	generators := slices.Clone(generators)
	for _, topic := range topics() {
		generators = append(generators, topic.generators...)
	}
	for _, name := range commandNames(t, ours) {
		touchesData := slices.ContainsFunc(describe(t, ours, name).Categories, func(category string) bool {
			return category == "[+@read]" || category == "[+@write]" || category == "[+@keyspace]"
		})
		ownTest := name == "dump" || name == "restore" || name == "memory|usage" || name == "lolwut"                                  // no two servers give the same answer
		ownTest = ownTest || name == "migrate" || name == "restore-asking" || noPeerHas(name) || strings.HasPrefix(name, "function|") // libraries are no keys
		if touchesData && !ownTest && !slices.ContainsFunc(generators, func(g generator) bool { return g.covers(name) }) {
			missing = append(missing, name)
		}
	}
	assert.Empty(t, missing, "add these to generators_test.go")
}

// covers takes a name from COMMAND LIST, such as "get" or "object|freq".
func (g generator) covers(name string) bool {
	parent, subcommand, isSubcommand := strings.Cut(strings.ToUpper(name), "|")
	words := templateToken.FindAllString(g.template, -1)
	return words[0] == parent && (!isSubcommand || slices.Contains(words[1:], subcommand))
}

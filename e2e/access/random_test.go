package access

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

const (
	userRules = `on off ON nopass resetpass reset clearselectors skip-sanitize-payload sanitize-payload >a >b >a > <a
#ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb`

	selectorRules = `allkeys resetkeys resetkeys ~* ~a* ~b ~ %R~a* %w~a* %W~b* %RW~c %R~* %r~[bc] %R allchannels resetchannels &* &a* &b &[ab]
allcommands nocommands +@all +@ALL +@all -@all +get -GET +set -set +sort +select|0 +SELECT|A -select +get|a +config -config +config|get
-config|set +client|setname -client +publish -psubscribe +ping -auth +psync -migrate +cluster|slots`

	badRules = `nonsense + - +@ +@nothing +nothing -select|0 +config|nothing +config|get|a +get| +get|a|b %X~a %~a %RR~a % (on) (+get`

	// In a request, K is a key or a channel.
	requests = `get K, set K v, set K v GET, set K get, set K v nx ex 1, strlen K, exists K K, del K K, mset K v K v, append K v, getdel K, incr K,
copy K K, rename K K, lpush K v, lpop K, lmove K K left left, blpop K K 0, lmpop 2 K K left, sunionstore K K K, zunionstore K 2 K K,
zrangestore K K 0 1, sintercard 2 K K, type K, expire K 1, dump K, restore K 0 v, object encoding K, memory usage K, watch K K,
sort K, sort K by K store K, sort K store K store K, sort K get store limit 0 1, sort_ro K, bitfield K get u8 0, bitfield K get u8 0 set u8 0 1,
bitfield K overflow sat, bitop and K K K, pfadd K v, pfcount K K, pfmerge K K, georadius K 0 0 1 km store K, geosearchstore K K frommember m byradius 1 km,
xadd K * f v, xread count 1 streams K K 0 0, xreadgroup group g c streams K >, xgroup create K g 0, hgetall K, hexpire K 1 fields 1 f,
eval s 2 K K, eval_ro s 1 K, fcall f 0, publish K m, spublish K m, subscribe K K, ssubscribe K, psubscribe K, unsubscribe K, sunsubscribe K,
select 0, select a, select 1, config get a, config set a b, config help, client setname a, client id, command, command count, acl whoami,
ping, auth a, hello, reset, flushall, keys K, get, config, config nothing, nothing`
)

func rulesGenerator() *rapid.Generator[[]string] {
	var categories []string
	for _, name := range command.CategoryNames() {
		if name != "bloom" {
			categories = append(categories, "+@"+name, "-@"+name)
		}
	}
	from := func(words string) *rapid.Generator[string] { return rapid.SampledFrom(strings.Fields(words)) }
	inner := rapid.OneOf(from(selectorRules), from(selectorRules), rapid.SampledFrom(categories))
	selector := rapid.Map(rapid.SliceOfN(inner, 0, 5), func(rules []string) string { return "(" + strings.Join(rules, " ") + ")" })
	return rapid.Custom(func(t *rapid.T) []string {
		rules := rapid.SliceOfN(rapid.OneOf(inner, inner, inner, from(userRules), selector), 0, 5).Draw(t, "rules")
		if rapid.IntRange(0, 9).Draw(t, "bad") == 9 {
			rules = append(rules, from(badRules).Draw(t, "bad rule"))
		}
		if rapid.Bool().Draw(t, "split") {
			return strings.Fields(strings.Join(rules, " "))
		}
		return rules
	})
}

func TestRandomRulesMeanWhatTheyDoInRedis(t *testing.T) {
	ours, theirs := servertest.Epoll.Start(t).Dial(t), servertest.Dial(t, "tcp", peer.Redis74.Serve(t))
	// We hide passwords in errors, and print a long form where Redis's would not load again.
	level := strings.NewReplacer("'<a'", "'<...'", "%RW~*", "~*").Replace
	rules, names := rulesGenerator(), rapid.SampledFrom([]string{"a", "a*", "ab", "b", "c", ""})
	rapid.Check(t, func(t *rapid.T) {
		compare := func(commands ...[]string) {
			for _, args := range commands {
				ours.Write(servertest.Encode(args...))
				theirs.Write(servertest.Encode(args...))
			}
			var got, want []string
			for _, args := range commands {
				request := strings.Join(args, " ") + " => "
				got, want = append(got, level(request+ours.Read().String())), append(want, level(request+theirs.Read().String()))
			}
			require.Equal(t, want, got)
		}
		protocol := rapid.SampledFrom([]string{"2", "3"}).Draw(t, "protocol")
		for _, c := range []*servertest.Client{ours, theirs} {
			c.Do("HELLO", protocol)
			c.Do("ACL", "DELUSER", "u")
		}
		compare([]string{"CONFIG", "SET", "acl-pubsub-default", rapid.SampledFrom([]string{"resetchannels", "allchannels"}).Draw(t, "channels")})
		for range 4 {
			compare(append([]string{"ACL", "SETUSER", "u"}, rules.Draw(t, "rules")...), []string{"ACL", "GETUSER", "u"}, []string{"ACL", "LIST"})
		}
		var dryRuns [][]string
		for request := range strings.SplitSeq(requests, ",") {
			args := append([]string{"ACL", "DRYRUN", "u"}, strings.Fields(request)...)
			for i := slices.Index(args, "K"); i >= 0; i = slices.Index(args, "K") {
				args[i] = names.Draw(t, "name")
			}
			dryRuns = append(dryRuns, args)
		}
		compare(dryRuns...)
	})
}

package limits

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/redglass/redglass/internal/servertest"
)

// A syntax is a command, or one of its arguments, as COMMAND DOCS describes it.
type syntax struct {
	name, kind, token, group string
	flags                    []string
	parts                    []syntax
}

func fields(r servertest.Reply) map[string]servertest.Reply {
	all := map[string]servertest.Reply{}
	for pair := range slices.Chunk(r.Elems, 2) {
		all[pair[0].Text] = pair[1]
	}
	return all
}

func readSyntax(r servertest.Reply) syntax {
	f := fields(r)
	s := syntax{name: f["name"].Text, kind: f["type"].Text, token: f["token"].Text, group: f["group"].Text, flags: f["flags"].Texts()}
	for _, part := range f["arguments"].Elems {
		s.parts = append(s.parts, readSyntax(part))
	}
	return s
}

func readCommands(docs servertest.Reply) (all []syntax) {
	for pair := range slices.Chunk(docs.Elems, 2) {
		s := readSyntax(pair[1])
		s.name = strings.ReplaceAll(pair[0].Text, "|", " ")
		all = append(append(all, s), readCommands(fields(pair[1])["subcommands"])...)
	}
	return all
}

// commandsOf returns each command and subcommand that a server has. Only DEBUG HELP knows those of DEBUG.
func commandsOf(c *servertest.Client) []syntax {
	all := readCommands(c.Do("COMMAND", "DOCS"))
	for i, line := range c.Do("DEBUG", "HELP").Texts() {
		if i%2 == 0 {
			continue
		}
		usage := strings.Fields(strings.NewReplacer("[", "", "]", "", "<", "", ">", "", "...", "").Replace(line))
		s := syntax{name: "debug " + strings.ToLower(usage[0])}
		for _, word := range usage[1:] {
			s.parts = append(s.parts, syntax{name: word})
			if word == strings.ToUpper(word) {
				s.parts[len(s.parts)-1] = syntax{kind: "pure-token", token: strings.Split(word, "|")[0]}
			}
		}
		all = append(all, s)
	}
	return all
}

// family is a command's name without that of its subcommand.
func (s syntax) family() string {
	family, _, _ := strings.Cut(s.name, " ")
	return family
}

// mixesIn names the commands that work on the same state, or is empty for one that would get in their way.
func (s syntax) mixesIn() string {
	switch {
	case s.family() == "acl":
		return "acl"
	case s.group == "server" || s.group == "connection":
		return ""
	}
	return s.group
}

// mentions reports whether any argument has one of the names.
func (s syntax) mentions(names ...string) bool {
	return slices.ContainsFunc(s.parts, func(part syntax) bool { return slices.Contains(names, part.name) || part.mentions(names...) })
}

// extremeNumbers are where a sum, a product or a change of unit overflows.
func extremeNumbers() []string {
	all := strings.Fields("-9223372036854775809 -9223372036854775808 9223372036854775807 9223372036854775808 18446744073709551615 18446744073709551616")
	for _, n := range []int64{1 << 16, 1 << 31, 1 << 32, 1 << 46, 1 << 53, 1 << 62, 1<<63 - 2, 1 << 63 / 1000, 1 << 63 / 1_000_000, 1 << 63 / 1_000_000_000} {
		for _, near := range []int64{n - 1, n, n + 1, -n, -n - 1} {
			all = append(all, strconv.FormatInt(near, 10))
		}
	}
	return append(all, "0", "-1")
}

func malformedWords() []string {
	const most = "18446744073709551615"
	return append(strings.Fields(`nan -nan inf -inf (inf (nan 1e308 -1e308 1e309 1e4932 1e-320 0x7fp1000 1e99999999999999999999 -0 1.5 007 +1
		( [ * $ > + - # #9223372036854775807 #-1 i64 u64 i0 0-0 (0-0 1-* -* *->* { {} } %s%n % %R~ ~ & @ | +| 100% 8589934592gb NX COUNT LIMIT`),
		most+"-"+most, "("+most+"-"+most, most+"-*", "", " ", "\r\n+OK", "\x00", "\xff\xfe", `"'\`, `[a-`, `[^`, `\`,
		strings.Repeat("9", 400), strings.Repeat("y", 5000), strings.Repeat("*x", 40)+"y", strings.Repeat("*?", 1500), strings.Repeat("*[^", 500))
}

// A grammar makes requests that are nearly right, since those get furthest.
type grammar struct {
	*rand.Rand
	commands           []syntax
	keys               []string
	fitting            map[string][]string // by an argument's name, or by the command's and the argument's
	numbers, malformed []string
}

func pick[T any](g *grammar, from []T) T { return from[g.IntN(len(from))] }

func (g *grammar) extreme() string {
	if g.IntN(3) == 0 {
		return pick(g, g.malformed)
	}
	return pick(g, g.numbers)
}

// key is mostly one that is meant for the command.
func (g *grammar) key(command syntax) string {
	key := pick(g, g.keys)
	for tries := 0; tries < 40 && !strings.Contains(key, "}"+command.group); tries++ {
		key = pick(g, g.keys)
	}
	return key
}

// A draft is a request, and the places in it of the arguments that are neither keywords nor keys.
type draft struct {
	args   []string
	values []int
}

func (g *grammar) expand(d *draft, command syntax, parts ...syntax) {
	for _, part := range parts {
		if slices.Contains(part.flags, "optional") && g.IntN(2) == 0 {
			continue
		}
		times := 1
		if slices.Contains(part.flags, "multiple") {
			times = 2 // which is what numkeys says
		}
		for i := range times {
			if part.token != "" && (i == 0 || slices.Contains(part.flags, "multiple_token")) {
				d.args = append(d.args, part.token)
			}
			g.fill(d, command, part)
		}
	}
}

func (g *grammar) fill(d *draft, command, part syntax) {
	switch {
	case part.kind == "pure-token":
	case part.kind == "block":
		g.expand(d, command, part.parts...)
	case part.kind == "oneof":
		g.expand(d, command, pick(g, part.parts))
	case part.kind == "key" || part.name == "key":
		d.args = append(d.args, g.key(command))
	case part.name == "command" && command.mentions("arg", "argument"): // which is looked at, and not run
		d.args = append(d.args, g.request(pick(g, g.commands))...)
	default:
		words := g.fitting[""]
		for _, name := range []string{part.name, command.group + " " + part.name, command.name + " " + part.name} {
			if g.fitting[name] != nil {
				words = g.fitting[name]
			}
		}
		d.values, d.args = append(d.values, len(d.args)), append(d.args, pick(g, words))
	}
}

// request never changes the command's name, and never makes that of a subcommand.
func (g *grammar) request(command syntax) []string {
	d := draft{args: strings.Fields(command.name)}
	named := len(d.args)
	g.expand(&d, command, command.parts...)
	for range min(len(d.values), pick(g, []int{0, 1, 1, 1, 2, 2, 4})) {
		d.args[pick(g, d.values)] = g.extreme()
	}
	switch at := named + g.IntN(len(d.args)-named+1); g.IntN(20) {
	case 0:
		return d.args[:at]
	case 1:
		return slices.Insert(d.args, at, g.extreme())
	case 2:
		return append(d.args, d.args[at:]...)
	case 3:
		return slices.Replace(d.args, at, min(at+1, len(d.args)), g.extreme())
	}
	return d.args
}

package differential

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// dice make every random choice. They never look at a reply, so a seed gives
// the same commands whatever the servers answer.
type dice struct {
	*rand.Rand
	palette palette
	words   map[string]func(*dice) []string // a topic's own

	family  string // of the last key drawn
	numkeys int    // in the last counted list of keys
}

func pick[T any](d *dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d *dice) percent(p int) bool { return d.IntN(100) < p }

func (d *dice) between(low, high int) string { return strconv.Itoa(low + d.IntN(high-low+1)) }

// draw makes the arguments that a lower-case word of a template stands for.
func (d *dice) draw(word string) []string {
	if draw := d.words[word]; draw != nil {
		return draw(d)
	}
	switch word {
	case "counted-lists":
		return d.counted("list")
	case "counted-sets":
		return d.counted("set")
	case "counted-zsets":
		return d.counted("zset", "zset", "zset", "set")
	case "weights":
		weights := make([]string, d.numkeys)
		for i := range weights {
			weights[i] = d.float()
		}
		return weights
	}
	return []string{d.drawOne(word)}
}

func (d *dice) drawOne(word string) string {
	switch word {
	case "string", "hash", "list", "set", "zset":
		return d.key(word)
	case "key":
		return d.key(pick(d, families...))
	case "twin":
		return d.key(d.family)
	case "text":
		return pick(d, textKeys...)
	case "lexset":
		return d.usually(pick(d, lexKeys...), textKeys)
	case "value":
		return d.value()
	case "letters":
		return d.text("abc", d.IntN(30))
	case "pattern":
		return pick(d, patterns...)
	case "cursor":
		return d.usually("0", badIntegers)
	case "db":
		return d.usually(pick(d, "0", "0", "0", "0", "1", "1", "15"), []string{"16", "-1", "x", "", "2147483648"})
	case "integer":
		return d.usually(d.integer(), badIntegers)
	case "index":
		return d.usually(pick(d, d.between(-3, 3), d.between(-10, 10), d.between(-300, 300)), wildIntegers)
	case "count":
		return d.usually(pick(d, d.between(0, 2), d.between(1, 5), d.between(-1, 70)), wildIntegers)
	case "score":
		return d.score()
	case "float":
		return d.float()
	case "min", "max":
		return d.scoreBound(word == "min")
	case "lex-min", "lex-max":
		return d.lexBound(word == "lex-min")
	case "seconds", "millis", "unix-seconds", "unix-millis":
		return d.usually(pick(d, times[word]...), wildTimes)
	}
	panic("a template has the unknown word " + word)
}

func (d *dice) usually(usual string, odd []string) string {
	if d.percent(7) {
		return pick(d, odd...)
	}
	return usual
}

// Keys are few, so that commands meet each other's data, and named for the
// family whose commands mostly get them.
var (
	families = []string{"string", "hash", "list", "set", "zset"}
	keysOf   = map[string][]string{
		"string": {"str:1", "str:2", "", "1234", "str:" + strings.Repeat("k", 300)},
		"hash":   {"hash:1", "hash:2", "hash:\x00\xff\r\n"},
		"list":   {"list:1", "list:2", "LIST:1"},
		"set":    {"set:1", "set:2", "set:3", "set:*"},
		"zset":   {"zset:1", "zset:2", "zset:3", "zset:[4]"},
	}

	// These are reached only by the templates that name them. So the texts stay
	// short enough for LCS, and the scores of a lexset stay equal.
	textKeys = []string{"text:1", "text:2"}
	lexKeys  = []string{"lex:1", "lex:2"}

	patterns = []string{
		"*", "*", "", "?", "??*", "*1", "-*", "a*", "*a*b*", "s*:[12]", "[^s]*", "[a-h]*", "[z-l]*",
		`set:\*`, `*\[*`, `*[\]]`, "*[", "[]*", "[^]*", "[a-]*", `*\`, "*\x00*",
	}
)

func (d *dice) key(family string) string {
	if d.percent(4) {
		family = pick(d, families...)
	}
	d.family = family
	return pick(d, keysOf[family]...)
}

func (d *dice) counted(families ...string) []string {
	d.numkeys = pick(d, 1, 2, 2, 2, 3, 4)
	args := []string{d.usually(strconv.Itoa(d.numkeys), []string{"0", "1", "2", "5", "-1", "x", maxInt64})}
	for range d.numkeys {
		args = append(args, d.key(pick(d, families...)))
	}
	return args
}

func (d *dice) batchSize() int {
	if d.percent(3) {
		return 1 + d.IntN(d.palette.largestBatch)
	}
	return pick(d, 1, 1, 2, 3, 5)
}

func (d *dice) anyCase(word string) string {
	half := len(word) / 2
	return pick(d, word, word, strings.ToLower(word), word[:half]+strings.ToLower(word[half:]))
}

// slip makes one mistake in the arguments after the command's name.
func (d *dice) slip(args []string) []string {
	junk := pick(d, pick(d, wildIntegers...), pick(d, oddFloats...), "BOGUS", "two\r\nlines")
	if len(args) == 1 {
		return append(args, junk)
	}
	i, j := 1+d.IntN(len(args)-1), 1+d.IntN(len(args)-1)
	switch d.IntN(6) {
	case 0:
		return args[:i]
	case 1:
		return slices.Delete(args, i, i+1)
	case 2:
		return slices.Insert(args, i, args[i])
	case 3:
		return append(args, junk)
	case 4:
		args[i], args[j] = args[j], args[i]
	default:
		args[i] = junk
	}
	return args
}

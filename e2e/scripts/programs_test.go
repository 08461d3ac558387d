package scripts

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// A grammar makes up programs that mix operators, assignments, loops and closures. They find where
// gopher-lua's compiler goes wrong. A word that starts with $ stands for one of its rules.
var grammar = map[string][]string{
	"$var":    {"a", "b", "c", "p", "up", "t.x", "t[1]"},
	"$atom":   {"$var", "$var", "$var", "nil", "true", "false", "1", "2", "'s'", "..."},
	"$number": {"3", "n($value)", "($number + $number)", "($number % 3)", "-$number ", "select('#', $values)", "#($number .. 'x' .. $number )"},
	"$value": {
		"$atom", "$atom", "$number", "$value and $value", "$value or $value", "($value and $value)", "($value or $value)", "not $value",
		"($value == $value)", "($number < $number)", "id($values)", "(id($values))", "o:id($values)", "({$values})[2]",
		"({$value, k = $value}).k", "(function(...) return $values end)($values)",
	},
	"$values": {"$value", "$value, $value", "$value, $value, $value"},
	"$statement": {
		"$var = $value", "$var = $value", "$var, $var = $values", "$var = $values", "local a = $value", "local b, c = $values", "log($values)",
		"if $value then $block else $block end", "if $value then $block elseif $value then $block end", "do $block end",
		"for i = 1, 2 do $block if $value then $statement; break end $block end", "for _, c in ipairs{$atom, 4} do $block end",
		"for a in next, {5, 6} do $block end", "while more() and ($value) do $block end", "repeat $block until not more() or $value",
		"while true do if $value or not more() then break end $block end", "kept[#kept+1] = function(...) $statement; return $var end",
		"pcall(function(...) $block error() end, $value)",
	},
	"$block": {"$statement;", "$statement; $statement;"},
}

const program = `local out, kept, left, up, t = {}, {}, 20, 0, {}
local function log(...) for i = 1, select('#', ...) do out[#out+1] = tostring((select(i, ...))) end end
local function id(...) return ... end
local function n(v) return tonumber(v) or 7 end
local function more() left = left - 1 return left > 0 end
local o = {id = function(self, ...) return ... end}
local function main(a, p, ...) local b, c = false, 'c' $block $block $block log(a, b, c, p) end
main(nil, 9, 8, 6)
for i = 1, #kept do log(kept[i]()) end
log(up, t.x, t[1])
return table.concat(out, ' ')`

// expand takes the first rule, which is the simplest, once it is deep.
func expand(random *rand.Rand, text string, depth int) string {
	before, rest, found := strings.Cut(text, "$")
	if !found {
		return text
	}
	end := strings.IndexFunc(rest+" ", func(r rune) bool { return r < 'a' || r > 'z' })
	rules := grammar["$"+rest[:end]]
	rule := rules[random.IntN(len(rules))]
	if depth > 7 && rest[:end] != "var" && rest[:end] != "atom" {
		rule = rules[0]
	}
	return fmt.Sprint(before, " ", expand(random, rule, depth+1), " ", expand(random, rest[end:], depth))
}

func TestMadeUpProgramsGiveWhatTheyGiveOnRedis(t *testing.T) {
	p, random := newPair(t), rand.New(rand.NewPCG(1, 2))
	for i := 0; i < 300 && !t.Failed(); i++ {
		code := expand(random, program, 0)
		if reply := p.theirs.Do("EVAL", code, "0"); reply.Kind != "$" {
			t.Fatalf("%s\nfails on Redis: %s", code, reply)
		}
		p.agree(t, "EVAL", code, "0")
	}
}

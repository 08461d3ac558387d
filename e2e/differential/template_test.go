package differential

import (
	"regexp"
	"strings"
)

// A phrase makes some of a command's arguments.
type phrase func(*dice) []string

var templateToken = regexp.MustCompile(`[\w-]+|\S`)

// parseTemplate compiles this grammar:
//
//	WORD   itself, in any letter case
//	word   an argument of that kind
//	(a|b)  one of them
//	[a|b]  one of them, half of the time
//	{a|b}  up to three of them in any order, even if they repeat or clash
//	<a b>  one or more times, now and then hundreds
func parseTemplate(template string) phrase {
	p := parser{tokens: templateToken.FindAllString(template+")", -1)}
	return p.alternatives()
}

type parser struct{ tokens []string }

// alternatives reads up to the bracket that closes the current group.
func (p *parser) alternatives() phrase {
	choices := make([][]phrase, 1)
	for {
		token := p.tokens[0]
		p.tokens = p.tokens[1:]
		switch token {
		case "|":
			choices = append(choices, nil)
		case ")", "]", "}", ">":
			return func(d *dice) (args []string) {
				for _, part := range pick(d, choices...) {
					args = append(args, part(d)...)
				}
				return args
			}
		default:
			last := &choices[len(choices)-1]
			*last = append(*last, p.part(token))
		}
	}
}

func (p *parser) part(token string) phrase {
	switch token {
	case "(":
		return p.alternatives()
	case "[":
		return repeat(p.alternatives(), func(d *dice) int { return d.IntN(2) })
	case "{":
		return repeat(p.alternatives(), func(d *dice) int { return pick(d, 0, 0, 1, 1, 1, 2, 2, 3) })
	case "<":
		return repeat(p.alternatives(), (*dice).batchSize)
	}
	if token == strings.ToUpper(token) {
		return func(d *dice) []string { return []string{d.anyCase(token)} }
	}
	return func(d *dice) []string { return d.draw(token) }
}

func repeat(part phrase, times func(*dice) int) phrase {
	return func(d *dice) (args []string) {
		for range times(d) {
			args = append(args, part(d)...)
		}
		return args
	}
}

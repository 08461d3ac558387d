package command

import "strings"

// A Spec's Syntax is written for people:
//
//	key [NX|XX] [LIMIT offset count] <score member>...
//
// A word in capitals is a keyword. [ ] is optional, < > only groups, | separates
// choices, and ... means one or more. COMMAND DOCS gives the same as a tree, from
// which redis-cli draws its hints.

// An argument is a node of that tree.
type argument struct {
	name, kind string
	token      string // the keyword that it is, or that comes before it
	flags      uint32
	parts      []argument
}

const (
	optional = 1 << iota
	multiple
	multipleToken // the keyword is repeated too

	argumentFlagNames = "optional multiple multiple_token"
)

func parseSyntax(syntax string) []argument {
	spaced := strings.NewReplacer("[", " [ ", "]", " ] ", "<", " < ", ">", " > ", "|", " | ", "...", " ... ").Replace(syntax)
	words := syntaxWords(strings.Fields(spaced))
	return words.sequence()
}

// syntaxWords is the words and signs that are still to be parsed.
type syntaxWords []string

func (w *syntaxWords) take() string {
	word := (*w)[0]
	*w = (*w)[1:]
	return word
}

// sequence parses up to the end of a choice.
func (w *syntaxWords) sequence() (all []argument) {
	for len(*w) > 0 && !strings.ContainsAny((*w)[0], "]>|") {
		switch word := w.take(); word {
		case "...":
			last := &all[len(all)-1]
			last.flags |= multiple
			if last.token != "" && last.kind != "pure-token" {
				last.flags |= multipleToken
			}
		case "<":
			all = append(all, w.group())
		case "[":
			all = append(all, w.group())
			all[len(all)-1].flags |= optional
		case strings.ToUpper(word):
			all = append(all, argument{name: strings.ToLower(word), kind: "pure-token", token: word})
		case "key", "key1", "key2", "newkey", "source", "destination":
			all = append(all, argument{name: word, kind: "key"})
		default:
			all = append(all, argument{name: word, kind: "string"})
		}
	}
	return all
}

// group parses what follows an opening bracket, and the closing one.
func (w *syntaxWords) group() argument {
	choices := []argument{block(w.sequence())}
	for w.take() == "|" {
		choices = append(choices, block(w.sequence()))
	}
	if len(choices) == 1 {
		return choices[0]
	}
	return argument{name: "choice", kind: "oneof", parts: choices}
}

// block makes one argument of several in a row.
func block(parts []argument) argument {
	switch {
	case len(parts) == 1:
		return parts[0]
	case parts[0].kind == "pure-token" && parts[0].flags == 0:
		a := block(parts[1:])
		if a.token != "" || a.flags&optional != 0 { // those are not the keyword's
			a = argument{name: a.name, kind: "block", parts: []argument{a}}
		}
		a.token = parts[0].token
		return a
	}
	return argument{name: parts[0].name, kind: "block", parts: parts}
}

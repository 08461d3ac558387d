package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

func saveRules(p *[]SaveRule) value {
	const invalid problem = "Invalid save parameters"
	parse := func(text string) (rules []SaveRule, _ error) {
		words := strings.Fields(text)
		if len(words)%2 != 0 {
			return nil, invalid
		}
		for pair := range slices.Chunk(words, 2) {
			seconds, secondsErr := strconv.ParseInt(pair[0], 10, 64)
			changes, changesErr := strconv.ParseInt(pair[1], 10, 64)
			if secondsErr != nil || changesErr != nil || seconds < 1 || changes < 0 {
				return nil, invalid
			}
			rules = append(rules, SaveRule{seconds, changes})
		}
		return rules, nil
	}
	return listed(variable(p, "seconds, changes; repeated", parse, func(rules []SaveRule) string {
		var pairs []string
		for _, rule := range rules {
			pairs = append(pairs, fmt.Sprint(rule.Seconds, rule.Changes))
		}
		return strings.Join(pairs, " ")
	}))
}

// fileName holds the name of something in dir. Redis's errors name the setting,
// and call its value a "filename" or a "dirname".
func fileName(p *string, setting, noun string) value {
	return checkedText(p, "a name, not a path", func(name string) (string, error) {
		if name == "" {
			return "", problem(setting + " can't be empty")
		}
		if strings.ContainsAny(name, `/\`) || name == "." || name == ".." {
			return "", problem(setting + " can't be a path, just a " + noun)
		}
		return name, nil
	})
}

func shutdownFlags(p *ShutdownFlags) value {
	const accepts = "default, save, nosave, now, force"
	parse := func(text string) (ShutdownFlags, error) {
		words, known := strings.Fields(strings.ToLower(text)), strings.Split(accepts, ", ")
		if len(words) == 0 || slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(known, word) }) {
			return ShutdownFlags{}, notOneOf(accepts)
		}
		has := func(word string) bool { return slices.Contains(words, word) }
		if has("save") && has("nosave") {
			return ShutdownFlags{}, problem("shutdown options SAVE and NOSAVE can't be used simultaneously")
		}
		return ShutdownFlags{has("save"), has("nosave"), has("now"), has("force")}, nil
	}
	return listed(variable(p, "any of "+accepts, parse, func(f ShutdownFlags) string {
		if f == (ShutdownFlags{}) {
			return "default"
		}
		var words []string
		for i, set := range []bool{f.Save, f.NoSave, f.Now, f.Force} {
			if set {
				words = append(words, []string{"save", "nosave", "now", "force"}[i])
			}
		}
		return strings.Join(words, " ")
	}))
}

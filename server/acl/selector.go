package acl

import (
	"maps"
	"slices"
	"strings"

	"github.com/redglass/redglass/command"
)

// A Selector is some commands, and the keys and channels that they may use.
type Selector struct {
	allowed   []bool           // by Spec.ID
	firstArgs map[int][]string // by Spec.ID, in lower case: those with which a command is allowed even so

	// The rules that gave those, from +@all or -@all on. Many lists of rules give the same set, and
	// people want to see their own again.
	commandRules []string

	allKeys, allChannels bool
	keys                 []keyPattern
	channels             []string
}

type keyPattern struct {
	pattern string
	access  access
}

// An access is what may be done with a key. With neither bit, a command may still learn its size or type.
type access uint8

const (
	read access = 1 << iota
	write
)

func (us *Users) newSelector() Selector {
	s := Selector{allChannels: us.AllChannels}
	s.resetCommands(len(us.specs), false)
	return s
}

func (s Selector) clone() Selector {
	s.allowed, s.firstArgs, s.commandRules = slices.Clone(s.allowed), maps.Clone(s.firstArgs), slices.Clone(s.commandRules)
	s.keys, s.channels = slices.Clone(s.keys), slices.Clone(s.channels)
	return s
}

func (s Selector) allowsEverything() bool {
	return s.allKeys && s.allChannels && !slices.Contains(s.allowed, false)
}

const (
	errUnknownName  problem = "Unknown command or category name in ACL"
	errNestedArg    problem = "Allowing first-arg of a subcommand is not supported"
	errAfterAllKeys problem = "Adding a pattern after the * pattern (or the 'allkeys' flag) is not valid and does not have any " +
		"effect. Try 'resetkeys' to start with an empty list of patterns"
	errAfterAllChannels problem = "Adding a pattern after the * pattern (or the 'allchannels' flag) is not valid and does not have any " +
		"effect. Try 'resetchannels' to start with an empty list of channels"
)

func (us *Users) applyToSelector(s *Selector, rule string) error {
	switch keyword := lower(rule); keyword {
	case "":
		return errSyntax
	case "allkeys", "~*", "resetkeys":
		s.allKeys, s.keys = keyword != "resetkeys", nil
	case "allchannels", "&*", "resetchannels":
		s.allChannels, s.channels = keyword != "resetchannels", nil
	case "alldbs": // which Valkey writes into every user's rules, and holds for all of ours
	case "allcommands", "+@all":
		s.resetCommands(len(us.specs), true)
	case "nocommands", "-@all":
		s.resetCommands(len(us.specs), false)
	default:
		switch rule[0] {
		case '~', '%':
			return s.addKeys(rule)
		case '&':
			return s.addChannels(rule[1:])
		case '+', '-':
			return us.applyToCommands(s, keyword)
		}
		return errSyntax
	}
	return nil
}

// addKeys takes ~pattern, %R~pattern, %W~pattern or %RW~pattern.
func (s *Selector) addKeys(rule string) error {
	prefix, pattern, _ := strings.Cut(rule, "~")
	granted := map[string]access{"": read | write, "%r": read, "%w": write, "%rw": read | write, "%wr": read | write}[lower(prefix)]
	switch at := slices.IndexFunc(s.keys, func(k keyPattern) bool { return k.pattern == pattern }); {
	case s.allKeys:
		return errAfterAllKeys
	case granted == 0 || hasBlank(pattern):
		return errSyntax
	case at >= 0:
		s.keys[at].access |= granted
	default:
		s.keys = append(s.keys, keyPattern{pattern, granted})
	}
	return nil
}

func (s *Selector) addChannels(pattern string) error {
	switch {
	case s.allChannels:
		return errAfterAllChannels
	case hasBlank(pattern):
		return errSyntax
	case !slices.Contains(s.channels, pattern):
		s.channels = append(s.channels, pattern)
	}
	return nil
}

func (s *Selector) resetCommands(commands int, allow bool) {
	s.allowed, s.firstArgs, s.commandRules = slices.Repeat([]bool{allow}, commands), map[int][]string{}, []string{"-@all"}
	if allow {
		s.commandRules[0] = "+@all"
	}
}

// applyToCommands takes + or -, and then a category, a command, a subcommand or a first argument.
func (us *Users) applyToCommands(s *Selector, rule string) error {
	allow, name := rule[0] == '+', rule[1:]
	parent, _, _ := strings.Cut(name, "|")
	var err error
	switch spec := us.commands[name]; {
	case strings.HasPrefix(name, "@"):
		err = us.setCategory(s, name[1:], allow)
	case spec != nil:
		s.setCommand(spec, allow)
	case command.MayBeAbsent(parent) && !hasBlank(name):
	case allow && name != parent:
		err = us.addFirstArg(s, name)
	default:
		err = errUnknownName
	}
	if err != nil {
		return err
	}
	s.commandRules = append(slices.DeleteFunc(s.commandRules, func(older string) bool { // that this one overrides
		return older[1:] == name || strings.HasPrefix(older[1:], name+"|")
	}), rule)
	return nil
}

func (us *Users) setCategory(s *Selector, name string, allow bool) error {
	category, found := command.CategoryNamed([]byte(name))
	if !found {
		return errUnknownName
	}
	for _, spec := range us.specs {
		if spec.Categories&category != 0 {
			s.setCommand(spec, allow)
		}
	}
	return nil
}

func (s *Selector) setCommand(spec *command.Spec, allow bool) {
	s.allowed[spec.ID] = allow
	delete(s.firstArgs, spec.ID)
	for _, sub := range spec.Subcommands {
		s.allowed[sub.ID] = allow
	}
}

// addFirstArg takes a name such as select|0.
func (us *Users) addFirstArg(s *Selector, name string) error {
	bar := strings.LastIndexByte(name, '|')
	switch spec, arg := us.commands[name[:bar]], name[bar+1:]; {
	case spec == nil:
		return errUnknownName
	case strings.Contains(spec.Name, "|"):
		return errNestedArg
	case arg == "":
		return errSyntax
	case spec.Subcommands != nil:
		return errUnknownName
	case hasBlank(arg):
		return errSyntax
	case !slices.Contains(s.firstArgs[spec.ID], arg):
		s.firstArgs[spec.ID] = append(slices.Clip(s.firstArgs[spec.ID]), arg)
	}
	return nil
}

// Commands returns the rules for commands.
func (s Selector) Commands() []string { return s.commandRules }

// Keys returns the rules for keys.
func (s Selector) Keys() (rules []string) {
	if s.allKeys {
		return []string{"~*"}
	}
	for _, k := range s.keys {
		rules = append(rules, [...]string{read: "%R~", write: "%W~", read | write: "~"}[k.access]+k.pattern)
	}
	return rules
}

// Channels returns the rules for channels.
func (s Selector) Channels() (rules []string) {
	if s.allChannels {
		return []string{"&*"}
	}
	for _, pattern := range s.channels {
		rules = append(rules, "&"+pattern)
	}
	return rules
}

// rules returns all the rules, which mean the same whatever acl-pubsub-default is.
func (s Selector) rules() []string {
	rules := s.Keys()
	if at := slices.Index(rules, "~*"); at >= 0 && len(rules) > 1 {
		rules[at] = "%RW~*" // the short form drops the patterns before it, and none may follow it
	}
	if !s.allChannels {
		rules = append(rules, "resetchannels")
	}
	return slices.Concat(rules, s.Channels(), s.commandRules)
}

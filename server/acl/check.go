package acl

import (
	"slices"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/glob"
)

// A Reason is why something is denied.
type Reason int

// The reasons. A selector's checks come in this order, so a later reason means that it got further.
const (
	Allowed Reason = iota
	BadCommand
	BadKey
	BadChannel
	BadPassword
	reasons
)

func (r Reason) String() string {
	return [...]string{"allowed", "command", "key", "channel", "auth"}[r]
}

// A Verdict is the outcome of a check.
type Verdict struct {
	Reason Reason
	Arg    int // the index of the key or the channel
}

// Check says whether the user may make a request, which has the right number of arguments.
// If not, the verdict is that of the selector that got furthest.
func (u *User) Check(spec *command.Spec, args [][]byte) Verdict {
	furthest := Verdict{Reason: BadCommand}
	for i := range u.selectors {
		switch v := u.selectors[i].check(spec, args); {
		case v.Reason == Allowed:
			return v
		case v.Reason > furthest.Reason, v.Reason == furthest.Reason && v.Arg > furthest.Arg:
			furthest = v
		}
	}
	return furthest
}

// MayReadEveryKey is for a request such as SORT with BY, whose keys are known only as it runs.
// One selector must allow both the request and that.
func (u *User) MayReadEveryKey(spec *command.Spec, args [][]byte) bool {
	return slices.ContainsFunc(u.selectors, func(s Selector) bool {
		return s.readsAll() && s.check(spec, args).Reason == Allowed
	})
}

func (s *Selector) readsAll() bool {
	return s.allKeys || slices.ContainsFunc(s.keys, func(k keyPattern) bool { return k.pattern == "*" && k.access&read != 0 })
}

// Allows is Check for a caller who needs no reason.
func (u *User) Allows(spec *command.Spec, args [][]byte) bool {
	return u.Check(spec, args).Reason == Allowed
}

// MayRead reports whether any selector lets a key be read. If the name is cut short, that must be
// one that lets every key.
func (u *User) MayRead(key []byte, cut bool) bool {
	return slices.ContainsFunc(u.selectors, func(s Selector) bool { return s.readsAll() || !cut && s.allowsAccess(key, read) })
}

// MayListen reports whether any selector allows a subscription to a channel, or to a pattern.
func (u *User) MayListen(name string, isPattern bool) bool {
	return slices.ContainsFunc(u.selectors, func(s Selector) bool { return s.allowsChannel([]byte(name), isPattern) })
}

func (s *Selector) check(spec *command.Spec, args [][]byte) Verdict {
	if !s.allowsCommand(spec, args) {
		return Verdict{Reason: BadCommand}
	}
	if !s.allKeys {
		for i, use := range spec.KeysToPermit(args) {
			if !s.allowsKey(args[i], use) {
				return Verdict{BadKey, i}
			}
		}
	}
	channels, arePatterns := channelsIn(spec, args)
	for i, channel := range channels {
		if !s.allowsChannel(channel, arePatterns) {
			return Verdict{BadChannel, 1 + i}
		}
	}
	return Verdict{}
}

// allowsCommand lets anybody log in or leave.
func (s *Selector) allowsCommand(spec *command.Spec, args [][]byte) bool {
	return s.allowed[spec.ID] || spec.Flags&command.NoAuth != 0 ||
		len(args) > 1 && slices.ContainsFunc(s.firstArgs[spec.ID], func(arg string) bool { return command.Is(args[1], arg) })
}

func (s *Selector) allowsKey(key []byte, use command.KeyUse) bool {
	var needed access
	if use.Reads() {
		needed |= read
	}
	if use.Writes() {
		needed |= write
	}
	return s.allowsAccess(key, needed)
}

func (s *Selector) allowsAccess(key []byte, needed access) bool {
	return slices.ContainsFunc(s.keys, func(k keyPattern) bool {
		return k.access&needed == needed && glob.Match([]byte(k.pattern), key)
	})
}

// allowsChannel allows a pattern only if it is one of the selector's, letter for letter. Matching
// would not do: "news.?" matches the pattern "news.*", which covers far more.
func (s *Selector) allowsChannel(name []byte, isPattern bool) bool {
	return s.allChannels || slices.ContainsFunc(s.channels, func(pattern string) bool {
		if isPattern {
			return pattern == string(name)
		}
		return glob.Match([]byte(pattern), name)
	})
}

// channelsIn returns the channels that a request needs, from its first argument on. Leaving needs none.
func channelsIn(spec *command.Spec, args [][]byte) (channels [][]byte, arePatterns bool) {
	switch spec.Name {
	case "publish", "spublish":
		return args[1:2], false
	case "subscribe", "ssubscribe":
		return args[1:], false
	case "psubscribe":
		return args[1:], true
	}
	return nil, false
}

package acl

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/resp"
)

// A User is a name, its passwords and what it may do.
type User struct {
	// Doubtful is the categories of the commands that may be denied: none or all. It lets a
	// server pass over Check with one test.
	Doubtful command.Categories

	name       string
	on, noPass bool
	removed    bool
	passwords  []digest
	selectors  []Selector

	skipSanitize bool // is only printed back: RESTORE checks every payload
}

// A digest is the SHA-256 of a password, which itself is not kept.
type digest [sha256.Size]byte

// Name is the user's name.
func (u *User) Name() string { return u.name }

// Removed reports whether the user no longer exists.
func (u *User) Removed() bool { return u.removed }

// NoPass reports whether any password will do.
func (u *User) NoPass() bool { return u.noPass }

// Open reports whether anybody may log in as the user.
func (u *User) Open() bool { return u.on && u.noPass }

// Selectors returns the user's selectors. The first is the one outside parentheses.
func (u *User) Selectors() []Selector { return u.selectors }

// SetPassword replaces all the passwords with one, as requirepass does. "" means that any will do.
func (u *User) SetPassword(password string) {
	if u.noPass, u.passwords = password == "", nil; !u.noPass {
		u.passwords = []digest{sha256.Sum256([]byte(password))}
	}
}

// Authenticate returns the user if the password is one of theirs, or else nil. Its time does not
// depend on how much of the password is right, and it hashes even for a user who does not exist.
func (us *Users) Authenticate(name, password []byte) *User {
	given, u, matches := sha256.Sum256(password), us.byName[string(name)], 0
	if u == nil {
		return nil
	}
	for _, known := range u.passwords {
		matches |= subtle.ConstantTimeCompare(given[:], known[:])
	}
	if u.on && (u.noPass || matches == 1) {
		return u
	}
	return nil
}

// newUser returns a user who is off, and may do nothing.
func (us *Users) newUser(name string) *User {
	return &User{name: name, selectors: []Selector{us.newSelector()}}
}

// clone shares the further selectors, which no rule changes.
func (u *User) clone() *User {
	c := *u
	c.passwords, c.selectors = slices.Clone(u.passwords), slices.Clone(u.selectors)
	c.selectors[0] = u.selectors[0].clone()
	return &c
}

func (u *User) findDoubtful() {
	u.Doubtful = 0
	if !slices.ContainsFunc(u.selectors, Selector.allowsEverything) {
		u.Doubtful = ^u.Doubtful
	}
}

// A placedRule is a rule, and which of the words it starts at, from 0.
type placedRule struct {
	rule  string
	place int
}

// A ruleError says which rule is bad.
type ruleError struct {
	placedRule
	cause error
}

func (e ruleError) Error() string {
	if e.cause == errUnmatched { //nolint:errorlint // it is never wrapped
		return fmt.Sprintf("Unmatched parenthesis in acl selector starting at '%s'.", redact(e.rule))
	}
	return fmt.Sprintf("Error in ACL SETUSER modifier '%s': %v", redact(e.rule), e.cause)
}

var secretsStart = regexp.MustCompile(`(^|[\s("'])[<>#!]`)

// redact cuts a rule short at a password or a hash, which may have strayed into a selector.
func redact(rule string) []byte {
	if at := secretsStart.FindStringIndex(rule); at != nil {
		rule = rule[:at[1]] + "..."
	}
	return command.Quote([]byte(rule))
}

const (
	errSyntax     problem = "Syntax error"
	errUnmatched  problem = "Unmatched parenthesis in selector definition"
	errNoPassword problem = "The password you are trying to remove from the user does not exist"
	errBadHash    problem = "The password hash must be exactly 64 characters and contain only lowercase hexadecimal characters"
)

// applyAll returns a ruleError, or nil.
func (us *Users) applyAll(u *User, words []string) error {
	var rules []placedRule
	for place, length := 0, 0; place < len(words); place += length {
		if length = 1; strings.HasPrefix(words[place], "(") { // a selector may come as several words
			length += slices.IndexFunc(words[place:], func(word string) bool { return strings.HasSuffix(word, ")") })
		}
		if length == 0 {
			return ruleError{placedRule{words[place], place}, errUnmatched}
		}
		rules = append(rules, placedRule{strings.Join(words[place:place+length], " "), place})
	}
	for _, r := range rules {
		if err := us.apply(u, r.rule); err != nil {
			return ruleError{r, err}
		}
	}
	return nil
}

func (us *Users) apply(u *User, rule string) error {
	switch keyword := lower(rule); keyword {
	case "":
	case "on", "off":
		u.on = keyword == "on"
	case "sanitize-payload", "skip-sanitize-payload":
		u.skipSanitize = keyword != "sanitize-payload"
	case "nopass", "resetpass":
		u.noPass, u.passwords = keyword == "nopass", nil
	case "clearselectors":
		u.selectors = u.selectors[:1]
	case "reset":
		*u = *us.newUser(u.name)
	default:
		switch rule[0] {
		case '>', '<', '#', '!':
			return u.applyPassword(rule[0], rule[1:])
		case '(':
			return us.addSelector(u, rule[1:len(rule)-1])
		}
		return us.applyToSelector(&u.selectors[0], rule)
	}
	return nil
}

// applyPassword adds a password with > and removes it with <. With # and ! it is given as a hash.
func (u *User) applyPassword(sign byte, text string) error {
	d := digest(sha256.Sum256([]byte(text)))
	if sign == '#' || sign == '!' {
		decoded, err := hex.DecodeString(text)
		if err != nil || len(decoded) != len(d) || text != lower(text) {
			return errBadHash
		}
		d = digest(decoded)
	}
	switch at, adds := slices.Index(u.passwords, d), sign == '>' || sign == '#'; {
	case adds && at < 0:
		u.noPass, u.passwords = false, append(u.passwords, d)
	case adds:
	case at < 0:
		return errNoPassword
	default:
		u.passwords = slices.Delete(u.passwords, at, at+1)
	}
	return nil
}

func (us *Users) addSelector(u *User, text string) error {
	rules, ok := resp.SplitArgs([]byte(text))
	if !ok || strings.Contains(text, "\x00") {
		return errSyntax
	}
	s := us.newSelector()
	for _, rule := range rules {
		if err := us.applyToSelector(&s, string(rule)); err != nil {
			return err
		}
	}
	u.selectors = append(u.selectors, s)
	return nil
}

// Flags returns the rules that are neither passwords nor of a selector.
func (u *User) Flags() []string {
	flags := []string{"off"}
	if u.on {
		flags[0] = "on"
	}
	if u.noPass {
		flags = append(flags, "nopass")
	}
	if u.skipSanitize {
		return append(flags, "skip-sanitize-payload")
	}
	return append(flags, "sanitize-payload")
}

// Hashes returns the passwords' hashes, in hexadecimal.
func (u *User) Hashes() (hashes []string) {
	for _, d := range u.passwords {
		hashes = append(hashes, hex.EncodeToString(d[:]))
	}
	return hashes
}

// Rules returns the words that make this user from a new one. None has a blank in it.
func (u *User) Rules() []string {
	rules := u.Flags()
	for _, hash := range u.Hashes() {
		rules = append(rules, "#"+hash)
	}
	rules = append(rules, u.selectors[0].rules()...)
	for _, s := range u.selectors[1:] {
		inner := s.rules()
		for i, rule := range inner {
			if strings.ContainsAny(rule, `"'`) || strings.HasSuffix(rule, ")") { // it would end a quote, or the selector
				inner[i] = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(rule) + `"`
			}
		}
		inner[0] = "(" + inner[0]
		inner[len(inner)-1] += ")"
		rules = append(rules, inner...)
	}
	return rules
}

// String is the user's line in ACL LIST and in the ACL file.
func (u *User) String() string { return "user " + u.name + " " + strings.Join(u.Rules(), " ") }

// Package acl decides who may do what. It knows the command table, and nothing of clients or
// sockets. Its counterpart is acl.c in Redis 7.4.
//
// # Vocabulary
//
// A *user* has a name, passwords and one or more selectors. A *selector* is three sets: commands,
// key patterns and channel patterns. A request is allowed if any one selector allows all of it:
// its command, each of its keys and each of its channels (check.go).
//
// A *rule* is one word that changes a user, and rules apply from left to right. Those in
// parentheses make a further selector, and the rest change the first:
//
//	user ann on >secret ~cache:* +@read -keys (%W~log:* +rpush)
//	         `- user -' `- first selector --' `--- second ---'
//
// # Changing users
//
// Rules are applied to a copy, which takes the user's place only if all are good. A *User stays
// the same for as long as its name exists, so a client holds on to one and sees each change.
//
// # Departures from Redis
//
// No error repeats a password. A user is always printed in a form that can be read again.
// A rule may name a command of Redis that Redglass lacks, so that files made for Redis load.
package acl

import (
	"maps"
	"slices"
	"strings"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/internal/textfile"
)

// DefaultName is that of the user that a new client is, and that cannot be removed.
const DefaultName = "default"

// A problem is what is wrong with a rule or a name. Its words are Redis's.
type problem string

func (p problem) Error() string { return string(p) }

const errBadName problem = "Usernames can't contain spaces or null characters"

// Users is all the users of a server.
type Users struct {
	// AllChannels is whether a new selector starts with every channel, or with none.
	AllChannels bool

	specs    []*command.Spec          // by ID
	commands map[string]*command.Spec // by the name that rename-command does not change
	byName   map[string]*User
}

// New returns only the default user, who may do anything. An empty password means none.
func New(table *command.Table, password string) *Users {
	us := &Users{specs: table.All(), commands: map[string]*command.Spec{}, byName: map[string]*User{}}
	for _, spec := range us.specs {
		us.commands[spec.Name] = spec
	}
	us.put(us.plainDefault(password))
	return us
}

// plainDefault is the default user as it is when no rules name it.
func (us *Users) plainDefault(password string) *User {
	u := &User{name: DefaultName, on: true, selectors: []Selector{{allKeys: true, allChannels: true}}}
	u.selectors[0].resetCommands(len(us.specs), true)
	u.SetPassword(password)
	return u
}

// Get returns a user, or nil.
func (us *Users) Get(name string) *User { return us.byName[name] }

// All returns the users, in order of name.
func (us *Users) All() []*User {
	return slices.SortedFunc(maps.Values(us.byName), func(a, b *User) int { return strings.Compare(a.name, b.name) })
}

// Set applies rules to a user, who is created if need be. After an error nothing has changed.
func (us *Users) Set(name string, rules ...string) error {
	if hasBlank(name) {
		return errBadName
	}
	draft := us.newUser(name)
	if u := us.byName[name]; u != nil {
		draft = u.clone()
	}
	err := us.applyAll(draft, rules)
	if err == nil {
		us.put(draft)
	}
	return err
}

// put makes a draft the user of its name.
func (us *Users) put(draft *User) {
	draft.findDoubtful()
	if u := us.byName[draft.name]; u != nil {
		*u = *draft
	} else {
		us.byName[draft.name] = draft
	}
}

// Remove removes any user but the default one, and reports whether it did. Whoever still holds
// that user may do nothing more.
func (us *Users) Remove(name string) bool {
	u := us.byName[name]
	if u == nil || name == DefaultName {
		return false
	}
	*u = User{name: name, removed: true}
	u.findDoubtful()
	delete(us.byName, name)
	return true
}

func hasBlank(word string) bool { return strings.ContainsAny(word, textfile.Blanks+"\x00") }

// lower changes only ASCII letters, and leaves alone bytes that are not UTF-8.
func lower(word string) string {
	letters := []byte(word)
	for i, c := range letters {
		if 'A' <= c && c <= 'Z' {
			letters[i] = c + 'a' - 'A'
		}
	}
	return string(letters)
}

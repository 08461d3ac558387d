package acl

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/internal/textfile"
)

// ParseFile reads an ACL file, which has a line such as "user ann on >secret +@read" for each user.
// Unlike redis.conf it has no quoting.
func ParseFile(path, text string) (users []config.User, _ error) {
	for number, line := range textfile.Lines(text) {
		origin := fmt.Sprintf("%s:%d", path, number)
		switch words := textfile.Words(line); {
		case len(words) < 2 || lower(words[0]) != "user":
			return nil, fmt.Errorf("%s should start with user keyword followed by the username%s", origin, textfile.Hint(words...))
		case strings.HasPrefix(line, "user  on "), strings.HasPrefix(line, "user  off "): // a name may be empty
			users = append(users, config.User{Origin: origin, Rules: words[1:]})
		default:
			users = append(users, config.User{Origin: origin, Name: words[1], Rules: words[2:]})
		}
	}
	return users, nil
}

// File is the ACL file of the users.
func (us *Users) File() string {
	var text strings.Builder
	for _, u := range us.All() {
		fmt.Fprintln(&text, u)
	}
	return text.String()
}

// Load replaces all the users, or after an error none. If the default user is not among the new ones,
// it may do anything, and has the password of requirepass.
func (us *Users) Load(definitions []config.User, requirePass string) error {
	drafts := map[string]*User{}
	for _, d := range definitions {
		draft, err := us.define(d)
		if err == nil && drafts[d.Name] != nil {
			err = fmt.Errorf("Duplicate user '%s' found", redact(d.Name)) //nolint:staticcheck // Redis's words
		}
		if err != nil {
			return fmt.Errorf("%s: %w%s", d.Origin, err, textfile.Hint(append([]string{d.Name}, d.Rules...)...))
		}
		drafts[d.Name] = draft
	}
	if drafts[DefaultName] == nil {
		drafts[DefaultName] = us.plainDefault(requirePass)
	}
	for name := range us.byName {
		if drafts[name] == nil {
			us.Remove(name)
		}
	}
	for _, draft := range drafts {
		us.put(draft)
	}
	return nil
}

// define makes a user from nothing. Its errors may go to the log, so they quote a rule only if
// it is about commands. Any other may be a password that has lost its ">", so they count to it.
func (us *Users) define(d config.User) (*User, error) {
	if hasBlank(d.Name) {
		return nil, errBadName
	}
	u := us.newUser(d.Name)
	switch bad, failed := errors.AsType[ruleError](us.applyAll(u, d.Rules)); {
	case !failed:
		return u, nil
	case errors.Is(bad.cause, errUnknownName):
		return nil, fmt.Errorf("Error in applying operation '%s': %w", redact(bad.rule), bad.cause) //nolint:staticcheck // Redis's words
	default:
		return nil, fmt.Errorf("%w, in word %d after the name", bad.cause, bad.place+1)
	}
}

// Definitions returns what Load needs to make the same users again.
func (us *Users) Definitions(requirePass string) (all []config.User) {
	for _, u := range us.All() {
		if u.String() != us.plainDefault(requirePass).String() {
			all = append(all, config.User{Name: u.name, Rules: u.Rules()})
		}
	}
	return all
}

// Matches reports whether a definition makes a user who exists, just as that user is now.
func (us *Users) Matches(d config.User) bool {
	u, err := us.define(d)
	return err == nil && us.byName[d.Name] != nil && slices.Equal(u.Rules(), us.byName[d.Name].Rules())
}

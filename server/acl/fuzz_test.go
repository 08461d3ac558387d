package acl

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/command"
)

// FuzzUsers loads a file, and then gives one user a rule from each line of another text. The users who
// come of that must be saved in a form that makes the same ones, with the same rights.
func FuzzUsers(f *testing.F) {
	f.Add("\ufeff# Ours\r\nUSER u on >a ~k* %R~r &c +@read -keys +select|0\ruser default off", "<a\n-select\n%W~r\n+object|freq\n-object")
	f.Add("user u nopass (+get ~\"a)\") (allkeys allchannels +@all -@write)", "(%RW~* '&\\'')\nclearselectors\n(+get|x\n+set)")
	f.Add("user  on #"+strings.Repeat("0", 64)+" +cluster|none", "reset\n+@all\n-xgroup|create\n+xgroup\n%R~a\n%RW~*\nskip-sanitize-payload")
	table := command.NewTable()
	f.Fuzz(func(t *testing.T, file, rules string) {
		users, _ := loadFile(table, file)
		if before := users.File(); users.Set("u", strings.Split(rules, "\n")...) != nil {
			require.Equal(t, before, users.File())
		}

		definitions, err := ParseFile("f", users.File())
		require.NoError(t, err)
		again := New(table, "")
		again.AllChannels = true
		require.NoError(t, again.Load(definitions, ""))
		require.Equal(t, users.File(), again.File())
		for _, u := range users.All() {
			twin := again.Get(u.name)
			require.Equal(t, u.Doubtful, twin.Doubtful)
			for i, s := range u.selectors {
				require.Equal(t, s.allowed, twin.selectors[i].allowed, u)
			}
			for _, line := range []string{"get k", "get x", "set r v", "select 0", "select 1"} {
				require.Equal(t, u.Check(request(table, line)), twin.Check(request(table, line)), "%s: %s", u, line)
			}
		}
	})
}

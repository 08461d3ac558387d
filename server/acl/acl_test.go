package acl

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/internal/textfile/savedas"
)

func request(table *command.Table, line string) (*command.Spec, [][]byte) {
	args := bytes.Fields([]byte(line))
	return table.Lookup(args), args
}

func Example() {
	table := command.NewTable()
	users := New(table, "")
	_ = users.Set("ann", "on", "~cache:*", "+@read", "-keys", "(%W~log:* +rpush +set)")
	fmt.Println(users.Get("ann"))
	for _, line := range []string{"get cache:1", "keys *", "mget cache:1 log:1", "set log:1 v", "set log:1 v get"} {
		fmt.Println(line, "=>", users.Get("ann").Check(request(table, line)))
	}
	// Output:
	// user ann on sanitize-payload ~cache:* resetchannels -@all +@read -keys (%W~log:* resetchannels -@all +rpush +set)
	// get cache:1 => {allowed 0}
	// keys * => {command 0}
	// mget cache:1 log:1 => {key 2}
	// set log:1 v => {allowed 0}
	// set log:1 v get => {key 1}
}

func TestOnlyAUserWhoMayDoAnythingGoesUnchecked(t *testing.T) {
	users := New(command.NewTable(), "")
	for rules, unchecked := range map[string]bool{
		"+@all ~* &*": true, "(+@all ~* &*)": true, "+@all -get +get ~* &*": true, "~* &* alldbs +@all": true,
		"+@all ~*": false, "+@all &* %R~*": false, "+@all -command|count ~* &*": false, "+@all ~* (&*)": false,
	} {
		require.NoError(t, users.Set("u", strings.Fields("reset "+rules)...))
		assert.Equal(t, unchecked, users.Get("u").Doubtful == 0, rules)
	}
}

func TestARuleMayNameASubcommandOfCLUSTERThatWeLack(t *testing.T) {
	withCluster := command.NewTable(command.Family{Specs: []*command.Spec{{Name: "cluster", Subcommands: []*command.Spec{{Name: "info"}}}}})
	for _, table := range []*command.Table{withCluster, command.NewTable()} {
		users := New(table, "")
		require.NoError(t, users.Set("u", "+cluster|slot-stats", "-cluster|migration", "+cluster|info", "+readonly"))
		assert.Contains(t, users.Get("u").String(), "-@all +cluster|slot-stats -cluster|migration +cluster|info +readonly")
		assert.NoError(t, table.Rename("CLUSTER", ""))
	}
}

func TestCheckAllocatesNothing(t *testing.T) {
	table := command.NewTable()
	users := New(table, "")
	require.NoError(t, users.Set("u", "+@write", "~other:*", "~app:*"))
	user := users.Get("u")
	spec, args := request(table, "mset app:1 a app:2 b")
	assert.Zero(t, testing.AllocsPerRun(10, func() { user.Check(spec, args) }))
}

func TestABadRuleChangesNothing(t *testing.T) {
	users := New(command.NewTable(), "")
	require.NoError(t, users.Set("u", ">a", ">b", "%R~k", "&c", "+get|a", "+set", "(+get)"))
	before := users.Get("u").clone()
	require.Error(t, users.Set("u", "<a", "%W~k", "&d", "+get|b", "-set", "clearselectors", "(+del)", "bad"))
	assert.Equal(t, before, users.Get("u"))
	require.Error(t, users.Set("new", "bad"))
	assert.Nil(t, users.Get("new"))
}

func TestErrorsKeepPasswordsSecret(t *testing.T) {
	users := New(command.NewTable(), "")
	for _, line := range []string{"<hunter2", "#hunter2", "!hunter2", "(+get >hunter2)", "(>hunter2", "(+nothing >hunter2 )", `(">hunter2")`} {
		rules := strings.Fields(line)
		for _, err := range []error{users.Set("u", rules...), users.Load([]config.User{{Name: "u", Rules: rules}}, "")} {
			require.Error(t, err, line)
			assert.NotContains(t, err.Error(), "hunter")
		}
	}
}

// loadFile returns the users of an ACL file.
func loadFile(table *command.Table, text string) (*Users, error) {
	users := New(table, "")
	definitions, err := ParseFile("f", text)
	if err == nil {
		err = users.Load(definitions, "")
	}
	return users, err
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	table := command.NewTable()
	for how, file := range savedas.Forms("user Ann ON >sécret ~Cache:* +@READ (+SET ~k)\nuser default off\n") {
		users, err := loadFile(table, file)
		require.NoError(t, err, how)
		assert.Equal(t, fmt.Sprintf("user Ann on sanitize-payload #%x ~Cache:* resetchannels -@all +@read (~k resetchannels -@all +set)\n", sha256.Sum256([]byte("sécret")))+
			"user default off sanitize-payload resetchannels -@all\n", users.File(), how)
	}
}

func TestBadFiles(t *testing.T) {
	table := command.NewTable()
	for text, want := range map[string]string{
		"user a\r\n\r\nuser a":      "f:3: Duplicate user 'a' found",
		"user a\n>hunter2":          "f:2 should start with user keyword followed by the username",
		"user a hunter2":            "f:1: Syntax error, in word 1 after the name",
		"user a (+get ~k) on\u00a0": "f:1: Syntax error, in word 3 after the name (the line has a no-break space or another invisible character)",
		"user a on # ours":          "f:1: " + string(errBadHash) + ", in word 2 after the name (a comment needs a line of its own)",
		"user a +nothing":           "f:1: Error in applying operation '+nothing': Unknown command or category name in ACL",
		"user a (+get\nuser b)":     "f:1: Unmatched parenthesis in selector definition, in word 1 after the name",
	} {
		users, err := loadFile(table, text)
		require.EqualError(t, err, want)
		assert.Len(t, users.All(), 1)
	}
}

func TestWhatIsSavedLoadsAgain(t *testing.T) {
	table := command.NewTable()
	odd := rapid.StringOfN(rapid.RuneFrom([]rune(`a*()"'\#é`+"\u00a0")), 0, 3, -1)
	rule := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"~", "%R~", "%RW~", "&", "+get|", ">", "+@read", "-get"}).Draw(t, "kind") + odd.Draw(t, "text")
	})
	selector := rapid.Map(rapid.SliceOfN(rule, 0, 2), func(rules []string) string { return strings.ReplaceAll(fmt.Sprintf("(%q)", rules), "[", "") })
	rapid.Check(t, func(t *rapid.T) {
		users, name := New(table, "secret"), odd.Draw(t, "name")
		for _, r := range rapid.SliceOfN(rapid.OneOf(rule, selector), 5, 20).Draw(t, "rules") {
			_ = users.Set(name, strings.Replace(r, "])", ")", 1)) // many are bad
		}
		definitions, err := ParseFile("f", users.File())
		require.NoError(t, err)
		again := New(table, "")
		again.AllChannels = true
		require.NoError(t, again.Load(definitions, ""))
		require.Equal(t, users.File(), again.File())
	})
}

func TestLog(t *testing.T) {
	var log Log
	add := func(object string, now int64) { log.Add(Denial{Reason: BadKey, Object: object}, "", now, 3) }
	latest := func() (entries []string) {
		for _, e := range log.Latest(10) {
			entries = append(entries, fmt.Sprint(e.ID, " ", e.Object, " ", e.Count))
		}
		return entries
	}
	add("a", 0)
	add("b", 0)
	add("a", joinWithin)
	assert.Equal(t, []string{"0 a 2", "1 b 1"}, latest())
	add("b", joinWithin+1)
	add("c", joinWithin+1)
	assert.Equal(t, []string{"3 c 1", "2 b 1", "0 a 2"}, latest())

	log.Reset()
	add(strings.Repeat("k", 1<<20), 0)
	assert.Len(t, log.Latest(1)[0].Object, maxTextLen)
	assert.EqualValues(t, 6, log.Denied[BadKey])
}

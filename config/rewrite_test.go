package config

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func isAnn(u User) bool { return u.Name == "ann" }

func TestRewrite(t *testing.T) {
	const added = rewriteSignature + "\n"
	for name, test := range map[string]struct {
		file, included string
		set            []Pair
		users          []User
		want           string
	}{
		"nothing has changed": {file: "dir DIR\n# Mine\n\n  MaxMemory  1gb\nhz 10", want: "dir DIR\n# Mine\n\n  MaxMemory  1gb\nhz 10"},
		"no default is added": {want: added + "dir DIR\n"},
		"in place": {file: "dir .\nhz 1\n# Mine\nhz 2\nport 1\nhash-max-ziplist-value 1\n",
			set:  []Pair{{"hz", "3"}, {"hash-max-listpack-value", "2"}},
			want: "dir DIR\n# Mine\nhz 3\nport 1\nhash-max-ziplist-value 2\n"},
		"at the end":     {file: "dir DIR", set: []Pair{{"dynamic-hz", "no"}, {"bind", ""}}, want: "dir DIR\n" + added + "bind \"\"\ndynamic-hz no\n"},
		"one signature":  {file: added + "dir DIR\n", set: []Pair{{"hz", "3"}}, want: added + "dir DIR\nhz 3\n"},
		"from Windows":   {file: "\ufeffhz 1\r\ndir DIR\r\n", set: []Pair{{"hz", "3"}}, want: "\ufeffhz 3\r\ndir DIR\r\n"},
		"several lines":  {file: "save 1 2\nsave 3 4\ndir DIR\n", set: []Pair{{"save", "5 6 7 8"}}, want: "save 5 6\nsave 7 8\ndir DIR\n"},
		"no rules":       {file: "save 1 2\ndir DIR\n", set: []Pair{{"save", ""}}, want: "save \"\"\ndir DIR\n"},
		"a new dir":      {file: "dir .\n", set: []Pair{{"dir", "b"}}, want: "dir DIR/b\n"},
		"a dir to leave": {file: "dir .\ninclude more\n", set: []Pair{{"dir", "b"}}, want: "dir .\ninclude more\n" + added + "dir DIR/b\n"},
		"after an include": {file: "dir DIR\nhz 1\ninclude more\nport 1\n", included: "hz 2\nport 2\ntimeout 2\nsave 1 2",
			set:  []Pair{{"hz", "10"}, {"port", "3"}, {"save", "3 4"}},
			want: "dir DIR\ninclude more\nport 3\n" + added + "save \"\"\nsave 3 4\nhz 10\n"},
		"users": {file: "user bob >plain\nuser gone\ndir DIR\ninclude more\n", included: "user ann on",
			users: []User{{Name: "ann", Rules: []string{"on"}}, {Name: "bob", Rules: []string{"#hash"}}, {Name: "it's", Rules: []string{`~"`}}},
			want:  "user bob #hash\ndir DIR\ninclude more\n" + added + `user "it's" "~\""` + "\n"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := inFolderWith(t, map[string]string{"more": test.included})
			fill := strings.NewReplacer("DIR/b", quote(filepath.Join(dir, "b")), "DIR", quote(dir)).Replace
			c := mustLoad(t, fill(test.file))
			c.File = filepath.Join(dir, "redis.conf")
			c, err := NewTable().SetProtected(c, test.set...)
			require.NoError(t, err)

			text := fill(test.file)
			for range 2 { // the second time changes nothing
				text, err = c.Rewrite(text, test.users, isAnn)
				require.NoError(t, err)
				assert.Equal(t, fill(test.want), text)
			}
		})
	}
}

func TestRewriteAfterAPromotion(t *testing.T) {
	dir := inFolderWith(t, map[string]string{"more": "replicaof a 1"})
	head := "dir " + quote(dir) + "\n"
	for file, want := range map[string]string{
		"slaveof a 1\nhz 10\n":          "hz 10\n",
		"include more\nreplicaof b 2\n": "include more\nreplicaof no one\n",
	} {
		c := mustLoad(t, head+file)
		c.File, c.Replication.Primary = filepath.Join(dir, "redis.conf"), Address{}
		text, err := c.Rewrite(head+file, nil, isAnn)
		require.NoError(t, err)
		assert.Equal(t, head+want, text)
	}
}

func TestRewriteGivesUp(t *testing.T) {
	dir := inFolderWith(t, map[string]string{"more": "\nuser bob on"})
	c := mustLoad(t, "")
	c.File = filepath.Join(dir, "redis.conf")
	_, err := c.Rewrite("include more", nil, isAnn)
	require.ErrorContains(t, err, "more:2: this user has been changed or removed")
	_, err = c.Rewrite("hz 1\nprot 1", nil, isAnn)
	require.ErrorContains(t, err, "redis.conf:2: unknown setting")
}

func TestRewrittenValuesLoadAgain(t *testing.T) {
	start := mustLoad(t, "")
	start.File = filepath.Join(start.StartDir, "redis.conf")
	odd := rapid.OneOf(
		rapid.StringOf(rapid.RuneFrom([]rune("ax0 \t\r\n\v\x00\"'\\#é\u0085"))),
		rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }),
		rapid.SampledFrom([]string{"yes", "no", "7", "2mb", "30%", "1 2 3 4", "KEA", "pubsub 1 2 3", "nosave now", "0.00001 100"}),
	)
	var names []string
	for _, s := range start.settings() {
		names = append(names, s.name())
	}
	rapid.Check(t, func(t *rapid.T) {
		c := start
		for _, name := range append(rapid.SliceOfN(rapid.SampledFrom(names), 8, 8).Draw(t, "names"), "requirepass", "bind") {
			if next, err := NewTable().SetProtected(c, Pair{name, odd.Draw(t, name)}); err == nil {
				c = next
			}
		}
		text, err := c.Rewrite("", nil, isAnn)
		require.NoError(t, err)
		again, err := load(text)
		require.NoError(t, err)
		require.Equal(t, get(c, names...), get(again, names...))
	})
}

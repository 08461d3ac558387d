package command

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// fewestWords is the length of the shortest request that a syntax allows.
func fewestWords(parts ...argument) (n int) {
	for _, a := range parts {
		if a.flags&optional != 0 {
			continue
		}
		if a.token != "" && a.kind != "pure-token" {
			n++
		}
		switch a.kind {
		case "block":
			n += fewestWords(a.parts...)
		case "oneof":
			n += fewestWords(a.parts[0])
		default:
			n++
		}
	}
	return n
}

func TestEverySpecIsWellDeclared(t *testing.T) {
	table := NewTable()
	for _, spec := range table.runnable() {
		name := strings.Split(spec.Name, "|")
		assert.Regexp(t, `^[A-Z].*\.$`, spec.Summary, spec.Name)
		for _, pair := range []string{"[]", "<>"} {
			require.Equal(t, strings.Count(spec.Syntax, pair[:1]), strings.Count(spec.Syntax, pair[1:]), spec.Name)
		}
		fewest := len(name) + fewestWords(parseSyntax(spec.Syntax)...)
		assert.Equal(t, max(spec.Arity, -spec.Arity), fewest, "the arity and the syntax of %s", spec.Name)
		assert.Equal(t, spec.Arity < 0, strings.ContainsAny(spec.Syntax, "[.") || spec.Subcommands != nil, spec.Name)
		assert.NotEqual(t, Write|ReadOnly, spec.Flags&(Write|ReadOnly), spec.Name)

		request := strings.Join(name, " ") + numbered("x", fewest-len(name))
		for _, spelling := range []string{request, strings.ToUpper(request), strings.ToUpper(request[:1]) + request[1:]} {
			assert.Same(t, spec, table.Lookup(words(spelling)), spelling)
		}
	}
}

func TestRename(t *testing.T) {
	table := NewTable()
	get, count := table.Lookup(words("get k")), len(table.Specs())

	require.NoError(t, table.Rename("GET", "Fetch-2"))
	assert.Nil(t, table.Lookup(words("get k")))
	assert.Same(t, get, table.Lookup(words("fetch-2 k")))
	assert.Same(t, get, table.Lookup(words("FETCH-2 k")))

	require.NoError(t, table.Rename("object", "o"))
	assert.NotNil(t, table.Lookup(words("o encoding k")))

	require.NoError(t, table.Rename("flushall", ""))
	assert.Nil(t, table.Lookup(words("flushall")))
	assert.Nil(t, table.Lookup(words(`""`)))
	assert.Len(t, table.Specs(), count-1)

	assert.ErrorContains(t, table.Rename("get", "other"), "no command")
	assert.ErrorContains(t, table.Rename("set", "DEL"), "another command")
}

package tidy

import (
	"flag"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/internal/servertest"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/commands.md")

// A commandDoc is what COMMAND DOCS says of a command. Only a running server has
// the whole table, since some commands are declared beside the state they use.
type commandDoc struct{ name, group, usage, summary string }

func commandDocs(t *testing.T) []commandDoc {
	t.Helper()
	return readDocs(servertest.Epoll.Start(t).Dial(t).Do("COMMAND", "DOCS"))
}

func readDocs(commands servertest.Reply) (docs []commandDoc) {
	for pair := range slices.Chunk(commands.Elems, 2) {
		name, doc := strings.ToUpper(strings.ReplaceAll(pair[0].Text, "|", " ")), fields(pair[1])
		// A command such as CONFIG is nothing without a subcommand, but COMMAND is.
		if doc["subcommands"].Elems == nil || name == "COMMAND" {
			usage := strings.TrimSpace(name + " " + syntaxOfAll(doc["arguments"], " "))
			docs = append(docs, commandDoc{name, doc["group"].Text, usage, doc["summary"].Text})
		}
		docs = append(docs, readDocs(doc["subcommands"])...)
	}
	return docs
}

func fields(r servertest.Reply) map[string]servertest.Reply {
	byName := map[string]servertest.Reply{}
	for pair := range slices.Chunk(r.Elems, 2) {
		byName[pair[0].Text] = pair[1]
	}
	return byName
}

func syntaxOfAll(arguments servertest.Reply, separator string) string {
	var parts []string
	for _, argument := range arguments.Elems {
		parts = append(parts, syntaxOf(fields(argument)))
	}
	return strings.Join(parts, separator)
}

// syntaxOf writes an argument in the notation of a Spec's Syntax.
func syntaxOf(argument map[string]servertest.Reply) string {
	token, flags := argument["token"].Text, argument["flags"].Texts()
	optional, multiple := slices.Contains(flags, "optional"), slices.Contains(flags, "multiple")
	text, grouped := argument["name"].Text, false
	switch argument["type"].Text {
	case "pure-token":
		text = ""
	case "block":
		text, grouped = syntaxOfAll(argument["arguments"], " "), multiple
	case "oneof":
		text, grouped = syntaxOfAll(argument["arguments"], "|"), multiple || !optional || token != ""
	}
	if optional && multiple && (slices.Contains(flags, "multiple_token") || argument["type"].Text == "oneof") {
		return "[" + strings.TrimSpace(token+" "+text) + "]..."
	}
	if grouped {
		text = "<" + text + ">"
	}
	if multiple {
		text += "..."
	}
	if text = strings.TrimSpace(token + " " + text); optional {
		return "[" + text + "]"
	}
	return text
}

func TestCommandDocsGiveBackTheDeclaredSyntax(t *testing.T) {
	docs := commandDocs(t)
	for _, spec := range command.NewTable().Specs() {
		if spec.Subcommands == nil {
			assert.True(t, slices.Contains(docs, commandDoc{strings.ToUpper(spec.Name), spec.Group, spec.Usage(), spec.Summary}), spec.Usage())
		}
	}
}

func TestManualListsEveryCommand(t *testing.T) {
	const page, marker = "docs/commands.md", "<!-- generated -->\n"
	introduction, _, found := strings.Cut(read(t, page), marker)
	require.True(t, found, "%s has no line %q", page, marker)

	manual := introduction + marker + commandTables(commandDocs(t))
	if *update {
		require.NoError(t, os.WriteFile(path.Join(root, page), []byte(manual), 0o644))
	}
	require.Equal(t, manual, read(t, page), "run: go test ./internal/tidy -update")
}

// commandTables keeps the order of declaration, in which relatives are together.
func commandTables(docs []commandDoc) string {
	var groups []string
	rows := map[string]string{}
	for _, doc := range docs {
		if rows[doc.group] == "" {
			groups = append(groups, doc.group)
		}
		rows[doc.group] += fmt.Sprintf("| `%s` | %s |\n", strings.ReplaceAll(doc.usage, "|", `\|`), doc.summary)
	}
	var tables strings.Builder
	for _, group := range groups {
		title := strings.ToUpper(group[:1]) + strings.ReplaceAll(group[1:], "-", " ")
		title = strings.NewReplacer("Hyperloglog", "HyperLogLog", "Bf", "Bloom filter", "Pubsub", "Pub/sub", "Transactions", "Transaction").Replace(title)
		fmt.Fprintf(&tables, "\n## %s commands\n\n| Command | What it does |\n|---|---|\n%s", title, rows[group])
	}
	return tables.String()
}

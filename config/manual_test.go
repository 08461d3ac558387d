package config

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/configuration.md")

func TestManualListsEverySetting(t *testing.T) {
	const path = "../docs/configuration.md"
	content, err := os.ReadFile(path)
	require.NoError(t, err)

	manual := string(content)
	for section, table := range map[string]string{"active": activeTable(), "refused": refusedTable(), "inert": inertList()} {
		begin, end := "<!-- "+section+" -->\n", "<!-- /"+section+" -->"
		before, rest, _ := strings.Cut(manual, begin)
		_, after, found := strings.Cut(rest, end)
		require.True(t, found, "no section %q", section)
		manual = before + begin + table + end + after
	}
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(manual), 0o644))
		return
	}
	require.Equal(t, manual, string(content), "run: go test ./config -update")
}

func quoted(names string) string { return "`" + strings.ReplaceAll(names, " ", "`, `") + "`" }

func defaultOf(s setting) string {
	if s.initial == "" {
		return "`\"\"`"
	}
	return "`" + s.initial + "`"
}

func activeTable() string {
	var table strings.Builder
	table.WriteString("| Setting | Values | Default | `CONFIG SET` | Meaning |\n|---|---|---|---|---|\n")
	for _, s := range Default().active() {
		settable := "yes"
		if s.flags&fixed != 0 {
			settable = "no"
		} else if s.flags&protected != 0 {
			settable = "if enabled"
		}
		fmt.Fprintf(&table, "| %s | %s | %s | %s | %s |\n", quoted(s.names), s.accepts, defaultOf(s), settable, s.note)
	}
	return table.String()
}

func refusedTable() string {
	var rows []string
	for _, s := range refused() {
		rows = append(rows, fmt.Sprintf("| %s | %s | %s |\n", quoted(s.names), defaultOf(s), s.note))
	}
	for name, why := range refusedDirectives {
		rows = append(rows, fmt.Sprintf("| %s | none | %s |\n", quoted(name), why))
	}
	slices.Sort(rows)
	return "| Name | Accepted value | Why others are refused |\n|---|---|---|\n" + strings.Join(rows, "")
}

func inertList() string {
	var names []string
	for _, s := range inert() {
		names = append(names, quoted(s.names))
	}
	slices.Sort(names)
	var lines []string
	for line := range slices.Chunk(names, 4) {
		lines = append(lines, strings.Join(line, ", "))
	}
	return strings.Join(lines, ",\n") + "\n"
}

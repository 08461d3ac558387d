package transcript

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/redglass/redglass/internal/servertest"
)

// Format prints the reply to a command as redis-cli 7.4 does on a terminal,
// without the last newline.
func Format(args []string, r servertest.Reply) string {
	if r.Kind == servertest.Bulk && isReport(args) {
		return r.Text
	}
	return format(r)
}

// isReport picks out the commands whose text redis-cli prints without quotes.
func isReport(args []string) bool {
	switch strings.ToUpper(strings.Join(args[:min(2, len(args))], " ")) {
	case "CLIENT INFO", "CLIENT LIST", "CLUSTER INFO", "CLUSTER NODES", "DEBUG HTSTATS", "DEBUG HTSTATS-KEY",
		"LATENCY DOCTOR", "LATENCY GRAPH", "MEMORY DOCTOR":
		return true
	}
	return strings.EqualFold(args[0], "INFO")
}

func format(r servertest.Reply) string {
	switch r.Kind {
	case servertest.Error:
		return "(error) " + r.Text
	case servertest.Integer:
		return "(integer) " + r.Text
	case servertest.Double:
		return "(double) " + r.Text
	case servertest.Boolean:
		return "(" + strconv.FormatBool(r.Text == "t") + ")"
	case servertest.Null, servertest.NullBulk, servertest.NullArray:
		return "(nil)"
	case servertest.Bulk:
		return Quote(r.Text)
	case servertest.Verbatim:
		return strings.TrimPrefix(r.Text, "txt:")
	case servertest.Array:
		return numbered(formatEach(r.Elems), ")", "array")
	case servertest.Push:
		return numbered(formatEach(r.Elems), ")", "push")
	case servertest.Set:
		return numbered(formatEach(r.Elems), "~", "set")
	case servertest.Map:
		return numbered(formatPairs(r.Elems), "#", "hash")
	default:
		return r.Text
	}
}

func formatEach(elems []servertest.Reply) (items []string) {
	for _, e := range elems {
		items = append(items, format(e))
	}
	return items
}

func formatPairs(elems []servertest.Reply) (items []string) {
	for i := 0; i < len(elems); i += 2 {
		value := format(elems[i+1])
		if strings.Contains(value, "\n") {
			value = "\n" + value
		}
		items = append(items, format(elems[i])+" => "+value)
	}
	return items
}

// numbered lists items with their numbers aligned to the right, and the later
// lines of each item under its first.
func numbered(items []string, mark, kind string) string {
	if len(items) == 0 {
		return "(empty " + kind + ")"
	}
	width := len(strconv.Itoa(len(items)))
	for i, item := range items {
		item = strings.ReplaceAll(item, "\n", "\n"+strings.Repeat(" ", width+2))
		items[i] = fmt.Sprintf("%*d%s %s", width, i+1, mark, item)
	}
	return strings.Join(items, "\n")
}

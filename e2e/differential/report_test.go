package differential

import (
	"fmt"
	"slices"
	"strings"

	"github.com/redglass/redglass/internal/transcript"
)

// fail ends the duel, with the commands that led up to a mismatch.
func (d *duel) fail(x exchange, why string) {
	var recent []string
	for _, past := range slices.Backward(d.history) {
		if len(recent) < 25 && past.command.bearsOn(x.command) {
			recent = append(recent, fmt.Sprintf("  %.300s  ->  %.100s\n", past.command, past.redis))
		}
	}
	slices.Reverse(recent)
	ours, redis := fromFirstDifference(x.ours.String(), x.redis.String())
	d.t.Fatalf("%s\nrecent commands on its keys:\n%scommand: %.1000s\nours:    %.600s\nRedis:   %.600s",
		why, strings.Join(recent, ""), x.command, ours, redis)
}

// bearsOn reports whether c may have affected the keys of a later command.
func (c command) bearsOn(later command) bool {
	if slices.Contains([]string{"SELECT", "SWAPDB", "FLUSHDB", "FLUSHALL"}, c.name()) {
		return true
	}
	keys := later.keys()
	return len(keys) == 0 || slices.ContainsFunc(c.keys(), func(key string) bool { return slices.Contains(keys, key) })
}

// keys guesses: a key comes first, or has a colon as no generated value does.
func (c command) keys() (keys []string) {
	for i, arg := range c[1:] {
		if i == 0 || strings.Contains(arg, ":") {
			keys = append(keys, arg)
		}
	}
	return keys
}

// String writes c as it would be typed into redis-cli, but for long arguments.
func (c command) String() string {
	line := c[0]
	for _, arg := range c[1:] {
		line += " " + transcript.Quote(arg[:min(len(arg), 40)])
		if len(arg) > 40 {
			line += fmt.Sprintf("...(%d bytes)", len(arg))
		}
	}
	return line
}

// fromFirstDifference drops most of a long beginning that a and b share.
func fromFirstDifference(a, b string) (string, string) {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if same < 200 {
		return a, b
	}
	return "..." + a[same-100:], "..." + b[same-100:]
}

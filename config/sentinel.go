package config

import (
	"slices"
	"strings"
)

// The lines that start with "sentinel" are a sentinel's settings and also its memory. This package
// only carries them from the file and back; package sentinel knows what they mean.

// A SentinelDirective is the rest of such a line.
type SentinelDirective struct {
	Origin string // such as "/etc/sentinel.conf:12"
	Words  []string
}

const sentinelPort = 26379

// takeSentinelFlag removes --sentinel from a command line, except where it begins a directive.
func takeSentinelFlag(args []string) (rest []string, found bool) {
	for i, arg := range args {
		found = found || arg == "--sentinel"
		if arg != "--sentinel" || i > 0 && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
			rest = append(rest, arg)
		}
	}
	return rest, found
}

func (l *loader) beSentinel(on bool) {
	l.config.Sentinel = on
	if on {
		l.config.Port = sentinelPort
	}
}

func (l *loader) addSentinelDirective(d directive) error {
	switch {
	case !l.config.Sentinel:
		return problem("this is a sentinel's configuration; start it with --sentinel")
	case len(d.args) == 0:
		return errArgumentCount
	case strings.EqualFold(d.args[0], "monitor") && d.file != "" && l.depth > 1:
		return problem("monitor cannot be in an included file, since a failover must rewrite it")
	}
	l.config.SentinelDirectives = append(l.config.SentinelDirectives, SentinelDirective{d.origin, d.args})
	return nil
}

// setSentinel makes the file's directives the wanted ones. Each stays where its like was, under any
// comment that explains it. One that an included file has is not repeated.
func (r *rewriter) setSentinel(wanted []SentinelDirective) {
	subject := func(words []string) string { // the name, and the group if there is one
		return strings.ToLower(words[0]) + " " + strings.Join(words[1:max(1, min(2, len(words)-1))], "")
	}
	places, included := map[string][]directive{}, map[string][]string{}
	for _, d := range r.applied["sentinel"] {
		if key := subject(d.args); d.file == r.path {
			r.lines[d.line-1] = ""
			places[key] = append(places[key], d)
		} else {
			included[key] = d.args
		}
	}
	for _, d := range wanted {
		var place directive
		key := subject(d.Words)
		if words, isIncluded := included[key]; isIncluded && slices.Equal(words, d.Words) {
			continue
		} else if !isIncluded && len(places[key]) > 0 {
			place, places[key] = places[key][0], places[key][1:]
		}
		r.put(place, r.format("sentinel", d.Words...))
	}
}

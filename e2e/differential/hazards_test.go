package differential

import (
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// A command is its name and arguments.
type command []string

func (c command) name() string { return strings.ToUpper(c[0]) }

// arg is empty past the end, since a slip may have cut the command short.
func (c command) arg(i int) string {
	if i < len(c) {
		return c[i]
	}
	return ""
}

func (c command) has(option string) bool {
	return slices.ContainsFunc(c[1:], func(arg string) bool { return strings.EqualFold(arg, option) })
}

// ttls returns the arguments that give a deadline relative to now.
func (c command) ttls() (ttls []string) {
	switch c.name() {
	case "EXPIRE", "PEXPIRE", "SETEX", "PSETEX":
		return []string{c.arg(2)}
	case "SET", "GETEX":
		for i, arg := range c {
			if strings.EqualFold(arg, "EX") || strings.EqualFold(arg, "PX") {
				ttls = append(ttls, c.arg(i+1))
			}
		}
	}
	return ttls
}

func (c command) isHazard() bool {
	return c.isExhausting() || c.mayExpireMidTest() || c.isLexRangeOverMixedScores() || c.needsOtherHardware() ||
		c.wrapsIndex()
}

func (c command) isExhausting() bool {
	switch c.name() {
	case "SETRANGE": // pads the string up to the offset, to a limit of 512 MiB
		return within(c.arg(2), 1000, 512<<20)
	case "HRANDFIELD", "SRANDMEMBER", "ZRANDMEMBER": // return as many as a negative count asks for
		return within(c.arg(2), -1<<63+1, -1000)
	}
	return false
}

func (c command) mayExpireMidTest() bool {
	return slices.ContainsFunc(c.ttls(), func(ttl string) bool { return within(ttl, 1, 99_999) })
}

// Redis leaves the result of such a range unspecified. In a skip list it
// depends on the random heights of the nodes.
func (c command) isLexRangeOverMixedScores() bool {
	source := c.arg(1)
	if c.name() == "ZRANGESTORE" {
		source = c.arg(2)
	}
	byLex := strings.Contains(c.name(), "LEX") || c.has("BYLEX")
	return byLex && !slices.Contains(lexKeys, source) && !slices.Contains(textKeys, source)
}

// Redis keeps a list index in fewer than 64 bits, so a huge one comes round to an
// element. We say that it is out of range.
func (c command) wrapsIndex() bool {
	huge := within(c.arg(2), -1<<63, -1<<31-1) || within(c.arg(2), 1<<31, 1<<63-1)
	return huge && (c.name() == "LSET" || c.name() == "LINDEX")
}

// We add as Redis does on x86-64. Elsewhere its long double has another width.
func (c command) needsOtherHardware() bool {
	return strings.HasSuffix(c.name(), "INCRBYFLOAT") && runtime.GOARCH != "amd64"
}

func within(arg string, low, high int64) bool {
	n, err := strconv.ParseInt(arg, 10, 64)
	return err == nil && low <= n && n <= high
}

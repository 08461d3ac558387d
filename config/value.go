package config

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/redglass/redglass/scalar"
)

// A value reads and writes one variable as text. The errors of set are those of
// Redis, word for word, since CONFIG SET passes them on.
type value struct {
	accepts string // for the manual
	list    bool   // a directive may give it several arguments, which set sees joined by spaces
	set     func(text string) error
	get     func() string
}

// The ranges of the C types that Redis keeps its settings in.
const (
	minInt32  = math.MinInt32
	maxInt32  = math.MaxInt32
	maxUint32 = math.MaxUint32
	maxInt64  = math.MaxInt64
)

// A problem is what is wrong with a value or a directive.
type problem string

func (p problem) Error() string { return string(p) }

// variable makes a value from a parser and a printer. Bad text leaves *p alone.
func variable[T any](p *T, accepts string, parse func(string) (T, error), format func(T) string) value {
	return value{
		accepts: accepts,
		get:     func() string { return format(*p) },
		set: func(text string) error {
			parsed, err := parse(text)
			if err == nil {
				*p = parsed
			}
			return err
		},
	}
}

// listed lets v take several arguments.
func listed(v value) value {
	v.list = true
	return v
}

// checkedText holds text in the form that parse gives it.
func checkedText(p *string, accepts string, parse func(string) (string, error)) value {
	return variable(p, accepts, parse, func(s string) string { return s })
}

func text(p *string) value {
	return checkedText(p, "text", func(s string) (string, error) { return s, nil })
}

// directory resolves a relative path from the directory that it held before,
// because Redis changes directory at each "dir" line.
func directory(p *string) value {
	return checkedText(p, "path", func(path string) (string, error) { return resolve(*p, path), nil })
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func oneOf(p *string, choices string) value {
	accepts := strings.ReplaceAll(choices, " ", ", ")
	return checkedText(p, accepts, func(choice string) (string, error) {
		choice = strings.ToLower(choice)
		if !slices.Contains(strings.Fields(choices), choice) {
			return "", notOneOf(accepts)
		}
		return choice, nil
	})
}

func notOneOf(choices string) error {
	return problem("argument(s) must be one of the following: " + choices)
}

func yesNo(p *bool) value {
	parse := func(text string) (bool, error) {
		yes := strings.EqualFold(text, "yes")
		if !yes && !strings.EqualFold(text, "no") {
			return false, problem("argument must be 'yes' or 'no'")
		}
		return yes, nil
	}
	return variable(p, "yes, no", parse, func(yes bool) string {
		if yes {
			return "yes"
		}
		return "no"
	})
}

func integer(p *int, lowest, highest int64) value {
	accepts := fmt.Sprintf("%d to %d", lowest, highest)
	if highest >= maxInt32 {
		accepts = fmt.Sprintf("%d or more", lowest)
	}
	if lowest == minInt32 {
		accepts = "an integer"
	}
	parse := func(text string) (int, error) { return parseInteger(text, lowest, highest) }
	return variable(p, accepts, parse, strconv.Itoa)
}

// clamped moves a number that is out of range to the nearer end.
func clamped(p *int, lowest, highest int) value {
	parse := func(text string) (int, error) {
		n, err := parseInteger(text, 0, maxInt32)
		return min(max(n, lowest), highest), err
	}
	return variable(p, fmt.Sprintf("%d to %d", lowest, highest), parse, strconv.Itoa)
}

func parseInteger(text string, lowest, highest int64) (int, error) {
	n, ok := scalar.ParseInt([]byte(text))
	if !ok {
		return 0, problem("argument couldn't be parsed into an integer")
	}
	if n < lowest || n > highest {
		return 0, outOfRange(lowest, highest)
	}
	return int(n), nil
}

func outOfRange(lowest, highest int64) error {
	return fmt.Errorf("argument must be between %d and %d inclusive", lowest, highest)
}

func size[T int | int64](p *T, lowest int64) value {
	accepts := "size"
	if lowest > 0 {
		accepts = fmt.Sprintf("size, %d or more", lowest)
	}
	parse := func(text string) (T, error) {
		n, err := parseSize(text, lowest)
		return T(n), err
	}
	return variable(p, accepts, parse, func(n T) string { return strconv.FormatInt(int64(n), 10) })
}

var units = map[string]int64{
	"": 1, "b": 1,
	"k": 1e3, "m": 1e6, "g": 1e9,
	"kb": 1 << 10, "mb": 1 << 20, "gb": 1 << 30,
}

// parseSize reads a number of bytes, such as "64mb". As in Redis, no digits
// mean 0; but a size too large for 63 bits is an error and does not wrap round.
func parseSize(text string, lowest int64) (int64, error) {
	suffix := strings.TrimLeft(text, "0123456789")
	unit, known := units[strings.ToLower(suffix)]
	if !known {
		return 0, problem("argument must be a memory value")
	}
	n, err := strconv.ParseInt("0"+strings.TrimSuffix(text, suffix), 10, 64)
	if err != nil || n > maxInt64/unit || n*unit < lowest {
		return 0, outOfRange(lowest, maxInt64)
	}
	return n * unit, nil
}

func permissions(p *fs.FileMode) value {
	parse := func(text string) (fs.FileMode, error) {
		n, err := strconv.ParseInt(text, 8, 64)
		if err != nil {
			return 0, problem("argument couldn't be parsed as an octal number")
		}
		if n < 0 || n > 0o777 {
			return 0, problem("argument must be between 0 and 777 inclusive")
		}
		return fs.FileMode(n), nil
	}
	return variable(p, "octal, 0 to 777", parse, func(m fs.FileMode) string { return strconv.FormatUint(uint64(m), 8) })
}

func addresses(p *[]string) value {
	parse := func(text string) ([]string, error) {
		list := strings.Fields(text)
		if strings.Contains(text, "#") {
			return nil, problem("an address cannot contain '#'")
		}
		if len(list) > 16 {
			return nil, problem("Too many bind addresses specified.")
		}
		return list, nil
	}
	return listed(variable(p, "up to 16 addresses", parse, func(list []string) string { return strings.Join(list, " ") }))
}

// bufferLimits changes the classes that the text names, and keeps the others.
func bufferLimits(p *OutputBufferLimits) value {
	parse := func(text string) (OutputBufferLimits, error) {
		limits, words := *p, strings.Fields(text)
		if len(words)%4 != 0 {
			return limits, problem("Wrong number of arguments in buffer limit configuration.")
		}
		classes := map[string]*OutputBufferLimit{
			"normal": &limits.Normal, "replica": &limits.Replica, "slave": &limits.Replica, "pubsub": &limits.PubSub,
		}
		for group := range slices.Chunk(words, 4) {
			limit := classes[strings.ToLower(group[0])]
			if limit == nil {
				return limits, problem("Invalid client class specified in buffer limit configuration.")
			}
			hard, hardErr := parseSize(group[1], 0)
			soft, softErr := parseSize(group[2], 0)
			seconds, secondsErr := strconv.ParseUint(group[3], 10, 31)
			if errors.Join(hardErr, softErr, secondsErr) != nil {
				return limits, problem("Error in hard, soft or soft_seconds setting in buffer limit configuration.")
			}
			*limit = OutputBufferLimit{hard, soft, int(seconds)}
		}
		return limits, nil
	}
	one := func(l OutputBufferLimit) string { return fmt.Sprint(l.Hard, l.Soft, l.SoftSeconds) }
	return listed(variable(p, "class, hard size, soft size, seconds; repeated", parse, func(l OutputBufferLimits) string {
		return "normal " + one(l.Normal) + " slave " + one(l.Replica) + " pubsub " + one(l.PubSub)
	}))
}

package persist

import (
	"slices"
	"strconv"
	"strings"

	"github.com/redglass/redglass/command"
)

// translate puts an effect that Redis 8 or Valkey 9 recorded into commands that we have. It
// returns nil if it cannot. A command is recorded only if its condition held, so that can go.
func translate(args [][]byte) [][][]byte {
	if len(args) < 2 {
		return nil
	}
	key, rest := args[1], args[2:]
	switch strings.ToLower(string(args[0])) {
	case "set": // key value ... IFEQ old ...
		for i := 3; i < len(args)-1; i++ {
			if isOneOf(args[i], "ifeq ifne ifdeq ifdne") {
				return [][][]byte{slices.Concat(args[:i], args[i+2:])}
			}
		}
	case "msetex": // count key value ... options
		if pairs, options := counted(args[1:], 2); pairs != nil {
			options = slices.DeleteFunc(slices.Clone(options), func(o []byte) bool { return isOneOf(o, "nx xx") })
			var sets [][][]byte
			for pair := range slices.Chunk(pairs, 2) {
				sets = append(sets, spell("set", pair[0], append([][]byte{pair[1]}, options...)))
			}
			return sets
		}
	case "hsetex": // which is how Redis 8 records HINCRBYFLOAT
		if pairs := fieldsWithoutDeadline(rest, 2); pairs != nil {
			return [][][]byte{spell("hset", key, pairs)}
		}
	case "hgetdel":
		if fields := fieldsWithoutDeadline(rest, 1); fields != nil {
			return [][][]byte{spell("hdel", key, fields)}
		}
	case "delex":
		return [][][]byte{spell("del", key, nil)}
	case "restore-asking":
		return [][][]byte{spell("restore", key, rest)}
	}
	return nil
}

func spell(name string, key []byte, rest [][]byte) [][]byte {
	return append([][]byte{[]byte(name), key}, rest...)
}

func isOneOf(arg []byte, words string) bool {
	return slices.ContainsFunc(strings.Fields(words), func(word string) bool { return command.Is(arg, word) })
}

// counted splits off a count, and that many items of some arguments each.
func counted(args [][]byte, width int) (items, rest [][]byte) {
	n, err := strconv.Atoi(string(args[0]))
	if args = args[1:]; err != nil || n < 1 || n > len(args)/width {
		return nil, nil
	}
	return args[:n*width], args[n*width:]
}

// fieldsWithoutDeadline reads "FIELDS count item ...", which may have options on either side.
func fieldsWithoutDeadline(args [][]byte, width int) [][]byte {
	at := slices.IndexFunc(args, func(arg []byte) bool { return command.Is(arg, "fields") })
	if at < 0 || at == len(args)-1 {
		return nil
	}
	items, after := counted(args[at+1:], width)
	for _, option := range slices.Concat(args[:at], after) {
		if !isOneOf(option, "nx xx fnx fxx keepttl") {
			return nil
		}
	}
	return items
}

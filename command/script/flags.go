package script

import (
	"bytes"
	"slices"
	"strings"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/internal/textfile"
	"github.com/redglass/redglass/resp"
)

// Flags are what a Script declares of itself, so that the server can judge it before it runs.
type Flags uint8

// The flags, in the order of flagNames.
const (
	NoWrites       Flags = 1 << iota
	AllowOOM             // it may add data when there is no memory to spare
	AllowStale           // it may run on a replica that has lost its primary
	NoCluster            // it may not run in a cluster
	AllowCrossSlot       // it may use keys of several slots

	// Undeclared is for a script with no #! line. Each of its commands is judged as it comes.
	Undeclared
)

const flagNames = "no-writes allow-oom allow-stale no-cluster allow-cross-slot-keys"

// flagNamed returns 0 if there is none.
func flagNamed(name string) Flags {
	if i := slices.Index(strings.Fields(flagNames), name); i >= 0 {
		return 1 << i
	}
	return 0
}

// Names returns those of the flags that are set.
func (f Flags) Names() []string {
	return slices.DeleteFunc(strings.Fields(flagNames), func(name string) bool { return f&flagNamed(name) == 0 })
}

// Applied returns the flags of a command, such as EVAL, as they are when it runs such a Script.
func (f Flags) Applied(to command.Flags) command.Flags {
	if f&Undeclared != 0 {
		return to
	}
	to &^= command.Stale | command.MayReplicate
	switch {
	case f&(NoWrites|AllowOOM) == 0:
		to |= command.Grows
	case f&NoWrites == 0:
		to |= command.Write
	}
	if f&AllowStale != 0 {
		to |= command.Stale
	}
	return to
}

const shebang = "#!"

// cutShebang returns the words of the first line, or nil if it cannot be read. The code keeps the
// line's end, so that its own lines keep their numbers.
func cutShebang(text []byte) (words []string, code []byte) {
	end := bytes.IndexByte(text, '\n')
	if end < 0 {
		return nil, nil
	}
	args, ok := resp.SplitArgs(text[:end])
	for i := 0; ok && i < len(args); i++ {
		words = append(words, string(args[i]))
	}
	return words, text[end:]
}

// Declared reads a script's first line, if that is such as: #!lua flags=no-writes,allow-stale
func Declared(text []byte) (flags Flags, code []byte, err error) {
	text = bytes.TrimPrefix(text, []byte(textfile.ByteOrderMark))
	if !bytes.HasPrefix(text, []byte(shebang)) {
		return Undeclared, text, nil
	}
	words, code := cutShebang(text)
	switch {
	case code == nil:
		return Undeclared, nil, command.Errorf("Invalid script shebang")
	case words == nil:
		return Undeclared, nil, command.Errorf("Invalid engine in script shebang")
	case words[0] != shebang+"lua":
		return Undeclared, nil, command.Errorf("Unexpected engine in script shebang: %s", words[0])
	}
	for _, word := range words[1:] {
		names, isFlags := strings.CutPrefix(word, "flags=")
		if !isFlags {
			return Undeclared, nil, command.Errorf("Unknown lua shebang option: %s", word)
		}
		for name := range strings.SplitSeq(names, ",") {
			flags |= flagNamed(name)
			if flagNamed(name) == 0 && names != "" {
				return Undeclared, nil, command.Errorf("Unexpected flag in script shebang: %s", name)
			}
		}
	}
	return flags, code, nil
}

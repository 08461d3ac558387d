package command

import (
	"iter"
	"slices"

	"github.com/redglass/redglass/scalar"
)

// A KeySpec says which arguments are keys, and what the command does with them.
type KeySpec struct {
	Use               KeyUse
	First, Last, Step int  // a negative Last counts from the end
	Counted           bool // the argument at First is instead the number of keys after it

	// With a Keyword, in upper case, the keys follow that. The search for it starts at First, and
	// Last counts from the first key. With Half, they take only half of the arguments after it.
	Keyword string
	Half    bool

	// Find, unless nil, is for keys that none of the above describes, such as SORT's. It is
	// like positions. With it, the fields above are only what COMMAND says.
	Find func(args [][]byte) (first, last int)
}

func keyAt(i int, use KeyUse) KeySpec    { return KeySpec{Use: use, First: i, Last: i, Step: 1} }
func keysFrom(i int, use KeyUse) KeySpec { return KeySpec{Use: use, First: i, Last: -1, Step: 1} }
func countAt(i int, use KeyUse) KeySpec  { return KeySpec{Use: use, First: i, Step: 1, Counted: true} }

// The commonest layouts: one key, two keys, and nothing but keys.
func key(use KeyUse) []KeySpec          { return []KeySpec{keyAt(1, use)} }
func twoKeys(from, to KeyUse) []KeySpec { return []KeySpec{keyAt(1, from), keyAt(2, to)} }
func allKeys(use KeyUse) []KeySpec      { return []KeySpec{keysFrom(1, use)} }
func countedKeys(use KeyUse) []KeySpec  { return []KeySpec{countAt(1, use)} }
func storing(sources KeySpec) []KeySpec { return []KeySpec{keyAt(1, overwrites), sources} }

// Inspected is the layout of a subcommand that looks at one key, but not at what it holds.
func Inspected() []KeySpec { return []KeySpec{keyAt(2, inspects)} }

// Shown is that of one that shows what it holds.
func Shown() []KeySpec { return []KeySpec{keyAt(2, reads)} }

// ReadsKey is the layout of a command of another package that reads one key.
func ReadsKey() []KeySpec { return key(reads) }

// OverwritesKey is that of one that replaces one key.
func OverwritesKey() []KeySpec { return key(overwrites) }

// MigratedKeys is that of MIGRATE, which has either one key or a list. find gives whichever it is.
func MigratedKeys(find func(args [][]byte) (first, last int)) []KeySpec {
	return []KeySpec{
		{Use: takes, First: 3, Last: 3, Step: 1, Find: find},
		{Use: takes | useIncomplete, Keyword: "KEYS", First: -2, Last: -1, Step: 1, Find: findNothing},
	}
}

func findNothing([][]byte) (first, last int) { return 1, 0 }

// WatchesKeys is that of WATCH.
func WatchesKeys() []KeySpec { return allKeys(inspects) }

// ScriptKeys is that of EVAL and its kin.
func ScriptKeys(readOnly bool) []KeySpec {
	if readOnly {
		return []KeySpec{countAt(2, reads)}
	}
	return []KeySpec{countAt(2, modifies)}
}

// ShardChannels is that of a command whose arguments, as far as last, are shard channels. A
// cluster routes those as it does keys.
func ShardChannels(last int) []KeySpec {
	return []KeySpec{{Use: useNotKey, First: 1, Last: last, Step: 1}}
}

// movable reports whether the keys' places depend on the arguments.
func (k *KeySpec) movable() bool { return k.Counted || k.Keyword != "" || k.Find != nil }

// positions returns the indexes of the first key and the last. If there are none, or the
// arguments are malformed, last is below first.
func (k *KeySpec) positions(args [][]byte) (first, last int) {
	switch {
	case k.Counted:
		if n, _ := scalar.ParseInt(args[k.First]); 0 < n && n <= int64((len(args)-k.First-1)/k.Step) {
			return k.First + 1, k.First + 1 + int(n-1)*k.Step
		}
		return 1, 0
	case k.Find != nil:
		return k.Find(args)
	case k.Keyword != "":
		return k.afterKeyword(args)
	case k.Last < 0:
		return k.First, len(args) + k.Last
	}
	return k.First, k.Last
}

func (k *KeySpec) afterKeyword(args [][]byte) (first, last int) {
	at := k.First
	for ; at < len(args) && !isUpper(args[at], k.Keyword); at++ {
		if k.Half && Is(args[at], "group") {
			at += 2 // a group or a consumer may be called STREAMS
		}
	}
	first = at + 1
	switch {
	case at >= len(args):
		return 1, 0
	case k.Half:
		return first, first + (len(args)-first)/2 - 1
	case k.Last < 0:
		return first, len(args) + k.Last
	}
	return first, min(first+k.Last, len(args)-1)
}

func isUpper(arg []byte, keyword string) bool {
	return slices.EqualFunc(arg, []byte(keyword), func(a, k byte) bool { return a&^('a'-'A') == k })
}

// KeysIn yields the keys of a request that Lookup accepted, and what is done with each.
func (s *Spec) KeysIn(args [][]byte) iter.Seq2[[]byte, KeyUse] {
	return func(yield func([]byte, KeyUse) bool) {
		for k := range s.Keys {
			spec := &s.Keys[k]
			use := s.useIn(spec, args)
			for i, last := spec.positions(args); i <= last && use != useNotKey; i += spec.Step {
				if !yield(args[i], use) {
					return
				}
			}
		}
	}
}

// KeysToPermit yields the index of each argument that an ACL must allow as a key. Those are the keys
// of KeysIn, and more if an option that names a key is repeated: of GEORADIUS's STORE a STORE b,
// the KeySpec finds a, and the command writes b.
func (s *Spec) KeysToPermit(args [][]byte) iter.Seq2[int, KeyUse] {
	return func(yield func(int, KeyUse) bool) {
		for _, spec := range s.Keys {
			use := s.useIn(&spec, args)
			for i, last := spec.positions(args); i <= last && use != useNotKey; {
				if !yield(i, use) {
					return
				}
				i, last = spec.next(args, i, last)
			}
		}
	}
}

// OnlyKey returns the key of a command that always has just one, as its first argument.
func (s *Spec) OnlyKey(args [][]byte) (key []byte, only bool) {
	if !s.oneKey {
		return nil, false
	}
	return args[1], true
}

// RoutedBy yields the arguments that must be of one slot in a cluster: those of KeysToPermit, and
// shard channels.
func (s *Spec) RoutedBy(args [][]byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for k := range s.Keys {
			spec := &s.Keys[k]
			for i, last := spec.positions(args); i <= last; i, last = spec.next(args, i, last) {
				if !yield(args[i]) {
					return
				}
			}
		}
	}
}

// next goes from one key to the following, or to where its option is repeated.
func (k *KeySpec) next(args [][]byte, i, last int) (int, int) {
	if k.Keyword == "" || k.Half || k.Last != 0 {
		return i + k.Step, last
	}
	rest := *k
	rest.First = i
	return rest.afterKeyword(args)
}

// useIn narrows a variable use to what a request's options ask for.
func (s *Spec) useIn(k *KeySpec, args [][]byte) KeyUse {
	switch {
	case k.Use&useVariable == 0:
		return k.Use
	case s.Name == "set" && !slices.ContainsFunc(args[3:], readsOldValue):
		return overwrites
	case s.Name == "bitfield" && onlyGetsFields(args[2:]):
		return reads
	}
	return k.Use &^ useVariable
}

// readsOldValue is true of SET's GET, and of the conditions, whose outcome tells of the value.
func readsOldValue(option []byte) bool {
	return Is(option, "get") || Is(option, "ifeq") || Is(option, "ifne") || Is(option, "ifdeq") || Is(option, "ifdne")
}

func onlyGetsFields(opts Options) bool {
	for opts.More() {
		switch {
		case opts.Take("get", 2):
			opts = opts[2:]
		case opts.Take("overflow", 1):
			opts = opts[1:]
		default:
			return false
		}
	}
	return true
}

// A KeyUse says what a command does with a key, in the terms of Redis's key
// specifications.
type KeyUse uint16

const (
	useRO     KeyUse = 1 << iota // reads it
	useRW                        // changes it, depending on what it held
	useOW                        // overwrites it
	useRM                        // removes it
	useAccess                    // the reply or another key gets its data
	useUpdate
	useInsert
	useDelete
	useNotKey
	useIncomplete // the spec may miss some keys
	useVariable   // the options decide

	inspects   = useRO
	reads      = useRO | useAccess
	inserts    = useRW | useInsert
	updates    = useRW | useUpdate
	deletes    = useRW | useDelete
	modifies   = useRW | useAccess | useUpdate
	takes      = useRW | useAccess | useDelete
	creates    = useOW | useInsert
	overwrites = useOW | useUpdate
	removes    = useRM | useDelete
)

const keyUseNames = "RO RW OW RM access update insert delete not_key incomplete variable_flags"

// Reads reports whether the client may learn what the key holds. Its size or type does not count.
func (u KeyUse) Reads() bool { return u&useAccess != 0 }

// Writes reports whether the key may change.
func (u KeyUse) Writes() bool { return u&(useUpdate|useInsert|useDelete) != 0 }

package server

import (
	"fmt"
	"strings"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/dict"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/server/inspect"
	"github.com/redglass/redglass/value"
)

// The subcommands of DEBUG that show how data is stored. None counts as a use of a key, moves a rehash
// on, or removes a key that has expired.

func inspected(call *command.Call) (keyspace.Key, error) {
	k, found := call.DB.Peek(call.Args[2])
	if !found {
		return k, command.Error("ERR no such key")
	}
	return k, nil
}

func (s *Server) debugObject(call *command.Call) error {
	k, err := inspected(call)
	if err != nil {
		return err
	}
	o := k.Object()
	line := fmt.Sprintf("Value at:%p refcount:1 encoding:%s serializedlength:%d lru:%d lru_seconds_idle:%d",
		o, o.Encoding(), len(s.persister.Serialized(o)), o.Access(), s.keyspace.IdleSeconds(k))
	if o.Encoding() == value.Quicklist {
		list, nodes, bytes := s.values.List(o), 0, 0
		for _, plainSize := range list.Nodes {
			nodes, bytes = nodes+1, bytes+plainSize
		}
		line += fmt.Sprintf(" ql_nodes:%d ql_avg_node:%.2f ql_listpack_max:%d ql_compressed:%d ql_uncompressed_size:%d",
			nodes, ratio(list.Len(), nodes), s.values.Lists.Fill, min(s.values.Lists.Depth, 1), bytes)
	}
	call.Reply.Status(line)
	return nil
}

func wantsFull(call *command.Call) bool {
	return len(call.Args) > 3 && command.Is(call.Args[3], "full")
}

func debugTable(call *command.Call) error {
	id, err := command.ParseInt(call.Args[2])
	if err != nil {
		return err
	}
	db, exists := call.Keyspace.DB(id)
	if !exists {
		return command.Error("ERR Out of range database")
	}
	var chains [2][]int
	if wantsFull(call) {
		chains = db.Chains()
	}
	text := "[Dictionary HT]\n" + describeTables(db.Shape(), chains) + "[Expires HT]\n"
	if volatile, _ := db.Volatile(); volatile > 0 {
		text += fmt.Sprintf("An array, not a hash table:\n number of elements: %d\n", volatile)
	}
	call.Reply.Verbatim(text)
	return nil
}

func debugKeyTable(call *command.Call) error {
	k, err := inspected(call)
	if err != nil {
		return err
	}
	o := call.Values.Plain(k.Object())
	if e := o.Encoding(); e != value.Hashtable && e != value.Skiplist {
		return command.Error("ERR The value stored at the specified key is not represented using an hash table")
	}
	d := call.Values.Collection(o).Dict()
	var chains [2][]int
	if wantsFull(call) {
		chains = d.Chains()
	}
	call.Reply.Verbatim(describeTables(d.Shape(), chains))
	return nil
}

// describeTables uses Redis's words, which scripts look for.
func describeTables(shape dict.Shape, chains [2][]int) string {
	var text strings.Builder
	for i, role := range []string{"main hash table", "rehashing target"} {
		size, used := shape.Buckets[i], shape.Used[i]
		if size == 0 {
			break
		}
		if fmt.Fprintf(&text, "Hash table %d stats (%s):\n", i, role); used == 0 {
			text.WriteString("No stats available for empty dictionaries\n")
			continue
		}
		fmt.Fprintf(&text, " table size: %d\n number of elements: %d\n", size, used)
		if chains[i] == nil {
			continue
		}
		occupied, counted := size-chains[i][0], 0
		for length, count := range chains[i] {
			counted += length * count
		}
		fmt.Fprintf(&text, " different slots: %d\n max chain length: %d\n avg chain length (counted): %.2f\n"+
			" avg chain length (computed): %.2f\n Chain length distribution:\n",
			occupied, len(chains[i])-1, ratio(counted, occupied), ratio(used, occupied))
		for length, count := range chains[i] {
			if count > 0 {
				fmt.Fprintf(&text, "   %d: %d (%.2f%%)\n", length, count, 100*ratio(count, size))
			}
		}
	}
	return text.String()
}

// debugZiplist and debugQuicklist reply with INSPECT's drawings. Redis prints its own on the server's output.
func debugZiplist(call *command.Call) error {
	k, err := inspected(call)
	if err != nil {
		return err
	}
	o := call.Values.Plain(k.Object())
	if o.Encoding() != value.Ziplist {
		return command.Error("ERR Not a ziplist encoded object.")
	}
	return inspect.WholeZiplist(call, call.Values.Collection(o).Packed())
}

func debugQuicklist(call *command.Call) error {
	k, err := inspected(call)
	if err != nil {
		return err
	}
	if k.Object().Encoding() != value.Quicklist {
		return command.Error("ERR Not a quicklist encoded object.")
	}
	return inspect.WholeList(call, call.Values.List(k.Object()), len(call.Args) > 3 && string(call.Args[3]) != "0")
}

package linearizable

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

	"github.com/anishathalye/porcupine"
)

// keys are two counters, a string, two lists and a sorted set.
var keys = [...]string{"n1", "n2", "s", "l1", "l2", "z"}

// data has each key's value, or its elements, as words. A member of the sorted set is its own score.
type data [len(keys)]string

// A keySet has a bit for each key.
type keySet uint8

// A state is all that the model knows. Porcupine compares states with ==.
type state struct {
	data    data
	clients [len(depths) + 1]session // the last is the auditor
}

type session struct {
	done    int // operations
	watched keySet
	spoiled bool // a watched key has changed
}

// null is any kind of null. Other replies are written as words too, and arrays in brackets.
const null = "null"

func array(elements ...string) string { return "[" + strings.Join(elements, " ") + "]" }

func (s *state) get(key string) []string { return strings.Fields(s.data[slices.Index(keys[:], key)]) }

func (s *state) set(key string, words ...string) {
	i := slices.Index(keys[:], key)
	s.data[i] = strings.Join(words, " ")
	for c := range s.clients {
		s.clients[c].spoiled = s.clients[c].spoiled || s.clients[c].watched&(1<<i) != 0
	}
}

func (s *state) text(key string) string { return cmp.Or(strings.Join(s.get(key), ""), null) }

func (s *state) push(key, element string) (length string) {
	s.set(key, append(s.get(key), element)...)
	return strconv.Itoa(len(s.get(key)))
}

func (s *state) pop(key string) string {
	elements := s.get(key)
	if len(elements) == 0 {
		return null
	}
	s.set(key, elements[1:]...)
	return elements[0]
}

// run knows just the forms of the commands that the clients send. A blocking pop does not wait
// here: its wait is in the choice of its instant.
func (s *state) run(client int, args []string) (reply string) {
	switch key := args[1]; args[0] {
	case "GET":
		return s.text(key)
	case "GETSET":
		reply = s.text(key)
		s.set(key, args[2])
		return reply
	case "INCR":
		n, _ := strconv.Atoi(s.text(key)) // 0 if there is none
		s.set(key, strconv.Itoa(n+1))
		return s.text(key)
	case "LRANGE", "ZRANGE":
		return array(s.get(key)...)
	case "RPUSH":
		return s.push(key, args[2])
	case "ZADD":
		if slices.Contains(s.get(key), args[3]) {
			return "0"
		}
		s.set(key, slices.Sorted(slices.Values(append(s.get(key), args[3])))...)
		return "1"
	case "BLPOP":
		for _, key := range args[1 : len(args)-1] {
			if element := s.pop(key); element != null {
				return array(key, element)
			}
		}
		return null
	case "BLMOVE":
		if reply = s.pop(key); reply != null {
			s.push(args[2], reply)
		}
		return reply
	case "BZPOPMIN":
		if member := s.pop(key); member != null {
			return array(key, member, member)
		}
		return null
	case "WATCH":
		s.clients[client].watched |= 1 << slices.Index(keys[:], key)
		return "OK"
	}
	panic("the model does not know " + args[0])
}

func (s *state) apply(op *operation) (reply string) {
	me := &s.clients[op.client]
	me.done++
	if op.form == transaction {
		spoiled := me.spoiled
		if me.watched, me.spoiled = 0, false; spoiled {
			return null
		}
	}
	var replies []string
	for _, command := range op.commands {
		replies = append(replies, s.run(op.client, strings.Fields(command)))
	}
	if op.form == alone {
		return replies[0]
	}
	return array(replies...)
}

// newModel starts from some data, and counts the steps that the search tries.
func newModel(start data, steps *int) porcupine.Model {
	seed := maphash.MakeSeed()
	return porcupine.Model{
		Init: func() any { return state{data: start} },
		Hash: func(s any) uint64 { return maphash.Comparable(seed, s.(state)) },
		Step: func(before, input, _ any) (bool, any) {
			*steps++
			s, op := before.(state), input.(*operation)
			if op.number != s.clients[op.client].done {
				return false, nil
			}
			reply := s.apply(op)
			return op.lost() || reply == op.reply, s
		},
		DescribeOperation: func(input, _ any) string { return input.(*operation).String() },
	}
}

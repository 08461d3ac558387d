package aof

import (
	"bufio"
	"io"
	"strconv"
	"strings"

	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/persist/rdb"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// A Rewriter writes the commands that would make the data as it is now: one SET, say,
// for a counter that took a hundred INCRs. It has all its memory from the start, and
// takes no lock, so a forked child may use it.
type Rewriter struct {
	Libraries []string // the code of each library of functions

	ks  *keyspace.Keyspace
	out *bufio.Writer
	err error

	dumper *rdb.Writer
	dumped byteCount

	digits, lengthDigits scalar.Digits
}

// NewRewriter returns a Rewriter of a keyspace's data.
func NewRewriter(ks *keyspace.Keyspace) *Rewriter {
	w := &Rewriter{ks: ks, out: bufio.NewWriterSize(nil, 128<<10), dumper: rdb.NewWriter(ks)}
	w.dumper.Compress = true
	return w
}

// Snapshot writes all the data. It calls keyDone after each key.
func (w *Rewriter) Snapshot(to io.Writer, facts []rdb.Fact, keyDone func()) error {
	w.out.Reset(to)
	w.selectDB(0) // even with no data: a file of no bytes would say nothing of it
	for _, fact := range facts {
		w.header('*', 2)
		w.word(factCommand)
		w.header('$', len(fact.Name)+1+len(fact.Value))
		for _, part := range [...]string{fact.Name, " ", fact.Value, "\r\n"} {
			_, _ = w.out.WriteString(part)
		}
	}
	for _, code := range w.Libraries {
		w.header('*', 3)
		w.word("FUNCTION")
		w.word("LOAD")
		w.header('$', len(code))
		_, _ = w.out.WriteString(code)
		_, _ = w.out.WriteString("\r\n")
	}
	for _, db := range w.ks.DBs() {
		if db.ID() != 0 && db.Len() > 0 {
			w.selectDB(db.ID())
		}
		db.Snapshot(func(k keyspace.Key) bool {
			w.key(k)
			keyDone()
			return w.err == nil
		})
	}
	return w.out.Flush()
}

// With no preamble to hold them, facts are written as a command that changes nothing, and
// that every Redis knows: PING "name value".
const factCommand = "PING"

// ReadFacts returns those at the start of a file that a Rewriter wrote.
func ReadFacts(src io.ReaderAt, size int64) (facts []rdb.Fact) {
	const enough = 1 << 10 // bytes
	scanner, err := NewScanner(src, 0, min(size, enough))
	if err != nil {
		return nil
	}
	commands, _ := scanner.Next() // there are none with an error
	for _, c := range commands {
		if len(c.Args) == 2 && string(c.Args[0]) == factCommand {
			name, text, _ := strings.Cut(string(c.Args[1]), " ")
			facts = append(facts, rdb.Fact{Name: name, Value: text})
		}
	}
	return facts
}

func (w *Rewriter) selectDB(id int) { w.command("SELECT", scalar.Int(int64(id)), 0) }

// itemsPerCommand keeps the commands for a large collection to a size that is cheap to read.
const itemsPerCommand = 64

func (w *Rewriter) key(k keyspace.Key) {
	values, name, o := w.ks.Values, scalar.Text(k.Name()), k.Object()
	switch o.Type() {
	case value.TypeString:
		w.command("SET", name, 1)
		w.bulk(values.String(o).Value())
	case value.TypeList:
		items := items{"RPUSH", name, 1, values.List(o).Len(), 0}
		for element := range values.List(o).Elements {
			w.item(&items, element, element)
		}
	case value.TypeSet:
		items := items{"SADD", name, 1, values.Collection(o).Len(), 0}
		for member := range values.Collection(o).All() {
			w.item(&items, member, member)
		}
	case value.TypeHash:
		w.hash(name, values.Hash(o))
	case value.TypeBloom:
		w.restore(name, o)
	case value.TypeStream:
		w.stream(name, o)
	case value.TypeZSet:
		items := items{"ZADD", name, 2, values.Collection(o).Len(), 0}
		for member, score := range values.ZSet(o).Range(0, items.count, false) {
			w.item(&items, score, member)
		}
	}
	if k.Deadline() != keyspace.NoDeadline {
		w.command("PEXPIREAT", name, 1)
		w.bulk(scalar.Int(k.Deadline()))
	}
}

// hash writes the fields that have expired too, since their HDEL is yet to be recorded.
func (w *Rewriter) hash(name scalar.Value, h value.Hash) {
	items := items{"HSET", name, 2, h.StoredLen(), 0}
	if !h.Timed() {
		for field, v := range h.All() {
			w.item(&items, field, v)
		}
		return
	}
	for f := range h.Fields {
		w.item(&items, f.Name, f.Value)
	}
	for f := range h.Fields {
		if f.Deadline != value.NoDeadline {
			w.command("HPEXPIREAT", name, 4)
			w.bulk(scalar.Int(f.Deadline))
			w.word("FIELDS")
			w.bulk(scalar.Int(1))
			w.bulk(f.Name)
		}
	}
}

// restore is for a value that no other command can rebuild: a Bloom filter has not kept its items.
// The payload's length comes first and there is no room to hold it, so it is made twice.
func (w *Rewriter) restore(name scalar.Value, o value.Object) {
	w.dumped = 0
	_ = w.dumper.Dump(&w.dumped, o)
	w.command("RESTORE", name, 2)
	w.bulk(scalar.Int(0))
	w.header('$', int(w.dumped))
	_ = w.dumper.Dump(w.out, o)
	_, w.err = w.out.WriteString("\r\n")
}

type byteCount int

func (n *byteCount) Write(b []byte) (int, error) {
	*n += byteCount(len(b))
	return len(b), nil
}

// items are a collection's elements or pairs, on their way out.
type items struct {
	command        string
	key            scalar.Value
	width          int // arguments for each
	count, written int
}

func (w *Rewriter) item(of *items, first, second scalar.Value) {
	if of.written%itemsPerCommand == 0 {
		w.command(of.command, of.key, of.width*min(of.count-of.written, itemsPerCommand))
	}
	of.written++
	w.bulk(first)
	if of.width == 2 {
		w.bulk(second)
	}
}

// command starts a command that has some more arguments after its first. A resp.Writer
// would not do: it holds each string whole, so it may have to allocate.
func (w *Rewriter) command(name string, first scalar.Value, more int) {
	w.header('*', 2+more)
	w.word(name)
	w.bulk(first)
}

func (w *Rewriter) word(s string) { w.bulk(scalar.Text(append(w.digits[:0], s...))) }

func (w *Rewriter) bulk(v scalar.Value) {
	text := v.Bytes(&w.digits)
	w.header('$', len(text))
	_, _ = w.out.Write(text)
	_, w.err = w.out.WriteString("\r\n") // a bufio.Writer repeats its first error
}

func (w *Rewriter) header(kind byte, n int) {
	_, _ = w.out.Write(append(strconv.AppendInt(append(w.lengthDigits[:0], kind), int64(n), 10), '\r', '\n'))
}

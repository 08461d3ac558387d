package sandbox

import (
	"iter"
	"math"
	"sort"

	lua "github.com/yuin/gopher-lua"
)

// firstHashed is the least index that a table keeps in a hash table. gopher-lua keeps those below
// in an array, with no gaps left out. By its own limit, seen[50000000] = true would take 800 MB.
const firstHashed = 1 << 14

func init() { lua.MaxArrayIndex = firstHashed } //nolint:gochecknoinits // gopher-lua has no other way to be told

// NewTable returns a table with room for some items and some fields.
func NewTable(items, fields int) *lua.LTable {
	return (*lua.LState)(nil).CreateTable(min(items, firstHashed), fields)
}

// Item returns table[i], with no regard to metamethods.
func Item(table *lua.LTable, i int) lua.LValue {
	if 0 < i && i < firstHashed {
		return table.RawGetInt(i)
	}
	return table.RawGetH(lua.LNumber(i))
}

// Store sets table[key], with no regard to metamethods.
func Store(table *lua.LTable, key, value lua.LValue) {
	if n, isNumber := key.(lua.LNumber); isNumber && math.IsNaN(float64(n)) {
		panic(&Error{Value: lua.LString("table index is NaN")})
	} else if key == lua.LNil {
		panic(&Error{Value: lua.LString("table index is nil")})
	}
	table.RawSet(key, value)
}

// Len returns a *border* of a table: an index with an item, or 0, that has none after it. A table
// with gaps has several, and Lua may give any. Like Lua, we prefer the last unless it is far out.
func Len(table *lua.LTable) int {
	const near = 8
	has := func(i int) bool { return Item(table, i) != lua.LNil }
	low := trim(table)
	switch {
	case low > near && !has(low-1) && !has(low-2) && !has(low/2):
		low = 0
	case low < firstHashed-1:
		return low
	}
	step := 1
	for has(low+step) && step < math.MaxInt32 {
		low, step = low+step, step*2
	}
	return low + sort.Search(step, func(i int) bool { return !has(low + i + 1) })
}

// trim drops the nils at the end of a table's array, and returns its length. gopher-lua would pass
// over them each time, so emptying a stack would take quadratic time.
func trim(table *lua.LTable) int {
	const fromTheEnd = 0
	length := table.Len()
	if length > 0 {
		last := table.Remove(fromTheEnd)
		for last == lua.LNil {
			last = table.Remove(fromTheEnd)
		}
		table.RawSetInt(length, last)
	}
	return length
}

// after returns the key and value that follow a key. gopher-lua would miss the first field if the
// array has been trimmed to before that key.
func after(table *lua.LTable, key lua.LValue) (next, value lua.LValue) {
	if next, value = table.Next(key); !isInArray(key) || isInArray(next) {
		return next, value
	}
	if length := table.Len(); length > 0 {
		return table.Next(lua.LNumber(length))
	}
	return table.Next(lua.LNil)
}

func isInArray(key lua.LValue) bool {
	n, _ := key.(lua.LNumber)
	return 1 <= n && n < firstHashed && n == lua.LNumber(int(n))
}

// Pairs yields a table's keys and values: the items in order, and then the rest as they were added.
func (m *Machine) Pairs(table *lua.LTable) iter.Seq2[lua.LValue, lua.LValue] {
	return func(yield func(key, value lua.LValue) bool) {
		contents := Contents(table)
		for key, value := contents.Next(lua.LNil); key != lua.LNil && yield(key, value); key, value = after(contents, key) {
			m.Spend(4)
		}
	}
}

func (m *Machine) tableLibrary() Library {
	return m.Functions(map[string]Builtin{
		"concat": concatItems, "insert": insert, "remove": remove, "sort": sortItems,
		"maxn": maxn, "foreach": foreach, "foreachi": foreachi,
		"getn": func(c Call) int { return c.ReturnInt(Len(c.Table(1))) },
		"setn": func(c Call) int { panic(c.Failure("'setn' is obsolete")) },
	})
}

func concatItems(c Call) int {
	separator, table, joined := c.TextOr(2, ""), c.Table(1), c.M.Buffer()
	for i, last := c.IntOr(3, 1), c.IntOr(4, Len(table)); i <= last; i++ {
		item := Item(table, i)
		text, ok := ToString(item)
		if !ok {
			panic(c.Failure("invalid value (%s) at index %d in table for 'concat'", item.Type(), i))
		}
		joined.Add(text)
		if i < last {
			joined.Add(separator)
		}
	}
	return c.Return(joined.Value())
}

func insert(c Call) int {
	table := c.writable(1)
	end := Len(table) + 1
	at := end
	switch c.GetTop() {
	case 2:
	case 3:
		if at = c.Int(2); at < -firstHashed { // every index from there up is visited
			panic(c.Failure("bad argument #2 to 'insert' (position out of bounds)"))
		}
	default:
		panic(c.Failure("wrong number of arguments to 'insert'"))
	}
	for i := end; i > at; i-- {
		c.M.Spend(1)
		table.RawSetInt(i, Item(table, i-1))
	}
	table.RawSetInt(at, c.Get(-1))
	return 0
}

func remove(c Call) int {
	table := c.writable(1)
	last := Len(table)
	at := c.IntOr(2, last)
	if at < 1 || at > last {
		return 0
	}
	removed := Item(table, at)
	for i := at; i < last; i++ {
		c.M.Spend(1)
		table.RawSetInt(i, Item(table, i+1))
	}
	table.RawSetInt(last, lua.LNil)
	return c.Return(removed)
}

func maxn(c Call) int {
	most := lua.LNumber(0)
	for key := range c.M.Pairs(c.Table(1)) {
		if n, isNumber := key.(lua.LNumber); isNumber {
			most = max(most, n)
		}
	}
	return c.Return(most)
}

func foreach(c Call) int {
	table, f := c.Table(1), c.function(2)
	for key, value := range c.M.Pairs(table) {
		if result := c.apply(f, key, value); result != lua.LNil {
			return c.Return(result)
		}
	}
	return 0
}

func foreachi(c Call) int {
	table, f := c.Table(1), c.function(2)
	for i := range Len(table) {
		if result := c.apply(f, c.M.Int(i+1), Item(table, i+1)); result != lua.LNil {
			return c.Return(result)
		}
	}
	return 0
}

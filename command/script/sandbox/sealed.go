package sandbox

import (
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"
)

// A Library is the contents of a table that has yet to be made.
type Library map[string]lua.LValue

// Functions returns a Library of Builtins.
func (m *Machine) Functions(builtins map[string]Builtin) Library {
	library := Library{}
	for name, f := range builtins {
		library[name] = m.Function(f)
	}
	return library
}

// With returns a Library with the contents of both.
func (l Library) With(more Library) Library {
	both := Library{}
	maps.Copy(both, l)
	maps.Copy(both, more)
	return both
}

// Table returns an ordinary table.
func (l Library) Table() *lua.LTable {
	table := NewTable(0, len(l))
	for _, name := range slices.Sorted(maps.Keys(l)) {
		table.RawSetString(name, l[name])
	}
	return table
}

// A seal makes a table read-only. gopher-lua has no such thing, so a *sealed* table is an empty one
// whose metatable reads from another, and refuses to write. The seal hangs from that metatable, for
// the built-in functions that pass metatables by.
//
//	sealed table ──> metatable ──> seal
//	                   __index ──> contents
type seal struct {
	contents *lua.LTable
	meta     lua.LValue // what getmetatable shows
}

func sealOf(table *lua.LTable) *seal {
	if meta, has := table.Metatable.(*lua.LTable); has {
		if holder, sealed := meta.Metatable.(*lua.LUserData); sealed {
			return holder.Value.(*seal)
		}
	}
	return nil
}

// Seal returns a read-only table.
func (m *Machine) Seal(library Library) *lua.LTable {
	contents, sealed := library.Table(), NewTable(0, 0)
	meta := Library{"__index": contents, "__newindex": m.Function(refuseChange)}.Table()
	meta.Metatable, sealed.Metatable = &lua.LUserData{Value: &seal{contents, lua.LNil}}, meta
	return sealed
}

// SealStrict is Seal for a table in which it is an error to read what is not there. But first it
// asks lookUp, if there is one, which returns nil for a name that it does not know.
func (m *Machine) SealStrict(library Library, lookUp func(name string) lua.LValue) *lua.LTable {
	sealed := m.Seal(library)
	meta := Library{"__index": m.Function(func(c Call) int {
		name := c.Text(2)
		if lookUp != nil {
			if value := lookUp(name); value != nil {
				return c.Return(value)
			}
		}
		panic(c.noSuchGlobal(name))
	})}
	s := sealOf(sealed)
	s.contents.Metatable, s.meta = meta.Table(), m.Seal(meta)
	return sealed
}

// Globals returns Lua's own globals, and some more, as SealStrict does.
func (m *Machine) Globals(more Library, lookUp func(name string) lua.LValue) *lua.LTable {
	globals := m.SealStrict(m.library.With(more), lookUp)
	Contents(globals).RawSetString("_G", globals)
	return globals
}

func (c Call) noSuchGlobal(name string) *Error {
	return c.Failure("Script attempted to access nonexistent global variable '%s'", name)
}

const readOnly = "Attempt to modify a readonly table"

func refuseChange(c Call) int { panic(c.Failure(readOnly)) }

// Contents returns the table to read in place of one that may be sealed. It must not be given to a script.
func Contents(table *lua.LTable) *lua.LTable {
	if s := sealOf(table); s != nil {
		return s.contents
	}
	return table
}

// writable reads a table that is to be changed.
func (c Call) writable(i int) *lua.LTable {
	table := c.Table(i)
	if sealOf(table) != nil {
		panic(&Error{Value: lua.LString(readOnly)})
	}
	return table
}

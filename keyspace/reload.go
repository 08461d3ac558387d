package keyspace

import (
	"bytes"
	"fmt"
)

// Chains is dict.Chains for the dict that Shape describes.
func (db *DB) Chains() [2][]int { return db.keys.fullest().Chains() }

// A Carry says what Reload does with the keys that were there.
type Carry int

// The ways to carry keys over.
const (
	CarryNone   Carry = iota
	CarryAll          // and fail if one has been loaded too
	CarryOthers       // than those that have been loaded
)

// Reload empties all the databases, and calls load to fill them. The old keys are kept aside
// meanwhile, and if load fails, they are put back. So it needs room for both.
//
// No key expires during load, and nothing that it does is an edit, has an effect or is announced.
// Afterwards each database is announced as flushed.
func (ks *Keyspace) Reload(carry Carry, load func() error) error {
	before := *ks
	ks.OnChange, ks.OnEvent, ks.Effects.Wanted, ks.Replaying = nil, nil, false, true
	old := map[*DB]*DB{}
	for _, db := range ks.dbs {
		old[db], db.contents = &DB{ks: ks, id: db.id, contents: db.contents}, ks.newContents()
	}
	ks.moves++

	err := load()
	for db, aside := range old {
		if err == nil && carry == CarryAll {
			err = aside.sharesNoKeyWith(db)
		}
	}
	for _, db := range ks.dbs {
		aside := old[db]
		if aside == nil { // it is new
			aside = &DB{ks: ks, id: db.id, contents: ks.newContents()}
		}
		if err != nil {
			db.contents, aside.contents = aside.contents, db.contents
		} else if carry != CarryNone {
			aside.moveMissingTo(db)
		}
		ks.freeContents(&aside.contents)
	}
	ks.moves++
	ks.OnChange, ks.OnEvent, ks.Effects.Wanted, ks.Replaying = before.OnChange, before.OnEvent, before.Effects.Wanted, false
	ks.edits, ks.Stats = before.edits, before.Stats
	for _, db := range ks.dbs {
		if err == nil && ks.OnChange != nil {
			ks.OnChange(db, nil, "flushdb")
		}
	}
	return err
}

func (db *DB) sharesNoKeyWith(other *DB) error {
	for k := range db.All() {
		if _, found := other.Peek(k.Name()); found {
			return fmt.Errorf("the key %.100q is there already", k.Name())
		}
	}
	return nil
}

func (db *DB) moveMissingTo(other *DB) {
	var names [][]byte
	for k := range db.All() {
		if _, found := other.Peek(k.Name()); !found {
			names = append(names, bytes.Clone(k.Name()))
		}
	}
	for _, name := range names {
		k, _ := db.Peek(name)
		db.Move(k, other, name)
	}
}

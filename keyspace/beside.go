package keyspace

// Beside returns empty databases in the same memory, to be filled while these are still in use. No key
// expires there, and nobody hears of changes. In the end it must be given to Discard.
func (ks *Keyspace) Beside() *Keyspace {
	return &Keyspace{Values: ks.Values, Evictor: ks.Evictor, Replaying: true, count: ks.count, slots: ks.slots, now: ks.now, hashPlaced: ks.hashPlaced}
}

// TakeOver moves the keys from beside, and leaves those that were here as garbage. It has no effects.
func (ks *Keyspace) TakeOver(beside *Keyspace) {
	for _, db := range beside.dbs {
		ks.DB(db.id)
	}
	for _, db := range ks.dbs {
		other, _ := beside.DB(db.id)
		db.contents, other.contents = other.contents, db.contents
		ks.Stats.Changes += int64(db.Len() + other.Len())
	}
	ks.Discard(beside)
	ks.moves++
	for _, db := range ks.dbs {
		if ks.OnChange != nil {
			ks.OnChange(db, nil, "flushdb")
		}
	}
}

// Discard leaves what is beside as garbage.
func (ks *Keyspace) Discard(beside *Keyspace) {
	for _, db := range beside.dbs {
		ks.putOff(garbage{keys: &db.contents}, db.Len())
	}
	beside.dbs = nil
	beside.moves++
}

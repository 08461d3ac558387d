package command

import (
	"errors"
	"math"

	"github.com/redglass/redglass/keyspace"
)

func databaseCommands() Family {
	return Family{Group: "server", Categories: CatKeyspace, Specs: []*Spec{
		{Name: "select", Arity: 2, Flags: Loading | Stale | Fast, Group: "connection", Categories: CatConnection, Run: selectDB,
			Syntax: "index", Summary: "Change this connection's database."},
		{Name: "dbsize", Arity: 1, Flags: ReadOnly | Fast, Run: dbsize,
			Summary: "Count the keys."},
		{Name: "flushdb", Arity: -1, Flags: Write, Categories: CatDangerous, Run: with(flush, false),
			Syntax: "[ASYNC|SYNC]", Summary: "Remove every key of this database."},
		{Name: "flushall", Arity: -1, Flags: Write, Categories: CatDangerous, Run: with(flush, true),
			Syntax: "[ASYNC|SYNC]", Summary: "Remove every key of every database."},
		{Name: "swapdb", Arity: 3, Flags: Write | Fast, Categories: CatDangerous, Run: swapdb,
			Syntax: "index1 index2", Summary: "Exchange the keys of two databases."},
	}}
}

// ErrNoSuchDB is the error for a database beyond the setting "databases".
const ErrNoSuchDB Error = "ERR DB index is out of range"

func parseDBIndex(arg []byte) (int, error) { return parseBetween(arg, math.MinInt32, math.MaxInt32) }

func errInCluster(what string) error { return Errorf("%s is not allowed in cluster mode", what) }

func (c *Call) parseDB(arg []byte) (*keyspace.DB, error) {
	id, err := parseDBIndex(arg)
	if err != nil {
		return nil, err
	}
	db, found := c.Keyspace.DB(id)
	if !found {
		return nil, ErrNoSuchDB
	}
	return db, nil
}

func selectDB(c *Call) error {
	db, err := c.parseDB(c.Args[1])
	if c.InCluster && errors.Is(err, ErrNoSuchDB) {
		return errInCluster("SELECT")
	}
	if err == nil {
		c.DB = db
		c.Reply.OK()
	}
	return err
}

func dbsize(c *Call) error {
	c.Reply.Int(c.DB.Len())
	return nil
}

func flush(c *Call, all bool) error {
	opts := Options(c.Args[1:])
	lazily := !opts.Take("sync", 0) && (opts.Take("async", 0) || c.Keyspace.Lazy.UserFlush)
	if opts.More() {
		return ErrSyntax
	}
	awaited := !lazily && c.MayWait && c.OnFlush != nil
	for _, db := range c.Keyspace.DBs() {
		if all || db == c.DB {
			db.Flush(lazily || awaited)
		}
	}
	if effects := &c.Keyspace.Effects; !c.changed() && effects.WantedBy(keyspace.ToReplicas) {
		effects.Confine(keyspace.ToReplicas, c.recordRequest) // a writable one may have keys of its own
	}
	c.flushed(all, awaited)
	return nil
}

// FlushAll is for a command that empties the server on its way, and has a reply of its own.
func (c *Call) FlushAll() {
	for _, db := range c.Keyspace.DBs() {
		db.Flush(true)
	}
	c.Effect("FLUSHALL", []byte("ASYNC"))
	c.OnFlush(true, false)
}

func (c *Call) flushed(all, awaited bool) {
	if c.OnFlush != nil {
		c.OnFlush(all, awaited)
	}
	c.Reply.OK()
}

func swapdb(c *Call) error {
	if c.InCluster {
		return errInCluster("SWAPDB")
	}
	first, err := parseDBIndex(c.Args[1])
	if err != nil {
		return Error("ERR invalid first DB index")
	}
	second, err := parseDBIndex(c.Args[2])
	if err != nil {
		return Error("ERR invalid second DB index")
	}
	a, aFound := c.Keyspace.DB(first)
	b, bFound := c.Keyspace.DB(second)
	if !aFound || !bFound {
		return ErrNoSuchDB
	}
	if a != b {
		c.Keyspace.Swap(a, b)
	}
	c.flushed(false, false)
	return nil
}

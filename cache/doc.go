// Package cache reads and writes a database through Redglass or Redis, and keeps the two in step.
//
//	products, err := cache.New(client, "products", loadProduct, cache.Options{})
//	...
//	p, err := products.Get(ctx, "101")
//	...
//	err = products.Write(ctx, "101", func(ctx context.Context) error { return setPrice(ctx, "101", 899) })
//
// A *load* reads a row from the database, and a *fill* stores it in the cache. A value is *stale* when the database
// has a newer one. A [Strategy] says when to fill and when to remove; the default, [Leases], is the one to use unless
// you have measured a reason for another. The defences in [Options] work with them all.
//
// Read cache.go, then any strategy's file. Strategies are made of the steps in store.go, load.go, remove.go and settle.go.
//
// # What is stored
//
// Key 101 of the cache "products" is the string {products:101}, which holds an *entry*:
//
//	={"price":899}   a value, encoded
//	-                an absence: the database has no such row
//	?7GQ4…           a lease: the holder of this token is loading the row
//
// Beside it there may be {products:101}:writers, :lock, :stamp and :fresh, each for a short time. The braces put them
// all in one cluster slot, and as only an entry's name ends in one, no key of yours can collide with them.
//
// Whatever a process holds there (a lease, a lock, its place among the writers) lasts for Options.Hold, and is renewed
// while it works. So a slow holder keeps it, and a dead one loses it.
//
// # When the cache fails
//
// The database is the truth, so reads and writes go on without the cache, and such loads are limited. A removal that
// fails becomes a *debt*: it is tried again until it succeeds, and meanwhile this process does not read that key from
// the cache. When a reply does not come in time, it reads no key from the cache until the server answers again.
package cache

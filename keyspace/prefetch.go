package keyspace

import "github.com/redglass/redglass/dict"

// A Prefetcher brings many keys into the CPU's cache at once. It neither expires
// nor touches them. The zero value is ready to use.
type Prefetcher struct{ dict.Prefetcher }

// Add starts a lookup. They are numbered from 0.
func (p *Prefetcher) Add(db *DB, name []byte) { p.Prefetcher.Add(db.keys, name) }

// Found returns what lookup i found. It is valid after Run, until a key changes.
func (p *Prefetcher) Found(i int) (Key, bool) {
	e, found := p.Prefetcher.Found(i)
	return Key{e}, found
}

package command

import (
	"bytes"

	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/value"
)

// A Prefetcher brings the data of a batch of requests into the CPU's cache before
// any of them runs. It finds their keys through the command table, so no handler
// knows of it, and a wrong guess costs nothing but time.
type Prefetcher struct {
	keys   keyspace.Prefetcher
	values *value.Prefetcher
	uses   []use

	// A pipeline often works on one key, which need be fetched only once.
	lastDB   *keyspace.DB
	lastName []byte
	lookups  int
}

// A use is one key of one request.
type use struct {
	lookup int
	hint   Hint // nil but for the request's first key
	args   [][]byte
}

// maxKeys bounds the lookups of one batch. Many more would push the first out of
// the cache before they were used.
const maxKeys = 1024

// NewPrefetcher returns a Prefetcher for the values of a Store.
func NewPrefetcher(values *value.Store) *Prefetcher {
	return &Prefetcher{values: values.NewPrefetcher()}
}

// Add adds a request that Lookup accepted. No data may change until after Run.
func (p *Prefetcher) Add(db *keyspace.DB, spec *Spec, args [][]byte) {
	hint := spec.Hint
	for k := range spec.Keys {
		first, last := spec.Keys[k].positions(args)
		for i := first; i <= last && len(p.uses) < maxKeys; i += spec.Keys[k].Step {
			if db != p.lastDB || !bytes.Equal(args[i], p.lastName) {
				p.keys.Add(db, args[i])
				p.lastDB, p.lastName = db, args[i]
				p.lookups++
			} else if hint == nil {
				continue
			}
			p.uses = append(p.uses, use{})
			u := &p.uses[len(p.uses)-1]
			u.lookup, u.hint, u.args, hint = p.lookups-1, hint, args, nil
		}
	}
}

// Run fetches the keys and then their values, and forgets the requests.
func (p *Prefetcher) Run() {
	p.keys.Run()
	for i := range p.uses {
		if k, found := p.keys.Found(p.uses[i].lookup); found {
			p.values.Add(k.Object(), i)
		}
	}
	p.values.Run(func(i int, in value.Collection) {
		if u := &p.uses[i]; u.hint != nil {
			u.hint(p.values, in, u.args)
		}
	})
	p.keys.Reset()
	p.uses, p.lastDB, p.lookups = p.uses[:0], nil, 0
}

// hintMembers is the Hint of a command whose arguments after the key are
// members, or with a step of 2, members and their values.
func hintMembers(step int) Hint {
	return func(p *value.Prefetcher, in value.Collection, args [][]byte) {
		for i := 2; i < len(args); i += step {
			p.Member(in, args[i])
		}
	}
}

// hintZSet makes a Hint that is followed only if the key holds a sorted set.
func hintZSet(hint func(p *value.Prefetcher, z value.ZSet, args [][]byte)) Hint {
	return func(p *value.Prefetcher, in value.Collection, args [][]byte) {
		if in.Type() == value.TypeZSet {
			hint(p, value.ZSet{Collection: in}, args)
		}
	}
}

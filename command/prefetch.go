package command

import (
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/value"
)

// A Prefetcher brings the data of a batch of requests into the CPU's cache before
// any of them runs. It finds their keys through the command table, so no handler
// knows of it, and a wrong guess costs nothing but time.
type Prefetcher struct {
	keys   keyspace.Prefetcher
	owners []owner // one for each of keys' lookups
	values *value.Prefetcher
}

// An owner is the request that a key is in.
type owner struct {
	hint Hint // nil but for the request's first key
	args [][]byte
}

// maxKeys bounds the lookups of one batch. Many more would push the first out of
// the cache before they were used.
const maxKeys = 1024

// NewPrefetcher returns a Prefetcher for the values of a Store.
func NewPrefetcher(values *value.Store) *Prefetcher {
	return &Prefetcher{values: values.NewPrefetcher()}
}

// Add adds a request that Lookup accepted.
func (p *Prefetcher) Add(db *keyspace.DB, spec *Spec, args [][]byte) {
	hint := spec.Hint
	for k := range spec.Keys {
		first, last := spec.Keys[k].positions(args)
		for i := first; i <= last && len(p.owners) < maxKeys; i += spec.Keys[k].Step {
			p.keys.Add(db, args[i])
			p.owners = append(p.owners, owner{hint, args})
			hint = nil
		}
	}
}

// Run fetches the keys and then their values, and forgets the requests.
func (p *Prefetcher) Run() {
	p.keys.Run()
	for i := range p.owners {
		if k, found := p.keys.Found(i); found {
			p.values.Add(k.Object(), i)
		}
	}
	p.values.Run(func(i int, in value.Collection) {
		if o := &p.owners[i]; o.hint != nil {
			o.hint(p.values, in, o.args)
		}
	})
	p.keys.Reset()
	p.owners = p.owners[:0]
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

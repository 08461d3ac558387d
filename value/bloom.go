package value

import (
	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/bloom"
)

// Bloom opens a Bloom filter.
func (s *Store) Bloom(o Object) bloom.Filter { return bloom.At(s.Mem, &o.root().ref) }

// AdoptBloom returns a draft of a filter that package bloom has allocated.
func (s *Store) AdoptBloom(ref arena.Ref) Object { return s.draftRoot(TypeBloom, Layers, ref) }

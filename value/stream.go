package value

import "github.com/redglass/redglass/arena"

// streams is what a Store knows of its streams.
type streams struct{}

func (s *Store) cloneStream(Object) Object                  { panic("no streams") }
func (s *Store) freeStream(Object)                          {}
func (s *Store) streamSize(Object, int) int                 { return 0 }
func (s *Store) streamIsSlowToFree(Object) bool             { return false }
func (s *Store) freeSomeOfStream(Object, int) int           { return 0 }
func (s *Store) defragStream(Object, *arena.Mover, int) int { return 0 }
func (p *Prefetcher) addStream(Object)                      {}

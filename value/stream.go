package value

import (
	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/stream"
)

// streams is what a Store knows of its streams. The body of a stream's Object is its Header.
type streams struct {
	env   *stream.Env
	draft Object
}

// Stream opens a stream. It has only one encoding, so there is nothing to hide.
func (s *Store) Stream(o Object) stream.Stream {
	return s.streams.env.At(arena.View[stream.Header](o[headerSize:]))
}

// NewStream returns a draft of an empty stream.
func (s *Store) NewStream() Object { return s.draftStream(stream.Header{}) }

func (s *Store) draftStream(h stream.Header) Object {
	if s.streams.env == nil {
		s.streams = streams{stream.NewEnv(s.Mem), make(Object, headerSize+arena.SizeOf[stream.Header]())}
	}
	o := s.streams.draft
	*arena.View[header](o) = header{tag: newTag(TypeStream, Blocks)}
	*s.Stream(o).Header = h
	return o
}

// StreamLimits are the Limits that are about streams.
func (s *Store) StreamLimits() stream.Limits {
	return stream.Limits{Entries: s.Limits.StreamNodeEntries, Bytes: s.Limits.StreamNodeBytes}
}

func (s *Store) cloneStream(o Object) Object { return s.draftStream(s.Stream(o).Clone()) }

func (s *Store) freeStream(o Object) { s.Stream(o).Clear() }

// streamSize needs no samples, since a stream keeps count.
func (s *Store) streamSize(o Object, _ int) int { return s.Stream(o).Size() }

// streamIsSlowToFree does not count the groups, which are the garbage collector's to free.
func (s *Store) streamIsSlowToFree(o Object) bool {
	const fewBlocks = 64
	return s.Stream(o).BlockCount() > fewBlocks
}

func (s *Store) freeSomeOfStream(o Object, _ int) (next int) {
	s.Stream(o).ClearSome()
	return s.Stream(o).BlockCount()
}

// defragStream only counts its steps: an ID is too wide for a cursor, so the stream keeps the place.
func (s *Store) defragStream(o Object, m *arena.Mover, cursor int) (next int) {
	if s.Stream(o).Defrag(m, cursor == 0) {
		return cursor + 1
	}
	return 0
}

func (p *Prefetcher) addStream(o Object) { p.putOff = append(p.putOff, p.store.Stream(o).Tail()) }

package stream

import "github.com/redglass/redglass/arena"

// A Trim says how much of a stream's old end is to go.
//
// Whole blocks go first, and each costs one free, whatever it holds. An *approximate* trim stops
// there, and so may leave nearly a block too much. An exact one goes on to make tombstones in the
// first block that stays, which frees nothing. To a length of 4, with blocks of 3:
//
//	before        [1 2 3] [4 5 6] [7 8]
//	approximate           [4 5 6] [7 8]
//	exact                 [† 5 6] [7 8]
type Trim struct {
	ByID   bool
	MinID  ID  // with ByID: the lowest that is to stay
	MaxLen int // without

	Approximate bool
	Limit       int // with Approximate, and unless 0: the most entries that may go
}

// Trim removes entries, and returns how many.
func (s Stream) Trim(t Trim) int {
	before := s.length
	for s.tail != arena.Nil && (t.ByID || s.length > t.MaxLen) {
		b := s.firstBlock()
		lenWithout := s.length - int(b.live)
		if t.Limit > 0 && before-lenWithout > t.Limit {
			break
		}
		if goesWhole := t.ByID && b.lastID().Less(t.MinID) || !t.ByID && lenWithout >= t.MaxLen; goesWhole {
			s.removeBlock(b)
			continue
		}
		if !t.Approximate {
			s.trimWithin(b, t)
		}
		break
	}
	return before - s.length
}

// trimWithin may leave a block of nothing but tombstones. As in Redis, that stays until the next trim.
func (s Stream) trimWithin(b Block, t Trim) {
	for b.live > 0 && (t.ByID && b.id(int(b.head)).Less(t.MinID) || !t.ByID && s.length > t.MaxLen) {
		s.bury(b, int(b.head))
	}
}

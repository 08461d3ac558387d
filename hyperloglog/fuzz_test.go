package hyperloglog

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// modelOf reads runs in the plainest way, and says how many registers they cover.
func modelOf(runs []byte) (m *model, covered int) {
	m = new(model)
	for i := 0; i < len(runs); i++ {
		switch b := int(runs[i]); {
		case b >= 0x80:
			for range b%4 + 1 {
				m[covered%Registers], covered = uint8(b/4%32+1), covered+1
			}
		case b < 0x40:
			covered += b + 1
		case i+1 == len(runs):
			return m, 2 * Registers
		default:
			covered, i = covered+(b-0x40)<<8+int(runs[i+1])+1, i+1
		}
	}
	return m, covered
}

// FuzzSparse takes the bytes for the first runs of a Sketch, as SET can give them, and adds zeros for the rest.
// They are refused if they cover too much, and otherwise behave as plain registers do, however oddly they are cut.
func FuzzSparse(f *testing.F) {
	f.Add([]byte("\x71\xa6\x84"), []byte("abc"), uint8(200))
	f.Add([]byte("\x00\x00\x40\x00\x80\x80\x83\xff\x3f\x01\x80\x80\x80\x02"), []byte("\x00\x01\x02\x03\x05\x4f"), uint8(33))
	f.Add([]byte("\x7f\xff\x80"), []byte("a"), uint8(0))
	f.Add([]byte("\x7f"), []byte("a"), uint8(0))
	f.Fuzz(func(t *testing.T, runs, raises []byte, maxSparse uint8) {
		m, covered := modelOf(runs)
		s := slices.Concat(New(nil)[:headerLen], runs)
		if covered < Registers {
			s = run{length: Registers - covered}.append(s)
		}
		s.MarkStale()
		var u Union
		if err := u.Add(s); covered > Registers {
			_, countErr := s.Count()
			_, denseErr := s.ToDense()
			require.Equal(t, []error{ErrCorrupt, ErrCorrupt, ErrCorrupt}, []error{err, countErr, denseErr})
			s, _, _ = s.Add(raises, int(maxSparse))
			require.True(t, s.Valid())
			return
		}
		m.check(t, u.Store(New(nil), int(maxSparse)))

		for i, b := range raises { // among the runs that were given
			index, rank := (covered+Registers-int(b))%Registers, uint8(1+i%34)
			var raised bool
			if s.Sparse() {
				s, raised, _ = s.raiseSparse(firstPlace(), index, rank, int(maxSparse))
			} else {
				raised = s.raiseDense(index, rank)
			}
			require.Equal(t, rank > m[index], raised)
			m[index] = max(m[index], rank)
		}
		m.check(t, s)
	})
}

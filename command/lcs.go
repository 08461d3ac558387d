package command

import (
	"math"
	"math/bits"
	"slices"

	"github.com/redglass/redglass/scalar"
)

type lcsOptions struct {
	length, indexes, withMatchLen bool
	minMatchLen                   int
}

func parseLCSOptions(opts Options) (o lcsOptions, err error) {
	for opts.More() && err == nil {
		switch {
		case opts.Take("len", 0):
			o.length = true
		case opts.Take("idx", 0):
			o.indexes = true
		case opts.Take("withmatchlen", 0):
			o.withMatchLen = true
		case opts.Take("minmatchlen", 1):
			o.minMatchLen, err = ParseInt(opts.Next())
		default:
			err = ErrSyntax
		}
	}
	if err == nil && o.length && o.indexes {
		err = Error("ERR If you want both the length and indexes, please just use IDX.")
	}
	return o, err
}

func lcs(c *Call) error {
	first, firstErr := c.readString(c.Args[1])
	second, secondErr := c.readString(c.Args[2])
	if firstErr != nil || secondErr != nil {
		return Error("ERR The specified keys must contain string values")
	}
	o, err := parseLCSOptions(c.Args[3:])
	if err != nil {
		return err
	}
	a, b := first.Bytes(new(scalar.Digits)), second.Bytes(new(scalar.Digits))
	if (len(a)+1)*(len(b)+1) > c.MaxBulkLen/4 { // Redis's table has four bytes to a cell
		return Error("ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len")
	}

	if err := c.Need(len(a) * (len(b)/8 + 8)); err != nil { // a row is whole words
		return err
	}

	matches, common := appendStretches(make([]stretch, 0, 16), a, b), c.scratch[:0]
	for _, m := range slices.Backward(matches) {
		common = append(common, a[m.inA:m.inA+m.length]...)
	}
	switch {
	case o.length:
		c.Reply.Int(len(common))
	case o.indexes:
		c.Reply.Map(2)
		c.Reply.BulkString("matches")
		c.replyStretches(slices.DeleteFunc(matches, func(m stretch) bool { return m.length < o.minMatchLen }), o.withMatchLen)
		c.Reply.BulkString("len")
		c.Reply.Int(len(common))
	default:
		c.Reply.Bulk(common)
	}
	return nil
}

func (c *Call) replyStretches(matches []stretch, withLength bool) {
	c.Reply.Array(len(matches))
	for _, m := range matches {
		if withLength {
			c.Reply.Array(3)
		} else {
			c.Reply.Array(2)
		}
		for _, start := range []int{m.inA, m.inB} {
			c.Reply.Array(2)
			c.Reply.Int(start)
			c.Reply.Int(start + m.length - 1)
		}
		if withLength {
			c.Reply.Int(m.length)
		}
	}
}

// A stretch is neighbouring bytes that two strings have in common.
type stretch struct{ inA, inB, length int }

// fillSteps returns the usual table of lengths, in which cell (i, j) is that of the answer for a[:i]
// and b[:j]. Along a row a cell is the same as the last or one more, so it is kept as a bit, which
// is 0 for a *step* up. Then one addition works out 64 cells (Crochemore, Iliopoulos, Pinzon and
// Reid, "A fast and practical bit-vector algorithm for the longest common subsequence problem", 2001).
//
//	b      b c a b
//	a      1 1 0 1     the lengths are 0 0 1 1
//	ab     0 1 1 0                     1 1 1 2
//
// Each row has so many words. The first is that of the empty string.
func fillSteps(room []uint64, a, b []byte) (table []uint64, words int) {
	// After the table there is a row for each different byte of a, which says where b has it. All other bytes share one.
	var rowOf [256]uint16
	kinds := 1
	for _, c := range a {
		if rowOf[c] == 0 {
			rowOf[c] = uint16(kinds)
			kinds++
		}
	}
	words = (len(b) + 63) / 64
	room = append(room, make([]uint64, (len(a)+1+kinds)*words)...)
	table, places := room[:(len(a)+1)*words], room[(len(a)+1)*words:]
	for j, c := range b {
		places[int(rowOf[c])*words+j/64] |= 1 << (j % 64)
	}

	for w := range words {
		table[w] = math.MaxUint64
	}
	for i, c := range a {
		above, row := table[i*words:][:words], table[(i+1)*words:][:words]
		var carry uint64
		for w, equal := range places[int(rowOf[c])*words:][:words] {
			row[w], carry = bits.Add64(above[w], above[w]&equal, carry)
			row[w] |= above[w] &^ equal
		}
	}
	return table, words
}

// appendStretches appends a longest common subsequence, as stretches from the last to the first.
func appendStretches(matches []stretch, a, b []byte) []stretch {
	table, words := fillSteps(make([]uint64, 0, 128), a, b)
	for i, j := len(a), len(b); i > 0 && j > 0; {
		length := 0
		for i > 0 && j > 0 && a[i-1] == b[j-1] {
			i, j, length = i-1, j-1, length+1
		}
		switch {
		case length > 0:
			matches = append(matches, stretch{i, j, length})
		case table[i*words+(j-1)/64]>>((j-1)%64)&1 == 0: // a step, so without b[j-1] the answer would be shorter
			i--
		default:
			j--
		}
	}
	return matches
}

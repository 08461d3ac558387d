package command

import (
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

	matches := commonStretches(a, b)
	var common []byte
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

// commonStretches returns a longest common subsequence, as stretches from the
// last to the first.
func commonStretches(a, b []byte) (matches []stretch) {
	// Cell (i, j) is the length of the answer for a[:i] and b[:j]. The limit on
	// the table's size keeps the shorter string, and so every cell, below 2¹⁶.
	width := len(b) + 1
	table := make([]uint16, (len(a)+1)*width)
	for i := range a {
		above, row := table[i*width:][:width], table[(i+1)*width:][:width]
		for j := range b {
			if a[i] == b[j] {
				row[j+1] = above[j] + 1
			} else {
				row[j+1] = max(above[j+1], row[j])
			}
		}
	}

	for i, j := len(a), len(b); i > 0 && j > 0; {
		length := 0
		for i > 0 && j > 0 && a[i-1] == b[j-1] {
			i, j, length = i-1, j-1, length+1
		}
		switch {
		case length > 0:
			matches = append(matches, stretch{i, j, length})
		case table[(i-1)*width+j] > table[i*width+j-1]:
			i--
		default:
			j--
		}
	}
	return matches
}

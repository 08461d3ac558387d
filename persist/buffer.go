package persist

import (
	"bytes"
	"io"
	"slices"

	"github.com/redglass/redglass/persist/disk"
)

// A rewriteBuffer holds the effects since a rewrite's fork; see rewrite.go.
//
// Redis 6.2 keeps them all in memory, where under heavy writes they can outgrow the data, and
// take the server far past maxmemory. Here only the latest are in memory, and the rest
// *spill* to a file that has no name.
type rewriteBuffer struct {
	dir    disk.Dir
	target string // the AOF

	spill          *disk.Draft // nil until it is needed
	taken, spilled int64       // offsets in it
	latest         []byte
}

const maxLatest = 256 << 10 // bytes

// size is the bytes that have not been taken.
func (b *rewriteBuffer) size() int64 { return b.spilled - b.taken + int64(len(b.latest)) }

func (b *rewriteBuffer) add(effects []byte) (err error) {
	if len(b.latest)+len(effects) <= maxLatest {
		b.latest = append(b.latest, effects...)
		return nil
	}
	if b.spill == nil {
		if b.spill, err = disk.NewDraft(b.dir, b.target); err != nil {
			return err
		}
		b.spill.Unlink()
	}
	for _, part := range [][]byte{b.latest, effects} {
		if _, err := b.spill.WriteAt(part, b.spilled); err != nil {
			return err
		}
		b.spilled += int64(len(part))
	}
	b.latest = b.latest[:0]
	return nil
}

// take empties the buffer, and returns a function that writes what it held. Another goroutine
// may call that, while more is added.
func (b *rewriteBuffer) take() (writeTo func(io.Writer) error) {
	parts := []io.Reader{io.NewSectionReader(b.spill, b.taken, b.spilled-b.taken), bytes.NewReader(slices.Clone(b.latest))}
	b.taken, b.latest = b.spilled, b.latest[:0]
	return func(to io.Writer) error {
		room := make([]byte, maxLatest)
		for _, part := range parts {
			if _, err := io.CopyBuffer(to, part, room); err != nil {
				return err
			}
		}
		return nil
	}
}

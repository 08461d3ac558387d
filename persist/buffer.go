package persist

import (
	"bytes"
	"errors"
	"hash/crc32"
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
	sum            uint32      // the CRC of what lies between those
	latest         []byte
}

const maxLatest = 256 << 10 // bytes

// size is the bytes that have not been taken.
func (b *rewriteBuffer) size() int64 { return b.spilled - b.taken + int64(len(b.latest)) }

func (b *rewriteBuffer) outgrows(usedMemory int) bool {
	const leastLimit = 1 << 30 // bytes
	return b.size() > int64(max(leastLimit, 2*usedMemory))
}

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
		b.spilled, b.sum = b.spilled+int64(len(part)), crc32.Update(b.sum, crc32.IEEETable, part)
	}
	b.latest = b.latest[:0]
	return nil
}

// take empties the buffer, and returns a function that writes what it held. Another goroutine
// may call that, while more is added.
func (b *rewriteBuffer) take() (writeTo func(io.Writer) error) {
	spilled, sum := io.NewSectionReader(b.spill, b.taken, b.spilled-b.taken), b.sum
	latest := bytes.NewReader(slices.Clone(b.latest))
	b.taken, b.sum, b.latest = b.spilled, 0, b.latest[:0]
	return func(to io.Writer) error {
		readBack := crc32.NewIEEE()
		if _, err := io.CopyBuffer(to, io.TeeReader(spilled, readBack), make([]byte, maxLatest)); err != nil {
			return err
		}
		if readBack.Sum32() != sum { // the file is never synced, so nothing else would tell of a write that was lost
			return errors.New("the disk gave back other bytes than were written to the rewrite buffer")
		}
		_, err := latest.WriteTo(to)
		return err
	}
}

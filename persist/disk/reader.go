package disk

import (
	"errors"
	"fmt"
	"io"

	"github.com/redglass/redglass/arena"
)

// A Reader goes through a file of known size. Unlike a bufio.Reader it can show any
// number of bytes in one piece, and it knows how many are left, so a parser can check
// a length before it believes it.
type Reader struct {
	Mem *arena.Arena // unless nil, where what is read will go; see Afford

	src       io.ReaderAt
	stream    io.Reader // in place of src
	buf       []byte
	pos       int   // in buf
	base, end int64 // offsets in the file: of buf, and of the end
}

// readSize, in bytes, is small enough to be still in the CPU's cache when it is parsed.
const readSize = 128 << 10

// NewReader reads src from one offset up to another.
func NewReader(src io.ReaderAt, start, end int64) *Reader {
	return &Reader{src: src, base: start, end: end}
}

// NewStreamReader reads what is still arriving. If its size is not known, which is -1, then there always
// seem to be 4 GiB left.
func NewStreamReader(src io.Reader, size int64) *Reader { return &Reader{stream: src, end: size} }

// Reset makes r read bytes that are in memory.
func (r *Reader) Reset(b []byte) { *r = Reader{buf: b, end: int64(len(b))} }

// Offset is the place in the file of the next byte.
func (r *Reader) Offset() int64 { return r.base + int64(r.pos) }

// Left is the number of bytes from there to the end.
func (r *Reader) Left() int64 {
	if r.end < 0 {
		return 1 << 32
	}
	return r.end - r.Offset()
}

// Buffered returns the next bytes, as many as have been read. They are valid until Fill.
func (r *Reader) Buffered() []byte { return r.buf[r.pos:] }

// Skip passes over bytes that are buffered.
func (r *Reader) Skip(n int) { r.pos += n }

// Since returns the bytes from an offset to here. There must have been no Fill since.
func (r *Reader) Since(offset int64) []byte { return r.buf[offset-r.base : r.pos] }

// Fill reads on until n bytes are buffered, which must be more than are now, and no more
// than are Left.
func (r *Reader) Fill(n int) error {
	if err := r.Afford(2 * n); err != nil { // here, and where it goes
		return err
	}
	if r.stream != nil {
		return r.fillFromStream(n)
	}
	kept, size := r.Buffered(), int(min(int64(max(n, readSize)), r.Left()))
	r.base, r.pos = r.Offset(), 0
	if size > cap(r.buf) || size == readSize && cap(r.buf) > 64*readSize { // a huge one is not kept
		r.buf = make([]byte, size)
	}
	r.buf = r.buf[:copy(r.buf[:size], kept)]
	if err := ReadFull(r.src, r.buf[len(kept):size], r.base+int64(len(kept))); err != nil {
		return err
	}
	r.buf = r.buf[:size]
	return nil
}

// Afford returns a Fault unless there is memory for so many more bytes.
func (r *Reader) Afford(bytes int) error {
	if r.Mem != nil {
		if err := r.Mem.Afford(bytes); err != nil {
			return &Fault{Kind: NoMemory, Offset: r.Offset(), Problem: err.Error()}
		}
	}
	return nil
}

// fillFromStream waits for no more than it must, and always offers the stream ample room.
func (r *Reader) fillFromStream(n int) error {
	kept := r.Buffered()
	r.base, r.pos = r.Offset(), 0
	if n+readSize/2 > cap(r.buf) {
		r.buf = make([]byte, n+readSize)
	}
	room := r.buf[copy(r.buf[:cap(r.buf)], kept):min(cap(r.buf), n+readSize)]
	got, err := io.ReadAtLeast(r.stream, room, n-len(kept))
	r.buf = r.buf[:len(kept)+got]
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// ReadFull reads bytes that the file should have. Its error is never io.EOF, or a file
// that has shrunk would pass for one that has been read to its end.
func ReadFull(src io.ReaderAt, b []byte, offset int64) error {
	got, err := src.ReadAt(b, offset)
	if got == len(b) {
		return nil
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return fmt.Errorf("reading at offset %d: %w", offset+int64(got), err)
}

// A Fault is something in a file that stops it from being loaded.
type Fault struct {
	Kind    FaultKind
	Offset  int64 // of the record in which it lies
	Problem string
}

// A FaultKind says what can be done about a Fault.
type FaultKind int

// The kinds.
const (
	Damaged     FaultKind = iota // the bytes are not what was written
	Torn                         // the last write did not finish
	Unsupported                  // the file may well be sound, but we cannot hold its data
	NoSuchDB                     // it may well be sound, but uses a database beyond the setting "databases"
	NoMemory                     // it may well be sound, but does not fit
)

func (f *Fault) Error() string { return fmt.Sprintf("at offset %d: %s", f.Offset, f.Problem) }

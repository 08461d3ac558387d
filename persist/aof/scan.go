package aof

import (
	"bytes"
	"io"

	"github.com/redglass/redglass/persist/disk"
)

// A Command is one that has been read.
type Command struct {
	Args   [][]byte
	Offset int64 // its own, or that of its transaction: the file may be cut there
}

// A Scanner reads the commands of an AOF, some at a time.
//
// # Torn or damaged?
//
// A crash in the middle of a write leaves a file that ends in the middle of a command, or
// of a transaction. On some file systems a power cut leaves zeros in place of the last
// bytes. Either is a *torn* tail: nobody was told that it was saved, and it can go.
//
// Anything else is *damage*, and acknowledged writes may lie beyond it. So may they after
// a length that has been damaged into a huge one, though that looks just like a torn tail.
// The difference is that the file then ends with a whole command.
type Scanner struct {
	src  io.ReaderAt
	in   *disk.Reader // stops before any zeros at the end
	size int64

	batch []Command
	args  [][]byte
}

// NewScanner reads a file of some size from an offset on.
func NewScanner(src io.ReaderAt, offset, size int64) (*Scanner, error) {
	end, block := size, make([]byte, 4<<10)
	for end > offset {
		tail := block[:min(int64(len(block)), end-offset)]
		if n, err := src.ReadAt(tail, end-int64(len(tail))); n < len(tail) {
			return nil, err
		}
		kept := len(bytes.TrimRight(tail, "\x00"))
		if end -= int64(len(tail) - kept); kept > 0 {
			break
		}
	}
	return &Scanner{src: src, in: disk.NewReader(src, offset, end), size: size}, nil
}

// batchSize commands can wait for memory together, as those of clients do.
const batchSize = 32

// Next returns the next commands, which are valid until the next call. A transaction comes
// whole, less its MULTI and EXEC. The error is io.EOF, the disk's, or a *disk.Fault.
func (s *Scanner) Next() ([]Command, error) {
	s.batch, s.args = s.batch[:0], s.args[:0]
	for len(s.batch) < batchSize {
		p, whole := parser{input: s.in.Buffered()}, len(s.batch)
		if s.record(&p) {
			s.in.Skip(p.pos)
			continue
		}
		s.batch = s.batch[:whole]
		switch {
		case whole > 0:
			return s.batch, nil // first, since reading on would move their bytes
		case p.problem != "":
			return nil, &disk.Fault{Kind: disk.Damaged, Offset: s.in.Offset(), Problem: p.problem}
		case int64(p.short) > s.in.Left():
			return nil, s.atEnd()
		}
		// Twice as much, or a long record would be parsed over and over.
		if err := s.in.Fill(int(min(int64(max(p.short, 2*len(p.input))), s.in.Left()))); err != nil {
			return nil, err
		}
		s.args = s.args[:0]
	}
	return s.batch, nil
}

// record adds a command or a transaction to the batch.
func (s *Scanner) record(p *parser) (ok bool) {
	for inTransaction := false; ; {
		start := len(s.args)
		if s.args, ok = p.command(s.args); !ok {
			return false
		}
		switch args := s.args[start:]; {
		case len(args) == 1 && bytes.EqualFold(args[0], []byte("multi")):
			if inTransaction {
				return p.fail("a transaction has no EXEC")
			}
			inTransaction = true
		case len(args) == 1 && bytes.EqualFold(args[0], []byte("exec")):
			return inTransaction || p.fail("an EXEC has no MULTI")
		case len(args) > 0:
			s.batch = append(s.batch, Command{args, s.in.Offset()})
		}
		if !inTransaction {
			return true
		}
	}
}

// atEnd explains why there is no further whole record.
func (s *Scanner) atEnd() error {
	fault := &disk.Fault{Kind: disk.Torn, Offset: s.in.Offset(), Problem: "the file ends in the middle of a command or a transaction"}
	if fault.Offset == s.size {
		return io.EOF
	}
	// Pass over the whole commands of a transaction. They have all been read.
	p, broken := parser{input: s.in.Buffered()}, 0
	for ok := true; ok; _, ok = p.command(s.args[:0]) {
		broken = p.pos
	}
	// All the rest, since the last command may be of any size. It is less than the broken one claims to be.
	tail := make([]byte, s.in.Left()-int64(broken))
	if n, err := s.src.ReadAt(tail, s.in.Offset()+s.in.Left()-int64(len(tail))); n < len(tail) {
		return err
	}
	if endsWithCommand(tail) {
		fault.Kind, fault.Problem = disk.Damaged, "a length reaches past the end of the file, though whole commands follow"
	}
	return fault
}

func endsWithCommand(b []byte) bool {
	const maxTries = 100
	for start, tries := len(b), 0; tries < maxTries; tries++ {
		if start = bytes.LastIndex(b[:start], []byte("\r\n*")); start < 0 {
			break
		}
		p := parser{input: b, pos: start + len("\r\n")}
		if _, ok := p.command(nil); ok && p.pos == len(b) {
			return true
		}
	}
	return false
}

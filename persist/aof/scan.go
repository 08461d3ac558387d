package aof

import (
	"bytes"
	"io"

	"github.com/redglass/redglass/arena"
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
// Anything else is *damage*, and acknowledged writes may lie beyond it. One kind of damage
// looks like a torn tail: a length that has become huge, and so runs past the end of the file.
// But that file still ends with a whole command, and a torn one does not. (Unless the torn value
// holds commands itself. That counts as damage, so that a person decides.)
type Scanner struct {
	in   *disk.Reader // stops before any zeros at the end
	size int64

	batch []Command
	args  [][]byte
}

// NewScanner reads a file of some size from an offset on. It first finds where any zeros at the end begin.
func NewScanner(src io.ReaderAt, offset, size int64) (*Scanner, error) {
	end, block := size, make([]byte, 4<<10)
	for end > offset {
		tail := block[:min(int64(len(block)), end-offset)]
		if err := disk.ReadFull(src, tail, end-int64(len(tail))); err != nil {
			return nil, err
		}
		kept := len(bytes.TrimRight(tail, "\x00"))
		end -= int64(len(tail) - kept)
		if kept > 0 {
			break
		}
	}
	return &Scanner{in: disk.NewReader(src, offset, end), size: size}, nil
}

// LoadInto has Next fail before that arena runs out of memory.
func (s *Scanner) LoadInto(mem *arena.Arena) { s.in.Mem = mem }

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
			return nil, s.atEnd(p.pos)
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

// atEnd explains why there is no further whole record. The parser stopped some bytes on:
// where an argument is cut short, at the start of its content.
func (s *Scanner) atEnd(stopped int) error {
	fault := &disk.Fault{Kind: disk.Torn, Offset: s.in.Offset(), Problem: "the file ends in the middle of a command or a transaction"}
	if fault.Offset == s.size {
		return io.EOF
	}
	if left := int(s.in.Left()); left > len(s.in.Buffered()) {
		if err := s.in.Fill(left); err != nil {
			return err
		}
	}
	if mayEndWithCommand(s.in.Buffered()[stopped:]) {
		fault.Kind, fault.Problem = disk.Damaged, "a length reaches past the end of the file, though whole commands follow"
	}
	return fault
}

// mayEndWithCommand tries each line that could start one, from the last. If they overlap
// so much that this would take more than linear time, it answers yes, which loses nothing.
func mayEndWithCommand(b []byte) bool {
	var args [][]byte
	for start, work := len(b), 0; work <= len(b); work += len(args) {
		if start = bytes.LastIndex(b[:start], []byte("\r\n*")); start < 0 {
			return false
		}
		p, ok := parser{input: b, pos: start + len("\r\n")}, false
		if args, ok = p.command(args[:0]); ok && p.pos == len(b) {
			break
		}
	}
	return true
}

package aof

import "github.com/redglass/redglass/persist/disk"

// A Log is an AOF that is being appended to.
type Log struct {
	File disk.File

	size    int64  // of the file, which ends with a whole command
	pending []byte // what a failed write has yet to add
}

// NewLog appends to a file of the given size.
func NewLog(file disk.File, size int64) *Log { return &Log{File: file, size: size} }

// Size is the size of the file.
func (l *Log) Size() int64 { return l.size }

// Pending is the number of bytes that Append has failed to write.
func (l *Log) Pending() int { return len(l.pending) }

// Append writes whole commands. If it fails it keeps them, to write first at the next
// call: the changes have been made, and later ones will build on them.
func (l *Log) Append(commands []byte) error {
	if l.pending != nil {
		l.pending = append(l.pending, commands...)
		commands = l.pending
	}
	if _, err := l.File.WriteAt(commands, l.size); err != nil {
		if l.pending == nil {
			l.pending = append([]byte{}, commands...)
		}
		_ = l.File.Truncate(l.size) // or else the next write covers the torn part, or start-up cuts it off
		return err
	}
	l.size, l.pending = l.size+int64(len(commands)), nil
	return nil
}

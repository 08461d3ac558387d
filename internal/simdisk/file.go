package simdisk

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"
	"syscall"
	"time"

	"github.com/redglass/redglass/persist/disk"
)

type inode struct {
	name     string // the last that it had
	perm     fs.FileMode
	lockedBy *file

	cached, durable content
	unsynced        []edit
}

func newInode(c content, perm fs.FileMode) *inode {
	return &inode{perm: perm, cached: c.clone(), durable: c.clone()}
}

type content struct {
	data    []byte
	modTime time.Time
}

// An edit writes data at offset, or, if it has no data, truncates to offset.
type edit struct {
	serial int
	time   time.Time
	offset int64
	data   []byte
}

func (e edit) isWrite() bool { return len(e.data) > 0 }

func (c *content) size() int64    { return int64(len(c.data)) }
func (c *content) clone() content { return content{slices.Clone(c.data), c.modTime} }

// pad adds zeros until c has at least size bytes.
func (c *content) pad(size int64) {
	c.data = append(c.data, make([]byte, max(size-c.size(), 0))...)
}

func (c *content) apply(e edit) {
	c.pad(e.offset + int64(len(e.data)))
	if e.isWrite() {
		copy(c.data[e.offset:], e.data)
	} else {
		c.data = c.data[:e.offset]
	}
	c.modTime = e.time
}

// A file is an open inode.
type file struct {
	disk *Disk
	*inode
	writable, closed bool
}

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	if f.closed {
		return 0, failed("read", f.name, fs.ErrClosed)
	}
	return bytes.NewReader(f.cached.data).ReadAt(p, offset)
}

func (f *file) WriteAt(p []byte, offset int64) (int, error) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	err := f.beforeEdit(Write, offset)
	if err != nil {
		partial, _ := errors.AsType[Partial](err)
		p = p[:min(partial.Bytes, len(p))]
	}
	growth := offset + int64(len(p)) - f.cached.size()
	if room := max(f.disk.capacity-f.disk.used(), 0); len(p) > 0 && growth > room {
		p, err = p[:max(int64(len(p))-(growth-room), 0)], failed(Write, f.name, syscall.ENOSPC)
	}
	if len(p) > 0 {
		f.edit(offset, slices.Clone(p))
	}
	return len(p), err
}

func (f *file) Truncate(size int64) error {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	if err := f.beforeEdit(Truncate, size); err != nil {
		return err
	}
	f.edit(size, nil)
	return nil
}

func (f *file) beforeEdit(kind Kind, offset int64) error {
	switch {
	case f.closed:
		return failed(kind, f.name, fs.ErrClosed)
	case !f.writable:
		return failed(kind, f.name, syscall.EBADF)
	case offset < 0:
		return failed(kind, f.name, syscall.EINVAL)
	}
	return f.disk.before(kind, f.name)
}

func (f *file) edit(offset int64, data []byte) {
	f.disk.serial++
	e := edit{f.disk.serial, f.disk.now(), offset, data}
	f.cached.apply(e)
	f.unsynced = append(f.unsynced, e)
}

// Sync fails as it does on Linux, which marks the dirty pages clean: their bytes
// can still be read, but no later Sync saves them.
func (f *file) Sync() error {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	if f.closed {
		return failed(Sync, f.name, fs.ErrClosed)
	}
	covered := f.disk.serial
	if err := f.disk.before(Sync, f.name); err != nil {
		f.unsynced = slices.DeleteFunc(f.unsynced, edit.isWrite)
		return err
	}
	for len(f.unsynced) > 0 && f.unsynced[0].serial <= covered {
		f.durable.apply(f.unsynced[0])
		f.unsynced = f.unsynced[1:]
	}
	return nil
}

func (f *file) Lock() error {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	if f.closed {
		return failed("lock", f.name, fs.ErrClosed)
	}
	if f.lockedBy != nil && f.lockedBy != f {
		return disk.ErrLocked
	}
	f.lockedBy = f
	return nil
}

func (f *file) Close() error {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	if f.closed {
		return failed("close", f.name, fs.ErrClosed)
	}
	f.closed = true
	if f.lockedBy == f {
		f.lockedBy = nil
	}
	f.disk.release(f.inode)
	return nil
}

// Package simdisk is a disk.Dir in memory, for tests that fail an operation, fill
// the disk or cut the power. It is one flat directory.
//
// An inode is a file apart from its name. A file's bytes and the directory's
// names each exist twice: the cached form, which programs see, and the durable
// form, which a power cut leaves. Between the two lies a list of unsynced changes.
// A sync applies the list to the durable form; [Disk.PowerCut] applies only the
// start of it.
//
// A sync covers the changes made before it was called, and not those made while
// the hook holds it up, since fsync promises no more.
package simdisk

import (
	"errors"
	"io/fs"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"testing/fstest"
	"time"

	"github.com/redglass/redglass/persist/disk"
)

// A Disk is a disk.Dir. Any goroutine may use it.
type Disk struct {
	now func() time.Time

	mu       sync.Mutex // guards the inodes and open files too
	hook     func(Op) error
	capacity int64
	serial   int            // of the latest change
	refs     map[*inode]int // how many names and open files keep each inode alive

	cached, durable names
	unsynced        []move
}

type names map[string]*inode

// A move changes the directory. A creation has no from, and a removal no to.
type move struct {
	serial   int
	from, to string
	inode    *inode
}

func (n names) apply(m move) {
	delete(n, m.from)
	if m.to != "" {
		n[m.to] = m.inode
	}
}

// New returns an empty disk of unlimited capacity. now gives files their ModTime.
func New(now func() time.Time) *Disk {
	return &Disk{now: now, capacity: Unlimited, refs: map[*inode]int{}, cached: names{}, durable: names{}}
}

// Unlimited is the capacity of a disk that is never full.
const Unlimited = math.MaxInt64

// Open takes O_RDONLY or O_RDWR, O_CREATE and O_EXCL.
func (d *Disk) Open(name string, flag int, perm fs.FileMode) (disk.File, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if flag&^(os.O_RDWR|os.O_CREATE|os.O_EXCL) != 0 {
		return nil, failed("open", name, errors.ErrUnsupported)
	}
	if d.cached[name] == nil {
		if flag&os.O_CREATE == 0 || !isFlat(name) {
			return nil, failed("open", name, fs.ErrNotExist)
		}
		if err := d.before(Create, name); err != nil {
			return nil, err
		}
	}
	if d.cached[name] == nil { // another goroutine may have made it during the hook
		d.move("", name, newInode(content{modTime: d.now()}, perm))
	} else if flag&os.O_EXCL != 0 {
		return nil, failed("open", name, fs.ErrExist)
	}
	d.refs[d.cached[name]]++
	return &file{disk: d, inode: d.cached[name], writable: flag&os.O_RDWR != 0}, nil
}

// Stat describes a file.
func (d *Disk) Stat(name string) (fs.FileInfo, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	n := d.cached[name]
	if n == nil {
		return nil, failed("stat", name, fs.ErrNotExist)
	}
	return fstest.MapFS{name: {Data: n.cached.data, Mode: n.perm, ModTime: n.cached.modTime}}.Stat(name)
}

// List returns the names, sorted.
func (d *Disk) List() ([]string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Sorted(maps.Keys(d.cached)), nil
}

// Rename renames a file, over any other of that name.
func (d *Disk) Rename(from, to string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.before(Rename, to); err != nil {
		return err
	}
	if d.cached[from] == nil || !isFlat(to) {
		return failed(Rename, from, fs.ErrNotExist)
	}
	d.move(from, to, d.cached[from])
	return nil
}

// Remove removes a name. The file lasts for as long as it is open.
func (d *Disk) Remove(name string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.before(Remove, name); err != nil {
		return err
	}
	if d.cached[name] == nil {
		return failed(Remove, name, fs.ErrNotExist)
	}
	d.move(name, "", d.cached[name])
	return nil
}

// Sync makes the names durable. After a failure it can be tried again.
func (d *Disk) Sync() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	covered := d.serial
	if err := d.before(SyncDir, "."); err != nil {
		return err
	}
	d.syncNames(covered)
	return nil
}

// ReadFile returns a copy of a file's bytes.
func (d *Disk) ReadFile(name string) ([]byte, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.cached[name] == nil {
		return nil, failed("open", name, fs.ErrNotExist)
	}
	return slices.Clone(d.cached[name].cached.data), nil
}

// WriteFile sets a test up: it puts a durable file in place of any other of that
// name and syncs the directory, whatever the hook and the capacity say.
func (d *Disk) WriteFile(name string, data []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.move("", name, newInode(content{data, d.now()}, 0o600))
	d.syncNames(d.serial)
}

func (d *Disk) move(from, to string, n *inode) {
	for _, name := range slices.Compact([]string{from, to}) {
		if old := d.cached[name]; old != nil {
			d.release(old)
		}
	}
	if to != "" {
		n.name = to
		d.refs[n]++
	}
	d.serial++
	m := move{d.serial, from, to, n}
	d.cached.apply(m)
	d.unsynced = append(d.unsynced, m)
}

func (d *Disk) release(n *inode) {
	if d.refs[n]--; d.refs[n] == 0 {
		delete(d.refs, n)
	}
}

func (d *Disk) syncNames(covered int) {
	for len(d.unsynced) > 0 && d.unsynced[0].serial <= covered {
		d.durable.apply(d.unsynced[0])
		d.unsynced = d.unsynced[1:]
	}
}

func isFlat(name string) bool { return name != "" && !strings.ContainsAny(name, `/\`) }

func failed(kind Kind, name string, err error) error {
	return &fs.PathError{Op: string(kind), Path: name, Err: err}
}

package simdisk

// An Op is an operation that is about to change or sync something.
type Op struct {
	Kind Kind
	// Name is the name that the file has now, whatever it was opened as. For
	// Rename it is the new name, and for SyncDir ".".
	Name string
}

// A Kind is a kind of Op.
type Kind string

// The kinds of Op.
const (
	Create   Kind = "create"
	Write    Kind = "write"
	Truncate Kind = "truncate"
	Sync     Kind = "sync"
	Rename   Kind = "rename"
	Remove   Kind = "remove"
	SyncDir  Kind = "syncdir"
)

// Partial is an error with which a hook fails a Write after its first Bytes.
type Partial struct {
	Bytes int
	Err   error
}

func (p Partial) Error() string { return p.Err.Error() }
func (p Partial) Unwrap() error { return p.Err }

// SetHook has hook called before every Op, on the goroutine that asked for it.
// The hook may block, use the Disk, or return an error, which fails the Op. A nil
// hook is none.
func (d *Disk) SetHook(hook func(Op) error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.hook = hook
}

// before runs the hook. It lets go of d.mu meanwhile, so anything may change.
func (d *Disk) before(kind Kind, name string) error {
	hook := d.hook
	if hook == nil {
		return nil
	}
	d.mu.Unlock()
	defer d.mu.Lock()
	if err := hook(Op{kind, name}); err != nil {
		return failed(kind, name, err)
	}
	return nil
}

// SetCapacity limits Used. A write that would pass the limit writes what fits,
// and returns syscall.ENOSPC.
func (d *Disk) SetCapacity(bytes int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.capacity = bytes
}

// Used is the total size of the files, with those that are removed but still open.
func (d *Disk) Used() int64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.used()
}

func (d *Disk) used() (bytes int64) {
	for n := range d.refs {
		bytes += n.cached.size()
	}
	return bytes
}

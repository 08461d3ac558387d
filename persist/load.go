package persist

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/persist/aof"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/persist/rdb"
)

// loading is how far start-up has got. It runs on the loop's goroutine, and lets the loop
// take a turn every so many bytes, as Redis does.
type loading struct {
	*Persister
	serve    func() error
	serveErr error

	started, logged time.Time
	total, done     int64 // bytes to read, and read
	sinceServed     int   // bytes read or written
}

// serveEvery bytes take a few milliseconds. A client that connects while a smaller file is
// loaded just waits, and never sees the LOADING error.
const serveEvery = 2 << 20

func (l *loading) advance(bytes int) error {
	if l.sinceServed += bytes; l.sinceServed < serveEvery {
		return nil
	}
	l.sinceServed = 0
	if now := l.Now(); now.Sub(l.logged) >= time.Second && l.done < l.total {
		l.logged = now
		l.Log.Info("Loading", "percent", l.done*100/l.total, "keys", l.Keyspace.Len())
	}
	l.serveErr = l.serve()
	return l.serveErr
}

// keyLoadDelay is nil unless that is set.
func (p *Persister) keyLoadDelay() func() {
	delay := time.Duration(p.config.KeyLoadDelay) * time.Microsecond
	if delay <= 0 {
		return nil
	}
	var owed time.Duration // a sleep lasts a millisecond or so, however short it is meant to be
	return func() {
		if owed += delay; owed >= time.Millisecond {
			began := time.Now()
			time.Sleep(owed)
			owed -= time.Since(began)
		}
	}
}

// keyDone is nil too, then.
func (l *loading) keyDone() func() error {
	delay := l.keyLoadDelay()
	if delay == nil {
		return nil
	}
	return func() error {
		delay()
		return l.advance(serveEvery)
	}
}

type pacedReader struct {
	io.ReaderAt
	loading *loading
	before  int64 // bytes of the files before this one
}

func (r pacedReader) ReadAt(b []byte, offset int64) (int, error) {
	r.loading.done = r.before + offset
	if err := r.loading.advance(len(b)); err != nil {
		return 0, err
	}
	return r.ReaderAt.ReadAt(b, offset)
}

type pacedWriter struct {
	io.Writer
	loading *loading
}

func (w pacedWriter) Write(b []byte) (int, error) {
	if err := w.loading.advance(len(b)); err != nil {
		return 0, err
	}
	return w.Writer.Write(b)
}

// Loading reports whether the data is not yet in.
func (p *Persister) Loading() bool { return p.loading != nil }

// Load fills the keyspace from the disk, and opens the AOF if it is on. Now and then it
// calls serve, and stops if that returns an error.
func (p *Persister) Load(serve func() error) error {
	p.loading.serve = serve
	disk.RemoveDrafts(p.Dir, p.config.DBFilename)
	disk.RemoveDrafts(p.Dir, p.config.AppendFilename)
	from, err := p.choose()
	if err == nil && from != nil {
		p.findPosition(from)
		err = p.loadFrom(from)
	}
	if err == nil && from != nil && from.isAOF {
		err = p.restoreHistories(from)
	}
	if err == nil && p.config.AppendOnly {
		err = p.startAppending(from)
	}
	if err != nil {
		return err
	}
	p.Keyspace.Stats.Hits, p.Keyspace.Stats.Misses, p.Keyspace.Stats.Changes = 0, 0, 0
	p.loading, p.loadedKeys = nil, p.Keyspace.Len()
	return nil
}

func (p *Persister) loadFrom(from *source) error {
	p.Log.Info("Loading", "file", p.path(from.name), "bytes", from.size)
	err := p.loading.load(from)
	fault, isFault := errors.AsType[*fileFault](err)
	if isFault && fault.Kind == disk.Torn && p.config.AOFLoadTruncated {
		p.dropTail(from, fault)
		err = nil
	}
	if dump, _ := p.find(p.config.DBFilename, false); isFault && err != nil && from.isAOF && dump != nil {
		err = fmt.Errorf("%w. There is also %s, from %s, which is loaded if the AOF is moved away",
			err, p.path(dump.name), dump.modified.Format(time.DateTime))
	}
	if err == nil {
		p.Log.Info("Loaded", "file", p.path(from.name), "keys", p.Keyspace.Len(), "took", p.Now().Sub(p.loading.started).Round(time.Millisecond))
	}
	return err
}

// dropTail deals with a torn tail. It need be cut off only if more is to be appended.
func (p *Persister) dropTail(from *source, fault *fileFault) {
	log := p.Log.With("file", fault.path, "offset", fault.Offset, "bytes", from.lastSize-fault.Offset)
	if p.config.AppendOnly && from.name == p.config.AppendFilename {
		if aside, err := disk.CutOff(p.Dir, fault.name, fault.Offset); err != nil { // as on a full disk
			log = log.With("not_cut_because", err)
			p.logErr, p.unused[from.name] = err, true
		} else {
			log, from.size = log.With("kept_in", p.path(aside)), fault.Offset
		}
	}
	log.Warn("The AOF's last write was cut short; the truncated tail is left out")
}

// startAppending goes on with the AOF that was loaded, or else starts one from the data. If
// the disk has no room for that, reads are served, and writes refused until it has.
func (p *Persister) startAppending(loaded *source) error {
	name, size := p.config.AppendFilename, int64(0)
	if loaded != nil && (loaded.name != name || p.logErr != nil) {
		p.Log.Info("Starting the AOF from the data that was loaded", "file", p.path(name))
		if p.runJob(toRewrite) == nil {
			p.rewrites = jobRecord{}
		}
		return p.loading.serveErr
	}
	if loaded != nil {
		size = loaded.size
	}
	file, err := p.Dir.Open(name, os.O_RDWR|os.O_CREATE, disk.Private)
	if err != nil {
		return fmt.Errorf("cannot open the AOF: %w", err)
	}
	_ = file.Lock() // beside the claim, for a server that reaches it by another name
	p.switchLog(aof.NewLog(file, size))
	p.Keyspace.Effects.Want(keyspace.ToAOF, true)
	p.syncedSize = 0 // what a killed server wrote may be only in the page cache
	return p.Dir.Sync()
}

// load reads all of a source's files.
func (l *loading) load(from *source) error {
	defer l.Keyspace.Values.Mem.ExpectGrowth()()
	// With a place in a stream, keys that have expired are kept too. Their DELs belong in that stream.
	l.total, l.Keyspace.Replaying = from.size, from.isAOF || l.loadedAt != nil
	defer func() { l.done, l.Keyspace.Replaying = l.total, false }()
	before := int64(0)
	for i, name := range from.files {
		size, inSnapshot, err := l.loadFile(name, from.isAOF, before)
		if fault, isFault := errors.AsType[*disk.Fault](err); isFault {
			last := i == len(from.files)-1
			if fault.Kind == disk.Torn && !last {
				fault.Kind = disk.Damaged
			}
			// What is wrong from its first byte on may be no AOF at all, and a cut would leave nothing.
			fixable := last && !inSnapshot && (fault.Kind == disk.Torn || fault.Kind == disk.Damaged && before+fault.Offset > 0)
			return &fileFault{*fault, name, l.path(name), fixable}
		}
		if err != nil {
			return fmt.Errorf("cannot load %s: %w", name, err)
		}
		before += size
	}
	return nil
}

func (l *loading) loadFile(name string, isAOF bool, before int64) (size int64, inSnapshot bool, _ error) {
	info, err := l.Dir.Stat(name)
	if err != nil {
		return 0, false, err
	}
	file, err := l.Dir.Open(name, os.O_RDONLY, 0)
	if err != nil {
		return 0, false, err
	}
	defer file.Close()
	src, size := pacedReader{file, l, before}, info.Size()

	var magic [8]byte
	_, _ = file.ReadAt(magic[:], 0) // an error will come again
	in := disk.NewReader(src, 0, size)
	if !isAOF || rdb.IsSnapshot(magic[:]) {
		snapshot, err := rdb.NewReader(in)
		if err == nil {
			err = snapshot.Load(l.Keyspace, rdb.LoadOptions{
				SkipChecksum: !l.config.RDBChecksum, KeyDone: l.keyDone(), OnLibrary: l.loadLibrary,
				OnModule: func(module string) {
					l.Log.Warn("A module's own data, such as the definitions of its indexes, is left out", "file", l.path(name), "type", module)
					l.unused[name] = true
				},
			})
		}
		if err != nil {
			return size, true, err
		}
	}
	if isAOF {
		return size, false, l.replay(src, in.Offset(), size, l.keyDone())
	}
	if in.Left() > 0 {
		l.Log.Warn("Bytes follow the end of the RDB file, and are not loaded; is it an AOF?", "file", l.path(name), "bytes", in.Left())
		l.unused[name] = true
	}
	return size, true, nil
}

// A fileFault is a Fault and its file. Its text says what to do.
type fileFault struct {
	disk.Fault
	name, path string
	fixable    bool // by cutting the file there
}

func (f *fileFault) Error() string {
	switch {
	case f.Kind == disk.NoSuchDB:
		return fmt.Sprintf(`%s cannot be loaded: at offset %d it uses %s, which is beyond the setting "databases". Raise that setting, or start without cluster-enabled, which makes it 1`,
			f.path, f.Offset, f.Problem)
	case f.Kind == disk.NoMemory:
		return fmt.Sprintf("%s does not fit in memory: at offset %d, %s. The file has not been changed; start again with more memory",
			f.path, f.Offset, f.Problem)
	case f.Kind == disk.Unsupported:
		return fmt.Sprintf("%s holds what Redglass does not support, at offset %d: %s. The file has not been changed; with the "+
			"server that wrote it, remove any such data, and then run SAVE or BGREWRITEAOF", f.path, f.Offset, f.Problem)
	case f.Kind == disk.Torn:
		return fmt.Sprintf("%s has a torn tail at offset %d: %s. A server cuts that off by itself, unless aof-load-truncated is no; "+
			"so does: redglass --check %s --fix", f.path, f.Offset, f.Problem, f.path)
	case f.fixable:
		return fmt.Sprintf("%s is damaged at offset %d: %s. Restore it from a backup, or run: redglass --check %s --fix, "+
			"which keeps what comes before that offset and moves the rest to another file", f.path, f.Offset, f.Problem, f.path)
	}
	return fmt.Sprintf("%s is damaged at offset %d: %s. redglass --check can repair only the commands at the end of an AOF; "+
		"restore it from a backup, or move it away to start without it", f.path, f.Offset, f.Problem)
}

// SkipLoad takes the place of Load in a server that keeps no data.
func (p *Persister) SkipLoad() { p.loading = nil }

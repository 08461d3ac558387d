package persist

import (
	"cmp"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/command/script"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/persist/rdb"
	"github.com/redglass/redglass/value"
)

// A replica gives up its data only for a snapshot that has proved whole and sound. There are two ways
// to that, and repl-diskless-load chooses:
//
//	directly   load it from the socket, beside the old data, and then swap: quick, but needs room for both
//	by a file  check it as it is written to a draft; then free the old data, and load the draft
//
// Clients are served the old data meanwhile, but for that last step.

// A Visitor is a goroutine that can take the loop's place for a while. Enter returns an error if it is
// to give up, but has entered all the same.
type Visitor interface {
	Enter() error
	Leave()
}

// A reception is one call of Receive.
type reception struct {
	*Persister
	visitor   Visitor
	libraries []string
	db        int
}

// Receive replaces the data with a primary's snapshot, and returns the database that the primary's stream
// has selected. The size is -1 if it is not known. The caller is a Visitor who has entered. replacing
// is called just before the old data goes; after an error with no such call, all is as it was.
func (p *Persister) Receive(src io.Reader, size int64, v Visitor, replacing func()) (db int, err error) {
	r, ks, began := &reception{Persister: p, visitor: v}, p.Keyspace, p.Now()
	replace := func(with *keyspace.Keyspace) error {
		if err := p.Libraries.RestoreLibraries(r.libraries, script.Flush, filePatience); err != nil {
			return &disk.Fault{Kind: disk.Unsupported, Problem: "a library of functions that cannot be loaded: " + err.Error()}
		}
		replacing()
		p.restartFiles()
		ks.TakeOver(with)
		return nil
	}
	fresh := ks.Beside()
	defer ks.Discard(fresh)
	if mode := p.config.Replication.DisklessLoad; mode == "swapdb" || mode == "on-empty-db" && ks.Len() == 0 {
		p.loadsBeside++
		err = r.load(fresh, src, size)
		p.loadsBeside--
		if err == nil {
			err = replace(fresh)
		}
	} else {
		err = r.byFile(fresh, src, size, replace)
	}
	if err == nil {
		p.loadedKeys = ks.Len()
		p.saves.scheduled = len(p.config.SaveRules) > 0 && !p.config.AppendOnly
		p.Log.Info("Loaded the primary's snapshot", "keys", p.loadedKeys, "took", p.Now().Sub(began).Round(1e6))
	}
	return r.db, err
}

// restartFiles is for data that is about to be replaced. Nothing more may be appended to the AOF, which
// stays until the cron has had it rewritten.
func (p *Persister) restartFiles() {
	p.abandonJob()
	p.syncLog()
	p.switchLog(nil)
	p.rewrites.err = nil
}

// outside lets the loop go on during f.
func (r *reception) outside(f func()) (err error) {
	r.Keyspace.Values.Interrupt(r.Keyspace, func() {
		r.visitor.Leave()
		f()
		err = r.visitor.Enter()
	})
	return err
}

// A visitorsReader waits for its source outside.
type visitorsReader struct {
	*reception
	src io.Reader
}

func (r visitorsReader) Read(b []byte) (n int, err error) {
	var unwanted error
	if r.loading != nil && r.loading.total < serveEvery { // as at start-up, clients wait for so small a file, and get no LOADING
		n, err = r.src.Read(b)
	} else {
		unwanted = r.outside(func() { n, err = r.src.Read(b) })
	}
	if r.loading != nil {
		r.loading.done += int64(n)
	}
	if unwanted != nil {
		return 0, unwanted
	}
	return n, err
}

func (r *reception) load(into *keyspace.Keyspace, src io.Reader, size int64) error {
	values := r.Keyspace.Values
	defer values.Mem.ExpectGrowth()()
	values.Clock = into
	defer func() { values.Clock = r.Keyspace }()
	options := rdb.LoadOptions{SkipChecksum: !r.config.RDBChecksum}
	if delay := r.keyLoadDelay(); delay != nil {
		options.KeyDone = func() error { return r.outside(delay) }
	}
	return r.parse(into, visitorsReader{r, src}, size, options)
}

// parse reads src to its end.
func (r *reception) parse(into *keyspace.Keyspace, src io.Reader, size int64, options rdb.LoadOptions) error {
	r.libraries = nil
	options.OnLibrary = func(code string) error {
		r.libraries = append(r.libraries, code)
		return nil
	}
	in := disk.NewStreamReader(src, size)
	snapshot, err := rdb.NewReader(in)
	if err == nil {
		err = snapshot.Load(into, options)
	}
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(snapshot.Facts, func(f rdb.Fact) bool { return f.Name == factDB }); i >= 0 {
		db, _ := strconv.Atoi(snapshot.Facts[i].Value)
		if _, exists := into.DB(max(db, 0)); !exists {
			return &disk.Fault{Kind: disk.NoSuchDB, Problem: "database " + strconv.Itoa(db)}
		}
		r.db = max(db, 0)
	}
	if more, err := io.Copy(io.Discard, src); err != nil || more+int64(len(in.Buffered())) > 0 {
		return cmp.Or(err, errors.New("bytes follow the end of the snapshot"))
	}
	return nil
}

func (r *reception) byFile(fresh *keyspace.Keyspace, src io.Reader, size int64, replace func(*keyspace.Keyspace) error) error {
	draft, err := disk.NewDraft(r.Dir, r.config.DBFilename)
	if err != nil {
		return err
	}
	defer r.outside(draft.Discard) //nolint:errcheck // there is nothing left to give up
	file, limits, settings := io.NewOffsetWriter(draft, 0), r.Keyspace.Values.Limits, r.config
	allowance := r.Keyspace.Values.Mem.Allowance(0) - r.Keyspace.Values.Mem.Resident()
	unwanted := r.outside(func() { // in an arena of its own, where each value is freed at once
		mem := arena.New()
		mem.Allowance = func(int) int { return allowance }
		defer mem.Close()
		scratch := keyspace.New(value.NewStore(mem, rand.New(rand.NewPCG(rand.Uint64(), 0)), limits), settings.Databases)
		scratch.Replaying = true
		err = r.parse(scratch, io.TeeReader(src, file), size, rdb.LoadOptions{OnlyHistories: true, SkipChecksum: !settings.RDBChecksum})
	})
	if err = cmp.Or(unwanted, err); err == nil {
		err = replace(fresh)
	}
	if err != nil {
		return err
	}

	size, _ = file.Seek(0, io.SeekCurrent)
	r.loading = &loading{Persister: r.Persister, started: r.Now(), total: size}
	defer func() { r.loading = nil }()
	for r.Keyspace.Unfreed() > 0 && err == nil {
		for timeLeft := r.TimeLeft(); r.Keyspace.FreeSome() && timeLeft(); {
			continue
		}
		if r.Keyspace.Unfreed() > 0 {
			err = r.outside(func() {})
		}
	}
	if err == nil {
		err = r.load(fresh, io.NewSectionReader(draft, 0, size), size)
	}
	if err == nil {
		r.Keyspace.TakeOver(fresh)
	}
	return err
}

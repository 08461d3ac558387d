package main

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/redglass/redglass/internal/peer"
)

// A form is one way in which a server stores its data.
type form struct {
	name  string
	fsync string // for aofSettings
	// store makes a server that was filled with its AOF on leave its data in
	// a new directory, with nothing else to load from.
	store func(s *server, ctx context.Context, dir string) error
}

// forms are stored in this order, as a rewrite ends the plain AOF.
var forms = []form{
	{"AOF of commands", "everysec", (*server).storeAOF},
	{"AOF rewritten", "everysec", (*server).storeRewrittenAOF},
	{"RDB", "", (*server).storeRDB},
}

func (f form) title() string { return "Load time, " + f.name }

// storeAOF needs no flush: under appendfsync no, the log is written before a
// reply leaves.
func (s *server) storeAOF(_ context.Context, dir string) error {
	return os.CopyFS(dir, os.DirFS(s.dir))
}

func (s *server) storeRewrittenAOF(ctx context.Context, dir string) error {
	if _, err := s.runJob(ctx, "BGREWRITEAOF", idle); err != nil {
		return err
	}
	return s.storeAOF(ctx, dir)
}

func (s *server) storeRDB(ctx context.Context, dir string) error {
	if _, err := s.runJob(ctx, "BGSAVE", idle); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.Rename(filepath.Join(s.dir, rdbFile), filepath.Join(dir, rdbFile))
}

// load times how long servers take to start from their files.
func (b *bench) load(ctx context.Context) error {
	chosen := slices.DeleteFunc(slices.Clone(forms), func(f form) bool { return !b.rows.MatchString(f.title()) })
	if len(chosen) == 0 {
		return nil
	}
	m, l := newMixed(b.mixedKeys), newLedger(len(b.servers))
	defer os.RemoveAll(filepath.Join(b.dir, "stored"))
	err := b.withFleet(ctx, func(f fleet) error {
		return f.takeTurns(0, func(i int, s *server) error {
			log.Printf("load: %s stores %d mixed keys", s.name, m.keys)
			err := s.fillMixed(ctx, m)
			for _, form := range chosen {
				if err == nil {
					err = form.store(s, ctx, b.stored(form, i))
				}
			}
			return err
		})
	}, aofSettings("no")...)
	if err != nil {
		return err
	}
	unix.Sync() // so that no load runs beside the writing of these files
	for _, form := range chosen {
		if err := b.timeForm(ctx, m, form, l); err != nil {
			return fmt.Errorf("%s: %w", form.name, err)
		}
	}
	b.report.costs("Loading", fmt.Sprintf("%d mixed keys, from a server's launch until it answers a data command.", m.keys), l)
	return nil
}

// stored names the directory with the files of a server.
func (b *bench) stored(f form, server int) string {
	return filepath.Join(b.dir, "stored", f.name, b.servers[server])
}

func (b *bench) timeForm(ctx context.Context, m *mixed, f form, l *ledger) error {
	redis := slices.Index(b.servers, string(peer.Redis88))
	foreign := f.name == "RDB" && redis >= 0 && slices.Contains(b.servers, ours)
	for round := range b.rounds {
		for turn := range b.servers {
			i := (round + turn) % len(b.servers)
			elapsed, err := b.timeLoad(ctx, m, f, i, i)
			if err != nil {
				return err
			}
			size, err := megabytes(b.stored(f, i))
			if err != nil {
				return err
			}
			l.add(cost{f.title(), "ms", 0.5}, i, elapsed)
			l.add(cost{"Size, " + f.name, "MB", 0}, i, size)
			if !foreign {
				continue
			}
			if b.servers[i] == ours {
				if elapsed, err = b.timeLoad(ctx, m, f, i, redis); err != nil {
					return err
				}
			}
			l.add(cost{fmt.Sprintf("%s, %s given that of %s", f.title(), ours, peer.Redis88), "ms", 0}, i, elapsed)
		}
	}
	return nil
}

// timeLoad starts one server on the files of another, or its own, and returns
// the milliseconds that it took.
func (b *bench) timeLoad(ctx context.Context, m *mixed, f form, reader, writer int) (float64, error) {
	if err := bringIntoCache(b.stored(f, writer)); err != nil {
		return 0, err
	}
	s, err := b.start(ctx, reader, b.stored(f, writer), aofSettings(f.fsync)...)
	if err == nil {
		defer s.stop()
		err = s.checkMixed(ctx, m)
	}
	if err != nil {
		return 0, fmt.Errorf("%s, on the files of %s: %w", b.servers[reader], b.servers[writer], err)
	}
	log.Printf("load: %s, %s by %s: %.0f ms", s.name, f.name, b.servers[writer], millis(s.startup))
	return millis(s.startup), nil
}

// bringIntoCache reads every file under dir. A server may drop the pages of a file that it has saved or loaded.
func bringIntoCache(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(io.Discard, file)
		return err
	})
}

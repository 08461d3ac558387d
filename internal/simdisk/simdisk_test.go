package simdisk

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/persist/disk"
)

// What a Disk has in common with a real directory is tested on both, in persist/disk.

func ExampleDisk_PowerCut() {
	d := New(time.Now)
	d.WriteFile("log", nil)
	log, _ := d.Open("log", os.O_RDWR, 0)
	_, _ = log.WriteAt([]byte("synced"), 0)
	_ = log.Sync()
	_, _ = log.WriteAt([]byte(" and not"), 6)

	killed, _ := d.Kill().ReadFile("log")
	cut, _ := d.PowerCut(nil).ReadFile("log")
	fmt.Printf("%q %q", killed, cut)
	// Output: "synced and not" "synced"
}

// withFile returns a disk with a durable file "f", which is open.
func withFile(t *testing.T, text string) (*Disk, disk.File) {
	t.Helper()
	d := New(time.Now)
	d.WriteFile("f", []byte(text))
	return d, open(t, d, "f")
}

func open(t *testing.T, d *Disk, name string) disk.File {
	t.Helper()
	f, err := d.Open(name, os.O_RDWR|os.O_CREATE, 0o600)
	require.NoError(t, err)
	return f
}

func write(t *testing.T, f disk.File, offset int64, text string) {
	t.Helper()
	_, err := f.WriteAt([]byte(text), offset)
	require.NoError(t, err)
}

// show lists a disk's files, as in "[a=1 b=2]".
func show(d *Disk) string {
	files, _ := d.List()
	for i, name := range files {
		data, _ := d.ReadFile(name)
		files[i] += "=" + string(data)
	}
	return fmt.Sprint(files)
}

// outcomes lists all that random power cuts leave.
func outcomes(d *Disk) []string {
	seen, random := map[string]bool{}, rand.New(rand.NewPCG(1, 2))
	for range 500 {
		seen[show(d.PowerCut(random))] = true
	}
	return slices.Collect(maps.Keys(seen))
}

func failing(err error) func(Op) error { return func(Op) error { return err } }

func TestBytesAndNamesAreSyncedApart(t *testing.T) {
	d := New(time.Now)
	a, b := open(t, d, "a"), open(t, d, "b")
	write(t, a, 0, "1")
	write(t, b, 0, "2")
	require.NoError(t, a.Sync())
	assert.Equal(t, "[]", show(d.PowerCut(nil)))
	require.NoError(t, d.Sync())
	assert.Equal(t, "[a=1 b=]", show(d.PowerCut(nil)))
}

func TestPowerCutKeepsTheStartOfTheWrites(t *testing.T) {
	d, f := withFile(t, "a")
	write(t, f, 1, "bc")
	write(t, f, 3, "d")
	assert.ElementsMatch(t, []string{
		"[f=a]", "[f=ab]", "[f=abc]", "[f=abcd]", "[f=a\x00\x00\x00]", "[f=ab\x00\x00]", "[f=abc\x00]",
	}, outcomes(d))

	require.NoError(t, f.Sync())
	require.NoError(t, f.Truncate(2))
	write(t, f, 0, "x")
	assert.ElementsMatch(t, []string{"[f=abcd]", "[f=ab]", "[f=xb]"}, outcomes(d))
}

func TestPowerCutKeepsTheStartOfTheDirectoryChanges(t *testing.T) {
	d, _ := withFile(t, "old")
	draft := open(t, d, "draft")
	write(t, draft, 0, "new")
	require.NoError(t, draft.Sync())
	require.NoError(t, d.Rename("draft", "f"))
	require.NoError(t, d.Remove("f"))
	assert.ElementsMatch(t, []string{"[f=old]", "[draft=new f=old]", "[f=new]", "[]"}, outcomes(d))
}

func TestASeedReplaysAPowerCut(t *testing.T) {
	d := New(time.Now)
	for _, name := range []string{"a", "b", "c", "d"} {
		write(t, open(t, d, name), 0, "0123456789")
	}
	for seed := range uint64(20) {
		cut := func() string { return show(d.PowerCut(rand.New(rand.NewPCG(seed, 0)))) }
		first := cut()
		assert.Equal(t, first, cut())
	}
}

func TestCopiesAreIndependentAndUnlocked(t *testing.T) {
	d, f := withFile(t, "a")
	require.NoError(t, f.Lock())
	d.SetHook(failing(syscall.EIO))
	d.SetCapacity(0)
	for _, after := range []*Disk{d.Kill(), d.PowerCut(nil)} {
		g := open(t, after, "f")
		require.NoError(t, g.Lock())
		write(t, g, 0, "bc")
		require.NoError(t, g.Sync())
		assert.Equal(t, "[f=bc]", show(after.PowerCut(nil)))
		assert.EqualValues(t, 2, after.Used())
	}
	assert.Equal(t, "[f=a] [f=a]", show(d)+" "+show(d.PowerCut(nil)))
}

func TestKillSyncsNothing(t *testing.T) {
	d, f := withFile(t, "a")
	write(t, f, 1, "b")
	require.NoError(t, d.Rename("f", "g"))
	after := d.Kill()
	assert.Equal(t, "[g=ab]", show(after))
	assert.Equal(t, "[f=a]", show(after.PowerCut(nil)))
	require.NoError(t, open(t, after, "g").Sync())
	assert.Equal(t, "[f=ab]", show(after.PowerCut(nil)))
	require.NoError(t, after.Sync())
	assert.Equal(t, "[g=ab]", show(after.PowerCut(nil)))
}

func TestAFailedSyncLosesItsBytesForGood(t *testing.T) {
	d, f := withFile(t, "a")
	write(t, f, 1, "b")
	d.SetHook(failing(syscall.EIO))
	require.ErrorIs(t, f.Sync(), syscall.EIO)
	d.SetHook(nil)
	write(t, f, 2, "c")
	require.NoError(t, f.Sync())
	assert.Equal(t, "[f=abc]", show(d))
	assert.Equal(t, []string{"[f=a\x00c]"}, outcomes(d))

	write(t, f, 1, "b")
	require.NoError(t, f.Sync())
	assert.Equal(t, []string{"[f=abc]"}, outcomes(d))
}

func TestASyncCoversOnlyWhatCameBeforeIt(t *testing.T) {
	d, f := withFile(t, "")
	write(t, f, 0, "a")
	open(t, d, "early")
	d.SetHook(func(op Op) error {
		if op.Kind == Sync {
			write(t, f, 1, "b")
		}
		if op.Kind == SyncDir {
			open(t, d, "late")
		}
		return nil
	})
	require.NoError(t, f.Sync())
	require.NoError(t, d.Sync())
	assert.Equal(t, "[early= f=a]", show(d.PowerCut(nil)))
}

func TestTheHookSeesAndFailsEveryOp(t *testing.T) {
	d, f := withFile(t, "a")
	require.NoError(t, d.Rename("f", "g"))
	var ops []Op
	d.SetHook(func(op Op) error {
		ops = append(ops, op)
		return syscall.EIO
	})
	open(t, d, "g")
	_, createErr := d.Open("new", os.O_CREATE, 0)
	_, writeErr := f.WriteAt([]byte("b"), 0)
	for _, err := range []error{createErr, writeErr, f.Truncate(0), f.Sync(), d.Rename("g", "h"), d.Remove("g"), d.Sync()} {
		require.ErrorIs(t, err, syscall.EIO)
	}
	assert.Equal(t, []Op{{Create, "new"}, {Write, "g"}, {Truncate, "g"}, {Sync, "g"}, {Rename, "h"}, {Remove, "g"}, {SyncDir, "."}}, ops)
	assert.Equal(t, "[g=a] [f=a]", show(d)+" "+show(d.PowerCut(nil)))
}

func TestPartialWrite(t *testing.T) {
	d, f := withFile(t, "")
	d.SetHook(failing(Partial{2, syscall.EIO}))
	n, err := f.WriteAt([]byte("abc"), 0)
	require.ErrorIs(t, err, syscall.EIO)
	assert.Equal(t, 2, n)
	assert.Equal(t, "[f=ab]", show(d))
}

func TestCapacity(t *testing.T) {
	d, f := withFile(t, "a")
	d.WriteFile("other", []byte("12"))
	other := open(t, d, "other")
	require.NoError(t, d.Remove("other"))
	d.SetCapacity(5)
	n, err := f.WriteAt([]byte("bcde"), 1)
	require.ErrorIs(t, err, syscall.ENOSPC)
	assert.Equal(t, 2, n)

	require.NoError(t, other.Close())
	write(t, f, 3, "de")
	d.SetCapacity(0)
	write(t, f, 0, "A") // takes no more room
	_, err = f.WriteAt([]byte("z"), 9)
	require.ErrorIs(t, err, syscall.ENOSPC)
	assert.Equal(t, "[f=Abcde]", show(d))
	assert.EqualValues(t, 5, d.Used())
}

func TestModTime(t *testing.T) {
	var clock int64
	d := New(func() time.Time { return time.Unix(clock, 0) })
	modTime := func(d *Disk) int64 {
		info, err := d.Stat("g")
		require.NoError(t, err)
		return info.ModTime().Unix()
	}
	clock = 1
	f := open(t, d, "f")
	clock = 2
	write(t, f, 0, "a")
	clock = 3
	require.NoError(t, d.Rename("f", "g"))
	require.NoError(t, d.Sync())
	assert.Equal(t, []int64{2, 2, 1}, []int64{modTime(d), modTime(d.Kill()), modTime(d.PowerCut(nil))})
}

func TestABlockedOpHoldsUpNoOther(t *testing.T) {
	d, f := withFile(t, "")
	entered, proceed := make(chan struct{}), make(chan struct{})
	d.SetHook(func(Op) error {
		close(entered)
		<-proceed
		return nil
	})
	var group sync.WaitGroup
	group.Go(func() {
		_, err := d.Open("g", os.O_CREATE|os.O_EXCL, 0)
		assert.ErrorIs(t, err, fs.ErrExist)
	})
	<-entered
	d.SetHook(nil)
	open(t, d, "g")
	close(proceed)
	for i := range int64(4) {
		group.Go(func() {
			_, err := f.WriteAt([]byte("x"), i)
			assert.NoError(t, err)
			assert.NoError(t, f.Sync())
			assert.Contains(t, show(d.Kill().PowerCut(nil)), "x")
		})
	}
	group.Wait()
	assert.Equal(t, "[f=xxxx g=]", show(d))
}

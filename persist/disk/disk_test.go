package disk_test

import (
	"io"
	"io/fs"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/simdisk"
	"github.com/redglass/redglass/persist/disk"
)

// onBoth runs a test on a real directory and a simulated one, which keeps the
// simulation true.
func onBoth(t *testing.T, test func(t *testing.T, dir disk.Dir)) {
	t.Run("real", func(t *testing.T) { test(t, disk.OS(t.TempDir())) })
	t.Run("simulated", func(t *testing.T) { test(t, simdisk.New(time.Now)) })
}

func open(t *testing.T, dir disk.Dir, name string, flag int) disk.File {
	t.Helper()
	file, err := dir.Open(name, flag, 0o600)
	require.NoError(t, err)
	t.Cleanup(func() { file.Close() })
	return file
}

func write(t *testing.T, file disk.File, offset int64, text string) {
	t.Helper()
	_, err := file.WriteAt([]byte(text), offset)
	require.NoError(t, err)
}

func create(t *testing.T, dir disk.Dir, name, text string) disk.File {
	t.Helper()
	file := open(t, dir, name, os.O_RDWR|os.O_CREATE|os.O_EXCL)
	write(t, file, 0, text)
	return file
}

func read(t *testing.T, file disk.File) string {
	t.Helper()
	data, err := io.ReadAll(io.NewSectionReader(file, 0, 1<<20))
	require.NoError(t, err)
	return string(data)
}

type files = map[string]string

func contents(t *testing.T, dir disk.Dir) files {
	t.Helper()
	names, err := dir.List()
	require.NoError(t, err)
	all := files{}
	for _, name := range names {
		file := open(t, dir, name, os.O_RDONLY)
		all[name] = read(t, file)
		require.NoError(t, file.Close())
	}
	return all
}

func TestReadWriteTruncate(t *testing.T) {
	onBoth(t, func(t *testing.T, dir disk.Dir) {
		file := create(t, dir, "f", "abcdef")
		require.NoError(t, file.Truncate(2))
		write(t, file, 3, "x")
		write(t, file, 9, "")
		require.NoError(t, file.Truncate(5))
		require.NoError(t, file.Sync())
		require.NoError(t, dir.Sync())
		assert.Equal(t, files{"f": "ab\x00x\x00"}, contents(t, dir))

		n, err := file.ReadAt(make([]byte, 9), 3)
		assert.Equal(t, io.EOF, err)
		assert.Equal(t, 2, n)
		info, err := dir.Stat("f")
		require.NoError(t, err)
		assert.Equal(t, []any{"f", int64(5), true}, []any{info.Name(), info.Size(), info.Mode().IsRegular()})
	})
}

func TestErrors(t *testing.T) {
	onBoth(t, func(t *testing.T, dir disk.Dir) {
		file := create(t, dir, "f", "a")
		errorOf := func(_ any, err error) error { return err }
		for i, err := range []error{
			errorOf(dir.Open("none", os.O_RDWR, 0)),
			errorOf(dir.Open("none/f", os.O_RDWR|os.O_CREATE, 0o600)),
			errorOf(dir.Stat("none/f")),
			dir.Rename("none", "f"),
			dir.Rename("f", "none/f"),
			dir.Remove("none"),
		} {
			require.ErrorIs(t, err, fs.ErrNotExist, i)
		}
		require.ErrorIs(t, errorOf(dir.Open("f", os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)), fs.ErrExist)

		readOnly := open(t, dir, "f", os.O_RDONLY)
		require.Error(t, errorOf(readOnly.WriteAt([]byte("b"), 0)))
		require.Error(t, readOnly.Truncate(0))
		require.Error(t, file.Truncate(-1))

		require.NoError(t, file.Close())
		for i, err := range []error{
			errorOf(file.ReadAt([]byte{0}, 0)), errorOf(file.WriteAt([]byte("b"), 0)), file.Truncate(0), file.Sync(), file.Close(),
		} {
			require.ErrorIs(t, err, fs.ErrClosed, i)
		}
		assert.Equal(t, files{"f": "a"}, contents(t, dir))
	})
}

func TestOpenFilesOutliveTheirNames(t *testing.T) {
	onBoth(t, func(t *testing.T, dir disk.Dir) {
		a, b := create(t, dir, "a", "1"), create(t, dir, "b", "2")
		require.NoError(t, dir.Rename("a", "b"))
		write(t, a, 1, "3")
		write(t, b, 1, "4")
		assert.Equal(t, files{"b": "13"}, contents(t, dir))
		require.NoError(t, dir.Remove("b"))
		assert.Equal(t, []string{"13", "24"}, []string{read(t, a), read(t, b)})
	})
}

func TestALockFollowsItsFileUntilClosed(t *testing.T) {
	onBoth(t, func(t *testing.T, dir disk.Dir) {
		holder := create(t, dir, "a", "1")
		require.NoError(t, holder.Lock())
		require.NoError(t, dir.Rename("a", "b"))
		assert.Equal(t, files{"b": "1"}, contents(t, dir))
		other := open(t, dir, "b", os.O_RDWR)
		require.ErrorIs(t, other.Lock(), disk.ErrLocked)
		require.NoError(t, create(t, dir, "a", "").Lock())
		require.NoError(t, holder.Close())
		require.NoError(t, other.Lock())
	})
}

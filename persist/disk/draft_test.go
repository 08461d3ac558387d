package disk_test

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/simdisk"
	"github.com/redglass/redglass/persist/disk"
)

func newDraft(t *testing.T, dir disk.Dir, target, text string) *disk.Draft {
	t.Helper()
	draft, err := disk.NewDraft(dir, target)
	require.NoError(t, err)
	t.Cleanup(func() { draft.Close() })
	write(t, draft, 0, text)
	return draft
}

func TestDraft(t *testing.T) {
	onBoth(t, func(t *testing.T, dir disk.Dir) {
		create(t, dir, "f", "old")
		newDraft(t, dir, "f", "unwanted").Discard()
		assert.Equal(t, files{"f": "old"}, contents(t, dir))

		draft := newDraft(t, dir, "f", "new")
		require.NoError(t, draft.Replace())
		write(t, draft, 3, "er")
		draft.Discard()
		assert.Equal(t, files{"f": "newer"}, contents(t, dir))
	})
}

func TestADraftIsPrivateUnlessItsTargetIsNot(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such permissions")
	}
	onBoth(t, func(t *testing.T, dir disk.Dir) {
		perm := func(name string) fs.FileMode {
			info, err := dir.Stat(name)
			require.NoError(t, err)
			return info.Mode().Perm()
		}
		shared, err := dir.Open("shared", os.O_RDWR|os.O_CREATE, 0o640)
		require.NoError(t, err)
		require.NoError(t, shared.Close())
		for name, want := range map[string]fs.FileMode{"fresh": 0o600, "shared": perm("shared")} {
			require.NoError(t, newDraft(t, dir, name, "").Replace())
			assert.Equal(t, want, perm(name), name)
		}
	})
}

func TestRemoveDraftsSparesAllButAbandonedOnes(t *testing.T) {
	onBoth(t, func(t *testing.T, dir disk.Dir) {
		create(t, dir, "f", "target")
		newDraft(t, dir, "f", "in use")
		require.NoError(t, newDraft(t, dir, "g", "of another target").Close())
		want := contents(t, dir)
		require.NoError(t, newDraft(t, dir, "f", "abandoned").Close())
		disk.RemoveDrafts(dir, "f")
		assert.Equal(t, want, contents(t, dir))
	})
}

func TestSetAsideAndCutOffOverwriteNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, dir disk.Dir) {
		var asides []string
		for _, text := range []string{"ab", "cd"} {
			require.NoError(t, create(t, dir, "f", text).Close())
			tail, err := disk.CutOff(dir, "f", 1)
			require.NoError(t, err)
			head, err := disk.SetAside(dir, "f", "unused")
			require.NoError(t, err)
			asides = append(asides, head, tail)
		}
		assert.Equal(t, []string{"f.unused-1", "f.tail-1", "f.unused-2", "f.tail-2"}, asides)
		assert.Equal(t, files{"f.unused-1": "a", "f.tail-1": "b", "f.unused-2": "c", "f.tail-2": "d"}, contents(t, dir))
	})
}

func TestClaim(t *testing.T) {
	onBoth(t, func(t *testing.T, dir disk.Dir) {
		claim, err := disk.Claim(dir, "f")
		require.NoError(t, err)
		require.NoError(t, newDraft(t, dir, "f", "").Replace())
		_, err = disk.Claim(dir, "f")
		require.ErrorIs(t, err, disk.ErrLocked)

		require.NoError(t, claim.Close())
		claim, err = disk.Claim(dir, "f")
		require.NoError(t, err)
		require.NoError(t, claim.Close())
	})
}

// underFaults runs job on a file "f" that holds text, once for each of its
// operations, which fails, and once with no fault. safe judges all that a crash
// could leave at any moment, and done what is durable after job has succeeded.
func underFaults(t *testing.T, text string, job func(disk.Dir) error, safe func(files) bool, done files) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	for failing, ops := 1, 1; failing <= ops+1; failing++ {
		dir := simdisk.New(time.Now)
		dir.WriteFile("f", []byte(text))
		crash := func(when any) {
			images := []*simdisk.Disk{dir.Kill(), dir.PowerCut(nil)}
			for range 20 {
				images = append(images, dir.PowerCut(random))
			}
			for _, image := range images {
				left := contents(t, image)
				require.True(t, safe(left), "fault at operation %d, crash at %v: %q", failing, when, left)
			}
		}
		ops = 0
		dir.SetHook(func(op simdisk.Op) error {
			crash(op)
			if ops++; ops == failing {
				return simdisk.Partial{Bytes: 1, Err: syscall.EIO}
			}
			return nil
		})
		err := job(dir)
		crash("the end")
		if err != nil {
			require.ErrorIs(t, err, syscall.EIO)
			continue
		}
		assert.Equal(t, done, contents(t, dir.PowerCut(nil)), "fault at operation %d", failing)
	}
}

func TestReplaceLeavesTheOldFileOrTheNew(t *testing.T) {
	replace := func(dir disk.Dir) error {
		draft, err := disk.NewDraft(dir, "f")
		if err != nil {
			return err
		}
		defer draft.Discard()
		if _, err := draft.WriteAt([]byte("new"), 0); err != nil {
			return err
		}
		return errors.Join(draft.Replace(), dir.Sync())
	}
	safe := func(left files) bool { return left["f"] == "old" || left["f"] == "new" }
	underFaults(t, "old", replace, safe, files{"f": "new"})
}

func TestCutOffNeverLosesTheTail(t *testing.T) {
	cutOff := func(dir disk.Dir) error {
		_, err := disk.CutOff(dir, "f", 4)
		return err
	}
	safe := func(left files) bool {
		return left["f"] == "headtail" || left["f"] == "head" && left["f.tail-1"] == "tail"
	}
	underFaults(t, "headtail", cutOff, safe, files{"f": "head", "f.tail-1": "tail"})
}

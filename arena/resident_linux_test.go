package arena

import (
	"os"
	"runtime"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// inCore asks the kernel how many bytes of a mapping are in memory.
func inCore(t *testing.T, m *mapping) (size int) {
	pages := make([]byte, len(m.bytes)/os.Getpagesize())
	_, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&m.bytes[0])), uintptr(len(m.bytes)), uintptr(unsafe.Pointer(&pages[0])))
	require.Zero(t, errno)
	for _, p := range pages {
		size += int(p&1) * os.Getpagesize()
	}
	return size
}

func TestTheKernelGetsTrimmedMemory(t *testing.T) {
	atOnce := func(a *Arena) {
		a.Trim(always) // which only finds the page that was kept
		a.TrimTo(0)
	}
	for _, trim := range []func(*Arena){trimFully, atOnce} {
		a := newArena(t)
		refs := allocMany(a, 2*chunkSize/fullPageSize, fullPageSize)
		for _, r := range refs {
			stamp(a.Bytes(r), 7)
		}
		for i, r := range refs {
			if i%4 != 0 {
				a.Free(r)
			}
		}
		require.Equal(t, chunkSize, inCore(t, a.chunks.all[1].memory))
		trim(a)
		for _, c := range a.chunks.all {
			require.Equal(t, chunkSize/4, inCore(t, c.memory))
		}
	}
}

func TestALargeAllocationIsResidentOnlyAsFarAsItsSlot(t *testing.T) {
	a := newArena(t)
	for _, size := range []int{maxClassSize * 9 / 8, 4 << 20} {
		// Several, since a huge page can reach from one mapping into the next.
		for _, r := range allocMany(a, 4, size) {
			stamp(a.Bytes(r), 7)
			require.Equal(t, size, inCore(t, a.pages[r.page()].own))
		}
	}
	require.Zero(t, inCore(t, a.pages[a.AllocZero(4<<20).page()].own), "zeroing touches nothing")
}

func TestASupplyIsResidentBeforeItIsUsedAndGoesAtTheEnd(t *testing.T) {
	if runtime.NumCPU() == 1 {
		t.Skip("a supply needs a second core")
	}
	a := newArena(t)
	done := a.ExpectGrowth()
	allocMany(a, 2*chunkSize/fullPageSize, fullPageSize)
	ready := a.chunks.supply.ready
	require.Eventually(t, func() bool { return len(ready) == chunksAhead }, time.Minute, time.Millisecond)
	allocMany(a, chunkSize/fullPageSize, fullPageSize)
	require.Equal(t, chunkSize, inCore(t, a.chunks.all[2].memory))

	done()
	_, open := <-ready
	require.False(t, open)
	allocMany(a, chunkSize/fullPageSize, fullPageSize)
	require.Zero(t, inCore(t, a.chunks.all[3].memory))
}

package arena

import "golang.org/x/sys/unix"

const alignment = hugePageSize

func adviseHugePages(b []byte, huge bool) {
	advice := unix.MADV_NOHUGEPAGE
	if huge {
		advice = unix.MADV_HUGEPAGE
	}
	_ = unix.Madvise(b, advice) // a kernel without huge pages refuses, and small ones serve
}

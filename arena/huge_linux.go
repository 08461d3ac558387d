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

func joinHugePage(b []byte) {
	_ = unix.Madvise(b, unix.MADV_COLLAPSE) // before Linux 6.1 it is left to khugepaged, which takes minutes
}

#include "textflag.h"

// func prefetch(p unsafe.Pointer, size uintptr)
TEXT ·prefetch(SB), NOSPLIT, $0-16
	MOVQ p+0(FP), AX
	MOVQ size+8(FP), BX
	PREFETCHT0 -1(AX)(BX*1)

line:
	PREFETCHT0 (AX)
	ADDQ $64, AX
	SUBQ $64, BX
	JGT  line
	RET

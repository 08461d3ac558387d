#include "textflag.h"

// func fold(last *[16]byte, b []byte, by *[2]uint64)
TEXT ·fold(SB), NOSPLIT, $0-40
	MOVQ  last+0(FP), AX
	MOVQ  b_base+8(FP), SI
	MOVQ  b_len+16(FP), CX
	MOVQ  by+32(FP), BX
	MOVOU (AX), X0
	MOVOU (BX), X1

next:
	MOVOA     X0, X2
	MOVOU     (SI), X3
	PCLMULQDQ $0x00, X1, X0
	PCLMULQDQ $0x11, X1, X2
	PXOR      X3, X0
	PXOR      X2, X0
	ADDQ      $16, SI
	SUBQ      $16, CX
	JGT       next
	MOVOU     X0, (AX)
	RET

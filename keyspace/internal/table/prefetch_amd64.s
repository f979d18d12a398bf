//go:build !portable && !race

#include "textflag.h"

TEXT ·prefetch(SB), NOSPLIT, $0-8
	MOVQ       address+0(FP), AX
	PREFETCHT0 (AX)
	RET

TEXT ·prefetchEnds(SB), NOSPLIT, $0-16
	MOVQ       first+0(FP), AX
	MOVQ       last+8(FP), BX
	PREFETCHT0 (AX)
	PREFETCHT0 (BX)
	RET

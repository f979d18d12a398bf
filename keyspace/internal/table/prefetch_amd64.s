//go:build !portable

#include "textflag.h"

TEXT ·prefetch(SB), NOSPLIT, $0-8
	MOVQ       address+0(FP), AX
	PREFETCHT0 (AX)
	RET

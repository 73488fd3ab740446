#include "go_asm.h"
#include "textflag.h"

// DOT adds the products of 32 bytes of codes to the 16-bit lanes of Y0.
// Eight such pairs of products come to at most 30,480, so no lane overflows.
#define DOT(at, low, high) \
	VMOVDQU    at(SI), Y1;   \
	VPSRLW     $4, Y1, Y2;   \
	VPAND      Y7, Y1, Y1;   \
	VPAND      Y7, Y2, Y2;   \
	VPMADDUBSW low, Y1, Y1;  \
	VPMADDUBSW high, Y2, Y2; \
	VPADDW     Y1, Y2, Y1;   \
	VPADDW     Y1, Y0, Y0

// func computeCosinesAVX2(p *QueryVector, into *float32, first *Packed, stride, n int)
TEXT ·computeCosinesAVX2(SB), NOSPLIT, $0-40
	MOVQ      p+0(FP), AX
	MOVQ      into+8(FP), DI
	MOVQ      first+16(FP), SI
	MOVQ      stride+24(FP), DX
	MOVQ      n+32(FP), CX
	VMOVDQU   0(AX), Y8
	VMOVDQU   32(AX), Y9
	VMOVDQU   64(AX), Y10
	VMOVDQU   96(AX), Y11
	VMOVDQU   128(AX), Y12
	VMOVDQU   160(AX), Y13
	VMOVDQU   192(AX), Y14
	VMOVDQU   224(AX), Y3
	VMOVD     QueryVector_offset(AX), X4
	VMOVSS    QueryVector_scale(AX), X5
	VPCMPEQW  Y6, Y6, Y6
	VPSRLW    $12, Y6, Y7
	VPACKUSWB Y7, Y7, Y7           // 15 in each byte
	VPSRLW    $15, Y6, Y6
	VPADDW    Y6, Y6, Y6           // 2 in each lane

row:
	VPXOR        Y0, Y0, Y0
	DOT(0, Y8, Y12)
	DOT(32, Y9, Y13)
	DOT(64, Y10, Y14)
	DOT(96, Y11, Y3)
	VPMADDWD     Y6, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPADDD       X1, X0, X0
	VPSHUFD      $0x4e, X0, X1
	VPADDD       X1, X0, X0
	VPSHUFD      $0xb1, X0, X1
	VPADDD       X1, X0, X0
	VPSUBD       X4, X0, X0
	VCVTDQ2PS    X0, X0
	MOVWLZX      128(SI), BX
	VMOVD        BX, X1
	VCVTDQ2PS    X1, X1
	VMULSS       X5, X0, X0
	VMULSS       X1, X0, X0
	VMOVSS       X0, (DI)
	ADDQ         DX, SI
	ADDQ         $4, DI
	DECQ         CX
	JNZ          row
	VZEROUPPER
	RET

// ADD turns eight codes into their values, scales them, and adds them to the sum.
#define ADD(codes, at) \
	VPADDD    codes, codes, codes;  \
	VPSUBD    Y7, codes, codes;     \
	VCVTDQ2PS codes, codes;         \
	VMULPS    Y6, codes, codes;     \
	VADDPS    at(DI), codes, codes; \
	VMOVUPS   codes, at(DI)

// func addScaledAVX2(s *Sum, p *Packed, scale float32)
TEXT ·addScaledAVX2(SB), NOSPLIT, $0-20
	MOVQ         s+0(FP), DI
	MOVQ         p+8(FP), SI
	VBROADCASTSS scale+16(FP), Y6
	VPCMPEQD     Y7, Y7, Y7
	VPSRLD       $28, Y7, Y7 // 15 in each lane
	MOVQ         $16, CX

loop:
	VPMOVZXBD (SI), Y0
	VPSRLD    $4, Y0, Y1
	VPAND     Y7, Y0, Y0
	ADD(Y0, 0)
	ADD(Y1, 512)
	ADDQ      $8, SI
	ADDQ      $32, DI
	DECQ      CX
	JNZ       loop
	VZEROUPPER
	RET

#define EACH_EIGHTH(do) \
	do(0, Y0); do(32, Y1); do(64, Y2); do(96, Y3); do(128, Y4); do(160, Y5); do(192, Y6); do(224, Y7)
#define LOAD(at, sum) VMOVUPS at(DI), sum
#define STORE(at, sum) VMOVUPS sum, at(DI)
#define PRODUCT(at, sum) VMULPS at(SI), Y8, Y9; VADDPS Y9, sum, sum

// func addProductsAVX2(l, rows *Layer, inputs *float32, n int)
TEXT ·addProductsAVX2(SB), NOSPLIT, $0-32
	MOVQ l+0(FP), DI
	MOVQ rows+8(FP), SI
	MOVQ inputs+16(FP), DX
	MOVQ n+24(FP), CX
	EACH_EIGHTH(LOAD)

row:
	VBROADCASTSS (DX), Y8
	EACH_EIGHTH(PRODUCT)
	ADDQ         $256, SI
	ADDQ         $4, DX
	DECQ         CX
	JNZ          row
	EACH_EIGHTH(STORE)
	VZEROUPPER
	RET

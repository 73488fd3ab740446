#include "go_asm.h"
#include "textflag.h"

// Instructions that Go's assembler lacks. Operands are register numbers, with the destination last.
#define ENCODE(opcode, m, n, d) WORD $((opcode) | (m)<<16 | (n)<<5 | (d))
#define SMLAL_8H(m, n, d)  ENCODE(0x0e208000, m, n, d)
#define SMLAL2_8H(m, n, d) ENCODE(0x4e208000, m, n, d)
#define SADDLP_4S(n, d)    ENCODE(0x4e602800, 0, n, d)
#define SADALP_4S(n, d)    ENCODE(0x4e606800, 0, n, d)
#define SXTL_8H(n, d)      ENCODE(0x0f08a400, 0, n, d)
#define SXTL2_8H(n, d)     ENCODE(0x4f08a400, 0, n, d)
#define SXTL_4S(n, d)      ENCODE(0x0f10a400, 0, n, d)
#define SXTL2_4S(n, d)     ENCODE(0x4f10a400, 0, n, d)
#define SCVTF_4S(n, d)     ENCODE(0x4e21d800, 0, n, d)
#define FMUL_4S(m, n, d)   ENCODE(0x6e20dc00, m, n, d)
#define FADD_4S(m, n, d)   ENCODE(0x4e20d400, m, n, d)

// DOT adds the products of 16 bytes of codes to the 16-bit lanes of V0 to V3.
// A row adds eight products to each lane, at most 15,240, so even two lanes together do not overflow.
#define DOT(codes, low, high) \
	VAND  V15.B16, codes.B16, V12.B16; \
	VUSHR $4, codes.B16, V13.B16;      \
	SMLAL_8H(low, 12, 0);              \
	SMLAL2_8H(low, 12, 1);             \
	SMLAL_8H(high, 13, 2);             \
	SMLAL2_8H(high, 13, 3)

// func computeCosinesNEON(p *QueryVector, into *float32, first *Packed, stride, n int)
TEXT ·computeCosinesNEON(SB), NOSPLIT, $0-40
	MOVD   p+0(FP), R0
	MOVD   into+8(FP), R1
	MOVD   first+16(FP), R2
	MOVD   stride+24(FP), R3
	MOVD   n+32(FP), R4
	MOVW   QueryVector_offset(R0), R5
	FMOVS  QueryVector_scale(R0), F14
	VLD1.P 64(R0), [V16.B16, V17.B16, V18.B16, V19.B16]
	VLD1.P 64(R0), [V20.B16, V21.B16, V22.B16, V23.B16]
	VLD1.P 64(R0), [V24.B16, V25.B16, V26.B16, V27.B16]
	VLD1   (R0), [V28.B16, V29.B16, V30.B16, V31.B16]
	VMOVI  $15, V15.B16

row:
	ADD     $64, R2, R6
	VLD1    (R2), [V4.B16, V5.B16, V6.B16, V7.B16]
	VLD1    (R6), [V8.B16, V9.B16, V10.B16, V11.B16]
	VMOVI   $0, V0.B16
	VMOVI   $0, V1.B16
	VMOVI   $0, V2.B16
	VMOVI   $0, V3.B16
	DOT(V4, 16, 24)
	DOT(V5, 17, 25)
	DOT(V6, 18, 26)
	DOT(V7, 19, 27)
	DOT(V8, 20, 28)
	DOT(V9, 21, 29)
	DOT(V10, 22, 30)
	DOT(V11, 23, 31)
	VADD    V1.H8, V0.H8, V0.H8
	VADD    V3.H8, V2.H8, V2.H8
	SADDLP_4S(0, 0)
	SADALP_4S(2, 0)
	VADDV   V0.S4, V0
	VMOV    V0.S[0], R6
	ADDW    R6, R6
	SUBW    R5, R6
	SCVTFWS R6, F0
	MOVHU   128(R2), R7
	SCVTFWS R7, F1
	FMULS   F14, F0
	FMULS   F1, F0
	FMOVS.P F0, 4(R1)
	ADD     R3, R2
	SUBS    $1, R4
	BNE     row
	RET

// PRODUCT adds one register times V31 to another. It rounds twice, as the portable code does.
#define PRODUCT(values, sum) FMUL_4S(31, values, values); FADD_4S(values, sum, sum)

// ADD16 turns 16 codes in V1 into their values, scales them, and adds them to the sum at a pointer, which moves on.
#define ADD16(at) \
	VADD   V1.B16, V1.B16, V1.B16;                                  \
	VSUB   V30.B16, V1.B16, V1.B16;                                 \
	SXTL_8H(1, 2); SXTL2_8H(1, 3);                                  \
	SXTL_4S(2, 4); SXTL2_4S(2, 5); SXTL_4S(3, 6); SXTL2_4S(3, 7);   \
	SCVTF_4S(4, 4); SCVTF_4S(5, 5); SCVTF_4S(6, 6); SCVTF_4S(7, 7); \
	VLD1   (at), [V8.S4, V9.S4, V10.S4, V11.S4];                    \
	PRODUCT(4, 8); PRODUCT(5, 9); PRODUCT(6, 10); PRODUCT(7, 11);   \
	VST1.P [V8.S4, V9.S4, V10.S4, V11.S4], 64(at)

// func addScaled(s *Sum, p *Packed, scale float32)
TEXT ·addScaled(SB), NOSPLIT, $0-20
	MOVD  s+0(FP), R0
	MOVD  p+8(FP), R2
	FMOVS scale+16(FP), F31
	VDUP  V31.S[0], V31.S4
	VMOVI $15, V30.B16
	ADD   $512, R0, R1
	MOVD  $8, R3

loop:
	VLD1.P 16(R2), [V0.B16]
	VAND   V30.B16, V0.B16, V1.B16
	ADD16(R0)
	VUSHR  $4, V0.B16, V1.B16
	ADD16(R1)
	SUBS   $1, R3
	BNE    loop
	RET

// QUARTER adds the next 16 weights, times V31, to four registers of the layer.
#define QUARTER(a, b, c, d) \
	VLD1.P 64(R1), [V16.S4, V17.S4, V18.S4, V19.S4]; \
	PRODUCT(16, a); PRODUCT(17, b); PRODUCT(18, c); PRODUCT(19, d)

// func addProductsNEON(l, rows *Layer, inputs *float32, n int)
TEXT ·addProductsNEON(SB), NOSPLIT, $0-32
	MOVD   l+0(FP), R0
	MOVD   rows+8(FP), R1
	MOVD   inputs+16(FP), R2
	MOVD   n+24(FP), R3
	MOVD   R0, R4
	VLD1.P 64(R4), [V0.S4, V1.S4, V2.S4, V3.S4]
	VLD1.P 64(R4), [V4.S4, V5.S4, V6.S4, V7.S4]
	VLD1.P 64(R4), [V8.S4, V9.S4, V10.S4, V11.S4]
	VLD1   (R4), [V12.S4, V13.S4, V14.S4, V15.S4]

row:
	VLD1R.P 4(R2), [V31.S4]
	QUARTER(0, 1, 2, 3)
	QUARTER(4, 5, 6, 7)
	QUARTER(8, 9, 10, 11)
	QUARTER(12, 13, 14, 15)
	SUBS    $1, R3
	BNE     row
	VST1.P  [V0.S4, V1.S4, V2.S4, V3.S4], 64(R0)
	VST1.P  [V4.S4, V5.S4, V6.S4, V7.S4], 64(R0)
	VST1.P  [V8.S4, V9.S4, V10.S4, V11.S4], 64(R0)
	VST1    [V12.S4, V13.S4, V14.S4, V15.S4], (R0)
	RET

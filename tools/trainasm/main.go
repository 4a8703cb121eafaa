// Command trainasm generates the amd64 kernels of internal/train/cpu. kernels.go there has the plain Go
// form of each, with its description.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// lessOrEqual is a predicate of VCMPPD.
const lessOrEqual = 2

func main() {
	ConstraintExpr("!purego")
	accumulate()
	accumulateWide()
	gather()
	sumOrKeep()
	interleave()
	widen()
	divide("divideAVX2", 1)
	divide("divideWideAVX2", 2)
	combine("addAVX2", VPADDQ)
	combine("subtractAVX2", VPSUBQ)
	measure()
	quantize()
	roughScores()
	anyClears()
	skipLow()
	addGains()
	importances()
	reweight()
	Generate()
}

func function(name, signature string) {
	TEXT(name, NOSPLIT, signature)
	Pragma("noescape")
}

func param(name string) Register { return Load(Param(name), GP64()) }

// repeat runs body with a counter from 0 to count, which is above 0.
func repeat(label string, count Op, step uint64, body func(i GPVirtual)) {
	i := GP64()
	XORL(i.As32(), i.As32())
	Label(label)
	body(i)
	ADDQ(Imm(step), i)
	CMPQ(i, count)
	JLT(LabelRef(label))
}

func broadcast(value uint64) VecVirtual {
	scalar, vector := GP64(), YMM()
	MOVQ(U64(value), scalar)
	VMOVQ(scalar, vector.AsX())
	VPBROADCASTQ(vector.AsX(), vector)
	return vector
}

func zero() VecVirtual {
	vector := YMM()
	VPXOR(vector, vector, vector)
	return vector
}

func leave() {
	VZEROUPPER()
	RET()
}

// interleave takes a multiple of 16 rows, and transposes them by merging bytes, then pairs, then fours.
func interleave() {
	function("interleaveAVX2", "func(out *uint64, stride int, columns *[8]*uint8, count int)")
	out, stride, columns := param("out"), param("stride"), param("columns")
	SHLQ(Imm(3), stride)
	repeat("rows", param("count"), 16, func(i GPVirtual) {
		// Each run holds the same rows, in order, of neighbouring columns.
		var runs [][]VecVirtual
		for column := range 8 {
			start, codes := GP64(), XMM()
			MOVQ(Mem{Base: columns, Disp: 8 * column}, start)
			VMOVDQU(Mem{Base: start, Index: i, Scale: 1}, codes)
			runs = append(runs, []VecVirtual{codes})
		}
		for _, halves := range [][2]func(...Op){{VPUNPCKLBW, VPUNPCKHBW}, {VPUNPCKLWD, VPUNPCKHWD}, {VPUNPCKLDQ, VPUNPCKHDQ}} {
			merged := make([][]VecVirtual, len(runs)/2)
			for pair := range merged {
				for at, first := range runs[2*pair] {
					for _, merge := range halves {
						both := XMM()
						merge(runs[2*pair+1][at], first, both)
						merged[pair] = append(merged[pair], both)
					}
				}
			}
			runs = merged
		}
		for _, twoRows := range runs[0] {
			VMOVQ(twoRows, Mem{Base: out})
			VPEXTRQ(Imm(1), twoRows, Mem{Base: out, Index: stride, Scale: 1})
			LEAQ(Mem{Base: out, Index: stride, Scale: 2}, out)
		}
	})
	RET()
}

// widen takes a multiple of 8 rows.
func widen() {
	function("widenAVX2", "func(out *uint32, rows *uint16, count int, first uint64)")
	out, rows, first := param("out"), param("rows"), YMM()
	VMOVQ(param("first"), first.AsX())
	VPBROADCASTD(first.AsX(), first)
	repeat("rows", param("count"), 8, func(i GPVirtual) {
		wide := YMM()
		VPMOVZXWD(Mem{Base: rows, Index: i, Scale: 2}, wide)
		VPADDD(first, wide, wide)
		VMOVDQU(wide, Mem{Base: out, Index: i, Scale: 4})
	})
	leave()
}

// combine takes a multiple of 8 values.
func combine(name string, operation func(...Op)) {
	function(name, "func(into *int64, other *int64, count int)")
	into, other := param("into"), param("other")
	repeat("values", param("count"), 8, func(i GPVirtual) {
		for half := range 2 {
			values, at := YMM(), Mem{Base: into, Index: i, Scale: 8, Disp: 32 * half}
			VMOVDQU(at, values)
			operation(Mem{Base: other, Index: i, Scale: 8, Disp: 32 * half}, values, values)
			VMOVDQU(values, at)
		}
	})
	leave()
}

// measure takes a multiple of 4 pairs, and gives the largest bits, exponents and counts by lane.
func measure() {
	function("measureAVX2", "func(pairs *float32, count int, lanes *[3][8]uint32)")
	pairs, lanes := param("pairs"), param("lanes")
	noSign, ones := broadcast(0x7fffffff7fffffff), broadcast(1<<32|1)
	largest, exponents, counts := zero(), zero(), zero()
	repeat("pairs", param("count"), 4, func(i GPVirtual) {
		bits, part := YMM(), YMM()
		VPAND(Mem{Base: pairs, Index: i, Scale: 8}, noSign, bits)
		VPMAXUD(bits, largest, largest)
		VPSRLD(Imm(23), bits, part)
		VPADDD(part, exponents, exponents)
		VPMINUD(bits, ones, part)
		VPADDD(part, counts, counts)
	})
	for at, total := range []VecVirtual{largest, exponents, counts} {
		VMOVDQU(total, Mem{Base: lanes, Disp: 32 * at})
	}
	leave()
}

// quantize takes a multiple of 4 pairs, and gives their sum as two pairs.
func quantize() {
	function("quantizeAVX2", "func(pairs *float32, count int, multipliers *[2]float32, sums *[4]int64)")
	pairs, multipliers := param("pairs"), YMM()
	VPBROADCASTQ(Mem{Base: param("multipliers")}, multipliers)
	hessianOne, zeros, sums := broadcast(1<<32), zero(), zero()
	repeat("pairs", param("count"), 4, func(i GPVirtual) {
		values, rounded, vanished, wide := YMM(), YMM(), YMM(), YMM()
		at := Mem{Base: pairs, Index: i, Scale: 8}
		VMOVUPS(at, values)
		VMULPS(multipliers, values, rounded)
		VCVTPS2DQ(rounded, rounded)
		VPCMPEQD(zeros, rounded, vanished)
		VPCMPGTD(zeros, values, values)
		VPAND(values, vanished, vanished)
		VPAND(hessianOne, vanished, vanished)
		VPOR(vanished, rounded, rounded)
		VMOVDQU(rounded, at)
		VPMOVSXDQ(rounded.AsX(), wide)
		VPADDQ(wide, sums, sums)
		VEXTRACTI128(Imm(1), rounded, rounded.AsX())
		VPMOVSXDQ(rounded.AsX(), wide)
		VPADDQ(wide, sums, sums)
	})
	VMOVDQU(sums, Mem{Base: param("sums")})
	leave()
}

// runningSums adds the next four bins to running, and moves hist past them. It returns the sums after each bin.
func runningSums(hist Register, running VecVirtual) (grads, hessians VecVirtual) {
	even, odd := YMM(), YMM()
	VPADDQ(Mem{Base: hist}, running, even.AsX())
	VPADDQ(Mem{Base: hist, Disp: 16}, even.AsX(), odd.AsX())
	VPADDQ(Mem{Base: hist, Disp: 32}, odd.AsX(), running)
	VINSERTI128(Imm(1), running, even, even)
	VPADDQ(Mem{Base: hist, Disp: 48}, running, running)
	VINSERTI128(Imm(1), running, odd, odd)
	ADDQ(Imm(64), hist)
	grads, hessians = YMM(), YMM()
	VPUNPCKLQDQ(odd, even, grads)
	VPUNPCKHQDQ(odd, even, hessians)
	return grads, hessians
}

// roughScores takes a multiple of 4 bins, whose running sums stay below 2^51 so that adding the bits
// of 1.5*2^52 converts them. start is the sum before the first bin, and terms holds the node's
// gradient, its Hessian, lambda and the least Hessian of a child.
func roughScores() {
	function("roughScoresAVX2", "func(hist *int64, count int, start *[2]int64, terms *[4]float64, scores *float64) float64")
	hist, scores, terms := param("hist"), param("scores"), param("terms")
	shift, running := broadcast(0x4338000000000000), XMM()
	VPADDQ(Mem{Base: param("start")}, shift.AsX(), running)
	grad, curve, lambda, minHess, highest := YMM(), YMM(), YMM(), YMM(), zero()
	for at, term := range []VecVirtual{grad, curve, lambda, minHess} {
		VBROADCASTSD(Mem{Base: terms, Disp: 8 * at}, term)
	}
	repeat("bins", param("count"), 4, func(i GPVirtual) {
		leftGrad, leftCurve := runningSums(hist, running)
		rightGrad, rightCurve := YMM(), YMM()
		VSUBPD(shift, leftGrad, leftGrad)
		VSUBPD(shift, leftCurve, leftCurve)
		VSUBPD(leftGrad, grad, rightGrad)
		VSUBPD(leftCurve, curve, rightCurve)
		allowed := YMM()
		VMINPD(leftCurve, rightCurve, allowed)
		VCMPPD(Imm(lessOrEqual), allowed, minHess, allowed)
		VADDPD(lambda, leftCurve, leftCurve)
		VADDPD(lambda, rightCurve, rightCurve)
		VMULPD(leftGrad, leftGrad, leftGrad)
		VMULPD(rightGrad, rightGrad, rightGrad)
		VMULPD(rightCurve, leftGrad, leftGrad)
		VMULPD(leftCurve, rightGrad, rightGrad)
		VADDPD(rightGrad, leftGrad, leftGrad)
		VMULPD(rightCurve, leftCurve, leftCurve)
		VDIVPD(leftCurve, leftGrad, leftGrad)
		VANDPD(allowed, leftGrad, leftGrad)
		VMOVUPD(leftGrad, Mem{Base: scores, Index: i, Scale: 8})
		VMAXPD(highest, leftGrad, highest)
	})
	other := XMM()
	VEXTRACTF128(Imm(1), highest, other)
	VMAXPD(other, highest.AsX(), highest.AsX())
	VPERMILPD(Imm(1), highest.AsX(), other)
	VMAXPD(other, highest.AsX(), other)
	VZEROUPPER()
	Store(other, ReturnIndex(0))
	RET()
}

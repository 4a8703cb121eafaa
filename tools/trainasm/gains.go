package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// atLeast is the predicate of VCMPPD that is false for a NaN.
const atLeast = 0x1d

// addGains takes a multiple of 4 bins, and the fields of a gainTerms. It rounds as treemath.NodeGain does.
func addGains() {
	function("addGainsAVX2", "func(hist *int64, count int, start *[2]int64, terms *float64, gains *float64)")
	hist, gains, terms, running := param("hist"), param("gains"), param("terms"), XMM()
	VMOVDQU(Mem{Base: terms}, running)
	VPADDQ(Mem{Base: param("start")}, running, running)
	gradShift, hessShift, grad, hess, lambda, minHess, leafScore, leastGain := YMM(), YMM(), YMM(), YMM(), YMM(), YMM(), YMM(), YMM()
	for at, term := range []VecVirtual{gradShift, hessShift, grad, hess, lambda, minHess, leafScore, leastGain} {
		VBROADCASTSD(Mem{Base: terms, Disp: 8 * at}, term)
	}
	repeat("bins", param("count"), 4, func(i GPVirtual) {
		leftGrad, leftCurve := runningSums(hist, running)
		rightGrad, rightCurve, heavy := YMM(), YMM(), YMM()
		VSUBPD(gradShift, leftGrad, leftGrad)
		VSUBPD(hessShift, leftCurve, leftCurve)
		VSUBPD(leftGrad, grad, rightGrad)
		VSUBPD(leftCurve, hess, rightCurve)
		VMINPD(leftCurve, rightCurve, heavy)
		VCMPPD(Imm(atLeast), minHess, heavy, heavy)
		VADDPD(lambda, leftCurve, leftCurve)
		VADDPD(lambda, rightCurve, rightCurve)
		VMULPD(leftGrad, leftGrad, leftGrad)
		VMULPD(rightGrad, rightGrad, rightGrad)
		VMULPD(rightCurve, leftGrad, leftGrad)
		VMULPD(leftCurve, rightGrad, rightGrad)
		VMULPD(rightCurve, leftCurve, leftCurve)
		gain, enough := YMM(), YMM()
		VADDPD(rightGrad, leftGrad, gain)
		VDIVPD(leftCurve, gain, gain)
		VSUBPD(leafScore, gain, gain)
		VCMPPD(Imm(atLeast), leastGain, gain, enough)
		VANDPD(heavy, gain, gain)
		VANDPD(enough, gain, gain)
		at := Mem{Base: gains, Index: i, Scale: 8}
		VADDPD(at, gain, gain)
		VMOVUPD(gain, at)
	})
	leave()
}

package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// entryBytes is the size of a listEntry.
const entryBytes = 12

// sumOrKeep prefetches for the rows of next, and returns how many bytes it has kept. Which node an entry is in
// cannot be foreseen, so it does not branch on that: it writes every entry, and adds zero for those of other nodes.
func sumOrKeep() {
	function("sumOrKeepAVX2", "func(hist *int64, kept *int32, rows *int32, next *int32, codes *uint16, count int, pairs *int32, places *int16, summed int) int")
	hist, kept, rows, next, codes := param("hist"), param("kept"), param("rows"), param("next"), param("codes")
	pairs, places := param("pairs"), param("places")
	repeat("entries", stackParam("count"), 1, func(i GPVirtual) {
		row, pair, place, code := GP64(), GP64(), GP64(), GP64()
		MOVL(Mem{Base: next, Index: i, Scale: 4}, row.As32())
		PREFETCHT0(Mem{Base: pairs, Index: row, Scale: 8})
		PREFETCHT0(Mem{Base: places, Index: row, Scale: 2})
		MOVL(Mem{Base: rows, Index: i, Scale: 4}, row.As32())
		MOVQ(Mem{Base: pairs, Index: row, Scale: 8}, pair)
		MOVWQSX(Mem{Base: places, Index: row, Scale: 2}, place)
		MOVWLZX(Mem{Base: codes, Index: i, Scale: 2}, code.As32())
		MOVQ(pair, Mem{Base: kept})
		MOVW(place.As16(), Mem{Base: kept, Disp: 8})
		MOVW(code.As16(), Mem{Base: kept, Disp: 10})

		// others is all ones for an entry that is not summed.
		others, sum := GP64(), XMM()
		MOVQ(stackParam("summed"), others)
		SUBQ(place, others)
		NEGQ(others)
		SBBQ(others, others)
		ANDNQ(pair, others, pair)
		VMOVQ(pair, sum)
		VPMOVSXDQ(sum, sum)
		SHLL(Imm(4), code.As32())
		bin := Mem{Base: hist, Index: code, Scale: 1}
		VPADDQ(bin, sum, sum)
		VMOVDQU(sum, bin)

		SARQ(Imm(63), place)
		ANDNQ(others, place, others)
		ANDL(Imm(entryBytes), others.As32())
		ADDQ(others, kept)
	})
	SUBQ(stackParam("kept"), kept)
	Store(kept, ReturnIndex(0))
	RET()
}

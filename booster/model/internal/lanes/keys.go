// Package lanes moves rows through trees eight at a time, without a branch.
//
// A row is first turned into keys: integers that compare as its values do. A numeric feature has up
// to two keys, in which a missing value is the lowest or the highest, so that each split reads the
// one that sends missing values its way. A key's offset in bytes within its row is its slot.
// Eight rows make a group, whose keys lie slot after slot.
//
// The nodes of all trees lie in one sequence, with siblings side by side. A node's step is the
// index of its right child times 2³², minus its threshold, so that
//
//	next = (steps[node] + key at slots[node]) >> 32
//
// borrows from the upper half exactly when the row goes left. A leaf leads to itself, so rows that
// arrive early wait for the others.
//
// Nothing here checks bounds, which would double the work: the caller makes every index from a
// validated model.
package lanes

import "math"

//go:generate go -C ../../../../tools run ./predictasm -out ../booster/model/internal/lanes/asm_amd64.s -stubs ../booster/model/internal/lanes/asm_amd64.go -pkg lanes

// Count is how many rows, or trees, descend side by side. One step is a chain of dependent loads,
// and this many independent chains keep a core busy.
const Count = 8

// KeyBytes is the distance between slots.
const KeyBytes = 4

// MaxCodes bounds category codes, which stay exact in float32 below it.
const MaxCodes = 1 << 24

// Input says which slots hold the keys of a feature. Keys that no split reads go to slot 0.
// The assembly knows this layout.
type Input struct {
	Feature                       int32
	MissingLow, MissingHigh, Code uint32
}

// orderedKey maps the numbers, in order, to integers other than the lowest and the highest.
// Both zeros get the same key.
func orderedKey(value float32) int32 {
	bits := int32(math.Float32bits(value))
	negative := bits >> 31
	return bits&math.MaxInt32 ^ negative - negative
}

func numberKeys(value float32) (missingLow, missingHigh int32) {
	missingLow = orderedKey(value)
	missingHigh = missingLow
	if math.Float32bits(value)&math.MaxInt32 > 0x7f800000 {
		missingLow, missingHigh = math.MinInt32, math.MaxInt32
	}
	return missingLow, missingHigh
}

// codeKey is 0 for a missing category, the code plus 1, or a key beyond all for what is no code.
func codeKey(value float32) int32 {
	switch {
	case value >= 0 && value < MaxCodes:
		return int32(value) + 1
	case math.IsNaN(float64(value)):
		return 0
	}
	return MaxCodes + 1
}

// CodeOf undoes codeKey, as far as any split can tell.
func CodeOf(key int32) float32 {
	if key == 0 {
		return float32(math.NaN())
	}
	return float32(key - 1)
}

// Store writes the keys of one value. keys begins at the row's first key in its group.
func (in *Input) Store(keys []int32, value float32) {
	const scale = Count / KeyBytes
	keys[in.MissingLow*scale], keys[in.MissingHigh*scale] = numberKeys(value)
	if in.Code != 0 {
		keys[in.Code*scale] = codeKey(value)
	}
}

// StoreRow writes the keys of a row that is on its own, one after the other.
func StoreRow(inputs []Input, keys []int32, row []float32) {
	for _, in := range inputs {
		value := row[in.Feature]
		keys[in.MissingLow/KeyBytes], keys[in.MissingHigh/KeyBytes] = numberKeys(value)
		if in.Code != 0 {
			keys[in.Code/KeyBytes] = codeKey(value)
		}
	}
}

// storeGroup is the portable form of StoreGroup.
func storeGroup(inputs []Input, group []int32, rows []float32, width int) {
	const scale = Count / KeyBytes
	for _, in := range inputs {
		low, high := (*[Count]int32)(group[in.MissingLow*scale:]), (*[Count]int32)(group[in.MissingHigh*scale:])
		for lane, at := 0, int(in.Feature); lane < Count && at < len(rows); lane, at = lane+1, at+width {
			low[lane], high[lane] = numberKeys(rows[at])
		}
	}
	storeCodes(inputs, group, rows, width)
}

func storeCodes(inputs []Input, group []int32, rows []float32, width int) {
	for i := range inputs {
		in := &inputs[i]
		if in.Code == 0 {
			continue
		}
		codes := (*[Count]int32)(group[in.Code*(Count/KeyBytes):])
		for lane, at := 0, int(in.Feature); lane < Count && at < len(rows); lane, at = lane+1, at+width {
			codes[lane] = codeKey(rows[at])
		}
	}
}

package model

import "unsafe"

// lanes is how many rows, or trees, descend side by side. One step is a chain of dependent loads,
// and this many independent chains keep a core busy.
const lanes = 8

// The loops below index without bounds checks, which would double their work. That is safe
// because newForest makes every index itself, from a validated model.

func loadStep(steps unsafe.Pointer, node uint64) uint64 {
	return *(*uint64)(unsafe.Add(steps, node*8))
}

func loadSlot(slots unsafe.Pointer, node uint64) uint64 {
	return uint64(*(*uint32)(unsafe.Add(slots, node*4)))
}

func loadKey(keys unsafe.Pointer, offset uint64) uint64 {
	return uint64(*(*uint32)(unsafe.Add(keys, offset)))
}

// descend moves a group of rows, whose keys lie slot after slot, from the root to their leaves.
func (f *forest) descend(t *flatTree, group []uint32, leaves *[lanes]uint32) {
	steps, slots := unsafe.Pointer(unsafe.SliceData(f.steps)), unsafe.Pointer(unsafe.SliceData(f.slots))
	keys := unsafe.Pointer(unsafe.SliceData(group))
	root := uint64(t.root)
	n0, n1, n2, n3, n4, n5, n6, n7 := root, root, root, root, root, root, root, root
	for levels := t.checkFrom; ; levels = 1 {
		for ; levels > 0; levels-- {
			n0 = (loadKey(keys, loadSlot(slots, n0)*lanes+0) + loadStep(steps, n0)) >> 32
			n1 = (loadKey(keys, loadSlot(slots, n1)*lanes+4) + loadStep(steps, n1)) >> 32
			n2 = (loadKey(keys, loadSlot(slots, n2)*lanes+8) + loadStep(steps, n2)) >> 32
			n3 = (loadKey(keys, loadSlot(slots, n3)*lanes+12) + loadStep(steps, n3)) >> 32
			n4 = (loadKey(keys, loadSlot(slots, n4)*lanes+16) + loadStep(steps, n4)) >> 32
			n5 = (loadKey(keys, loadSlot(slots, n5)*lanes+20) + loadStep(steps, n5)) >> 32
			n6 = (loadKey(keys, loadSlot(slots, n6)*lanes+24) + loadStep(steps, n6)) >> 32
			n7 = (loadKey(keys, loadSlot(slots, n7)*lanes+28) + loadStep(steps, n7)) >> 32
		}
		if t.checkFrom == t.depth || loadSlot(slots, n0)|loadSlot(slots, n1)|loadSlot(slots, n2)|loadSlot(slots, n3)|
			loadSlot(slots, n4)|loadSlot(slots, n5)|loadSlot(slots, n6)|loadSlot(slots, n7) == 0 {
			break
		}
	}
	*leaves = [lanes]uint32{uint32(n0), uint32(n1), uint32(n2), uint32(n3), uint32(n4), uint32(n5), uint32(n6), uint32(n7)}
}

// descendRow moves one row, whose keys are packed, through eight numeric trees.
func (f *forest) descendRow(t *[lanes]flatTree, row []uint32, leaves *[lanes]uint32) {
	steps, slots := unsafe.Pointer(unsafe.SliceData(f.steps)), unsafe.Pointer(unsafe.SliceData(f.slots))
	keys := unsafe.Pointer(unsafe.SliceData(row))
	n0, n1, n2, n3 := uint64(t[0].root), uint64(t[1].root), uint64(t[2].root), uint64(t[3].root)
	n4, n5, n6, n7 := uint64(t[4].root), uint64(t[5].root), uint64(t[6].root), uint64(t[7].root)
	for levels := t[0].checkFrom; ; levels = 1 {
		for ; levels > 0; levels-- {
			n0 = (loadKey(keys, loadSlot(slots, n0)) + loadStep(steps, n0)) >> 32
			n1 = (loadKey(keys, loadSlot(slots, n1)) + loadStep(steps, n1)) >> 32
			n2 = (loadKey(keys, loadSlot(slots, n2)) + loadStep(steps, n2)) >> 32
			n3 = (loadKey(keys, loadSlot(slots, n3)) + loadStep(steps, n3)) >> 32
			n4 = (loadKey(keys, loadSlot(slots, n4)) + loadStep(steps, n4)) >> 32
			n5 = (loadKey(keys, loadSlot(slots, n5)) + loadStep(steps, n5)) >> 32
			n6 = (loadKey(keys, loadSlot(slots, n6)) + loadStep(steps, n6)) >> 32
			n7 = (loadKey(keys, loadSlot(slots, n7)) + loadStep(steps, n7)) >> 32
		}
		if loadSlot(slots, n0)|loadSlot(slots, n1)|loadSlot(slots, n2)|loadSlot(slots, n3)|
			loadSlot(slots, n4)|loadSlot(slots, n5)|loadSlot(slots, n6)|loadSlot(slots, n7) == 0 {
			break
		}
	}
	*leaves = [lanes]uint32{uint32(n0), uint32(n1), uint32(n2), uint32(n3), uint32(n4), uint32(n5), uint32(n6), uint32(n7)}
}

// descendWithSets moves nodes on to their leaves, through splits of both kinds. Lane i reads its
// keys at slot*stride + i*spread, which serves a group of rows as well as one row in several trees.
func (f *forest) descendWithSets(nodes *[lanes]uint32, keys []uint32, stride, spread uint64) {
	steps, slots := unsafe.Pointer(unsafe.SliceData(f.steps)), unsafe.Pointer(unsafe.SliceData(f.slots))
	sets, bits := unsafe.Pointer(unsafe.SliceData(f.sets)), unsafe.Pointer(unsafe.SliceData(f.bits))
	base := unsafe.Pointer(unsafe.SliceData(keys))
	for moving := uint64(1); moving != 0; {
		moving = 0
		for lane := range uint64(lanes) {
			node := uint64(nodes[lane])
			key, set := loadKey(base, loadSlot(slots, node)*stride+lane*spread*4), loadStep(sets, node)
			bit := set>>32 + min(key, uint64(uint32(set)))
			node = (loadStep(steps, node)+key)>>32 + loadStep(bits, bit/64)>>(bit%64)&1
			nodes[lane], moving = uint32(node), moving|loadSlot(slots, node)
		}
	}
}

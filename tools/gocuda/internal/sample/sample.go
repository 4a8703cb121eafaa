// Package sample uses the corners of the subset in which Go and C++ differ, for gocuda's tests.
package sample

import "math"

type level uint8

const (
	low level = iota + 250
	high
	huge  = 1 << 63
	third = 1.0 / 3
)

var table = [4]int16{3, -5, 7}

type pair struct {
	flag  bool
	cell  cell
	cells [2]cell
}

type cell struct {
	class level
	value float64
}

func (l level) doubled() level { return l * 2 }

func (l *level) raise() { *l += 9 }

// bumped changes only its own copy.
func (c cell) bumped() cell {
	c.value++
	return c
}

func (p *pair) swap() { p.cells[0], p.cells[1] = p.cells[1], p.cells[0] }

type digest struct{ state uint64 }

func (d *digest) add(value uint64) { d.state = (d.state ^ value) * 0x100000001b3 }

func (d *digest) addFloat(value float64) {
	if !(math.Abs(value) >= 0) {
		value = 12345
	}
	d.add(math.Float64bits(value))
}

func next(counter *int) int {
	*counter++
	return *counter & 3
}

func sumFrom(values []int32, start int) int32 { return values[start:][0] + values[3] }

func integers(d *digest, x uint64) {
	small, signed, count := uint8(x), int32(x>>8), x%70
	d.add(uint64(small*small + 200>>(small&3) - ^small/3))
	d.add(uint64(uint16(x) * uint16(x>>16)))
	d.add(uint64(signed*signed + signed<<count - signed>>count + -signed%7))
	d.add(x&0xff + x>>count&^0xf0 | 1<<count ^ huge)
	d.add(uint64(int(x)>>count) + uint64(max(int(x), math.MinInt64, -4)) + uint64(min(small, 9)))
	if signed+math.MaxInt32 < signed == (x&1 == 0) {
		d.add(uint64(table[x%uint64(len(table))]))
	}
	l := level(small)
	l.raise()
	d.add(uint64(l.doubled() + high - low))
}

func floats(d *digest, x uint64) {
	a := float64(int8(x)) * third
	single := float32(a)
	d.addFloat(float64(float32(single*0.1) + 16777217))
	d.addFloat(math.Floor(a) - math.Ceil(-a) + math.Sqrt(a))
	d.addFloat(min(a*0, -a*0))
	d.addFloat(max(a*0, -a*0))
	d.addFloat(max(1, math.Sqrt(a)))
	d.addFloat(float64(min(float32(math.Sqrt(a)), single)))
	d.add(uint64(math.Float32bits(math.Float32frombits(uint32(x) >> 2))))
}

func structures(d *digest, x uint64) {
	p := pair{cells: [2]cell{{value: 1}, {value: float64(x & 63), class: high}}, flag: x&2 != 0}
	p.cell = p.cells[1].bumped()
	copied := p.cells
	p.swap()
	double := &p.cells[0]
	double.value *= 2
	d.addFloat(copied[1].value + p.cells[0].value/3 + p.cell.value/7 + float64(p.cells[1].class))
	var values [4]int32
	counter := int(x & 7)
	values[next(&counter)] += 5
	counter, values[counter&3] = counter+1, values[counter&3]+2
	if p.flag {
		d.add(uint64(sumFrom(values[:], counter&3)) + uint64(counter))
	}
}

func control(d *digest, x uint64) {
	limit := x & 7
	for i := range limit {
		limit++
		i += 2
		x := x + i
		switch rest := x % 5; rest {
		default:
			d.add(rest)
		case 1, 2:
			if x&8 == 0 {
				break
			}
			d.add(77)
		case 3:
			continue
		}
		d.add(i)
	}
	for a, b := 0, int(limit); ; a += 3 {
		if gap := b - a; gap < 0 {
			break
		} else if half := gap / 2; half > 2 {
			d.add(uint64(half))
		}
	}
}

// Digest mixes the results of all the above.
func Digest(x uint64) uint64 {
	var d digest
	integers(&d, x)
	floats(&d, x)
	structures(&d, x)
	control(&d, x)
	return d.state
}

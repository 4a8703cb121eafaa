package model

import "sync"

// quad holds a function's values at four points. Go keeps such a struct in registers.
// The conversions below keep products from being fused, so all platforms get the same bits.
type quad struct{ a, b, c, d float64 }

func same(x float64) quad { return quad{x, x, x, x} }

func (x quad) plus(y quad) quad { return quad{x.a + y.a, x.b + y.b, x.c + y.c, x.d + y.d} }

func (x quad) minus(y quad) quad { return quad{x.a - y.a, x.b - y.b, x.c - y.c, x.d - y.d} }

func (x quad) times(y quad) quad {
	return quad{float64(x.a * y.a), float64(x.b * y.b), float64(x.c * y.c), float64(x.d * y.d)}
}

func (x quad) over(y quad) quad { return quad{x.a / y.a, x.b / y.b, x.c / y.c, x.d / y.d} }

func (x quad) sum() float64 { return (x.a + x.b) + (x.c + x.d) }

// rulePart is four points of a Gauss-Legendre rule on [0, 1], with their weights.
type rulePart struct{ points, weights quad }

// maxRuleParts gives 64 points, which is exact for 128 distinct features on a path. Beyond that,
// the error is far below the resolution of float32.
const maxRuleParts = 16

var rules [maxRuleParts]struct {
	once  sync.Once
	parts []rulePart
}

// ruleFor returns a rule that is exact for polynomials of a degree below the given one.
func ruleFor(degree int) []rulePart {
	count := min(max(1, (degree+7)/8), maxRuleParts)
	rule := &rules[count-1]
	rule.once.Do(func() {
		for part := range count {
			var x, w [4]float64
			for i := range x {
				x[i], w[i] = gaussPoint(4*count, 4*part+i)
			}
			rule.parts = append(rule.parts, rulePart{quad{x[0], x[1], x[2], x[3]}, quad{w[0], w[1], w[2], w[3]}})
		}
	})
	return rule.parts
}

// gaussPoint finds root i of the Legendre polynomial of degree n by Newton's method, and returns
// it and its weight for the interval [0, 1].
func gaussPoint(n, i int) (point, weight float64) {
	x := cosine(3.141592653589793 * (float64(i) + 0.75) / (float64(n) + 0.5))
	var slope float64
	for range 8 {
		value, before := x, 1.0
		for k := 2.0; k <= float64(n); k++ {
			value, before = (float64(float64(float64(2*k)-1)*x*value)-float64((k-1)*before))/k, value
		}
		slope = float64(n) * (float64(x*value) - before) / (float64(x*x) - 1)
		x -= value / slope
	}
	return (1 - x) / 2, 1 / ((1 - float64(x*x)) * slope * slope)
}

// cosine serves from 0 to π. That of package math has different bits on different processors.
func cosine(x float64) float64 {
	sum, term := 1.0, 1.0
	for k := 1.0; k < 30; k += 2 {
		term = -term * x * x / (k * (k + 1))
		sum += term
	}
	return sum
}

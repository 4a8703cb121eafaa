package model

// quad holds a function's values at four points. Go keeps such a struct in registers.
// The conversions below keep products from being fused, so all platforms get the same bits.
type quad struct{ a, b, c, d float64 }

func same(x float64) quad { return quad{x, x, x, x} }

func quadOf(x [4]float64) quad { return quad{x[0], x[1], x[2], x[3]} }

func (x quad) plus(y quad) quad { return quad{x.a + y.a, x.b + y.b, x.c + y.c, x.d + y.d} }

func (x quad) minus(y quad) quad { return quad{x.a - y.a, x.b - y.b, x.c - y.c, x.d - y.d} }

func (x quad) times(y quad) quad {
	return quad{float64(x.a * y.a), float64(x.b * y.b), float64(x.c * y.c), float64(x.d * y.d)}
}

func (x quad) over(y quad) quad { return quad{x.a / y.a, x.b / y.b, x.c / y.c, x.d / y.d} }

func (x quad) sum() float64 { return (x.a + x.b) + (x.c + x.d) }

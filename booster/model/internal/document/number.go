package document

import (
	"math"
	"strconv"
)

var powersOfTen = [...]float64{
	1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// quickInt parses a short whole number that is followed by a comma, bracket or new line. The size
// is 0 for anything else, which is left to strconv.
func quickInt(text []byte) (value int64, size int) {
	first := 0
	if len(text) > 0 && text[0] == '-' {
		first = 1
	}
	for size = first; size < len(text) && text[size]-'0' <= 9; size++ {
		value = value*10 + int64(text[size]-'0')
	}
	if size == first || size > 18 || size == len(text) || !endsNumber(text[size]) {
		return 0, 0
	}
	if first == 1 {
		value = -value
	}
	return value, size
}

func endsNumber(c byte) bool { return c == ',' || c == ']' || c == '\n' }

// quickFloat is quickInt for decimals whose digits and power of ten are both exact in float64.
func quickFloat(text []byte) (value float32, size int) {
	if len(text) > 0 && text[0] == '-' {
		size = 1
	}
	var mantissa int64
	first, exponent := size, 0
	for ; size < len(text) && text[size]-'0' <= 9; size++ {
		mantissa = mantissa*10 + int64(text[size]-'0')
	}
	if size == first {
		return 0, 0
	}
	if size < len(text) && text[size] == '.' {
		for size++; size < len(text) && text[size]-'0' <= 9; size++ {
			mantissa = mantissa*10 + int64(text[size]-'0')
			exponent--
		}
	}
	if size-first > 15 || size == len(text) {
		return 0, 0
	}
	if text[size]|0x20 == 'e' {
		power, length := quickInt(text[size+1:])
		if length == 0 || length > 3 {
			return 0, 0
		}
		exponent, size = exponent+int(power), size+1+length
	}
	if !endsNumber(text[size]) || exponent <= -len(powersOfTen) || exponent >= len(powersOfTen) {
		return 0, 0
	}
	wide := float64(mantissa)
	if exponent < 0 {
		wide /= powersOfTen[-exponent]
	} else {
		wide *= powersOfTen[exponent]
	}
	// Rounding twice can err only if the first rounding lands midway between two float32 values.
	if math.Float64bits(wide)&(1<<29-1) == 1<<28 {
		return 0, 0
	}
	if first == 1 {
		wide = -wide
	}
	return float32(wide), size
}

// AppendFloat spells a number as XGBoost does, such as 3E0: it refuses a bare 3 for a float.
func AppendFloat(text []byte, value float32) []byte {
	switch wide := float64(value); {
	case math.IsNaN(wide):
		return append(text, "NaN"...)
	case math.IsInf(wide, 1):
		return append(text, "Infinity"...)
	case math.IsInf(wide, -1):
		return append(text, "-Infinity"...)
	}
	text = strconv.AppendFloat(text, float64(value), 'E', -1, 32)
	// The exponent of a float32 always comes as a sign and two digits.
	end := len(text) - 3
	sign, tens, ones := text[end], text[end+1], text[end+2]
	text = text[:end]
	if sign == '-' {
		text = append(text, sign)
	}
	if tens != '0' {
		text = append(text, tens)
	}
	return append(text, ones)
}

package view

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// Whole spells a count with commas.
func Whole(count int) string {
	digits := strconv.Itoa(count)
	for at := len(digits) - 3; at > 0 && digits[at-1] != '-'; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Count spells a number of things whose plural ends in s.
func Count(count int, thing string) string {
	if count != 1 {
		thing += "s"
	}
	return Whole(count) + " " + thing
}

// Number keeps four digits, and all those before the point.
func Number(value float64) string {
	if size := math.Abs(value); size >= 1000 && size < 1e12 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 4, 64)
}

// Duration is only as precise as someone waiting cares about.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < 10*time.Second:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < time.Minute:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%d min %02d s", d/time.Minute, d%time.Minute/time.Second)
	}
	return fmt.Sprintf("%d h %02d min", d/time.Hour, d%time.Hour/time.Minute)
}

// Bytes uses binary units.
func Bytes(count int64) string {
	size, units := float64(count), []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for len(units) > 1 && size >= 999.5 {
		size, units = size/1024, units[1:]
	}
	return fmt.Sprintf("%.3g %s", size, units[0])
}

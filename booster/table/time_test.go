package table_test

import (
	"strings"
	"testing"
)

func TestATableSplitAgainNamesItsNarrowestBounds(t *testing.T) {
	rows := parse(t, "day\n2024-01-01\n")
	early, late := rows.SplitAt("day", "2024-06-01")
	june, rest := late.SplitAt("day", "2024-07-01 18:30:00")
	first, may := early.SplitAt("day", "2024-05-01")
	_, lateJune := june.SplitAt("day", "2024-06-20")
	for want, name := range map[string]string{
		" from 2024-07-01 18:30:00":                   frameOf(t, rest).Name,
		" from 2024-06-20 before 2024-07-01 18:30:00": frameOf(t, lateJune).Name,
		" before 2024-05-01":                          frameOf(t, first).Name,
		" from 2024-05-01 before 2024-06-01":          frameOf(t, may).Name,
	} {
		if !strings.HasSuffix(name, "rows.csv"+want) {
			t.Errorf("got %q, want it to end in %q", name, want)
		}
	}
}

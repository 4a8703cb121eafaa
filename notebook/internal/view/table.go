package view

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// Cell is one entry of a table.
type Cell struct {
	Text string
	// Number aligns the cell's column to the right. Faint and Strong change the cell's weight.
	Number, Faint, Strong bool
	// Bars draws a small histogram before the text.
	Bars []int
}

// Table lays out rows under a line of headings. Cells beyond the headings are left out.
func Table(headings []string, rows [][]Cell) View {
	return View{func() string { return tableHTML(headings, rows) }, func() string { return tableText(headings, rows) }}
}

func tableHTML(headings []string, rows [][]Cell) string {
	styles := make([]string, len(headings))
	for col := range styles {
		styles[col] = ` style="text-align:left`
		for _, row := range rows {
			if row[col].Number {
				styles[col] = ` style="text-align:right`
			}
		}
	}
	var b strings.Builder
	b.WriteString(`<div style="overflow:auto"><table style="margin:6px 0"><thead><tr>`)
	for col, heading := range headings {
		b.WriteString("<th" + styles[col] + `">` + escape(heading) + "</th>")
	}
	b.WriteString("</tr></thead><tbody>")
	for _, row := range rows {
		b.WriteString("<tr>")
		for col, cell := range row[:len(headings)] {
			content := escape(cell.Text)
			switch {
			case cell.Faint:
				content = `<i style="` + muted + `">` + content + "</i>"
			case cell.Strong:
				content = "<b>" + content + "</b>"
			}
			style := styles[col]
			if len(cell.Text) < 24 {
				style += ";white-space:nowrap"
			}
			b.WriteString("<td" + style + `">` + histogramHTML(cell.Bars) + content + "</td>")
		}
		b.WriteString("</tr>")
	}
	return b.String() + "</tbody></table></div>"
}

func tableText(headings []string, rows [][]Cell) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	oneLine := strings.NewReplacer("\t", " ", "\n", " ", "\r", " ", "\x1b", " ").Replace
	for _, heading := range headings {
		fmt.Fprint(w, oneLine(heading), "\t")
	}
	for _, row := range rows {
		fmt.Fprintln(w)
		for _, cell := range row[:len(headings)] {
			for _, height := range scaleBars(cell.Bars, 8) {
				fmt.Fprintf(w, "%c", []rune(" ▁▂▃▄▅▆▇█")[height])
			}
			fmt.Fprint(w, oneLine(cell.Text), "\t")
		}
	}
	_ = w.Flush() // a Builder cannot fail
	lines := strings.Split(b.String(), "\n")
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return strings.Join(lines, "\n")
}

// scaleBars makes the tallest bar top high, and keeps the smallest visible.
func scaleBars(counts []int, top int) []int {
	tallest := 1
	for _, count := range counts {
		tallest = max(tallest, count)
	}
	heights := make([]int, len(counts))
	for i, count := range counts {
		heights[i] = (count*top + tallest - 1) / tallest
	}
	return heights
}

func histogramHTML(counts []int) string {
	if len(counts) == 0 {
		return ""
	}
	const width, height = 96, 16
	var path strings.Builder
	step := min(float64(width)/float64(len(counts)), 16)
	for i, bar := range scaleBars(counts, height) {
		fmt.Fprintf(&path, "M%.4g %dv-%dh%.3gv%[3]dz", step*float64(i), height, bar, step-1)
	}
	svg := fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d"><path fill="#3d93c6" d="%s"/></svg>`,
		width, height, path.String())
	return picture("image/svg+xml", []byte(svg), width, "histogram", "min-width:96px;margin:0;vertical-align:middle")
}

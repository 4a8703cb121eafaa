package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

// compare prints, as a Markdown table, Coppice's figures beside those of each peer. Of several
// runs of one contender it takes the median.
func compare(out io.Writer, paths []string) error {
	type key struct{ peer, device, workload string }
	runs := map[key][]figures{}
	var peers []key
	for _, path := range paths {
		lines, err := readFigures(path)
		if err != nil {
			return err
		}
		for _, line := range lines {
			k := key{line.Peer, line.Device, line.Workload}
			if runs[k] == nil && k.peer != ourName {
				peers = append(peers, k)
			}
			runs[k] = append(runs[k], line)
		}
	}
	var table strings.Builder
	for _, k := range peers {
		ours, theirs := runs[key{ourName, k.device, k.workload}], runs[k]
		if ours == nil {
			continue
		}
		fmt.Fprintf(&table, "| %s | %s | %s %s |", k.workload, k.device, k.peer, theirs[0].Version)
		for _, column := range comparedColumns {
			mine, other := medianOf(ours, column.read), medianOf(theirs, column.read)
			switch {
			case mine == 0 || other == 0:
				table.WriteString(" |")
			case column.name == "loss":
				fmt.Fprintf(&table, " %.5g / %.5g (%+.2f%%) |", mine, other, 100*(mine/other-1))
			default:
				fmt.Fprintf(&table, " %v / %v (%.2fx) |", significant(mine, 3), significant(other, 3), other/mine)
			}
		}
		table.WriteString("\n")
	}
	if table.Len() == 0 {
		return errors.New("no workload was run by both Coppice and a peer on the same device")
	}
	header := "| workload | device | peer |"
	for _, column := range comparedColumns {
		header += " " + column.name + " |"
	}
	_, err := fmt.Fprintf(out, "Coppice / peer. In brackets: how many times faster or smaller Coppice is, and how much higher its loss is.\n\n%s\n%s|\n%s",
		header, strings.Repeat("|---", 3+len(comparedColumns)), table.String())
	return err
}

var comparedColumns = []struct {
	name string
	read func(figures) float64
}{
	{"fit_s", func(f figures) float64 { return f.Fit }},
	{"round_ms", func(f figures) float64 { return f.Round }},
	{"predict_s", func(f figures) float64 { return f.Predict }},
	{"shap_s", func(f figures) float64 { return f.SHAP }},
	{"device_mb", func(f figures) float64 { return f.DeviceMB }},
	{"loss", func(f figures) float64 { return f.Loss }},
}

func medianOf(runs []figures, read func(figures) float64) float64 {
	var values []float64
	for _, run := range runs {
		if value := read(run); value != 0 {
			values = append(values, value)
		}
	}
	return median(values)
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// readFigures skips lines that are not JSON objects, so that a whole log can be passed.
func readFigures(path string) ([]figures, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var all []figures
	lines := bufio.NewScanner(file)
	for number := 1; lines.Scan(); number++ {
		if !strings.HasPrefix(lines.Text(), "{") {
			continue
		}
		var line figures
		if err := json.Unmarshal(lines.Bytes(), &line); err != nil || line.Peer == "" {
			return nil, fmt.Errorf("%s, line %d: %w", path, number, cmp.Or(err, errors.New("it names no peer")))
		}
		all = append(all, line)
	}
	return all, lines.Err()
}

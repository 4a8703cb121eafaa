package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/coppice-ml/coppice/internal/atomicfile"
)

// checkOutput finds, before the work, what would keep its result from being written to path.
func checkOutput(path string, inputs ...string) error {
	if path == "" {
		return nil
	}
	if old, err := os.Stat(path); err == nil {
		for _, input := range inputs {
			if other, err := os.Stat(input); err == nil && os.SameFile(old, other) {
				return fmt.Errorf("cannot write %s: it is also an input", path)
			}
		}
		if old.IsDir() {
			return fmt.Errorf("cannot write %s: it is a folder", path)
		}
		if !old.Mode().IsRegular() {
			return nil
		}
	}
	target := path
	if linked, err := filepath.EvalSymlinks(path); err == nil {
		target = linked
	}
	probe, err := os.CreateTemp(filepath.Dir(target), ".tmp-")
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot write %s: there is no folder %s", path, filepath.Dir(target))
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// writeResult fills the file at path, atomically, or stdout if there is no path.
func writeResult(stdout io.Writer, path string, fill func(io.Writer) error) error {
	if path != "" && path != "-" {
		return atomicfile.Write(path, fill)
	}
	buffered := bufio.NewWriterSize(stdout, 64<<10)
	if err := fill(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}

// csvText makes a cell that a spreadsheet shows as text. It puts an apostrophe before anything
// that would start a formula, but for a plain number.
func csvText(text string) string {
	if trimmed := strings.TrimLeft(text, " \t\r\n"); trimmed != "" && strings.Contains("=+-@", trimmed[:1]) {
		if _, err := strconv.ParseFloat(text, 64); err != nil || strings.Trim(text, "+-.eE0123456789") != "" {
			text = "'" + text
		}
	}
	// Where a spreadsheet splits at semicolons or tabs, a formula could start after one.
	if text == "" || strings.ContainsAny(text, ",;\"\t\r\n") {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

func writeCSVRow(out io.Writer, texts ...string) error {
	escaped := make([]string, len(texts))
	for i, text := range texts {
		escaped[i] = csvText(text)
	}
	_, err := io.WriteString(out, strings.Join(escaped, ",")+"\n")
	return err
}

// exact spells a score with the digits that it takes to read it back.
func exact(value float64) string { return strconv.FormatFloat(value, 'g', -1, 64) }

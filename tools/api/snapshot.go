package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// A line of a snapshot is "NAME: DESCRIPTION". A member's name is its owner's, a dot and its own.
const (
	separator     = ": "
	openInterface = "type interface"
)

type mode int

const (
	checkOnly mode = iota
	addOnly
	overwrite
)

// keep compares the lines with the snapshot in a file, and rewrites it as far as the mode allows.
func keep(path string, lines []string, how mode) error {
	stored, err := os.ReadFile(path)
	if err != nil && (how != overwrite || !errors.Is(err, fs.ErrNotExist)) {
		return err
	}
	// A tab sorts first, which puts an owner before its members.
	slices.SortFunc(lines, func(a, b string) int {
		return strings.Compare(strings.Replace(a, separator, "\t", 1), strings.Replace(b, separator, "\t", 1))
	})
	breaks, additions := compare(splitLines(string(stored)), lines)
	switch {
	case len(breaks) > 0 && how != overwrite:
		return fmt.Errorf("%s: this would break users' programs, so keep what was there:\n  %s\n"+
			"If no release has had it, `make api BREAK=1` overrides this", path, strings.Join(breaks, "\n  "))
	case how != checkOnly:
		return os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o644)
	case len(additions) > 0:
		return fmt.Errorf("%s lacks what is new:\n  %s\nIf that is to be kept for good, run `make api`", path, strings.Join(additions, "\n  "))
	}
	return nil
}

func splitLines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}

// compare sorts the differences into those that break programs, and those that do not.
func compare(before, after []string) (breaks, additions []string) {
	without := func(lines, others []string) []string {
		return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
	}
	added := without(after, before)
	for _, line := range without(before, after) {
		name, was, _ := strings.Cut(line, separator)
		i := slices.IndexFunc(added, func(other string) bool { return strings.HasPrefix(other, name+separator) })
		if i < 0 {
			breaks = append(breaks, "removed "+line)
			continue
		}
		breaks = append(breaks, fmt.Sprintf("changed %s, which was %s", added[i], was))
		added = slices.Delete(added, i, i+1)
	}
	for _, line := range added {
		name, _, _ := strings.Cut(line, separator)
		owner := name[:max(strings.LastIndex(name, "."), 0)]
		if slices.Contains(before, owner+separator+openInterface) {
			breaks = append(breaks, "added to an interface that users implement: "+line)
		} else {
			additions = append(additions, line)
		}
	}
	return breaks, additions
}

package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// TestMain lets a test run this binary as the command, for signals and standard input.
func TestMain(m *testing.M) {
	if os.Getenv("COPPICE_TEST_AS_COMMAND") != "" {
		main()
	}
	os.Exit(m.Run())
}

func asProcess(t *testing.T, line string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, strings.Fields(line)...)
	cmd.Env = append(os.Environ(), "COPPICE_TEST_AS_COMMAND=1")
	return cmd
}

type outcome struct {
	status         int
	stdout, stderr string
}

func attempt(t *testing.T, line string, more ...string) outcome {
	var stdout, stderr bytes.Buffer
	status := run(t.Context(), append(strings.Fields(line), more...), &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

func coppice(t *testing.T, line string, more ...string) outcome {
	t.Helper()
	result := attempt(t, line, more...)
	if result.status != 0 {
		t.Fatalf("coppice %s: status %d\n%s", line, result.status, result.stderr)
	}
	return result
}

// inLoanFolder moves to a new folder with train.csv and test.csv, whose label is "outcome".
func inLoanFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	random := rand.New(rand.NewPCG(1, 1))
	for _, file := range []struct {
		name string
		rows int
	}{{"train.csv", 400}, {"test.csv", 100}} {
		text := "income,home,debt,outcome\n"
		for range file.rows {
			income, home, debt := random.IntN(90), random.IntN(3), fmt.Sprint(random.IntN(9))
			outcome := "repaid"
			if float64(income+20*home)+20*random.NormFloat64() < 55 {
				outcome = "lost"
			}
			if random.IntN(10) == 0 {
				debt = ""
			}
			text += fmt.Sprintf("%d,%s,%s,%s\n", income, []string{"rent", "parents", "own"}[home], debt, outcome)
		}
		write(t, file.name, text)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func parseCSV(t *testing.T, text string) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return rows
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text[:min(len(text), 2000)])
		}
	}
}

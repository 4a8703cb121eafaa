//go:build !race

package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	pq "github.com/parquet-go/parquet-go"
)

// The manual states this allowance, for the program's code and the runtime.
const allowanceMiB = 64

func TestProcessStaysNearItsMemoryLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("it trains on 40 MB of text, and on as many cells of Parquet")
	}
	t.Chdir(t.TempDir())
	const rows, columns, limitMiB = 330_000, 40, 40
	random := rand.New(rand.NewPCG(1, 1))
	var text bytes.Buffer
	for column := range columns {
		fmt.Fprintf(&text, "x%d,", column)
	}
	text.WriteString("y\n")
	for range rows {
		for range columns {
			text.Write([]byte{'1' + byte(random.IntN(9)), '0' + byte(random.IntN(10)), ','})
		}
		text.Write([]byte{'0' + byte(random.IntN(2)), '\n'})
	}
	write(t, "rows.csv", text.String())
	writeLargePages(t, "rows.parquet", rows, columns)
	for _, flags := range []string{"rows.csv --threads 64", "rows.csv --threads 16 --workers 8", "rows.parquet --threads 64"} {
		cmd := asProcess(t, fmt.Sprintf("train -l y -n 2 -o model.ubj --device cpu --cache-dir pages --memory-limit %dMiB %s", limitMiB, flags))
		cmd.Env = append(cmd.Env, "GOMAXPROCS=64", "COPPICE_TEST_STATUS=status")
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", flags, err, output)
		}
		_, peak, _ := strings.Cut(read(t, "status"), "VmHWM:")
		var kibibytes int
		if _, err := fmt.Sscan(peak, &kibibytes); err != nil || kibibytes>>10 > limitMiB+allowanceMiB {
			t.Errorf("with %s, the peak is %d MiB under a limit of %d MiB (%v)", flags, kibibytes>>10, limitMiB, err)
		}
		t.Logf("%s: %d MiB", flags, kibibytes>>10)
	}
}

// writeLargePages writes each column as one page, as fastparquet does. Together they are beyond the limit and its allowance.
func writeLargePages(t *testing.T, path string, rows, columns int) {
	t.Helper()
	group := pq.Group{"y": pq.Leaf(pq.DoubleType)}
	for column := range columns {
		group[fmt.Sprint("x", column)] = pq.Leaf(pq.DoubleType)
	}
	var content bytes.Buffer
	file := pq.NewWriter(&content, pq.NewSchema("rows", group), pq.Compression(&pq.Snappy), pq.PageBufferSize(10*rows))
	cells := make(pq.Row, len(group))
	for row := range rows {
		for column := range cells {
			cells[column] = pq.DoubleValue(float64(row>>(column%16)&1)).Level(0, 0, column)
		}
		if _, err := file.WriteRows([]pq.Row{cells}); err != nil {
			t.Fatal(err)
		}
	}
	if err := file.Close(); err != nil {
		t.Fatal(err)
	}
	write(t, path, content.String())
}

// With COPPICE_TEST_STATUS, this binary is the command, and leaves a copy of its status in that file. The
// peak that a parent is told of would include the parent's own.
func init() {
	path := os.Getenv("COPPICE_TEST_STATUS")
	if path == "" {
		return
	}
	code := run(context.Background(), os.Args[1:], os.Stdout, os.Stderr)
	status, _ := os.ReadFile("/proc/self/status")
	_ = os.WriteFile(path, status, 0o666) // The test fails without it.
	os.Exit(code)
}

package parquet

import "testing"

// SetHeldBytes sets, for one test, the memory beyond which a paged read spills columns, and a page is large.
func SetHeldBytes(t testing.TB, size int) {
	held, large := maxHeldBytes, largePageBytes
	maxHeldBytes, largePageBytes = size, size
	t.Cleanup(func() { maxHeldBytes, largePageBytes = held, large })
}

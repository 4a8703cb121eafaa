package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

var errDelta = errors.New("a page of differences is damaged")

// checkDelta bounds what a page of differences decodes to. These state counts of their own, and two bytes can stand for 65,536 numbers.
func (g *guard) checkDelta(encoding format.Encoding, data []byte, count int) error {
	rest, maxBits, size := bytes.NewBuffer(data), byte(32), 8*int64(count)
	if g.typ.Kind() == pq.Int64 {
		maxBits = 64
	}
	prefixed := encoding == format.DeltaByteArray // The lengths of shared prefixes come before those of the rest.
	if !skipDelta(rest, count, maxBits) || prefixed && !skipDelta(rest, count, maxBits) {
		return errDelta
	}
	if err := g.file.reserve(&g.decodedBytes, size); err != nil || !prefixed {
		return err
	}
	return g.file.reserve(&g.decodedBytes, int64(pq.DeltaByteArray.EstimateDecodeByteArraySize(data)))
}

// skipDelta passes a series of differences, and reports whether it has at most count, of at most maxBits.
func skipDelta(data *bytes.Buffer, count int, maxBits byte) bool {
	var head [4]uint64 // The size of a block, its parts, the count and the first value.
	var err error
	for at := 0; at < len(head) && err == nil; at++ {
		head[at], err = binary.ReadUvarint(data)
	}
	const maxBlock = 1 << 16
	block, parts, total := head[0], head[1], head[2]
	if err != nil || block > maxBlock || parts == 0 || parts > block || total > uint64(count) {
		return false
	}
	for done, perPart := uint64(1), block/parts; done < total; {
		if _, err := binary.ReadUvarint(data); err != nil || data.Len() < int(parts) {
			return false
		}
		for widths := data.Next(int(parts)); len(widths) > 0 && done < total; widths, done = widths[1:], done+perPart {
			bits := uint64(widths[0])
			needed := min(total-done, perPart) * bits / 8 // Some writers do not pad the last part.
			if widths[0] > maxBits || needed > uint64(data.Len()) {
				return false
			}
			data.Next(int(perPart * bits / 8))
		}
	}
	return true
}

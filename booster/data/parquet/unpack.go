package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var errPageSize = errors.New("a page does not have the size that it states")

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderConcurrency(0)) // The default is four cores.
})

// unpack fills dst exactly. It calls the libraries behind parquet-go's codecs, which would each grow dst as far as damaged data asks.
func unpack(codec format.CompressionCodec, dst, src []byte) (err error) {
	n := len(src)
	switch codec {
	case format.Uncompressed:
		copy(dst, src)
	case format.Snappy:
		n, err = snappy.DecodedLen(src)
		if err == nil && n == len(dst) {
			_, err = snappy.Decode(dst, src)
		}
	case format.Gzip:
		var r io.Reader
		r, err = gzip.NewReader(bytes.NewReader(src))
		if err == nil {
			return unpackStream(dst, r)
		}
	case format.Brotli:
		return unpackStream(dst, brotli.NewReader(bytes.NewReader(src)))
	case format.Zstd:
		n, err = unpackZstd(dst, src)
	case format.Lz4Raw:
		n, err = lz4.UncompressBlock(src, dst)
	case format.Lz4:
		if unpackHadoopLZ4(dst, src) {
			return nil
		}
		return unpack(format.Lz4Raw, dst, src) // Some writers leave out the framing.
	default:
		return fmt.Errorf("it is compressed with %v; write it with Snappy, gzip, Zstandard, LZ4 or Brotli", codec)
	}
	if err == nil && n != len(dst) {
		return errPageSize
	}
	return err
}

func unpackStream(dst []byte, r io.Reader) error {
	if _, err := io.ReadFull(r, dst); err != nil {
		return err
	}
	// A checksum is only verified at the end.
	if _, err := io.ReadFull(r, make([]byte, 1)); !errors.Is(err, io.EOF) {
		return errPageSize
	}
	return nil
}

func unpackZstd(dst, src []byte) (int, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return 0, err
	}
	out, err := decoder.DecodeAll(src, dst[:0:len(dst)])
	return copy(dst, out), err
}

// unpackHadoopLZ4 reads what Spark writes: frames that state their unpacked size, each of sized blocks.
func unpackHadoopLZ4(dst, src []byte) bool {
	for left := 0; len(src) >= 4; {
		if left <= 0 {
			left, src = int(binary.BigEndian.Uint32(src)), src[4:]
			continue
		}
		block, rest, ok := cutSized(src, binary.BigEndian)
		n, err := lz4.UncompressBlock(block, dst)
		if !ok || err != nil {
			return false
		}
		dst, src, left = dst[n:], rest, left-n
	}
	return len(dst) == 0 && len(src) == 0
}

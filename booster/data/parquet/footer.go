package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"
)

const (
	magic          = "PAR1"
	maxFooterBytes = 256 << 20
)

// footer holds what is needed of a file's metadata. The library's own struct takes ten times the memory.
type footer struct {
	Schema []format.SchemaElement `thrift:"2,required"`
	Groups []rowGroup             `thrift:"4,required"`
	Notes  []note                 `thrift:"5,optional"`
	Writer string                 `thrift:"6,optional"`
}

type note struct {
	Key   string `thrift:"1,required"`
	Value string `thrift:"2,optional"`
}

type rowGroup struct {
	Chunks []struct {
		Chunk chunkInfo `thrift:"3,required"`
	} `thrift:"1,required"`
	Rows int64 `thrift:"3,required"`
}

// chunkInfo says where the pages of one column of a row group are.
type chunkInfo struct {
	Codec            format.CompressionCodec `thrift:"4,required"`
	Values           int64                   `thrift:"5,required"`
	UnpackedSize     int64                   `thrift:"6,required"`
	Size             int64                   `thrift:"7,required"`
	DataOffset       int64                   `thrift:"9,required"`
	DictionaryOffset int64                   `thrift:"11,optional"`
}

func readFooter(file io.ReaderAt, size int64) (*footer, error) {
	var tail [8]byte
	if _, err := file.ReadAt(tail[:], size-8); err == nil && string(tail[4:]) == "PARE" {
		return nil, errors.New("it is encrypted")
	} else if string(tail[4:]) != magic {
		return nil, errors.New("it does not end with Parquet's mark")
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	if length > min(size-8, maxFooterBytes) {
		return nil, fmt.Errorf("its metadata is larger than the file, or than the limit of %d MiB", maxFooterBytes>>20)
	}
	encoded := make([]byte, length)
	if _, err := file.ReadAt(encoded, size-8-length); err != nil {
		return nil, err
	}
	var f footer
	if n, err := unmarshal(encoded, &f); err != nil {
		return nil, fmt.Errorf("its metadata is damaged: %w", err)
	} else if n < len(encoded) {
		return nil, errors.New("its metadata is damaged, or signed for encrypted columns")
	}
	return &f, nil
}

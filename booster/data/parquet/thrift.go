package parquet

import (
	"errors"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

const maxThriftDepth = 32

var errThrift = errors.New("it is cut short or malformed")

// unmarshal decodes the struct at the start of data and returns its length. Its strings share data's memory.
func unmarshal(data []byte, into any) (length int, err error) {
	r := &boundedThrift{thriftReader: new(thrift.CompactProtocol).NewReaderFromBytes(data).(thriftReader), open: []int32{1}}
	if thrift.NewDecoder(r).Decode(into) != nil {
		return 0, errThrift
	}
	return r.BytesRead(), nil
}

// thriftReader has Discard, with which the library's decoder skips the fields that a struct lacks.
type thriftReader interface {
	thrift.Reader
	Discard(n int) (int, error)
}

// boundedThrift limits the depth of structs, since the decoder recurses as far as the file says.
type boundedThrift struct {
	thriftReader
	// open counts, at each depth, the structs that have yet to end.
	open []int32
}

func (r *boundedThrift) ReadField() (thrift.Field, error) {
	field, err := r.thriftReader.ReadField()
	last := len(r.open) - 1
	switch {
	case err != nil:
	case last >= maxThriftDepth || field.Type == thrift.SET || field.Type == thrift.MAP: // Parquet has neither.
		err = errThrift
	case field.Type == thrift.STRUCT:
		r.open = append(r.open, 1)
	case field.Type == thrift.STOP:
		r.open[last]--
		if r.open[last] == 0 {
			r.open = r.open[:last]
		}
	}
	return field, err
}

func (r *boundedThrift) ReadList() (thrift.List, error) {
	list, err := r.thriftReader.ReadList()
	switch {
	case err != nil || list.Size == 0:
	case list.Type == thrift.LIST || list.Type == thrift.SET || list.Type == thrift.MAP:
		err = errThrift
	case list.Type == thrift.STRUCT:
		r.open = append(r.open, list.Size)
	}
	return list, err
}

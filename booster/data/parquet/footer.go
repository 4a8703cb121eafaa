package parquet

import (
	"encoding/binary"
	"errors"
	"io"
)

const (
	maxFooterBytes = 256 << 20
	maxFooterDepth = 32
)

// The types of Thrift's compact protocol that need more than a varint.
const (
	thriftTrue   = 1
	thriftFalse  = 2
	thriftByte   = 3
	thriftInt64  = 6
	thriftDouble = 7
	thriftBinary = 8
	thriftList   = 9
	thriftSet    = 10
	thriftStruct = 12
)

// checkFooter walks the metadata at the end of a file. The library allocates the lengths that it finds
// there unchecked, so that one damaged byte could exhaust memory.
func checkFooter(file io.ReaderAt, size int64) error {
	var tail [8]byte
	if _, err := file.ReadAt(tail[:], size-8); err == nil && string(tail[4:]) == "PARE" {
		return errors.New("it is encrypted")
	} else if string(tail[4:]) != "PAR1" {
		return errors.New("it does not end with Parquet's mark")
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	if length > min(size-8, maxFooterBytes) {
		return errors.New("its metadata is larger than the file, or than the limit of 256 MiB")
	}
	footer := make(thrift, length)
	if _, err := file.ReadAt(footer, size-8-length); err != nil {
		return err
	}
	if !footer.skip(thriftStruct, 0) {
		return errors.New("its metadata is damaged")
	}
	return nil
}

// thrift is what is left of a message in the compact protocol. Its methods report whether it held what they skip.
type thrift []byte

func (t *thrift) skip(kind byte, depth int) bool {
	switch {
	case depth > maxFooterDepth || kind == 0:
		return false
	case kind <= thriftByte:
		return t.skipBytes(1)
	case kind <= thriftInt64:
		_, ok := t.varint()
		return ok
	case kind == thriftDouble:
		return t.skipBytes(8)
	case kind == thriftBinary:
		length, ok := t.varint()
		return ok && t.skipBytes(length)
	case kind == thriftList || kind == thriftSet:
		return t.skipList(depth)
	}
	return kind == thriftStruct && t.skipFields(depth)
}

func (t *thrift) skipList(depth int) bool {
	head, ok := t.head()
	count := uint64(head >> 4)
	if count == 15 {
		count, ok = t.varint()
	}
	for ; ok && count > 0; count-- {
		ok = t.skip(head&15, depth+1)
	}
	return ok
}

func (t *thrift) skipFields(depth int) bool {
	for {
		head, ok := t.head()
		if !ok || head == 0 {
			return ok
		}
		if head>>4 == 0 { // The id of the field follows in full.
			_, ok = t.varint()
		}
		if kind := head & 15; !ok || kind != thriftTrue && kind != thriftFalse && !t.skip(kind, depth+1) {
			return false
		}
	}
}

func (t *thrift) head() (head byte, ok bool) {
	if len(*t) > 0 {
		head = (*t)[0]
	}
	return head, t.skipBytes(1)
}

func (t *thrift) varint() (value uint64, ok bool) {
	value, n := binary.Uvarint(*t)
	return value, n > 0 && t.skipBytes(uint64(n))
}

func (t *thrift) skipBytes(n uint64) bool {
	if n > uint64(len(*t)) {
		return false
	}
	*t = (*t)[n:]
	return true
}

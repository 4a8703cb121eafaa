package store

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"hash/crc32"
	"io"

	"github.com/coppice-ml/coppice/internal/atomicfile"
)

// A stored file is the magic line, a count of sections, the length and CRC-32 of each, and then the
// sections, each starting at a multiple of 64 bytes. Numbers are 64 bits, little-endian. The first
// section is a header, encoded with gob, which unlike JSON carries NaN and any bytes in a name.
const (
	magic     = "coppice store 1\n"
	alignment = 64
	// maxChecked spares large columns the checksum, which would have to read all of them to reopen one.
	maxChecked = 16 << 20
)

// ErrDamaged means that a stored file is not what was written.
var ErrDamaged = errors.New("the stored file is damaged")

func padding(offset int) int { return -offset & (alignment - 1) }

func checksum(section []byte) uint64 {
	if len(section) > maxChecked {
		return 0
	}
	return uint64(crc32.ChecksumIEEE(section))
}

func (s Store) write(name string, header any, sections ...[]byte) error {
	if err := s.prepare(); err != nil {
		return err
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(header); err != nil {
		return err
	}
	sections = append([][]byte{encoded.Bytes()}, sections...)
	table := binary.LittleEndian.AppendUint64([]byte(magic), uint64(len(sections)))
	for _, section := range sections {
		table = binary.LittleEndian.AppendUint64(table, uint64(len(section)))
		table = binary.LittleEndian.AppendUint64(table, checksum(section))
	}
	return atomicfile.Write(s.path(name), func(w io.Writer) error {
		for _, section := range append([][]byte{table}, sections...) {
			if _, err := w.Write(section); err != nil {
				return err
			}
			if _, err := w.Write(make([]byte, padding(len(section)))); err != nil {
				return err
			}
		}
		return nil
	})
}

// parse decodes the header, and returns the count sections after it, as parts of file.
func parse(file []byte, header any, count int) ([][]byte, error) {
	table, ok := bytes.CutPrefix(file, []byte(magic))
	if !ok || len(table) < 8+16*(count+1) || binary.LittleEndian.Uint64(table) != uint64(count+1) {
		return nil, ErrDamaged
	}
	sections := make([][]byte, count+1)
	offset := len(magic) + 8 + 16*len(sections)
	for i := range sections {
		offset += padding(offset)
		length, sum := binary.LittleEndian.Uint64(table[8+16*i:]), binary.LittleEndian.Uint64(table[16+16*i:])
		if offset > len(file) || length > uint64(len(file)-offset) {
			return nil, ErrDamaged
		}
		end := offset + int(length)
		sections[i], offset = file[offset:end:end], end
		if checksum(sections[i]) != sum {
			return nil, ErrDamaged
		}
	}
	if gob.NewDecoder(bytes.NewReader(sections[0])).Decode(header) != nil {
		return nil, ErrDamaged
	}
	return sections[1:], nil
}

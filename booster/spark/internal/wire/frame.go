// Package wire holds what passes between the Python task, the Go worker and the Go driver.
//
// All of it travels in frames: a little-endian uint32 length, and that many bytes. A frame is JSON,
// or a batch of rows.
package wire

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// MaxFrame is the most bytes in a frame from a trusted side.
const MaxFrame = 1<<31 - 1

// Read returns the next frame, or io.EOF before one. Memory grows only as bytes arrive.
func Read(r io.Reader, limit int) ([]byte, error) {
	var head [4]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return nil, err
	}
	size := int64(binary.LittleEndian.Uint32(head[:]))
	if size > int64(limit) {
		return nil, fmt.Errorf("a frame of %d bytes is beyond the limit of %d", size, limit)
	}
	frame := bytes.NewBuffer(make([]byte, 0, min(size, 1<<20)+bytes.MinRead))
	_, err := io.CopyN(frame, r, size)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return frame.Bytes(), err
}

// Write sends a frame in one call of w, so that goroutines can share a connection.
func Write(w io.Writer, frame []byte) error {
	if len(frame) > MaxFrame {
		return fmt.Errorf("a frame of %d bytes is beyond the limit of %d", len(frame), MaxFrame)
	}
	_, err := w.Write(append(binary.LittleEndian.AppendUint32(make([]byte, 0, 4+len(frame)), uint32(len(frame))), frame...))
	return err
}

// ReadJSON decodes the next frame into value.
func ReadJSON(r io.Reader, limit int, value any) error {
	frame, err := Read(r, limit)
	if err != nil {
		return err
	}
	return json.Unmarshal(frame, value)
}

// WriteJSON sends value as a frame.
func WriteJSON(w io.Writer, value any) error {
	frame, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return Write(w, frame)
}

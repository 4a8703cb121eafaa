// Package atomicfile writes files so that a reader, or a crash, sees the old content or the new.
package atomicfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
)

// WriteBytes replaces the file at path with content.
func WriteBytes(path string, content []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// Write replaces the file at path with what fill writes. After an error the old file is untouched.
// A replaced file keeps its permissions, and a link keeps pointing at it.
func Write(path string, fill func(io.Writer) error) error {
	if err := replace(path, fill); err != nil {
		// The temporary name would only confuse.
		if pathErr, ok := err.(*fs.PathError); ok { //nolint:errorlint // only our own, unwrapped errors
			err = pathErr.Err
		}
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

func replace(path string, fill func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, err := os.Stat(path)
	exists := err == nil
	switch {
	case exists && old.IsDir():
		return errors.New("it is a folder")
	case exists && !old.Mode().IsRegular():
		return writeThrough(path, fill)
	}
	temp := filepath.Join(filepath.Dir(path), ".tmp-"+strconv.FormatUint(rand.Uint64(), 36))
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer func() {
		_ = file.Close()
		_ = os.Remove(temp)
	}()
	if exists {
		if err := file.Chmod(old.Mode().Perm()); err != nil {
			return err
		}
	}
	if err := fillBuffered(file, fill); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	return os.Rename(temp, path)
}

// writeThrough serves pipes and devices, which a rename would destroy.
func writeThrough(path string, fill func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(fillBuffered(file, fill), file.Close())
}

func fillBuffered(file *os.File, fill func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(file, 64<<10)
	if err := fill(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}

package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFailedWriteLeavesTheOldFileAndNoOther(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "model.json")
	if err := WriteBytes(path, []byte("old")); err != nil {
		t.Fatal(err)
	}
	failure := errors.New("out of ink")
	err := Write(path, func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 1<<20))
		return failure
	})
	content, _ := os.ReadFile(path)
	if files, _ := os.ReadDir(dir); !errors.Is(err, failure) || string(content) != "old" || len(files) != 1 {
		t.Errorf("got %v, %d bytes and the files %v", err, len(content), files)
	}
}

func TestLinkAndPermissionsSurvive(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	if err := errors.Join(os.WriteFile(target, nil, 0o600), os.Symlink(target, link)); err != nil {
		t.Skipf("this system makes no links: %v", err)
	}
	if err := WriteBytes(link, []byte("new")); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(target); err != nil || info.Size() != 3 || info.Mode().Perm() != 0o600 {
		t.Errorf("the target is now %v (%v)", info, err)
	}
}

func TestErrorNamesThePathAsGiven(t *testing.T) {
	for _, path := range []string{t.TempDir(), filepath.Join(t.TempDir(), "absent", "file")} {
		if err := WriteBytes(path, nil); err == nil || !strings.Contains(err.Error(), path) || strings.Contains(err.Error(), ".tmp-") {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

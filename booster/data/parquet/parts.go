package parquet

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// part is one file of a table, with the columns that its path gives in folders named key=value.
type part struct {
	path         string
	keys, values []string
}

// findParts returns the file at path, or the Parquet files below it in the order of their names.
func findParts(path string) ([]part, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []part{{path: path}}, nil
	}
	var parts []part
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		base := entry.Name()
		hidden := base[0] == '.' || base[0] == '_' && !strings.Contains(base, "=")
		switch {
		case base == "_delta_log" || base == ".hoodie" || strings.HasSuffix(base, ".metadata.json"):
			return fmt.Errorf("%s shows a Delta, Hudi or Iceberg table, whose files include deleted rows; write it out as plain Parquet", name)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
		default:
			parts = append(parts, newPart(path, name))
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(parts) == 0 {
		return nil, fmt.Errorf("%s: the folder holds no Parquet files", path)
	}
	return parts, nil
}

func newPart(root, name string) part {
	p := part{path: filepath.Join(root, filepath.FromSlash(name))}
	folders := strings.Split(name, "/")
	for _, folder := range folders[:len(folders)-1] {
		key, value, found := strings.Cut(folder, "=")
		if !found {
			continue
		}
		if value == "__HIVE_DEFAULT_PARTITION__" {
			value = ""
		} else if plain, err := url.PathUnescape(value); err == nil {
			value = plain
		}
		p.keys, p.values = append(p.keys, key), append(p.values, value)
	}
	return p
}

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/coppice-ml/coppice/booster/model"
)

func checkInput(path string) error {
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no file %s", path)
	}
	return err
}

func readFile(path string) ([]byte, error) {
	if err := checkInput(path); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

func loadModel(path string) (*model.Model, error) {
	if err := checkInput(path); err != nil {
		return nil, err
	}
	if formatByName(path) != "" {
		return nil, usagef("%s is named like data, but a model belongs in its place", path)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, usagef("%s is a folder, but a model belongs in its place", path)
	}
	return model.Load(path)
}

// isPipe reports whether an input can be read only once.
func isPipe(path string) bool {
	info, err := os.Stat(path)
	return path == "-" || err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

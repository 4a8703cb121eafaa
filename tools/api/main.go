// Command api keeps the snapshots of what Coppice promises: go.txt has all that the public packages
// export, and command.txt the commands and flags of coppice.
//
//	go -C tools run ./api [-check | -break]
//
// It adds what is new to the snapshots. It refuses to drop or change a line, or to add a method to
// an interface that users implement, because any of these breaks their programs.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
)

func main() {
	check := flag.Bool("check", false, "write nothing, and fail if a snapshot is out of date")
	force := flag.Bool("break", false, "write the snapshots even if that breaks the promise")
	root := flag.String("root", "..", "the root of the repository")
	flag.Parse()
	how := addOnly
	if *check {
		how = checkOnly
	} else if *force {
		how = overwrite
	}
	if err := run(*root, how); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(root string, how mode) error {
	exported, err := describePackages(root)
	if err != nil {
		return err
	}
	commands, err := describeCommand(filepath.Join(root, "cmd", "coppice"))
	if err != nil {
		return err
	}
	dir := filepath.Join(root, "tools", "api")
	return errors.Join(keep(filepath.Join(dir, "go.txt"), exported, how), keep(filepath.Join(dir, "command.txt"), commands, how))
}

package main

// tools/api lays this file over cmd/coppice, so that the command describes itself and exits.

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func init() {
	root := newRoot(newConsole(io.Discard))
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	printPromises(root)
	os.Exit(0)
}

func printPromises(cmd *cobra.Command) {
	name := cmd.CommandPath()
	fmt.Printf("%s: command\n", name)
	for _, alias := range cmd.Aliases {
		fmt.Printf("%s: alias %s\n", name, alias)
	}
	flags := cmd.Flags()
	flags.AddFlagSet(cmd.LocalFlags())
	flags.AddFlagSet(cmd.InheritedFlags())
	flags.VisitAll(func(flag *pflag.Flag) {
		fmt.Printf("%s --%s: %s, default %q\n", name, flag.Name, flag.Value.Type(), flag.DefValue)
		if flag.Shorthand != "" {
			fmt.Printf("%s -%s: same as --%s\n", name, flag.Shorthand, flag.Name)
		}
	})
	for _, child := range cmd.Commands() {
		printPromises(child)
	}
}

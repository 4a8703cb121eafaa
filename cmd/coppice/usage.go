package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/internal/suggest"
)

const (
	helpWidth = 100
	// readingFlag annotates the flags that help lists apart, as they concern the files alone.
	readingFlag = "reading"
)

// arguments demands the named arguments. One in brackets may be left out.
func arguments(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) > len(names):
			return usagef("unexpected argument %q", args[len(names)])
		case len(args) < len(names) && !strings.HasPrefix(names[len(args)], "["):
			return usagef("the argument %s is missing", names[len(args)])
		}
		return nil
	}
}

// explainFlagError points from a misspelt flag to the right one, and from --eta to -p eta.
func explainFlagError(cmd *cobra.Command, err error) error {
	unknown, isUnknown := errors.AsType[*pflag.NotExistError](err)
	if !isUnknown || unknown.GetSpecifiedShortnames() != "" {
		return usageError{err}
	}
	name := unknown.GetSpecifiedName()
	if param := strings.ReplaceAll(name, "-", "_"); cmd.Flags().Lookup("param") != nil && isParameter(param) {
		return usagef("%w; a parameter is given as -p %s=VALUE", err, param)
	}
	var known []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { known = append(known, flag.Name) })
	if closest := suggest.Closest(name, known); closest != "" {
		return usagef("%w; did you mean --%s?", err, closest)
	}
	return usageError{err}
}

// isParameter relies on a missing value being reported only for a name that is known.
func isParameter(name string) bool {
	return strings.HasPrefix(new(booster.Params).Set(name, "").Error(), name+"=")
}

// printUsage lays out the usage of our own commands, and leaves the others to cobra.
func printUsage(standard func(*cobra.Command) error) func(*cobra.Command) error {
	return func(cmd *cobra.Command) error {
		if cmd.Example == "" || cmd.HasSubCommands() {
			return standard(cmd)
		}
		own, reading := pflag.NewFlagSet("", pflag.ContinueOnError), pflag.NewFlagSet("", pflag.ContinueOnError)
		workers := pflag.NewFlagSet("", pflag.ContinueOnError)
		own.SortFlags, reading.SortFlags, workers.SortFlags = false, false, false
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if flag.Annotations[readingFlag] != nil {
				reading.AddFlag(flag)
			} else if flag.Annotations[jobFlag] != nil {
				workers.AddFlag(flag)
			} else {
				own.AddFlag(flag)
			}
		})
		out := cmd.OutOrStderr()
		fmt.Fprintf(out, "Usage:\n  %s\n\nExamples:\n%s\n\nFlags:\n%s", cmd.UseLine(), cmd.Example, own.FlagUsagesWrapped(helpWidth))
		if workers.HasFlags() {
			fmt.Fprintf(out, "\nFlags for training with several workers:\n%s", workers.FlagUsagesWrapped(helpWidth))
		}
		if reading.HasFlags() {
			fmt.Fprintf(out, "\nFlags for files that are not read as you expect:\n%s", reading.FlagUsagesWrapped(helpWidth))
		}
		return nil
	}
}

// offer makes the shell complete a flag with these words.
func offer(cmd *cobra.Command, flag string, words ...string) {
	// The only error is that of a flag which does not exist, and a test completes each flag.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

// addOutFlag adds -o, under the long names that people try.
func addOutFlag(cmd *cobra.Command, path *string, usage string) {
	cmd.Flags().StringVarP(path, "out", "o", "", usage)
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "output" {
			name = "out"
		}
		return pflag.NormalizedName(name)
	})
}

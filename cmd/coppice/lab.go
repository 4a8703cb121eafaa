package main

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/coppice-ml/coppice/internal/lab"
)

func labCommand(con *console) *cobra.Command {
	opts := lab.Options{Log: con.out}
	var setupOnly, headless bool
	cmd := &cobra.Command{
		Use:   "lab [FOLDER|NOTEBOOK] [flags] [-- JUPYTER FLAGS]",
		Short: "Open JupyterLab with a Go kernel",
		Long: `Open JupyterLab on a folder, with a Go kernel in which Coppice can be imported.

The first run installs what is missing into a private folder ($COPPICE_LAB_HOME, or coppice/lab
in your cache) and changes nothing else. From then on it works offline. It needs Go.`,
		Example: `  coppice lab
  coppice lab analysis/churn.ipynb --port 8890 --no-browser
  coppice lab analysis/churn.ipynb --run`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args, opts.JupyterArgs = args[:dash:dash], args[dash:]
			}
			if err := arguments("[FOLDER]")(cmd, args); err != nil {
				return err
			}
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			switch {
			case setupOnly && headless:
				return usagef("--setup-only and --run do not go together")
			case setupOnly:
				return lab.Setup(ctx, opts)
			case !headless:
				return lab.Open(ctx, append(args, ".")[0], opts)
			case len(args) == 0:
				return usagef("--run needs a NOTEBOOK")
			}
			page, err := lab.Render(ctx, args[0], opts)
			if err == nil {
				con.note("Saved %s", page)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&opts.Port, "port", 0, "listen on this `PORT` of this machine (default: Jupyter's choice)")
	flags.BoolVar(&opts.NoBrowser, "no-browser", false, "only print the address")
	flags.BoolVar(&setupOnly, "setup-only", false, "install what is needed, and stop")
	flags.BoolVar(&headless, "run", false, "run the notebook without a browser, and write it as HTML beside itself")
	return cmd
}

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check Go, Jupyter, the kernel and the GPU",
		Long: `Report what notebooks and GPU training need, and how to get what is missing. It changes nothing.
It fails only if something would stop "coppice lab"; training needs none of this.`,
		Args: arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			rows := [][]string{{"ok", "Coppice", version()}}
			var problem error
			for _, finding := range lab.Check() {
				state := "ok"
				if !finding.OK {
					state, problem = "FIX", errors.New("notebooks will not work until the lines marked FIX are mended")
				}
				rows = append(rows, []string{state, finding.Name, finding.Detail})
			}
			return errors.Join(printTable(cmd.OutOrStdout(), "lll", append(rows, gpuFindings()...)), problem)
		},
	}
}

// release is set by the linker in the archives that make dist builds.
var release string

func version() string {
	name := release
	if info, found := debug.ReadBuildInfo(); found && name == "" {
		name = info.Main.Version
	}
	return fmt.Sprintf("%s (%s, %s/%s)", name, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "coppice version", version())
			return err
		},
	}
}

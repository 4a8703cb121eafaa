package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// pythonInstallers lists the programs that can install JupyterLab, best first. There is at least one.
func pythonInstallers(ctx context.Context) ([]string, error) {
	var found []string
	// In a shell that they have set up, these are functions, and only the variables name the programs.
	for _, name := range []string{"micromamba", "mamba", os.Getenv("MAMBA_EXE"), "conda", os.Getenv("CONDA_EXE")} {
		if path, err := exec.LookPath(name); err == nil && !slices.Contains(found, path) {
			found = append(found, path)
		}
	}
	problem := errNoInstaller
	for _, name := range []string{"python3", "python"} {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		if command(ctx, os.TempDir(), privatePythonEnv, path, "-I", "-c", pythonProbe).Run() == nil {
			return append(found, path), nil
		}
		problem = fmt.Errorf("%s cannot install JupyterLab, which takes Python 3.9 or newer with its modules venv and ensurepip: "+
			"install those (python3-venv on Debian and Ubuntu), or micromamba", path)
	}
	if len(found) == 0 {
		return nil, problem
	}
	return found, nil
}

const pythonProbe = "import ensurepip, sys, venv; sys.exit(sys.version_info < (3, 9))"

var errNoInstaller = errors.New("there is no jupyter-lab on the PATH, and no micromamba, conda or python3 to install it with: " +
	"install any one of them")

func privateJupyter() part {
	return part{
		key:      "jupyter-" + digest(jupyterVersions),
		title:    "JupyterLab",
		programs: []string{privatePython},
		fill: func(ctx context.Context, dir string, step *step) error {
			installers, err := pythonInstallers(ctx)
			if err != nil {
				return err
			}
			var failures error
			for i, installer := range installers {
				if i > 0 {
					step.progress.note("%s could not install JupyterLab; trying %s", installers[i-1], installer)
				}
				err := installJupyter(ctx, installer, dir, step)
				if err == nil || ctx.Err() != nil {
					return err
				}
				failures = errors.Join(failures, err)
			}
			return failures
		},
	}
}

func installJupyter(ctx context.Context, installer, dir string, step *step) error {
	env, scratch := filepath.Join(dir, "env"), filepath.Join(dir, "scratch")
	if err := errors.Join(os.RemoveAll(env), os.RemoveAll(scratch), os.Mkdir(scratch, 0o700)); err != nil {
		return err
	}
	python := filepath.Join(dir, privatePython)
	var commands [][]string
	var settings []string
	if name := filepath.Base(installer); strings.HasPrefix(name, "python") {
		commands = [][]string{
			{installer, "-m", "venv", env},
			{python, "-m", "pip", "install", "--no-input", "--no-cache-dir", "--disable-pip-version-check",
				"jupyterlab" + jupyterVersions, "nbconvert"},
		}
		settings = []string{"PIP_USER=0"}
	} else {
		commands = [][]string{{installer, "create", "--yes", "--prefix", env, "--override-channels", "--channel", "conda-forge",
			"jupyterlab" + jupyterVersions, "nbconvert-core"}}
		settings = []string{"MAMBA_ROOT_PREFIX=" + filepath.Join(scratch, "root"), "CONDA_PKGS_DIRS=" + filepath.Join(scratch, "pkgs"),
			"XDG_CACHE_HOME=" + scratch, "CONDA_REGISTER_ENVS=false"}
		if name != "conda" {
			// The mambas list every environment in the home folder, whatever they are told.
			settings = append(settings, "HOME="+standInHome(scratch))
		}
	}
	// This proves the installation, and compiles the modules that the first start would wait for.
	commands = append(commands, []string{python, "-c", "import jupyterlab.labapp, nbconvert"})
	for _, line := range commands {
		if err := step.run(command(ctx, dir, slices.Concat(settings, privatePythonEnv), line[0], line[1:]...)); err != nil {
			return err
		}
	}
	return os.RemoveAll(scratch)
}

// standInHome links the settings for proxies and mirrors into dir, and returns it.
func standInHome(dir string) string {
	home, _ := os.UserHomeDir()
	for _, name := range []string{".condarc", ".mambarc", ".netrc", ".config"} {
		if _, err := os.Stat(filepath.Join(home, name)); err == nil {
			_ = os.Symlink(filepath.Join(home, name), filepath.Join(dir, name))
		}
	}
	return dir
}

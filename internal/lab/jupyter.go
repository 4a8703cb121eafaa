package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/coppice-ml/coppice/internal/atomicfile"
)

// jupyter is the user's own installation, or our private one.
type jupyter struct {
	// lab and nbconvert are the starts of command lines.
	lab, nbconvert []string
	env            []string
	// binDir goes on the PATH, unless it is empty.
	binDir string
}

const (
	jupyterVersions = ">=4.2,<5"
	privatePython   = "env/bin/python"
)

// privatePythonEnv hides the packages of the user's own Pythons.
var privatePythonEnv = []string{"PYTHONNOUSERSITE=1", "PYTHONPATH=", "PYTHONHOME="}

func (in *installer) jupyter(ctx context.Context) (jupyter, error) {
	own, _, err := findJupyter(ctx)
	if err == nil {
		return own, nil
	}
	if !errors.Is(err, exec.ErrNotFound) && ctx.Err() == nil {
		in.progress.note("using a private JupyterLab, because %v", err)
	}
	dir, err := in.install(ctx, privateJupyter())
	if err != nil {
		return jupyter{}, err
	}
	// Settings, workspaces and the list of trusted notebooks outlive any one installation.
	state := filepath.Join(in.home, "jupyter-state")
	if err := writeDefaultSettings(filepath.Join(state, "config")); err != nil {
		return jupyter{}, err
	}
	// Running modules avoids scripts, whose first line cannot hold a long path or a space.
	python := filepath.Join(dir, privatePython)
	return jupyter{
		lab: []string{python, "-m", "jupyterlab", "--LabApp.extension_manager=readonly",
			"--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"},
		nbconvert: []string{python, "-m", "nbconvert"},
		binDir:    filepath.Dir(python),
		env: append([]string{
			"JUPYTER_CONFIG_DIR=" + filepath.Join(state, "config"),
			"JUPYTER_DATA_DIR=" + filepath.Join(state, "data"),
			"IPYTHONDIR=" + filepath.Join(state, "ipython"),
			"PYTHONSAFEPATH=1", // a file among the notebooks must not stand in for a module
		}, privatePythonEnv...),
	}, nil
}

// findJupyter returns the JupyterLab on the PATH, if it works and is recent enough.
func findJupyter(ctx context.Context) (found jupyter, version string, err error) {
	lab, err := exec.LookPath("jupyter-lab")
	if err != nil {
		return jupyter{}, "", err
	}
	out, err := command(ctx, os.TempDir(), nil, lab, "--version").Output()
	if err != nil {
		return jupyter{}, "", fmt.Errorf("%s does not start (%w)", lab, err)
	}
	version = lastLines(out, 1)
	majorText, _, _ := strings.Cut(version, ".")
	if major, _ := strconv.Atoi(majorText); major < 4 {
		return jupyter{}, "", fmt.Errorf("%s is version %s, older than 4", lab, version)
	}
	// pipx and its like link only JupyterLab's own programs to the PATH; the rest lie beside the target.
	target, _ := filepath.EvalSymlinks(lab)
	for _, name := range []string{filepath.Join(filepath.Dir(target), "jupyter-nbconvert"), "jupyter-nbconvert"} {
		if nbconvert, err := exec.LookPath(name); err == nil {
			return jupyter{lab: []string{lab}, nbconvert: []string{nbconvert}}, version, nil
		}
	}
	return jupyter{}, "", fmt.Errorf("%s comes without jupyter-nbconvert", lab)
}

// A pythonInstaller is one way to get JupyterLab.
type pythonInstaller struct {
	path string
	// commands install into the folder env. scratch is for downloads, and is deleted afterwards.
	commands func(env, scratch string) (commands [][]string, settings []string)
}

// pythonInstallers lists those on the PATH, best first.
func pythonInstallers() []pythonInstaller {
	var found []pythonInstaller
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if path, err := exec.LookPath(name); err == nil {
			found = append(found, pythonInstaller{path, func(env, scratch string) ([][]string, []string) {
				return [][]string{{path, "create", "--yes", "--prefix", env, "--override-channels", "--channel", "conda-forge",
						"jupyterlab" + jupyterVersions, "nbconvert-core"}},
					[]string{"MAMBA_ROOT_PREFIX=" + scratch, "CONDA_PKGS_DIRS=" + filepath.Join(scratch, "pkgs"),
						"XDG_CACHE_HOME=" + scratch, "CONDA_REGISTER_ENVS=false", "MAMBA_REGISTER_ENVS=false"}
			}})
		}
	}
	for _, name := range []string{"python3", "python"} {
		if path, err := exec.LookPath(name); err == nil {
			return append(found, pythonInstaller{path, func(env, _ string) ([][]string, []string) {
				return [][]string{{path, "-m", "venv", env}, {filepath.Join(env, "bin", "python"), "-m", "pip", "install",
						"--no-input", "--no-cache-dir", "--disable-pip-version-check", "jupyterlab" + jupyterVersions, "nbconvert"}},
					[]string{"PIP_USER=0"}
			}})
		}
	}
	return found
}

var errNoInstaller = errors.New("there is no jupyter-lab on the PATH, and no micromamba, conda or python3 to install it with: " +
	"install any one of them")

func privateJupyter() part {
	return part{
		key:      "jupyter-" + digest(jupyterVersions),
		title:    "JupyterLab",
		programs: []string{privatePython},
		fill: func(ctx context.Context, dir string, step *step) error {
			installers := pythonInstallers()
			if len(installers) == 0 {
				return errNoInstaller
			}
			var failures error
			for i, installer := range installers {
				if i > 0 {
					step.progress.note("%s could not install JupyterLab; trying %s", installers[i-1].path, installer.path)
				}
				err := installer.run(ctx, dir, step)
				if err == nil || ctx.Err() != nil {
					return err
				}
				failures = errors.Join(failures, err)
			}
			return failures
		},
	}
}

func (p pythonInstaller) run(ctx context.Context, dir string, step *step) error {
	env, scratch := filepath.Join(dir, "env"), filepath.Join(dir, "downloads")
	if err := errors.Join(os.RemoveAll(env), os.MkdirAll(scratch, 0o700)); err != nil {
		return err
	}
	commands, settings := p.commands(env, scratch)
	// This proves the installation, and compiles the modules that the first start would wait for.
	commands = append(commands, []string{filepath.Join(dir, privatePython), "-c", "import jupyterlab.labapp, nbconvert"})
	for _, line := range commands {
		if err := step.run(command(ctx, dir, slices.Concat(settings, privatePythonEnv), line[0], line[1:]...)); err != nil {
			return err
		}
	}
	return os.RemoveAll(scratch)
}

// writeDefaultSettings spares a new user Jupyter's question about news, and follows the system's theme.
func writeDefaultSettings(configDir string) error {
	dir := filepath.Join(configDir, "lab", "user-settings", "@jupyterlab", "apputils-extension")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for name, content := range map[string]string{
		"notification.jupyterlab-settings": `{"fetchNews": "false"}`,
		"themes.jupyterlab-settings":       `{"adaptive-theme": true}`,
	} {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			if err := atomicfile.WriteBytes(filepath.Join(dir, name), []byte(content)); err != nil {
				return err
			}
		}
	}
	return nil
}

// command prepares one of Jupyter's programs so that it finds the kernel.
func (l *Lab) command(ctx context.Context, dir string, program []string, args ...string) *exec.Cmd {
	env := append([]string{
		"JUPYTER_PATH=" + joinPaths(l.kernels, os.Getenv("JUPYTER_PATH")),
		"PATH=" + joinPaths(l.goplsDir, os.Getenv("PATH"), l.jupyter.binDir),
	}, l.jupyter.env...)
	return command(ctx, dir, env, program[0], slices.Concat(program[1:], args)...)
}

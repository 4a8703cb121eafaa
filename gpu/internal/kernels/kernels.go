// Package kernels holds the CUDA kernels and the PTX and machine code that they compile to.
//
// Each NAME.cu is one module of extern "C" kernels. It may include the .cuh files beside it, and no
// system header. While you change one, "go run ./gpu/internal/ptx NAME" makes its PTX. Before you
// commit, "go generate ./gpu/internal/kernels" also makes the machine code.
package kernels

import (
	"embed"

	"github.com/coppice-ml/coppice/gpu/internal/cuda"
	"github.com/coppice-ml/coppice/gpu/internal/cusource"
)

//go:generate go run ../../../gpu/internal/ptx -cubins -dir .

//go:embed ptx/*.ptx cubin/*.gz
var compiled embed.FS

// Sources holds the .cu and .cuh files, for the emulator. The linker drops it from other programs.
//
//go:embed *.cu *.cuh
var Sources embed.FS

// Load returns the module built from NAME.cu. It is loaded once per context.
func Load(ctx *cuda.Context, name string) (*cuda.Module, error) {
	return ctx.Module(name, func() (image cuda.Image, err error) {
		if compile := ctx.Driver().Compile; compile != nil {
			image.PTX, err = compile(name)
			return image, err
		}
		return imageOf(name, ctx.Major, ctx.Minor)
	})
}

// common names the modules that most runs need, in the order in which they do.
var common = []string{"grow", "radix", "scoring", "scoring_ordered", "grow_wide", "scoring_pointwise"}

// LoadAhead loads the common modules, until stopped says so. It does nothing without machine code for the GPU, since
// compiling one that is not needed would take seconds. A failure shows again when the module is needed.
func LoadAhead(ctx *cuda.Context, stopped func() bool) {
	if ctx.Driver().Compile != nil || architectureOf(ctx.Major, ctx.Minor) == 0 {
		return
	}
	for _, name := range common {
		if stopped() {
			return
		}
		_, _ = Load(ctx, name)
	}
}

// architectureOf returns the architecture whose machine code runs on a compute capability, or 0.
func architectureOf(major, minor int) (newest int) {
	for _, architecture := range cusource.Architectures {
		if architecture/10 == major && architecture%10 <= minor {
			newest = architecture
		}
	}
	return newest
}

// imageOf returns a module's code for a compute capability. Machine code spares a machine's first run the seconds
// in which the driver would compile the PTX.
func imageOf(name string, major, minor int) (image cuda.Image, err error) {
	image.PTX, err = compiled.ReadFile("ptx/" + name + ".ptx")
	if architecture := architectureOf(major, minor); err == nil && architecture != 0 {
		image.Cubin, err = cusource.ReadCubin(compiled, cusource.CubinPath(name, architecture), image.PTX)
	}
	return image, err
}

// Bind loads a module and looks up kernels in it, as [cuda.Module.Bind] does.
func Bind(ctx *cuda.Context, name string, functions map[string]**cuda.Function) error {
	module, err := Load(ctx, name)
	if err != nil {
		return err
	}
	return module.Bind(functions)
}

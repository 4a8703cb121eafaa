// Package kernels holds the CUDA kernels and the PTX that they compile to.
//
// Each NAME.cu is one module of extern "C" kernels. It may include the .cuh files beside it, and no
// system header. After a change, run "go generate ./gpu/internal/kernels", or "go run ./gpu/internal/ptx
// NAME" for one module, and commit ptx/NAME.ptx.
package kernels

import (
	"embed"

	"github.com/coppice-ml/coppice/gpu/internal/cuda"
)

//go:generate go run ../../../gpu/internal/ptx -dir .

//go:embed ptx/*.ptx
var compiled embed.FS

// Sources holds the .cu and .cuh files, for the emulator. The linker drops it from other programs.
//
//go:embed *.cu *.cuh
var Sources embed.FS

// Load returns the module built from NAME.cu. It is loaded once per context.
func Load(ctx *cuda.Context, name string) (*cuda.Module, error) {
	return ctx.Module(name, func() ([]byte, error) {
		if compile := ctx.Driver().Compile; compile != nil {
			return compile(name)
		}
		return compiled.ReadFile("ptx/" + name + ".ptx")
	})
}

// Bind loads a module and looks up kernels in it, as [cuda.Module.Bind] does.
func Bind(ctx *cuda.Context, name string, functions map[string]**cuda.Function) error {
	module, err := Load(ctx, name)
	if err != nil {
		return err
	}
	return module.Bind(functions)
}

package cuda

import (
	"fmt"
	"reflect"
	"structs"
	"sync"
	"unsafe"
)

// Dim is the shape of a grid or a block. A Y or Z of 0 means 1.
type Dim struct{ X, Y, Z int }

// WarpThreads is the number of threads in a warp, on all of NVIDIA's GPUs.
const WarpThreads = 32

// MaxGridY is the most blocks that a grid has along Y, or along Z.
const MaxGridY = 65535

// X returns a shape of one dimension.
func X(n int) Dim { return Dim{X: n} }

// Blocks returns the grid that gives each of n items a place in blocks of perBlock.
func Blocks(n, perBlock int) Dim { return Dim{X: (n + perBlock - 1) / perBlock} }

// Addresser is device memory that can be passed to a kernel as a pointer.
type Addresser interface{ Ptr() Ptr }

const (
	maxArguments     = 64
	maxArgumentBytes = 4096
)

// arguments holds the values of one launch where the stack cannot move them.
type arguments struct {
	values   [maxArgumentBytes/8 + maxArguments]uint64
	pointers [maxArguments]unsafe.Pointer
	config   launchConfig
}

// launchConfig mirrors CUlaunchConfig.
type launchConfig struct {
	_           structs.HostLayout
	grid, block [3]uint32
	sharedBytes uint32
	stream      StreamHandle
	attributes  *launchAttribute
	count       uint32
}

// launchAttribute mirrors CUlaunchAttribute.
type launchAttribute struct {
	_     structs.HostLayout
	id    uint64
	value [8]uint64
}

// earlyStart is CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, turned on.
var earlyStart = launchAttribute{id: 6, value: [8]uint64{1}}

func (d Dim) words() [3]uint32 {
	return [3]uint32{uint32(d.X), uint32(max(d.Y, 1)), uint32(max(d.Z, 1))}
}

// Launch enqueues a kernel. A grid with X = 0 does nothing.
//
// Arguments are passed by value: sized numbers, [Ptr], an [Addresser], nil for a null pointer, and
// structs or arrays of sized numbers that mirror a C type. They are checked against the kernel's
// parameters, in count and size.
func (s *Stream) Launch(f *Function, grid, block Dim, sharedBytes int, args ...any) {
	if s.err != nil || grid.X == 0 {
		return
	}
	if s.arguments == nil {
		s.arguments = new(arguments)
	}
	err := s.arguments.pack(f.parameters, args)
	if err == nil {
		config := &s.arguments.config
		*config = launchConfig{grid: grid.words(), block: block.words(), sharedBytes: uint32(sharedBytes), stream: s.handle}
		if f.follows {
			config.attributes, config.count = &earlyStart, 1
		}
		err = s.context.call(cuLaunchKernelEx, uintptr(unsafe.Pointer(config)), f.handle, uintptr(unsafe.Pointer(&s.arguments.pointers)), 0)
	}
	if err != nil {
		s.err = fmt.Errorf("launching %s with grid %v, block %v and %d shared bytes: %w", f.Name, grid, block, sharedBytes, err)
	}
}

func (a *arguments) pack(parameters []parameter, args []any) error {
	if len(args) != len(parameters) || len(args) > maxArguments {
		return fmt.Errorf("%d arguments for %d parameters", len(args), len(parameters))
	}
	word := 0
	for i, arg := range args {
		place := unsafe.Pointer(&a.values[word])
		given := parameter{size: 8}
		switch v := arg.(type) {
		case nil:
			*(*Ptr)(place) = 0
		case Ptr:
			*(*Ptr)(place) = v
		case Addresser:
			*(*Ptr)(place) = v.Ptr()
		default:
			t := reflect.TypeOf(arg)
			if !IsPlain(t) {
				return fmt.Errorf("argument %d is a %s: only sized numbers, device pointers and structs of them can be passed", i+1, t)
			}
			given = parameter{size: int(t.Size()), float: t.Kind() == reflect.Float32 || t.Kind() == reflect.Float64}
			if given == parameters[i] {
				reflect.NewAt(t, place).Elem().Set(reflect.ValueOf(arg))
			}
		}
		if given != parameters[i] {
			return fmt.Errorf("argument %d (%T) is %s, and the kernel takes %s", i+1, arg, given, parameters[i])
		}
		a.pointers[i] = place
		word += (given.size + 7) / 8
	}
	return nil
}

var plainStructs sync.Map // reflect.Type to bool

// IsPlain reports whether t means the same on the device: it is made of sized numbers, with no Go pointer and no int.
func IsPlain(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Bool, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64,
		reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64, reflect.Float32, reflect.Float64:
		return true
	case reflect.Array:
		return IsPlain(t.Elem())
	case reflect.Struct:
		if known, ok := plainStructs.Load(t); ok {
			return known == true
		}
		plain := true
		for field := range t.Fields() {
			plain = plain && IsPlain(field.Type)
		}
		plainStructs.Store(t, plain)
		return plain
	default:
		return false
	}
}

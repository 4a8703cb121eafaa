package cuda

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unsafe"
)

// Image is the code of a module.
type Image struct {
	// PTX also tells the kernels' parameters.
	PTX []byte
	// Cubin, unless nil, is machine code for the context's GPU, and is loaded in place of the PTX.
	Cubin []byte
}

// Module is a loaded Image. It is safe for concurrent use, and lasts as long as its context.
type Module struct {
	context    *Context
	name       string
	handle     uintptr
	signatures map[string]signature
	// canFollow is set if follow() waits in the code that was loaded.
	canFollow bool

	mu        sync.Mutex
	functions map[string]*Function
}

// Function is a kernel.
type Function struct {
	Name string
	// MaxShared is the most dynamic shared memory that a launch can ask for. The kernel has already opted in to it.
	MaxShared int

	context *Context
	handle  uintptr
	signature
}

// signature is what a launch has to know of a kernel.
type signature struct {
	parameters []parameter
	// follows is set if the kernel waits for the one before it by itself, and so may start early.
	follows bool
}

// Only machine code for Hopper has that wait, and graphs keep early starts since CUDA 12.3.
const followingMajor, followingDriver = 9, 12030

// Values of CUjit_option and CUfunction_attribute.
const (
	jitErrorLog           = 5
	jitErrorLogSize       = 6
	functionStaticShared  = 1
	functionDynamicShared = 8
)

// Module returns the context's module of this name. The first call loads the image that source returns.
func (c *Context) Module(name string, source func() (Image, error)) (*Module, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m := c.modules[name]; m != nil {
		return m, nil
	}
	image, err := source()
	if err != nil {
		return nil, fmt.Errorf("kernels %q: %w", name, err)
	}
	m := &Module{context: c, name: name, signatures: readSignatures(string(image.PTX)), functions: map[string]*Function{}}
	m.canFollow = image.Cubin != nil && c.Major >= followingMajor && c.driver.version >= followingDriver
	code := image.Cubin
	if code == nil {
		code = image.PTX
	}
	log := make([]byte, 8192)
	options := [...]int32{jitErrorLog, jitErrorLogSize}
	values := struct {
		log  *byte
		size uintptr
	}{&log[0], uintptr(len(log) - 1)}
	err = c.call(cuModuleLoadDataEx, uintptr(unsafe.Pointer(&m.handle)), uintptr(unsafe.Pointer(cString(string(code)))),
		uintptr(len(options)), uintptr(unsafe.Pointer(&options)), uintptr(unsafe.Pointer(&values)))
	if err != nil {
		return nil, fmt.Errorf("loading kernels %q with a driver for CUDA %s: %w", name, c.driver.Version(), withLog(err, GoString(&log[0])))
	}
	c.modules[name] = m
	return m, nil
}

func withLog(err error, log string) error {
	log = strings.TrimSpace(log)
	if log == "" {
		return err
	}
	return fmt.Errorf("%w\n%s", err, log)
}

func (c *Context) unloadModules() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var err error
	for _, m := range c.modules {
		err = errors.Join(err, c.call(cuModuleUnload, m.handle))
	}
	clear(c.modules)
	return err
}

// Function returns an extern "C" kernel of the module.
func (m *Module) Function(name string) (*Function, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if f := m.functions[name]; f != nil {
		return f, nil
	}
	signature, ok := m.signatures[name]
	if !ok {
		return nil, fmt.Errorf("module %q has no kernel %q", m.name, name)
	}
	c := m.context
	signature.follows = signature.follows && m.canFollow
	f := &Function{Name: name, context: c, signature: signature}
	if err := c.call(cuModuleGetFunction, uintptr(unsafe.Pointer(&f.handle)), m.handle, uintptr(unsafe.Pointer(cString(name)))); err != nil {
		return nil, fmt.Errorf("kernel %s: %w", name, err)
	}
	var static int32
	err := c.call(cuFuncGetAttribute, uintptr(unsafe.Pointer(&static)), functionStaticShared, f.handle)
	f.MaxShared = c.SharedPerBlock - int(static)
	// Setting the ceiling once, and not per launch, lets goroutines share the function.
	err = errors.Join(err, c.call(cuFuncSetAttribute, f.handle, functionDynamicShared, uintptr(f.MaxShared)))
	if err != nil {
		return nil, fmt.Errorf("kernel %s: %w", name, err)
	}
	m.functions[name] = f
	return f, nil
}

// Bind looks up several kernels, by name, and stores each where its entry points.
func (m *Module) Bind(functions map[string]**Function) error {
	for name, target := range functions {
		f, err := m.Function(name)
		if err != nil {
			return err
		}
		*target = f
	}
	return nil
}

// parameter is what a launch checks of each argument, since the driver checks nothing.
type parameter struct {
	size  int
	float bool
}

func (p parameter) String() string {
	if p.float {
		return fmt.Sprintf("a float of %d bytes", p.size)
	}
	return fmt.Sprintf("an integer, pointer or struct of %d bytes", p.size)
}

var parameterPattern = regexp.MustCompile(`\.param\s+(?:\.align\s+\d+\s+)?\.([a-z])(\d+)[^,\[]*(?:\[(\d+)\])?`)

// readSignatures describes each kernel in PTX.
func readSignatures(ptx string) map[string]signature {
	signatures := map[string]signature{}
	for _, entry := range strings.Split(ptx, ".entry ")[1:] {
		name, rest, _ := strings.Cut(entry, "(")
		list, body, _ := strings.Cut(rest, ")")
		var parameters []parameter
		for _, match := range parameterPattern.FindAllStringSubmatch(list, -1) {
			bits, _ := strconv.Atoi(match[2])
			count, _ := strconv.Atoi(match[3])
			parameters = append(parameters, parameter{size: bits / 8 * max(count, 1), float: match[1] == "f"})
		}
		signatures[strings.TrimSpace(name)] = signature{parameters, strings.Contains(body, "// follows")}
	}
	return signatures
}

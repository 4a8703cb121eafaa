package cuda

import (
	"reflect"
	"strconv"
	"testing"
	"unsafe"
)

// The emulator never sees real PTX, so this is the only test of its reading that needs no GPU.
func TestReadSignatures(t *testing.T) {
	const ptx = `
.func (.param .b32 func_retval0) helper(.param .b64 helper_param_0) { ret; }
	// .globl	first
.visible .entry first(
	.param .u64 first_param_0,
	.param .align 8 .b8 first_param_1[24],
	.param .f32 first_param_2,
	.param .u8 first_param_3,
	.param .u64 .ptr .align 1 first_param_4
)
.maxntid 256, 1, 1
{ ld.param.u64 %rd1, [first_param_0]; }
.visible .entry second()
{ .param .b64 param0;
	// follows
}`
	want := map[string]signature{
		"first":  {parameters: []parameter{{8, false}, {24, false}, {4, true}, {1, false}, {8, false}}},
		"second": {follows: true},
	}
	if got := readSignatures(ptx); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

// The figures are sizeof and offsetof with cuda.h of CUDA 12.
func TestStructsMatchTheHeader(t *testing.T) {
	if strconv.IntSize != 64 {
		t.Skip("CUDA is for 64-bit platforms")
	}
	var (
		c copy2D
		p poolProperties
		a allocationProperties
		l launchConfig
	)
	got := []uintptr{
		unsafe.Sizeof(c), unsafe.Offsetof(c.src.kind), unsafe.Offsetof(c.src.host), unsafe.Offsetof(c.src.device), unsafe.Offsetof(c.src.pitch),
		unsafe.Offsetof(c.dst), unsafe.Offsetof(c.width), unsafe.Sizeof(p), unsafe.Offsetof(p.location),
		unsafe.Sizeof(a), unsafe.Offsetof(a.location), unsafe.Sizeof(access{}),
		unsafe.Sizeof(l), unsafe.Offsetof(l.sharedBytes), unsafe.Offsetof(l.stream), unsafe.Offsetof(l.attributes), unsafe.Offsetof(l.count),
		unsafe.Sizeof(earlyStart), unsafe.Offsetof(earlyStart.value),
	}
	if want := []uintptr{128, 16, 24, 32, 48, 56, 112, 88, 8, 32, 8, 12, 56, 24, 32, 40, 48, 72, 8}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

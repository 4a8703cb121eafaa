// What every module needs. NVRTC has no system headers; the emulator of the tests brings its own
// forms of the types and of DYNAMIC_SHARED.
#pragma once

#ifndef COPPICE_EMULATOR
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned int uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;

// DYNAMIC_SHARED declares name as a pointer to the launch's shared memory, aligned to 16 bytes.
extern __shared__ __align__(16) unsigned char dynamic_shared_memory[];
#define DYNAMIC_SHARED(type, name) type* const name = reinterpret_cast<type*>(dynamic_shared_memory)
#endif

// A kernel whose first statement is follow() is set up while the one before it still runs, which hides the time of its launch.
// follow waits until that one has ended, and lets the next be set up. Package cuda finds such kernels by the comment in their PTX.
__device__ inline void follow() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#elif defined(__CUDA_ARCH__)
  asm volatile("// follows");
#endif
}

#define KERNEL extern "C" __global__ void
#define WARP 32
#define FULL_MASK 0xffffffffu

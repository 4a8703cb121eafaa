// What compiled kernels and the emulated driver share. It includes no system header.
#pragma once

struct dim3 {
  unsigned x, y, z;
};
extern dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace emu {

typedef unsigned long long Word;

// Exchange holds what the lanes of a warp brought to a collective.
struct Exchange {
  const Word* values;
  unsigned lanes;
};

// Waits for the lanes in mask, which must all come with the same operation, or exit.
Exchange meet_warp(unsigned mask, int operation, Word value);

struct Votes {
  int yes, all;
};
Votes meet_block(bool vote);

// Ends the launch with an error.
[[noreturn]] void fail(const char* why);

extern unsigned lane;
extern unsigned char* dynamic_shared;

struct Parameter {
  int size;
  bool is_float;
};

struct Kernel {
  const char* name;
  int max_threads;
  int parameter_count;
  const Parameter* parameters;
  void (*run)(void** arguments);
};

// Module is what each compiled .cu file exports, as emulated_module.
struct Module {
  const Kernel* kernels;  // ends with a null name
  char *static_shared, *static_shared_end;
};

}  // namespace emu

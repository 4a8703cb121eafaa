// CUDA C++ as plain C++. Functions whose last bits differ between processors, such as exp and log,
// are left out on purpose.
#include "threads.h"

#define COPPICE_EMULATOR
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned int uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;
typedef unsigned long size_t;

#ifdef FIND_KERNELS
#define __global__ @kernel
#define __launch_bounds__(threads, ...) @[threads]@
#else
#define __global__
#define __launch_bounds__(...)
#endif
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
#define __align__(n) __attribute__((aligned(n)))
// Blocks run one after another, so one copy serves. All zeroed statics are poisoned before a launch.
#define __shared__ static
#define DYNAMIC_SHARED(type, name) type* const name = reinterpret_cast<type*>(emu::dynamic_shared)
static const int warpSize = 32;

#define VECTORS(name, T)                                                              \
  struct __align__(2 * sizeof(T)) name##2 { T x, y; };                                \
  struct __align__(sizeof(T) < 8 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };     \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }                          \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
VECTORS(char, signed char) VECTORS(uchar, uint8_t) VECTORS(short, short) VECTORS(ushort, uint16_t)
VECTORS(int, int) VECTORS(uint, unsigned) VECTORS(longlong, int64_t) VECTORS(ulonglong, uint64_t)
VECTORS(float, float) VECTORS(double, double)
#undef VECTORS

namespace emu {

template <class To, class From> inline To bits(From from) {
  To to = {};
  __builtin_memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return to;
}

template <class T> struct Same { typedef T Type; };

enum { kSync, kShuffle, kVote, kMatch };

template <class T> inline T shuffle(unsigned mask, T value, unsigned from) {
  Exchange e = meet_warp(mask, kShuffle, bits<Word>(value));
  return bits<T>(e.lanes >> from & 1 ? e.values[from] : 0xcdcdcdcdcdcdcdcdull);
}

inline unsigned lanes_with(Exchange e, Word value) {
  unsigned found = 0;
  for (int i = 0; i < 32; i++) found |= unsigned(e.values[i] == value) << i;
  return found & e.lanes;
}

// The GPU's conversions saturate.
template <class I> inline I saturate(double x, I low, I high, I nan) {
  return x != x ? nan : x <= double(low) ? low : x >= double(high) ? high : I(x);
}

}  // namespace emu

inline void __syncthreads() { emu::meet_block(false); }
inline int __syncthreads_count(int vote) { return emu::meet_block(vote).yes; }
inline int __syncthreads_or(int vote) { return emu::meet_block(vote).yes > 0; }
inline int __syncthreads_and(int vote) { return emu::meet_block(!vote).yes == 0; }
inline void __syncwarp(unsigned mask = ~0u) { emu::meet_warp(mask, emu::kSync, 0); }
inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __threadfence_system() {}
inline void __trap() { emu::fail("trap"); }

// Unary plus promotes narrow integers, as CUDA's overloads do.
template <class T> inline auto __shfl_sync(unsigned mask, T value, int from, int width = 32) {
  return emu::shuffle(mask, +value, (emu::lane & -width) | (from & (width - 1)));
}
template <class T> inline auto __shfl_up_sync(unsigned mask, T value, unsigned by, int width = 32) {
  return emu::shuffle(mask, +value, emu::lane % width >= by % 32 ? emu::lane - by % 32 : emu::lane);
}
template <class T> inline auto __shfl_down_sync(unsigned mask, T value, unsigned by, int width = 32) {
  return emu::shuffle(mask, +value, emu::lane % width + by % 32 < unsigned(width) ? emu::lane + by % 32 : emu::lane);
}
template <class T> inline auto __shfl_xor_sync(unsigned mask, T value, int flip, int width = 32) {
  unsigned from = (emu::lane ^ flip) % 32;
  return emu::shuffle(mask, +value, from <= (emu::lane | (width - 1)) ? from : emu::lane);
}
inline unsigned __ballot_sync(unsigned mask, int vote) { return emu::lanes_with(emu::meet_warp(mask, emu::kVote, vote != 0), 1); }
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }
template <class T> inline unsigned __match_any_sync(unsigned mask, T value) {
  emu::Word word = emu::bits<emu::Word>(value);
  return emu::lanes_with(emu::meet_warp(mask, emu::kMatch, word), word);
}

// Threads change only at collectives, so plain code is atomic. The types are those that CUDA has.
#define ATOMIC(name, T, result) \
  inline T name(T* address, T value) { T old = *address; *address = (result); return old; }
#define INTEGER_ATOMICS(T)                                                                    \
  ATOMIC(atomicAdd, T, old + value) ATOMIC(atomicExch, T, value)                              \
  inline T atomicCAS(T* address, T expected, T value) { T old = *address; if (old == expected) *address = value; return old; }
#define ORDER_AND_BIT_ATOMICS(T)                                                              \
  ATOMIC(atomicMin, T, value < old ? value : old) ATOMIC(atomicMax, T, value > old ? value : old) \
  ATOMIC(atomicAnd, T, old & value) ATOMIC(atomicOr, T, old | value) ATOMIC(atomicXor, T, old ^ value)
INTEGER_ATOMICS(int) INTEGER_ATOMICS(unsigned) INTEGER_ATOMICS(uint64_t)
ORDER_AND_BIT_ATOMICS(int) ORDER_AND_BIT_ATOMICS(unsigned) ORDER_AND_BIT_ATOMICS(int64_t) ORDER_AND_BIT_ATOMICS(uint64_t)
ATOMIC(atomicSub, int, old - value) ATOMIC(atomicSub, unsigned, old - value)
ATOMIC(atomicInc, unsigned, old >= value ? 0 : old + 1)
ATOMIC(atomicAdd, float, old + value) ATOMIC(atomicAdd, double, old + value) ATOMIC(atomicExch, float, value)
#undef ATOMIC
#undef INTEGER_ATOMICS
#undef ORDER_AND_BIT_ATOMICS

template <class T> inline T __ldg(const T* address) { return *address; }
template <class T> inline T __ldcg(const T* address) { return *address; }
template <class T> inline T __ldcs(const T* address) { return *address; }
template <class T> inline void __stcg(T* address, typename emu::Same<T>::Type value) { *address = value; }
template <class T> inline void __stcs(T* address, typename emu::Same<T>::Type value) { *address = value; }
#define memcpy __builtin_memcpy
#define memset __builtin_memset
extern "C" int printf(const char*, ...);

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(uint64_t x) { return __builtin_popcountll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(int64_t x) { return __builtin_ffsll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(int64_t x) { return x ? __builtin_clzll(x) : 64; }
inline unsigned __brev(unsigned x) {
  unsigned reversed = 0;
  for (int i = 0; i < 32; i++) reversed |= (x >> i & 1) << (31 - i);
  return reversed;
}
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  uint64_t bytes = uint64_t(high) << 32 | low;
  unsigned picked = 0;
  for (int i = 0; i < 4; i++) picked |= unsigned(bytes >> 8 * (selector >> 4 * i & 7) & 255) << 8 * i;
  return picked;
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) { return (uint64_t(high) << 32 | low) >> by % 32; }
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) { return (uint64_t(high) << 32 | low) << by % 32 >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return uint64_t(a) * b >> 32; }
inline uint64_t __umul64hi(uint64_t a, uint64_t b) { return (unsigned __int128)a * b >> 64; }
inline int64_t __mul64hi(int64_t a, int64_t b) { return (__int128)a * b >> 64; }

inline int __float_as_int(float x) { return emu::bits<int>(x); }
inline unsigned __float_as_uint(float x) { return emu::bits<unsigned>(x); }
inline float __int_as_float(int x) { return emu::bits<float>(x); }
inline float __uint_as_float(unsigned x) { return emu::bits<float>(x); }
inline int64_t __double_as_longlong(double x) { return emu::bits<int64_t>(x); }
inline double __longlong_as_double(int64_t x) { return emu::bits<double>(x); }
inline int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
inline int __double2loint(double x) { return __double_as_longlong(x); }
inline double __hiloint2double(int high, int low) { return emu::bits<double>(uint64_t(high) << 32 | unsigned(low)); }

#define ROUNDING(mode, round)                                                                                          \
  inline int __float2int_##mode(float x) { return emu::saturate<int>(round(x), 1u << 31, ~0u >> 1, 0); }               \
  inline int __double2int_##mode(double x) { return emu::saturate<int>(round(x), 1u << 31, ~0u >> 1, 1u << 31); }      \
  inline int64_t __double2ll_##mode(double x) { return emu::saturate<int64_t>(round(x), 1ull << 63, ~0ull >> 1, 1ull << 63); } \
  inline int64_t __float2ll_##mode(float x) { return __double2ll_##mode(x); }
ROUNDING(rn, __builtin_rint) ROUNDING(rz, __builtin_trunc) ROUNDING(rd, __builtin_floor) ROUNDING(ru, __builtin_ceil)
#undef ROUNDING
inline float __double2float_rn(double x) { return x; }
inline double __ll2double_rn(int64_t x) { return x; }
inline double __ull2double_rn(uint64_t x) { return x; }
inline float __int2float_rn(int x) { return x; }
inline float __ll2float_rn(int64_t x) { return x; }

#define UNARY(name)                                                  \
  inline double name(double x) { return __builtin_##name(x); }       \
  inline float name(float x) { return __builtin_##name##f(x); }      \
  inline float name##f(float x) { return __builtin_##name##f(x); }
#define BINARY(name)                                                            \
  inline double name(double x, double y) { return __builtin_##name(x, y); }     \
  inline float name(float x, float y) { return __builtin_##name##f(x, y); }     \
  inline float name##f(float x, float y) { return __builtin_##name##f(x, y); }
#define ARITHMETIC(name, op)                                        \
  inline float __f##name##_rn(float x, float y) { return x op y; }  \
  inline double __d##name##_rn(double x, double y) { return x op y; }
UNARY(sqrt) UNARY(fabs) UNARY(floor) UNARY(ceil) UNARY(trunc) UNARY(rint) UNARY(nearbyint) UNARY(round)
BINARY(fmin) BINARY(fmax) BINARY(copysign) BINARY(nextafter) BINARY(fmod)
ARITHMETIC(add, +) ARITHMETIC(sub, -) ARITHMETIC(mul, *) ARITHMETIC(div, /)
#undef UNARY
#undef BINARY
#undef ARITHMETIC
inline double fma(double x, double y, double z) { return __builtin_fma(x, y, z); }
inline float fmaf(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
inline double __fma_rn(double x, double y, double z) { return fma(x, y, z); }
inline float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
inline double __dsqrt_rn(double x) { return sqrt(x); }
inline float __fsqrt_rn(float x) { return sqrtf(x); }
inline double ldexp(double x, int e) { return __builtin_ldexp(x, e); }
inline float ldexpf(float x, int e) { return __builtin_ldexpf(x, e); }
inline double scalbn(double x, int e) { return ldexp(x, e); }
inline double frexp(double x, int* e) { return __builtin_frexp(x, e); }
inline float frexpf(float x, int* e) { return __builtin_frexpf(x, e); }
inline int ilogb(double x) { return __builtin_ilogb(x); }
inline int64_t llrint(double x) { return __double2ll_rn(x); }
inline bool isnan(double x) { return x != x; }
inline bool isinf(double x) { return __builtin_isinf(x); }
inline bool isfinite(double x) { return __builtin_isfinite(x); }
inline bool signbit(double x) { return __builtin_signbit(x); }
inline int abs(int x) { return x < 0 ? -x : x; }
inline int64_t abs(int64_t x) { return x < 0 ? -x : x; }
inline float abs(float x) { return fabsf(x); }
inline double abs(double x) { return fabs(x); }
inline int64_t llabs(int64_t x) { return abs(x); }

#define ORDER(Result, A, B)                                                     \
  inline Result min(A a, B b) { return Result(a) < Result(b) ? a : b; }         \
  inline Result max(A a, B b) { return Result(a) > Result(b) ? a : b; }
ORDER(int, int, int) ORDER(unsigned, unsigned, unsigned) ORDER(unsigned, int, unsigned) ORDER(unsigned, unsigned, int)
ORDER(int64_t, int64_t, int64_t) ORDER(uint64_t, uint64_t, uint64_t) ORDER(uint64_t, int64_t, uint64_t) ORDER(uint64_t, uint64_t, int64_t)
ORDER(long, long, long) ORDER(size_t, size_t, size_t)
#undef ORDER
inline float min(float a, float b) { return fminf(a, b); }
inline float max(float a, float b) { return fmaxf(a, b); }
inline double min(double a, double b) { return fmin(a, b); }
inline double max(double a, double b) { return fmax(a, b); }

namespace emu {

template <class T> constexpr bool is_float = __is_same(T, float) || __is_same(T, double);
template <int... I> struct Indices {};

template <auto F, class... A, int... I> inline void call(void (*)(A...), void** arguments, Indices<I...>) {
  F(*static_cast<A*>(arguments[I])...);
}

// Entry lets the driver call a kernel with an array of pointers to its arguments.
template <auto F, class Signature = decltype(F)> struct Entry;
template <auto F, class... A> struct Entry<F, void (*)(A...)> {
  static constexpr Parameter parameters[] = {{sizeof(A), is_float<A>}..., {1, false}};
  static void run(void** arguments) { call<F>(F, arguments, Indices<__integer_pack(int(sizeof...(A)))...>()); }
  static constexpr Kernel kernel(const char* name, int max_threads) { return {name, max_threads, sizeof...(A), parameters, run}; }
};

}  // namespace emu

extern "C" __attribute__((visibility("hidden"))) char __bss_start[], _end[];

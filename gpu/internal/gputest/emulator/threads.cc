// Runs a launch: blocks one after another, and the threads of a block as fibers that change only at
// collectives. Each warp runs as far as it can alone, and odd blocks run backwards, so that a missing
// barrier gives wrong answers.
#include <setjmp.h>
#include <signal.h>

#include "driver.h"

dim3 threadIdx, blockIdx, blockDim, gridDim;

// Saves the callee-saved registers on this stack, stores its pointer in *from, and resumes the stack at to.
extern "C" __attribute__((visibility("hidden"))) void switch_stack(void** from, void* to);
asm(R"(.text
switch_stack:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  pop %rax
  jmp *%rax
)");

namespace emu {

unsigned lane;
unsigned char* dynamic_shared;

namespace {

constexpr size_t kStackBytes = 256 << 10;

struct Thread {
  void* stack;
  dim3 index;
  unsigned mask;
  int operation;
  Word value;
};

// Each field but values is a set of lanes.
struct Warp {
  unsigned ready, at_warp, at_block;
  unsigned met[32];
  Word values[32];
};

Thread threads[kMaxThreads];
Warp warps[kMaxThreads / 32];
Thread* thread;
Warp* warp;
void* scheduler;
const Kernel* kernel;
void** arguments;
Votes counting, counted;

sigjmp_buf escape;
__attribute__((tls_model("initial-exec"))) thread_local bool guarded;
const char* failure;
struct sigaction previous[NSIG];

void yield() { switch_stack(&thread->stack, scheduler); }

void thread_main() {
  kernel->run(arguments);
  yield();
}

void start(int i) {
  static char* stacks = static_cast<char*>(map_pages(kMaxThreads * kStackBytes, PROT_READ | PROT_WRITE));
  // The offset spreads the tops of the stacks over the cache's sets.
  void** top = reinterpret_cast<void**>(stacks + (i + 1) * kStackBytes - i % 61 * 320);
  top[-1] = nullptr;
  top[-2] = reinterpret_cast<void*>(thread_main);
  threads[i].stack = top - 8;
}

// Makes ready each group of lanes that has all come to its collective.
void complete_collectives(Thread* lanes) {
  for (unsigned left = warp->at_warp; left;) {
    const Thread& first = lanes[__builtin_ctz(left)];
    unsigned group = 0;
    for (unsigned rest = left & first.mask; rest; rest &= rest - 1) {
      int i = __builtin_ctz(rest);
      if (lanes[i].mask == first.mask && lanes[i].operation == first.operation) group |= 1u << i;
    }
    left &= ~group;
    if (group != (first.mask & (warp->at_warp | warp->at_block))) continue;
    for (unsigned rest = group; rest; rest &= rest - 1) {
      int i = __builtin_ctz(rest);
      warp->values[i] = lanes[i].value;
      warp->met[i] = group;
    }
    warp->ready |= group;
  }
  warp->at_warp &= ~warp->ready;
  if (warp->at_warp && !warp->ready) fail("deadlock: lanes named in a warp collective's mask do not come to it");
}

void run_warp(int w, bool backwards) {
  warp = &warps[w];
  while (warp->ready) {
    do {
      lane = backwards ? 31 - __builtin_clz(warp->ready) : __builtin_ctz(warp->ready);
      warp->ready &= ~(1u << lane);
      thread = &threads[32 * w + lane];
      threadIdx = thread->index;
      switch_stack(&scheduler, thread->stack);
    } while (warp->ready);
    complete_collectives(&threads[32 * w]);
  }
}

void run_block(int count, bool backwards) {
  int warp_count = (count + 31) / 32;
  for (int i = 0; i < count; i++) start(i);
  for (int w = 0; w < warp_count; w++) {
    warps[w].ready = count - 32 * w >= 32 ? ~0u : (1u << count % 32) - 1;
    warps[w].at_warp = warps[w].at_block = 0;
  }
  do {
    counting = {};
    for (int w = 0; w < warp_count; w++) run_warp(backwards ? warp_count - 1 - w : w, backwards);
    for (int w = 0; w < warp_count; w++) warps[w].ready = std::exchange(warps[w].at_block, 0);
    counted = counting;
  } while (counted.all > 0);
}

void on_signal(int number, siginfo_t* info, void* context) {
  if (!guarded) return previous[number].sa_sigaction(number, info, context);
  fail(number == SIGILL ? "misaligned address, or index outside an array" : number == SIGFPE ? "integer division by zero" : "illegal address");
}

bool catch_signals() {
  for (int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) {
    sigaction(number, nullptr, &previous[number]);
    struct sigaction action = previous[number];  // Go's flags and mask, which its handler needs
    action.sa_sigaction = on_signal;
    sigaction(number, &action, nullptr);
  }
  return true;
}

std::string describe(dim3 d) { return format("(%u,%u,%u)", d.x, d.y, d.z); }

}  // namespace

Exchange meet_warp(unsigned mask, int operation, Word value) {
  if (!(mask >> lane & 1)) fail("a lane calls a warp collective whose mask leaves it out");
  thread->mask = mask, thread->operation = operation, thread->value = value;
  warp->at_warp |= 1u << lane;
  yield();
  return {warp->values, warp->met[lane]};
}

Votes meet_block(bool vote) {
  counting.yes += vote, counting.all++;
  warp->at_block |= 1u << lane;
  yield();
  return counted;
}

void fail(const char* why) {
  failure = why;
  siglongjmp(escape, 1);
}

std::string run_guarded(const std::function<void()>& work) {
  [[maybe_unused]] static bool catching = catch_signals();
  kernel = nullptr, failure = nullptr, guarded = true;
  if (sigsetjmp(escape, 1) == 0) work();
  guarded = false;
  if (!failure) return "";
  if (!kernel) return format("%s in a copy or memset", failure);
  return format("%s in kernel %s, block %s, thread %s", failure, kernel->name, describe(blockIdx).c_str(), describe(threadIdx).c_str());
}

void run_kernel(const Module& module, const Kernel& k, dim3 grid, dim3 block, size_t shared_bytes, void** values) {
  // Dynamic shared memory ends just before a page that cannot be touched.
  static unsigned char* shared_end = [] {
    auto* pages = static_cast<unsigned char*>(map_pages(kSharedBytes + 2 * kFence, PROT_NONE));
    mprotect(pages + kFence, kSharedBytes, PROT_READ | PROT_WRITE);
    return pages + kFence + kSharedBytes;
  }();
  dynamic_shared = shared_end - round_up(shared_bytes, 16);
  kernel = &k, arguments = values, gridDim = grid, blockDim = block;
  memset(module.static_shared, kPoison, module.static_shared_end - module.static_shared);
  unsigned count = block.x * block.y * block.z, serial = 0;
  for (unsigned i = 0; i < count; i++) threads[i].index = {i % block.x, i / block.x % block.y, i / block.x / block.y};
  for (unsigned z = 0; z < grid.z; z++)
    for (unsigned y = 0; y < grid.y; y++)
      for (unsigned x = 0; x < grid.x; x++) {
        blockIdx = {x, y, z};
        memset(dynamic_shared, kPoison, shared_bytes);
        run_block(count, serial++ % 2);
      }
  if (!guards_intact()) fail("write outside an allocation, at some point before the end,");
}

}  // namespace emu

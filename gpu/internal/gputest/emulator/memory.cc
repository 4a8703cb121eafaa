// Allocations, copies, pools and virtual memory, all in host memory.
#include <unistd.h>

#include "driver.h"

namespace emu {
namespace {

constexpr size_t kPage = 4096, kAlignment = 256, kGuard = 256;
constexpr int kGuardByte = 0xa5;

struct Pool {
  long reserved, used, releasing;
};

struct Physical {
  int file;
  size_t size;
  Device* device;
  bool on_host;
  int mappings;
};

enum Kind { kDevice, kPinned, kPooled, kMapped };

// All but mapped regions lie between guard bytes, and those between pages that cannot be touched.
struct Region {
  size_t size;
  Kind kind;
  Pool* pool;
  Physical* physical;
};

std::map<char*, Region> regions;
std::map<char*, size_t> reservations;

size_t padded(size_t size) { return round_up(size, kAlignment); }
size_t open_bytes(size_t size) { return round_up(kGuard + padded(size), kPage); }
long charge(size_t size) { return round_up(size, size > kGranularity / 2 ? kGranularity : 512); }

char* allocate(size_t size, Kind kind, Pool* pool = nullptr) {
  char* open = static_cast<char*>(map_pages(open_bytes(size) + 2 * kFence, PROT_NONE)) + kFence;
  mprotect(open, open_bytes(size), PROT_READ | PROT_WRITE);
  char* start = open + open_bytes(size) - padded(size);
  memset(start - kGuard, kGuardByte, kGuard);
  memset(start, kPoison, size);
  memset(start + size, kGuardByte, padded(size) - size);
  regions[start] = {size, kind, pool};
  return start;
}

void release(char* start) {
  size_t size = regions[start].size;
  regions.erase(start);
  munmap(start + padded(size) - open_bytes(size) - kFence, open_bytes(size) + 2 * kFence);
}

bool starts(char* start, Kind kind) { return regions.count(start) && regions[start].kind == kind; }

std::map<char*, Region>::iterator region_of(const char* address) {
  auto found = regions.upper_bound(const_cast<char*>(address));
  if (found == regions.begin()) return regions.end();
  --found;
  return address < found->first + found->second.size ? found : regions.end();
}

bool allocated(const char* address, size_t size) {
  auto found = region_of(address);
  if (found == regions.end()) return false;
  char* end = found->first + found->second.size;
  return address + size <= end || (found->second.kind == kMapped && allocated(end, address + size - end));
}

// The real driver refuses a memset of virtual memory on the host.
bool settable(char* address, size_t size) {
  if (!allocated(address, size)) return false;
  Physical* physical = region_of(address)->second.physical;
  return !physical || !physical->on_host;
}

bool fits(Device* device, size_t bytes) { return bytes <= size_t(device->capacity - device->counters.device_bytes); }

// Side and Copy mirror CUDA_MEMCPY2D.
struct Side {
  size_t x, y;
  int kind;
  char *host, *device;
  void* array;
  size_t pitch;

  char* address() const { return kind == 1 ? host : device; }
};

struct Copy {
  Side from, to;
  size_t width, rows;

  size_t span(const Side& side) const { return (rows - 1) * side.pitch + width; }
  void run() const {
    for (size_t row = 0; row < rows; row++) memmove(to.address() + row * to.pitch, from.address() + row * from.pitch, width);
  }
};

Side host(const void* address, size_t pitch) { return {0, 0, 1, (char*)address, nullptr, nullptr, pitch}; }
Side on_device(char* address, size_t pitch) { return {0, 0, 2, nullptr, address, nullptr, pitch}; }

// Ordinary host memory is read or written before the call returns, and pinned memory when the stream gets there.
Result enqueue(Copy copy, Stream* handle) {
  ON_STREAM(handle);
  REQUIRE(copy.width <= copy.from.pitch && copy.width <= copy.to.pitch);
  bool source_known = allocated(copy.from.address(), copy.span(copy.from)), target_known = allocated(copy.to.address(), copy.span(copy.to));
  REQUIRE(source_known || copy.from.kind == 1);
  REQUIRE(target_known || copy.to.kind == 1);
  if (copy.from.kind == 1) device->counters.uploaded_bytes += copy.width * copy.rows;
  if (source_known && target_known) return stream->add([=] { copy.run(); });
  if (stream->capturing()) return refuse(kNotWhileCapturing, "a copy of ordinary host memory cannot be captured");
  if (source_known) return stream->add([=] { copy.run(); }), stream->run();
  auto staged = std::make_shared<std::string>(copy.from.host, copy.span(copy.from));
  copy.from.host = staged->data();
  return stream->add([copy, staged] { copy.run(); });
}

// Location and Properties mirror CUmemLocation and the start of CUmemAllocationProp and CUmemPoolProps.
struct Location {
  int kind, id;
};
struct Properties {
  int kind, handle_kinds;
  Location location;
};
struct Access {
  Location location;
  int flags;
};

bool reserved(char* start, size_t size) {
  auto found = reservations.upper_bound(start);
  return found != reservations.begin() && (--found, start + size <= found->first + found->second);
}

bool vacant(char* start, size_t size) {
  auto found = reservations.lower_bound(start + size);
  return found == reservations.begin() || (--found, found->first + found->second <= start);
}

}  // namespace

bool guards_intact() {
  static const std::string intact(kGuard, char(kGuardByte));
  bool ok = true;
  for (auto& [start, region] : regions) {
    if (region.kind == kMapped) continue;
    for (auto [guard, size] : {std::pair(start - kGuard, kGuard), std::pair(start + region.size, padded(region.size) - region.size)}) {
      if (memcmp(guard, intact.data(), size) != 0) ok = false, memset(guard, kGuardByte, size);
    }
  }
  return ok;
}

}  // namespace emu

using namespace emu;

API cuMemGetInfo_v2(long* free, long* total) {
  IN_CONTEXT;
  return *total = device->capacity, *free = device->capacity - device->counters.device_bytes, kOK;
}

API cuMemAlloc_v2(char** address, size_t size) {
  IN_CONTEXT;
  NOT_CAPTURING;
  REQUIRE(size > 0);
  if (!fits(device, charge(size))) return refuse(kOutOfMemory, "out of memory");
  device->counters.device_bytes += charge(size);
  return *address = allocate(size, kDevice), kOK;
}

API cuMemFree_v2(char* address) {
  IN_CONTEXT;
  NOT_CAPTURING;
  REQUIRE(starts(address, kDevice));
  device->run_all();
  device->counters.device_bytes -= charge(regions[address].size);
  return release(address), kOK;
}

API cuMemHostAlloc(char** address, size_t size, unsigned) {
  IN_CONTEXT;
  NOT_CAPTURING;
  REQUIRE(size > 0);
  if (size > 4ul << 30) return refuse(kOutOfMemory, "out of memory");
  return *address = allocate(size, kPinned), device->counters.objects++, kOK;
}

API cuMemFreeHost(char* address) {
  IN_CONTEXT;
  NOT_CAPTURING;
  REQUIRE(starts(address, kPinned));
  device->run_all();
  return release(address), device->counters.objects--, kOK;
}

API cuMemGetAddressRange_v2(char** base, size_t* size, char* address) {
  IN_CONTEXT;
  auto found = region_of(address);
  if (found == regions.end()) return refuse(kNotFound, "not an address on the device");
  return *base = found->first, *size = found->second.size, kOK;
}

API cuMemcpyHtoDAsync_v2(char* to, const void* from, size_t n, Stream* s) { return enqueue({host(from, n), on_device(to, n), n, 1}, s); }
API cuMemcpyDtoHAsync_v2(void* to, char* from, size_t n, Stream* s) { return enqueue({on_device(from, n), host(to, n), n, 1}, s); }
API cuMemcpyDtoDAsync_v2(char* to, char* from, size_t n, Stream* s) { return enqueue({on_device(from, n), on_device(to, n), n, 1}, s); }
API cuMemcpy2DAsync_v2(const Copy* copy, Stream* s) { return enqueue(*copy, s); }

API cuMemsetD8Async(char* to, unsigned char value, size_t count, Stream* handle) {
  ON_STREAM(handle);
  REQUIRE(settable(to, count));
  return stream->add([=] { memset(to, value, count); });
}

API cuMemsetD32Async(char* to, unsigned value, size_t count, Stream* handle) {
  ON_STREAM(handle);
  REQUIRE(settable(to, 4 * count) && size_t(to) % 4 == 0);
  return stream->add([=] { std::fill_n(reinterpret_cast<unsigned*>(to), count, value); });
}

API cuMemPoolCreate(Pool** pool, const Properties* properties) {
  IN_CONTEXT;
  REQUIRE(properties->kind == 1 && properties->location.kind == 1 && properties->location.id == device->ordinal);
  return *pool = new Pool{}, device->counters.objects++, kOK;
}

API cuMemPoolDestroy(Pool* pool) {
  IN_CONTEXT;
  device->run_all();
  REQUIRE(pool->used == 0);
  device->counters.device_bytes -= pool->reserved;
  delete pool;
  return device->counters.objects--, kOK;
}

API cuMemPoolSetAttribute(Pool*, int attribute, void*) {
  REQUIRE(attribute == 4);
  return kOK;
}

API cuMemPoolGetAttribute(Pool* pool, int attribute, long* value) {
  LOCKED;
  REQUIRE(attribute == 5 || attribute == 7);
  return *value = attribute == 5 ? pool->reserved : pool->used, kOK;
}

API cuMemPoolTrimTo(Pool* pool, size_t) {
  IN_CONTEXT;
  long kept = std::min<long>(round_up(pool->used + pool->releasing, kGranularity), pool->reserved);
  device->counters.device_bytes -= pool->reserved - kept;
  return pool->reserved = kept, kOK;
}

API cuMemAllocFromPoolAsync(char** address, size_t size, Pool* pool, Stream* handle) {
  ON_STREAM(handle);
  NOT_CAPTURING;
  long more = std::max<long>(round_up(pool->used + size, kGranularity) - pool->reserved, 0);
  if (!fits(device, more)) return refuse(kOutOfMemory, "out of memory");
  device->counters.device_bytes += more, pool->reserved += more, pool->used += size;
  return *address = allocate(size, kPooled, pool), kOK;
}

API cuMemFreeAsync(char* address, Stream* handle) {
  ON_STREAM(handle);
  NOT_CAPTURING;
  REQUIRE(starts(address, kPooled));
  Region region = regions[address];
  region.pool->used -= region.size, region.pool->releasing += region.size;
  return stream->add([=] { region.pool->releasing -= region.size, release(address); }, false);
}

API cuMemGetAllocationGranularity(size_t* bytes, const Properties*, int) { return *bytes = kGranularity, kOK; }

// Takes the hint if it is vacant, and else the lowest vacant range.
API cuMemAddressReserve(char** address, size_t size, size_t, char* hint, Word) {
  IN_CONTEXT;
  REQUIRE(size > 0 && size % kGranularity == 0);
  constexpr size_t kArena = 64ul << 30;
  static char* arena = reinterpret_cast<char*>(round_up(size_t(map_pages(kArena + kGranularity, PROT_NONE)), kGranularity));
  char* start = hint && vacant(hint, size) ? hint : arena;
  while (!vacant(start, size)) start += kGranularity;
  if (start + size > arena + kArena) return refuse(kOutOfMemory, "out of addresses");
  reservations[*address = start] = size;
  return device->counters.objects++, kOK;
}

API cuMemAddressFree(char* address, size_t size) {
  IN_CONTEXT;
  REQUIRE(reservations.count(address) && reservations[address] == size);
  bool nothing_mapped = regions.lower_bound(address) == regions.lower_bound(address + size);
  REQUIRE(nothing_mapped);
  return reservations.erase(address), device->counters.objects--, kOK;
}

API cuMemCreate(Physical** physical, size_t size, const Properties* properties, Word) {
  IN_CONTEXT;
  Location at = properties->location;
  REQUIRE(size > 0 && size % kGranularity == 0 && properties->kind == 1);
  REQUIRE((at.kind == 1 && at.id == device->ordinal) || (at.kind == 3 && at.id == 0));
  bool on_host = at.kind == 3;
  if (!on_host && !fits(device, size)) return refuse(kOutOfMemory, "out of memory");
  int file = memfd_create("emulated", MFD_CLOEXEC);
  if (file < 0 || ftruncate(file, size) != 0) return close(file), refuse(kOutOfMemory, "out of host memory");
  void* pages = mmap(nullptr, size, PROT_WRITE, MAP_SHARED, file, 0);
  memset(pages, kPoison, size);
  munmap(pages, size);
  device->counters.device_bytes += on_host ? 0 : size;
  return *physical = new Physical{file, size, device, on_host}, device->counters.objects++, kOK;
}

API cuMemRelease(Physical* physical) {
  IN_CONTEXT;
  REQUIRE(physical->mappings == 0);
  device->counters.device_bytes -= physical->on_host ? 0 : physical->size;
  close(physical->file);
  delete physical;
  return device->counters.objects--, kOK;
}

API cuMemMap(char* address, size_t size, size_t offset, Physical* physical, Word) {
  IN_CONTEXT;
  REQUIRE(offset == 0 && size == physical->size && reserved(address, size) && region_of(address) == regions.end());
  mmap(address, size, PROT_NONE, MAP_SHARED | MAP_FIXED, physical->file, 0);
  regions[address] = {size, kMapped, nullptr, physical};
  return physical->mappings++, kOK;
}

API cuMemSetAccess(char* address, size_t size, const Access* access, size_t count) {
  IN_CONTEXT;
  REQUIRE(allocated(address, size) && count > 0 && access[count - 1].flags == 3);
  return mprotect(address, size, PROT_READ | PROT_WRITE), kOK;
}

API cuMemUnmap(char* address, size_t size) {
  IN_CONTEXT;
  REQUIRE(starts(address, kMapped) && regions[address].size == size);
  regions[address].physical->mappings--;
  regions.erase(address);
  mmap(address, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
  return kOK;
}

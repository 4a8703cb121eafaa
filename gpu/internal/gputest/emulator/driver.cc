// Devices, contexts, modules and launches.
#include "driver.h"

#include <dlfcn.h>

namespace emu {

std::mutex lock;
std::deque<Device> devices;
thread_local bool thread_capturing;

namespace {
thread_local std::vector<Device*> contexts;
thread_local std::string reason;

struct Function {
  const Module* module;
  const Kernel* kernel;
  size_t shared_limit = 48 << 10;
};

struct LoadedModule {
  const Module* module;
  std::map<std::string, Function> functions;
};

const Module* open_module(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  return library ? static_cast<const Module*>(dlsym(library, "emulated_module")) : nullptr;
}

constexpr char kImagePrefix[] = "// emulated ";
}  // namespace

Device* current() { return contexts.empty() ? nullptr : contexts.back(); }

Result refuse(Result code, std::string why) {
  reason = std::move(why);
  return code;
}

}  // namespace emu

using namespace emu;

extern "C" int emulator_add_device(long capacity) {
  LOCKED;
  devices.push_back({int(devices.size()), capacity});
  devices.back().streams[nullptr] = std::make_shared<Stream>();
  return devices.back().ordinal;
}

extern "C" void emulator_counters(int ordinal, Counters* counters) {
  LOCKED;
  *counters = devices[ordinal].counters;
}

extern "C" void emulator_set_attribute(int ordinal, int attribute, int value) {
  LOCKED;
  devices[ordinal].attributes[attribute] = value;
}

// Returns what stands in for a module's PTX: the path of its library, and its kernels' signatures.
extern "C" const char* emulator_image(const char* path) {
  LOCKED;
  static std::deque<std::string> images;
  std::string& image = images.emplace_back(kImagePrefix + std::string(path) + "\n");
  const Module* module = open_module(path);
  for (const Kernel* k = module ? module->kernels : nullptr; k && k->name; k++) {
    image += format(".entry %s(", k->name);
    for (int i = 0; i < k->parameter_count; i++) image += format(".param .%c8 p[%d],", k->parameters[i].is_float ? 'f' : 'b', k->parameters[i].size);
    image += ")\n";
  }
  return image.c_str();
}

API cuInit(unsigned) { return kOK; }
API cuDriverGetVersion(int* version) { return *version = 12040, kOK; }
API cuGetErrorName(int, const char** name) { return *name = "emulated", kOK; }
API cuGetErrorString(int, const char** text) { return *text = reason.c_str(), kOK; }

API cuDeviceGetCount(int* count) {
  LOCKED;
  return *count = devices.size(), kOK;
}
API cuDeviceGet(int* device, int ordinal) { return *device = ordinal, kOK; }
API cuDeviceGetName(char* name, int size, int) { return snprintf(name, size, "Emulated GPU"), kOK; }

API cuDeviceGetUuid_v2(char* uuid, int ordinal) { return snprintf(uuid, 16, "emulated %06d", ordinal), kOK; }

API cuDeviceGetAttribute(int* value, int attribute, int ordinal) {
  LOCKED;
  if (devices[ordinal].attributes.count(attribute)) return *value = devices[ordinal].attributes[attribute], kOK;
  static const std::map<int, int> attributes = {
      {16, kProcessors}, {75, 7}, {76, 5}, {81, kSharedBytes}, {97, kSharedBytes}, {102, 1}, {115, 1}, {134, -1}};
  REQUIRE(attributes.count(attribute));
  return *value = attributes.at(attribute), kOK;
}

API cuDevicePrimaryCtxRetain(Device** context, int ordinal) {
  LOCKED;
  *context = &devices[ordinal];
  return (*context)->counters.objects++, kOK;
}

API cuDevicePrimaryCtxRelease_v2(int ordinal) {
  LOCKED;
  return devices[ordinal].counters.objects--, kOK;
}

API cuCtxGetCurrent(Device** context) { return *context = current(), kOK; }

API cuCtxPushCurrent_v2(Device* context) {
  REQUIRE(context != nullptr);
  return contexts.push_back(context), kOK;
}

API cuCtxPopCurrent_v2(Device** context) {
  IN_CONTEXT;
  return *context = device, contexts.pop_back(), kOK;
}

API cuCtxGetDevice(int* ordinal) {
  IN_CONTEXT;
  return *ordinal = device->ordinal, kOK;
}

API cuModuleLoadDataEx(LoadedModule** loaded, const char* image, unsigned count, const int* options, void** values) {
  IN_CONTEXT;
  REQUIRE(count == 2 && options[0] == 5 && options[1] == 6);
  const Module* module = nullptr;
  if (strncmp(image, kImagePrefix, strlen(kImagePrefix)) == 0) module = open_module({image + strlen(kImagePrefix), strchr(image, '\n')});
  if (!module) {
    const char* why = dlerror();
    snprintf(static_cast<char*>(values[0]), reinterpret_cast<size_t>(values[1]), "fatal: %s", why ? why : "not an emulated module");
    return refuse(kInvalidPTX, "a PTX JIT compilation failed");
  }
  *loaded = new LoadedModule{module};
  for (const Kernel* k = module->kernels; k->name; k++) (*loaded)->functions[k->name] = {module, k};
  return device->counters.objects++, kOK;
}

API cuModuleUnload(LoadedModule* loaded) {
  IN_CONTEXT;
  delete loaded;
  return device->counters.objects--, kOK;
}

API cuModuleGetFunction(Function** function, LoadedModule* loaded, const char* name) {
  IN_CONTEXT;
  if (!loaded->functions.count(name)) return refuse(kNotFound, "named symbol not found");
  return *function = &loaded->functions[name], kOK;
}

// Static shared memory is not measured, and reads as 0.
API cuFuncGetAttribute(int* value, int attribute, Function*) {
  REQUIRE(attribute == 1);
  return *value = 0, kOK;
}

API cuFuncSetAttribute(Function* function, int attribute, int value) {
  IN_CONTEXT;
  REQUIRE(attribute == 8 && value <= kSharedBytes);
  return function->shared_limit = value, kOK;
}

struct LaunchConfig {
  unsigned gx, gy, gz, bx, by, bz, shared_bytes;
  Stream* stream;
  void* attributes;
  unsigned attribute_count;
};

API cuLaunchKernelEx(const LaunchConfig* config, Function* function, void** arguments, void**) {
  unsigned gx = config->gx, gy = config->gy, gz = config->gz, bx = config->bx, by = config->by, bz = config->bz;
  unsigned shared_bytes = config->shared_bytes;
  Stream* handle = config->stream;
  REQUIRE(config->attribute_count == 0);
  ON_STREAM(handle);
  const Module* module = function->module;
  const Kernel* kernel = function->kernel;
  REQUIRE(gx > 0 && gx < 1u << 31 && gy > 0 && gy <= 65535 && gz > 0 && gz <= 65535);
  REQUIRE(bx > 0 && by > 0 && bz > 0 && bz <= 64 && size_t(bx) * by * bz <= size_t(kernel->max_threads));
  REQUIRE(shared_bytes <= function->shared_limit);
  struct alignas(16) Cell {
    char bytes[16];
  };
  std::vector<Cell> cells;
  std::vector<size_t> starts;
  for (int i = 0; i < kernel->parameter_count; i++) {
    starts.push_back(cells.size());
    cells.resize(cells.size() + (kernel->parameters[i].size + 15) / 16);
    memcpy(&cells[starts[i]], arguments[i], kernel->parameters[i].size);
  }
  return stream->add([=]() mutable {
    void* pointers[64];
    for (size_t i = 0; i < starts.size(); i++) pointers[i] = &cells[starts[i]];
    run_kernel(*module, *kernel, {gx, gy, gz}, {bx, by, bz}, shared_bytes, pointers);
  });
}

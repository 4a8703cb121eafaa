// Streams, events and graphs.

#include "driver.h"

namespace emu {

Result Stream::add(Operation operation, bool on_device) {
  if (capturing()) return graph->operations.push_back(std::move(operation)), kOK;
  queue.push_back({std::move(operation), on_device});
  enqueued++;
  return kOK;
}

Result Stream::run_until(size_t position) {
  while (finished < position) {
    Step step = std::move(queue.front());
    queue.pop_front();
    if (!step.on_device) {
      step.operation();
    } else if (failure.empty()) {
      failure = run_guarded(step.operation);
    }
    finished++;
  }
  return failure.empty() ? kOK : refuse(kIllegalAddress, failure);
}

void Device::run_all() {
  for (auto& [handle, stream] : streams) stream->run();
}

Stream* find_stream(Stream* handle) {
  auto found = current()->streams.find(handle);
  return found == current()->streams.end() ? nullptr : found->second.get();
}

struct Event {
  std::shared_ptr<Stream> stream;
  size_t position;
  std::shared_ptr<Graph> graph;
  bool asked;

  Result reach() const { return stream ? stream->run_until(position) : kOK; }
};

}  // namespace emu

using namespace emu;

API cuCtxSynchronize() {
  IN_CONTEXT;
  for (auto& [handle, stream] : device->streams) {
    if (stream->capturing()) return refuse(kNotWhileCapturing, "a stream of the context is being captured");
    if (Result result = stream->run()) return result;
  }
  return kOK;
}

API cuStreamCreate(Stream** handle, unsigned) {
  IN_CONTEXT;
  auto stream = std::make_shared<Stream>();
  device->streams[*handle = stream.get()] = stream;
  return device->counters.objects++, kOK;
}

API cuStreamDestroy_v2(Stream* handle) {
  ON_STREAM(handle);
  stream->run();
  device->streams.erase(handle);
  return device->counters.objects--, kOK;
}

API cuStreamSynchronize(Stream* handle) {
  ON_STREAM(handle);
  NOT_CAPTURING;
  if (stream->capturing()) return refuse(kNotWhileCapturing, "the stream is being captured");
  return stream->run();
}

API cuEventCreate(Event** event, unsigned) {
  IN_CONTEXT;
  *event = new Event{};
  return device->counters.objects++, kOK;
}

API cuEventDestroy_v2(Event* event) {
  IN_CONTEXT;
  delete event;
  return device->counters.objects--, kOK;
}

API cuEventRecord(Event* event, Stream* handle) {
  ON_STREAM(handle);
  REQUIRE(event != nullptr);
  event->graph = stream->capturing() ? stream->graph : nullptr;
  if (event->graph) return kOK;
  stream->add([] {}, false);
  event->stream = stream->shared_from_this(), event->position = stream->enqueued, event->asked = false;
  return kOK;
}

API cuStreamWaitEvent(Stream* handle, Event* event, unsigned) {
  ON_STREAM(handle);
  REQUIRE(event != nullptr);
  if (event->graph) {
    REQUIRE(event->graph->capturing);
    return stream->graph = event->graph, kOK;  // The stream joins the capture.
  }
  if (!event->stream) return kOK;
  if (stream->capturing()) return refuse(kNotWhileCapturing, "a captured stream waits for an event from outside the capture");
  return stream->add([stream, mark = *event] {
    if (mark.reach() && stream->failure.empty()) stream->failure = mark.stream->failure;
  }, false);
}

API cuEventSynchronize(Event* event) {
  IN_CONTEXT;
  NOT_CAPTURING;
  REQUIRE(event != nullptr && !event->graph);
  return event->reach();
}

// Pending work is not ready when first asked about, and ready the second time.
API cuEventQuery(Event* event) {
  IN_CONTEXT;
  NOT_CAPTURING;
  REQUIRE(event != nullptr && !event->graph);
  if (event->stream && event->stream->finished < event->position && !std::exchange(event->asked, true)) return refuse(kNotReady, "not ready");
  return event->reach();
}

API cuStreamBeginCapture_v2(Stream* handle, int mode) {
  ON_STREAM(handle);
  REQUIRE(handle != nullptr && !stream->capturing() && mode == 1);
  stream->graph = std::make_shared<Graph>();
  return thread_capturing = true, kOK;
}

API cuStreamEndCapture(Stream* handle, Graph** graph) {
  ON_STREAM(handle);
  REQUIRE(stream->capturing() && thread_capturing);
  thread_capturing = stream->graph->capturing = false;
  *graph = new Graph(std::move(*stream->graph));
  return device->counters.objects++, kOK;
}

using Executable = std::shared_ptr<Graph>;

API cuGraphInstantiateWithFlags(Executable** executable, Graph* graph, Word) {
  IN_CONTEXT;
  *executable = new Executable(std::make_shared<Graph>(*graph));
  return device->counters.objects++, kOK;
}

API cuGraphDestroy(Graph* graph) {
  IN_CONTEXT;
  delete graph;
  return device->counters.objects--, kOK;
}

API cuGraphExecDestroy(Executable* executable) {
  IN_CONTEXT;
  delete executable;
  return device->counters.objects--, kOK;
}

API cuGraphLaunch(Executable* executable, Stream* handle) {
  ON_STREAM(handle);
  REQUIRE(executable != nullptr && !stream->capturing());
  return stream->add([graph = *executable] {
    for (const Operation& operation : graph->operations) operation();
  });
}

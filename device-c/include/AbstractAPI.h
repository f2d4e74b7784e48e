// The device API of the C++ interface. Sizes count bytes. A failure prints its cause and aborts.
#ifndef ANYDEVICE_ABSTRACT_API_H
#define ANYDEVICE_ABSTRACT_API_H

#include "DataTypes.h"
#include "anydevice/detail.h"

#include <cmath>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace device {

class __attribute__((visibility("default"))) AbstractAPI {
  public:
    // Control

    // Selects a device for this thread, in the vendor's own API too.
    void setDevice(int index) {
        detail::select(detail::ask<Handle>(anydevice_open, index));
        detail::lastSelected = here();
    }
    int getDeviceId() { return detail::ask<std::int32_t>(anydevice_device_index, here()); }
    int getNumDevices() { return detail::ask<std::int32_t>(anydevice_device_count); }
    void initialize() { getDefaultStream(); }
    // Destroys the streams and graphs that are left. A second call does nothing.
    void finalize() {
        const std::lock_guard lock(mutex);
        for (const auto& [stream, owner] : std::exchange(streams, {})) {
            detail::checkRelease(anydevice_stream_synchronize(owner, stream));
            detail::checkRelease(anydevice_stream_destroy(owner, stream));
        }
        for (const auto& [id, graph] : std::exchange(graphs, {}))
            if (graph.ready != nullptr)
                detail::checkRelease(anydevice_graph_destroy(graph.ready));
        defaultStreams.clear();
        isFinalized = true;
    }
    bool hasFinalized() { return isFinalized; }
    void syncDevice() { detail::checkRelease(anydevice_synchronize(here())); }
    unsigned getGlobMemAlignment() { return platform() == ANYDEVICE_PLATFORM_NVIDIA ? 128 : 256; }
    bool isUnifiedMemoryDefault() { return number(ANYDEVICE_NUMBER_HAS_INTEGRATED_MEMORY) != 0; }
    // Puts the rank into the message of a failure.
    void setupPrinting(int rank) { detail::rank = rank; }
    std::string getApiName() {
        const std::int64_t own = platform();
        return own == ANYDEVICE_PLATFORM_NVIDIA ? "CUDA"
               : own == ANYDEVICE_PLATFORM_AMD  ? "HIP"
                                                : "Host";
    }
    std::string getDeviceName(int index) { return text(index, ANYDEVICE_TEXT_NAME); }
    std::string getPciAddress(int index) { return text(index, ANYDEVICE_TEXT_PCI_ADDRESS); }
    std::string getDeviceInfoAsText(int index) { return text(index, ANYDEVICE_TEXT_SUMMARY); }

    // Aux

    void profilingMessage(const std::string& message) {
        detail::check(anydevice_mark(here(), message.c_str()));
    }
    void putProfilingMark(const std::string& name, ProfilingColors) {
        detail::check(anydevice_range_push(here(), name.c_str()));
    }
    void popLastProfilingMark() { detail::check(anydevice_range_pop()); }
    void checkOffloading() { detail::check(anydevice_check_offload(here())); }

    // Memory. Compression is a hint, which only device memory takes.

    void* allocGlobMem(size_t size, bool compress = false) {
        return allocate(compress ? ANYDEVICE_MEMORY_COMPRESSIBLE : ANYDEVICE_MEMORY_DEVICE, size);
    }
    void* allocUnifiedMem(size_t size, bool = false,
                          Destination hint = Destination::CurrentDevice) {
        void* const pointer = allocate(ANYDEVICE_MEMORY_UNIFIED, size);
        detail::check(anydevice_prefer(here(), pointer, size, hint == Destination::Host));
        return pointer;
    }
    void* allocPinnedMem(size_t size, bool = false, Destination = Destination::Host) {
        return allocate(ANYDEVICE_MEMORY_PINNED, size);
    }
    void* allocMemAsync(size_t size, void* stream) {
        return detail::ask<void*>(anydevice_alloc_async, here(), size, stream);
    }
    void* devicePointer(void* pointer) {
        return detail::ask<void*>(anydevice_device_pointer, here(), pointer);
    }
    void freeGlobMem(void* pointer) { detail::checkRelease(anydevice_free(here(), pointer)); }
    void freeUnifiedMem(void* pointer) { freeGlobMem(pointer); }
    void freePinnedMem(void* pointer) { freeGlobMem(pointer); }
    void freeMemAsync(void* pointer, void* stream) {
        detail::checkRelease(anydevice_free_async(here(), pointer, stream));
    }
    void pinMemory(void* pointer, size_t size) {
        detail::check(anydevice_register(here(), pointer, size));
        const std::lock_guard lock(mutex);
        if (size == 0)
            emptyPins.insert(pointer);
    }
    void unpinMemory(void* pointer) {
        if (!takeEmptyPin(pointer))
            freeGlobMem(pointer);
    }
    size_t getMaxAvailableMem() { return size_t(number(ANYDEVICE_NUMBER_TOTAL_MEMORY)); }
    // Device, unified and pinned memory together.
    size_t getCurrentlyOccupiedMem() {
        return live(ANYDEVICE_MEMORY_DEVICE) + live(ANYDEVICE_MEMORY_UNIFIED) +
               live(ANYDEVICE_MEMORY_PINNED);
    }
    size_t getCurrentlyOccupiedUnifiedMem() { return live(ANYDEVICE_MEMORY_UNIFIED); }
    std::string getMemLeaksReport() {
        return detail::ask<const char*>(anydevice_leak_report, here());
    }

    // Copy. Those without a stream run on the null stream, and have finished when they return.

    void copyTo(void* to, const void* from, size_t size) {
        copy2dArrayTo(to, size, from, size, size, 1);
    }
    void copyFrom(void* to, const void* from, size_t size) { copyTo(to, from, size); }
    void copyBetween(void* to, const void* from, size_t size) { copyTo(to, from, size); }
    void copyToAsync(void* to, const void* from, size_t size, void* stream) {
        detail::check(anydevice_copy(here(), to, from, size, stream));
    }
    void copyFromAsync(void* to, const void* from, size_t size, void* stream) {
        copyToAsync(to, from, size, stream);
    }
    void copyBetweenAsync(void* to, const void* from, size_t size, void* stream) {
        copyToAsync(to, from, size, stream);
    }
    void copy2dArrayTo(void* to, size_t toPitch, const void* from, size_t fromPitch, size_t width,
                       size_t height) {
        detail::check(
            anydevice_copy_2d(here(), to, toPitch, from, fromPitch, width, height, nullptr));
        syncStreamWithHost(nullptr);
    }
    void copy2dArrayFrom(void* to, size_t toPitch, const void* from, size_t fromPitch, size_t width,
                         size_t height) {
        copy2dArrayTo(to, toPitch, from, fromPitch, width, height);
    }
    void prefetchUnifiedMemTo(Destination where, const void* pointer, size_t size, void* stream) {
        detail::check(
            anydevice_prefetch(here(), pointer, size, where == Destination::Host, stream));
    }

    // Streams

    void* getDefaultStream() {
        const std::lock_guard lock(mutex);
        void*& stream = defaultStreams[here()];
        return stream != nullptr ? stream : stream = createStream();
    }
    void syncDefaultStreamWithHost() { syncStreamWithHost(getDefaultStream()); }
    // The priority is a hint from 0, the lowest, to 1.
    void* createStream(double priority = NAN) {
        void* const stream = detail::ask<void*>(anydevice_stream_create, here(), priority);
        const std::lock_guard lock(mutex);
        streams[stream] = here();
        return stream;
    }
    // After finalize, the stream is gone already.
    void destroyGenericStream(void* stream) {
        std::unique_lock lock(mutex);
        const auto known = streams.extract(stream);
        // Destroying a stream can wait for its work, which must not hold up other threads.
        lock.unlock();
        if (known)
            detail::checkRelease(anydevice_stream_destroy(known.mapped(), stream));
        else if (!isFinalized)
            detail::checkRelease(anydevice_stream_destroy(here(), stream));
    }
    void syncStreamWithHost(void* stream) {
        detail::checkRelease(anydevice_stream_synchronize(here(), stream));
    }
    bool isStreamWorkDone(void* stream) {
        return detail::ask<bool>(anydevice_stream_is_done, here(), stream);
    }
    void syncStreamWithEvent(void* stream, void* event) {
        detail::check(anydevice_stream_wait_event(here(), stream, event));
    }
    void streamHostFunction(void* stream, const std::function<void()>& function) {
        using Function = std::function<void()>;
        if (!function)
            return;
        const anydevice_callback call = [](void* copy) noexcept {
            (*static_cast<Function*>(copy))();
        };
        const anydevice_callback release = [](void* copy) noexcept {
            delete static_cast<Function*>(copy);
        };
        detail::check(
            anydevice_stream_call_host(here(), stream, call, release, new Function(function)));
    }
    // Holds the stream until the pinned word is at least `value`.
    void streamWaitMemory(void* stream, std::uint32_t* word, std::uint32_t value) {
        detail::check(anydevice_stream_wait_word(here(), stream, word, value));
    }

    // Events

    void* createEvent(bool withTiming = false) {
        return detail::ask<void*>(anydevice_event_create, here(), withTiming);
    }
    void destroyEvent(void* event) { detail::checkRelease(anydevice_event_destroy(here(), event)); }
    void syncEventWithHost(void* event) {
        detail::check(anydevice_event_synchronize(here(), event));
    }
    bool isEventCompleted(void* event) {
        return detail::ask<bool>(anydevice_event_is_done, here(), event);
    }
    void recordEventOnHost(void* event) { recordEventOnStream(event, nullptr); }
    void recordEventOnStream(void* event, void* stream) {
        detail::check(anydevice_event_record(here(), event, stream));
    }
    // In seconds.
    double timespanEvents(void* start, void* end) {
        return detail::ask<double>(anydevice_event_seconds, here(), start, end);
    }

    // Graphs

    bool isCapableOfGraphCapturing() {
#ifdef ANYDEVICE_NO_GRAPHS
        return false;
#else
        return true;
#endif
    }
    // Captures the first stream. The others join it by waiting for its events.
    DeviceGraphHandle streamBeginCapture(std::vector<void*>& captured) {
        if (!isCapableOfGraphCapturing())
            return DeviceGraphHandle();
        void* const origin = captured.empty() ? nullptr : captured.front();
        detail::check(anydevice_capture_begin(here(), origin));
        const std::lock_guard lock(mutex);
        graphs[nextGraph] = {origin, nullptr};
        return DeviceGraphHandle(nextGraph++);
    }
    void streamEndCapture(DeviceGraphHandle handle) {
        if (!handle)
            return;
        const auto ready =
            detail::ask<anydevice_graph*>(anydevice_capture_end, here(), find(handle).origin);
        const std::lock_guard lock(mutex);
        graphs[handle.getGraphId()].ready = ready;
    }
    void launchGraph(DeviceGraphHandle handle, void* stream) {
        if (handle)
            detail::check(anydevice_graph_launch(find(handle).ready, stream));
    }
    // Waits for the device, and frees all that the graph owns.
    void destroyGraph(DeviceGraphHandle handle) {
        if (!handle)
            return;
        detail::checkRelease(anydevice_graph_destroy(find(handle).ready));
        const std::lock_guard lock(mutex);
        graphs.erase(handle.getGraphId());
    }

  private:
    using Handle = const anydevice_device*;
    struct Graph {
        void* origin;
        anydevice_graph* ready;
    };

    static Handle here() { return detail::current(); }
    static std::string text(int index, anydevice_text which) {
        return detail::ask<const char*>(anydevice_device_text, index, which);
    }
    std::int64_t number(anydevice_number which) {
        return detail::ask<std::int64_t>(anydevice_device_number, getDeviceId(), which);
    }
    std::int64_t platform() { return number(ANYDEVICE_NUMBER_PLATFORM); }
    static void* allocate(anydevice_memory kind, size_t size) {
        return detail::ask<void*>(anydevice_alloc, here(), kind, size);
    }
    static size_t live(anydevice_memory kind) {
        size_t bytes = 0, peak = 0;
        detail::check(anydevice_memory_usage(here(), kind, &bytes, &peak));
        return bytes;
    }
    bool takeEmptyPin(void* pointer) {
        const std::lock_guard lock(mutex);
        return !emptyPins.extract(pointer).empty();
    }
    Graph find(DeviceGraphHandle handle) {
        const std::lock_guard lock(mutex);
        const auto found = graphs.find(handle.getGraphId());
        if (found == graphs.end())
            detail::fail("the graph is unknown, or has been destroyed");
        return found->second;
    }

    std::recursive_mutex mutex;
    std::map<void*, Handle> streams;
    std::map<Handle, void*> defaultStreams;
    std::map<size_t, Graph> graphs;
    std::multiset<void*> emptyPins;
    size_t nextGraph = 0;
    std::atomic<bool> isFinalized{false};
};

} // namespace device

#endif

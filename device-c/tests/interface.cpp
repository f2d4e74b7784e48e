// Every call of the C++ interface. With `abort` it makes one that has to abort, and with `exit` it
// ends with status 42 while it is busy.
#include "expect.h"
#include <Device/UsmAllocator.h>
#include <Device/device.h>

#include <algorithm>
#include <chrono>
#include <list>
#include <memory>
#include <numeric>
#include <thread>

using namespace device;

namespace {

DeviceInstance& instance = DeviceInstance::getInstance();
AbstractAPI* const api = instance.api;
Algorithms& algorithms = instance.algorithms;

template <class T>
using Unified = std::vector<T, UsmAllocator<T>>;

template <class T>
Unified<T> unified(std::initializer_list<T> values) {
    return Unified<T>(values, instance);
}

template <class T>
bool holds(const Unified<T>& values, std::initializer_list<T> wanted) {
    api->syncDevice();
    return std::equal(values.begin(), values.end(), wanted.begin(), wanted.end());
}

void control() {
    api->setupPrinting(3);
    api->setDevice(api->getNumDevices() - 1);
    api->initialize();
    const int id = api->getDeviceId();
    const std::string name = api->getApiName();
    EXPECT(id == api->getNumDevices() - 1 && (name == "Host" || name == "HIP" || name == "CUDA"));
    std::thread([=] { EXPECT(api->getDeviceId() == id); }).join();
    EXPECT(api->getGlobMemAlignment() == (name == "CUDA" ? 128 : 256));
    EXPECT(api->isUnifiedMemoryDefault() || name != "Host");
    EXPECT(api->getPciAddress(id).empty() == (name == "Host"));
    EXPECT(api->getDeviceInfoAsText(id).find(api->getDeviceName(id)) != std::string::npos);
    api->putProfilingMark("check", ProfilingColors::Lime);
    api->profilingMessage("offloading");
    api->checkOffloading();
    api->popLastProfilingMark();
    static_assert(unsigned(ProfilingColors::Count) == 8 &&
                  unsigned(ProfilingColors::Cyan) == 0xFFFF);
}

void memory_and_copies() {
    void* const stream = api->getDefaultStream();
    void *plain = api->allocGlobMem(24), *compressed = api->allocGlobMem(24, true);
    void *shared = api->allocUnifiedMem(24, false, Destination::Host),
         *pinned = api->allocPinnedMem(24);
    EXPECT(api->getCurrentlyOccupiedMem() == 96 && api->getCurrentlyOccupiedUnifiedMem() == 24);
    EXPECT(api->getMaxAvailableMem() > 96 &&
           api->getMemLeaksReport().find("24 bytes of pinned") != std::string::npos);

    std::vector<int> values{1, 2, 3, 4, 5, 6}, back(6), registered(6);
    api->copyTo(plain, values.data(), 24);
    api->copyBetween(compressed, plain, 24);
    api->copy2dArrayTo(compressed, 12, values.data() + 4, 4, 4, 2);
    api->copy2dArrayFrom(back.data(), 8, compressed, 12, 8, 2);
    api->copyFrom(back.data() + 4, plain, 8);
    EXPECT(back == std::vector<int>{5, 2, 6, 5, 1, 2});

    api->pinMemory(registered.data(), 24);
    void* const temporary = api->allocMemAsync(24, stream);
    api->copyToAsync(temporary, std::vector<int>(6, 7).data(), 24, stream);
    api->copyBetweenAsync(shared, temporary, 24, stream);
    api->freeMemAsync(temporary, stream);
    api->prefetchUnifiedMemTo(Destination::CurrentDevice, shared, 24, stream);
    api->copyFromAsync(registered.data(), shared, 24, stream);
    algorithms.fillArray(static_cast<int*>(api->devicePointer(registered.data() + 5)), 8, 1,
                         stream);
    api->syncDefaultStreamWithHost();
    EXPECT(registered == std::vector<int>{7, 7, 7, 7, 7, 8});
    api->unpinMemory(registered.data());
    api->pinMemory(registered.data(), 0);
    api->unpinMemory(registered.data());

    EXPECT(api->allocMemAsync(0, stream) == nullptr);
    api->freeMemAsync(nullptr, stream);
    api->freeGlobMem(plain);
    api->freeGlobMem(compressed);
    api->freeGlobMem(shared);
    api->freePinnedMem(pinned);
    api->freeUnifiedMem(api->allocUnifiedMem(8));
    EXPECT(api->getCurrentlyOccupiedMem() == 0 && api->getMemLeaksReport().empty());

    const std::list<int, UsmAllocator<int>> nodes({1, 2}, instance);
    EXPECT(nodes.back() == 2 && nodes.get_allocator() == UsmAllocator<char>(instance));
    EXPECT(!(nodes.get_allocator() != UsmAllocator<int>(instance)));
}

void streams_and_events() {
    void *first = api->createStream(1), *second = api->createStream();
    void *start = api->createEvent(true), *end = api->createEvent(true),
         *onNull = api->createEvent();
    auto* const word = static_cast<uint32_t*>(api->allocPinnedMem(4));
    std::atomic<int> order{1};
    *word = 0;
    api->recordEventOnStream(start, first);
    api->syncEventWithHost(start);
    api->streamWaitMemory(first, word, 2);
    api->streamHostFunction(first, [&] { order = order + 1; });
    api->recordEventOnStream(end, first);
    api->syncStreamWithEvent(second, end);
    api->streamHostFunction(second, [&] { order = order * 10; });
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    EXPECT(!api->isStreamWorkDone(second) && !api->isEventCompleted(end) && order == 1);
    __atomic_store_n(word, 3, __ATOMIC_RELEASE);
    api->syncStreamWithHost(second);
    EXPECT(api->isEventCompleted(end) && order == 20);
    EXPECT(api->timespanEvents(start, end) > 0.015 && api->timespanEvents(start, end) < 15);
    api->recordEventOnHost(onNull);
    api->syncEventWithHost(onNull);
    EXPECT(api->isEventCompleted(onNull));
    for (void* event : {start, end, onNull})
        api->destroyEvent(event);
    api->destroyGenericStream(first);
    api->freePinnedMem(word);
}

void graphs() {
    EXPECT(!DeviceGraphHandle() && DeviceGraphHandle(4).isInitialized() &&
           DeviceGraphHandle(4).getGraphId() == 4);
    std::vector<void*> streams{api->createStream(), api->createStream()};
    void* const event = api->createEvent();
    auto total = unified<long>({0, 0});
    const auto calls = std::make_shared<std::atomic<int>>(0);
    const DeviceGraphHandle graph = api->streamBeginCapture(streams);
    EXPECT(bool(graph) == api->isCapableOfGraphCapturing());
    api->recordEventOnStream(event, streams[0]);
    api->syncStreamWithEvent(streams[1], event);
    for (int turn = 0; turn < 4; turn++) {
        void* const stream = streams[turn % 2];
        auto* const values = static_cast<int*>(api->allocMemAsync(50000 * sizeof(int), stream));
        algorithms.fillArray(values, turn, 50000, stream);
        algorithms.reduceVector(&total[turn % 2], values, false, 50000, ReductionType::Add, stream);
        api->freeMemAsync(values, stream);
    }
    api->recordEventOnStream(event, streams[1]);
    api->syncStreamWithEvent(streams[0], event);
    api->streamHostFunction(streams[0], [calls] { ++*calls; });
    api->streamEndCapture(graph);
    for (int launch = 0; launch < 3; launch++)
        api->launchGraph(graph, streams[0]);
    const long runs = graph ? 3 : 1;
    EXPECT(holds(total, {runs * 100000, runs * 200000}) && *calls == runs);
    api->destroyGraph(graph);
    EXPECT(calls.use_count() == 1);
    api->destroyEvent(event);
}

template <class T>
void arrays_and_batches() {
    void* const stream = api->getDefaultStream();
    auto x = unified<T>({1, 2, 3, 4, 5, 6}), y = unified<T>({9, 9, 9, 9, 9, 9});
    algorithms.fillArray(y.data(), T(3), 4, stream);
    algorithms.scaleArray(y.data() + 2, T(2), 3, stream);
    algorithms.touchMemory(y.data(), 1, true, stream);
    algorithms.touchMemory(y.data(), 6, false, stream);
    EXPECT(holds<T>(y, {0, 3, 6, 6, 18, 9}));

    auto from = unified<const T*>({&x[4], &x[0], nullptr});
    auto to = unified<T*>({nullptr, nullptr, nullptr});
    algorithms.incrementalAdd(to.data(), y.data(), 2, 3, stream);
    algorithms.setToValue(to.data(), T(7), 2, 3, stream);
    algorithms.streamBatchedData(from.data(), to.data(), 2, 3, stream);
    algorithms.accumulateBatchedData(from.data(), to.data(), 1, 3, stream);
    algorithms.touchBatchedMemory(to.data(), 2, 3, false, stream);
    EXPECT(holds<T>(y, {10, 6, 2, 2, 7, 7}));
    to[1] = nullptr;
    algorithms.copyUniformToScatter(x.data(), to.data(), 1, 2, 3, stream);
    EXPECT(holds<T>(y, {1, 2, 2, 2, 3, 4}));
    algorithms.touchBatchedMemory(to.data(), 2, 3, true, stream);
    algorithms.copyScatterToUniform(from.data(), y.data(), 2, 1, 3, stream);
    EXPECT(holds<T>(y, {5, 0, 1, 2, 0, 0}));
    algorithms.compareDataWithHost(std::vector<T>{5, 0, 1}.data(), y.data(), 3, "y");
}

void untyped_twins() {
    auto x = unified<char>({'a', 'b', 'c', 'd'}), y = unified<char>({'-', '-', '-', '-'});
    auto from = unified<const void*>({&x[2], &x[0]});
    auto to = unified<void*>({nullptr, nullptr});
    algorithms.incrementalAddI(to.data(), y.data(), 2, 2, nullptr);
    algorithms.streamBatchedDataI(from.data(), to.data(), 2, 2, nullptr);
    algorithms.touchBatchedMemoryI(to.data(), 1, 2, true, nullptr);
    EXPECT(holds<char>(y, {0, 'd', 0, 'b'}));
    algorithms.copyUniformToScatterI(x.data(), to.data(), 3, 1, 2, nullptr);
    algorithms.copyScatterToUniformI(from.data(), y.data() + 1, 2, 1, 2, nullptr);
    algorithms.touchMemoryI(y.data(), 1, true, nullptr);
    EXPECT(holds<char>(y, {0, 'c', 'd', 'a'}));
}

template <class Acc, class T>
void reductions() {
    const T sign = std::is_signed_v<T> ? T(-1) : T(1);
    const auto x = unified<T>({T(3 * sign), T(2 * sign), T(7 * sign)});
    auto* const result = static_cast<Acc*>(api->allocPinnedMem(3 * sizeof(Acc)));
    result[0] = 100;
    algorithms.reduceVector<Acc, T>(&result[0], x.data(), false, 3, ReductionType::Add, nullptr);
    algorithms.reduceVector(&result[1], x.data(), true, 3, ReductionType::Max, nullptr);
    algorithms.reduceVector(&result[2], x.data(), true, 3, ReductionType::Min, nullptr);
    api->syncDevice();
    EXPECT(result[0] == 100 + 12 * Acc(sign) && result[1] == std::max(x[1], x[2]) &&
           result[2] == std::min(x[1], x[2]));
    api->freePinnedMem(result);
}

// Older than the vendor's runtime, and so destroyed after it.
struct Survivor {
    Unified<int> values{UsmAllocator<int>(instance)};
    ~Survivor() { instance.finalize(); }
} survivor;

int exit_while_busy() {
    survivor.values.resize(1000);
    void* const stream = api->getDefaultStream();
    void* const event = api->createEvent();
    algorithms.fillArray(survivor.values.data(), 1, 1000, stream);
    api->recordEventOnStream(event, stream);
    std::thread([=] {
        while (true)
            api->isEventCompleted(event);
    }).detach();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    return 42;
}

void memory_is_freed_whichever_device_is_current() {
    void* const memory = api->allocGlobMem(8);
    api->setDevice(api->getNumDevices() - 1);
    api->freeGlobMem(memory);
    api->setDevice(0);
    EXPECT(api->getCurrentlyOccupiedMem() == 0);
}

} // namespace

int main(int count, char** arguments) {
    control();
    if (count > 1 && arguments[1] == std::string("exit"))
        return exit_while_busy();
    if (count > 1) {
        algorithms.compareDataWithHost(std::vector<double>{1, 2}.data(),
                                       unified<double>({1, NAN}).data(), 2, "pressure");
        return 0;
    }
    memory_is_freed_whichever_device_is_current();
    memory_and_copies();
    streams_and_events();
    graphs();
    arrays_and_batches<float>();
    arrays_and_batches<double>();
    arrays_and_batches<int>();
    arrays_and_batches<unsigned>();
    arrays_and_batches<char>();
    arrays_and_batches<long>();
    arrays_and_batches<unsigned long>();
    untyped_twins();
    reductions<int, int>();
    reductions<long, int>();
    reductions<long long, long>();
    reductions<unsigned long long, unsigned>();
    reductions<unsigned long, unsigned long long>();
    reductions<float, float>();
    reductions<double, float>();
    reductions<double, double>();
    EXPECT(!api->hasFinalized());
    instance.finalize();
    instance.finalize();
    EXPECT(api->hasFinalized());
    std::printf("the C++ interface passed on %s, with%s graphs\n", api->getApiName().c_str(),
                api->isCapableOfGraphCapturing() ? "" : "out");
}

// Uses the C++ interface as an earthquake code does, with kernels that the CUDA runtime launches.
// `bundle/run test` builds and runs it on an NVIDIA GPU.
#include "expect.h"
#include <device.h>

#include <thread>

using namespace device;

__global__ void advance(double* cells, double step) {
    cells[blockIdx.x * blockDim.x + threadIdx.x] += step;
}

// Each chain has the runtime's kernel between two algorithms of ours, all in one arena.
void scheduleOwnKernels(cudaStream_t stream, double* arena, double* sums) {
    constexpr size_t chains = 4, len = 1 << 14;
    const anydevice_device* gpu;
    anydevice_graph* graph;
    OK(anydevice_open(0, &gpu));
    OK(anydevice_schedule_begin(gpu, stream));
    for (size_t chain = 0; chain < chains; chain++) {
        double *const own = arena + chain * len, start = double(chain);
        for (int stage = 0; stage < 20; stage++) {
            OK(anydevice_task_begin(gpu, "stage", stream));
            OK(anydevice_task_writes(gpu, own, len * sizeof(double), stream));
            if (stage == 0)
                OK(anydevice_fill(gpu, ANYDEVICE_F64, own, len, &start, stream));
            advance<<<len / 128, 128, 0, stream>>>(own, 1);
        }
        OK(anydevice_task_begin(gpu, "sum", stream));
        OK(anydevice_task_reads(gpu, own, len * sizeof(double), stream));
        OK(anydevice_task_writes(gpu, sums + chain, sizeof(double), stream));
        OK(anydevice_reduce(gpu, ANYDEVICE_REDUCE_SUM, ANYDEVICE_F64, own, len, ANYDEVICE_F64,
                            sums + chain, false, stream));
    }
    OK(anydevice_capture_end(gpu, stream, &graph));
    OK(anydevice_graph_launch(graph, stream));
    OK(anydevice_graph_destroy(graph));
    for (size_t chain = 0; chain < chains; chain++)
        EXPECT(sums[chain] == (chain + 20) * len);
}

int main() {
    auto& instance = DeviceInstance::getInstance();
    auto* const api = instance.api;
    auto& algorithms = instance.algorithms;
    api->setDevice(0);
    api->initialize();

    constexpr size_t ring = 4, entries = 512, len = 128, cells = entries * len, steps = 50;
    std::vector<void*> streams(130), events(2600);
    for (size_t i = 0; i < streams.size(); i++)
        streams[i] = api->createStream(double(i % 2));
    for (void*& event : events)
        event = api->createEvent();
    auto* const field = static_cast<double*>(api->allocGlobMem(ring * cells * sizeof(double)));
    auto* const sums = static_cast<double*>(api->allocPinnedMem((ring + 1) * sizeof(double)));
    algorithms.touchMemory(field, ring * cells, true, streams[0]);
    api->syncDevice();

    // A second thread copies and asks, as one that polls MPI does, while the captures are open.
    std::atomic<bool> isOver{false};
    std::atomic<int> messages{0};
    auto* const buffer = static_cast<int*>(api->allocGlobMem(sizeof(int)));
    auto* const message = static_cast<int*>(api->allocPinnedMem(2 * sizeof(int)));
    std::thread poller([&] {
        for (; !isOver; messages++) {
            message[0] = messages;
            api->copyToAsync(buffer, message, sizeof(int), streams.back());
            api->copyFromAsync(message + 1, buffer, sizeof(int), streams.back());
            while (!api->isStreamWorkDone(streams.back())) {
            }
            EXPECT(message[1] == messages);
        }
    });

    double history = 0;
    const auto halfStep = [&](double step) {
        api->recordEventOnStream(events[ring], streams[0]);
        for (size_t i = 0; i < ring; i++) {
            void* const stream = streams[1 + i];
            api->syncStreamWithEvent(stream, events[ring]);
            auto* const update =
                static_cast<double*>(api->allocMemAsync(cells * sizeof(double), stream));
            auto* const tables =
                static_cast<double**>(api->allocMemAsync(2 * entries * sizeof(double*), stream));
            algorithms.incrementalAdd(tables, update, len, entries, stream);
            algorithms.incrementalAdd(tables + entries, field + i * cells, len, entries, stream);
            algorithms.setToValue(tables, double(i), len, entries, stream);
            advance<<<entries, len, 0, static_cast<cudaStream_t>(stream)>>>(update, step);
            algorithms.accumulateBatchedData(const_cast<const double**>(tables), tables + entries,
                                             len, entries, stream);
            algorithms.reduceVector(sums + i, field + i * cells, true, cells, ReductionType::Add,
                                    stream);
            api->freeMemAsync(tables, stream);
            api->freeMemAsync(update, stream);
            api->recordEventOnStream(events[i], stream);
            api->syncStreamWithEvent(streams[0], events[i]);
        }
        api->streamHostFunction(streams[0],
                                [&] { history += sums[0] + sums[1] + sums[2] + sums[3]; });
    };

    // One half step is captured through the interface. The code captures the other itself,
    // strictly.
    const DeviceGraphHandle first = api->streamBeginCapture(streams);
    halfStep(1);
    api->streamEndCapture(first);
    const auto origin = static_cast<cudaStream_t>(streams[0]);
    cudaGraph_t captured;
    cudaGraphExec_t second;
    EXPECT(cudaStreamBeginCapture(origin, cudaStreamCaptureModeThreadLocal) == cudaSuccess);
    halfStep(0.5);
    EXPECT(cudaStreamEndCapture(origin, &captured) == cudaSuccess &&
           cudaGraphInstantiate(&second, captured, 0) == cudaSuccess);

    double total = 0, wanted = 0;
    for (size_t half = 0; half < 3 * steps; half++) {
        if (half % 3 == 0)
            api->launchGraph(first, origin);
        else if (half % 3 == 1)
            EXPECT(cudaGraphLaunch(second, origin) == cudaSuccess);
        else
            halfStep(0.25);
        api->syncStreamWithHost(origin);
        wanted += total += cells * (0 + 1 + 2 + 3 + ring / double(1 << half % 3));
        EXPECT(history == wanted);
    }
    isOver = true;
    poller.join();
    scheduleOwnKernels(origin, field, sums);
    EXPECT(messages > 0 && cudaGetLastError() == cudaSuccess);
    for (void* event : events)
        api->destroyEvent(event);
    instance.finalize();
    std::puts("the simulation passed");
}

// The C interface of anydevice. `cargo xtask bindings` generates this file from device-c/src.
//
// Each function returns ANYDEVICE_OK, or a status whose cause anydevice_last_error() tells.
// Streams and events are the vendor's own handles, and a null stream is its null stream. Pointers
// may come from any allocator. The caller orders work, and keeps what it uses valid until it has run.

#ifndef ANYDEVICE_H
#define ANYDEVICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The size of the id by which the ranks of one communicator find each other.
#define ANYDEVICE_COMMUNICATOR_ID_BYTES 128

// As an index, the device that the environment and the launcher's local rank choose.
#define ANYDEVICE_DEFAULT_DEVICE -1

// One rank's end of a group of processes, each with a device.
typedef struct anydevice_communicator anydevice_communicator;

// An open device. It stays open until the process ends, and any thread may use it.
typedef struct anydevice_device anydevice_device;

// Captured work. It owns the scratch, stream-ordered memory and host functions of its capture.
typedef struct anydevice_graph anydevice_graph;

// A program that is loaded on a device.
typedef struct anydevice_module anydevice_module;

// HIP C++ device code: sources, headers and defines, and the names of its kernels.
typedef struct anydevice_program anydevice_program;

// The sizes of a table's entries, where they differ.
typedef struct anydevice_sizes anydevice_sizes;

// The outcome of a call. Later releases may add statuses.
typedef int32_t anydevice_status;

// The type of an array's elements.
typedef int32_t anydevice_type;

typedef int32_t anydevice_reduction;

// An exact sum, in the layout of Rust's ExactSum. Zero bytes are the sum of nothing.
typedef struct anydevice_accumulator {
  uint32_t words[70];
} anydevice_accumulator;

typedef int32_t anydevice_tolerance;

// What anydevice_compare found. The other fields mean nothing if `count` is 0.
typedef struct anydevice_mismatches {
  uint64_t count;
  uint64_t first;
  double worst_error;
  uint64_t worst;
} anydevice_mismatches;

// What anydevice_find_non_finite found. `first` is UINT64_MAX if that is nothing.
typedef struct anydevice_non_finite {
  uint64_t nans;
  uint64_t infinities;
  uint64_t first;
} anydevice_non_finite;

// What anydevice_exchange sends to another rank, or receives from it.
typedef struct anydevice_message {
  void *data;
  size_t bytes;
  int32_t rank;
} anydevice_message;

// What carries the collectives of a communicator.
typedef int32_t anydevice_transport;

// A property of a device that is text. It is empty if the device does not have it.
typedef int32_t anydevice_text;

// A property of a device that is a number. An unknown NUMA node is -1, and a feature is 0 or 1.
typedef int32_t anydevice_number;

typedef int32_t anydevice_platform;

typedef int32_t anydevice_memory;

// What computes a product. All but the vendor's library give the same bits on every platform.
typedef int32_t anydevice_engine;

// The matrices of one operand, which are stored column by column. Sizes count elements.
typedef struct anydevice_matrices {
  // The first matrix, or a table of pointers that the device can reach. Null entries are skipped.
  void *data;
  anydevice_type element;
  bool is_table;
  // Whether the product takes the transpose of what is stored. C cannot be transposed.
  bool is_transposed;
  // The size of each as it is stored.
  size_t rows;
  size_t columns;
  // From one column to the next. 0 means `rows`.
  size_t leading;
  // From one matrix to the next, without a table. 0 means one matrix for all entries.
  size_t stride;
  // The number of entries. One matrix for all needs none.
  size_t count;
} anydevice_matrices;

// A function that a stream calls. It may not call this library or the vendor's.
typedef void (*anydevice_callback)(void *data);

// Elements on the device with a shape. An output may not overlap itself, and the memory from its
// first element to its last may not hold an input.
typedef struct anydevice_tensor {
  // The element whose indices are all 0.
  void *data;
  anydevice_type element;
  // The number of axes, up to 8.
  uint32_t rank;
  size_t shape[8];
  // The elements from one index to the next, on each axis.
  size_t strides[8];
} anydevice_tensor;

#define ANYDEVICE_F32 0

#define ANYDEVICE_F64 1

#define ANYDEVICE_I8 2

#define ANYDEVICE_U8 3

#define ANYDEVICE_I32 4

#define ANYDEVICE_U32 5

#define ANYDEVICE_I64 6

#define ANYDEVICE_U64 7

// An anydevice_accumulator, which only anydevice_exact_sum writes.
#define ANYDEVICE_ACCUMULATOR 8

#define ANYDEVICE_REDUCE_SUM 0

#define ANYDEVICE_REDUCE_MIN 1

#define ANYDEVICE_REDUCE_MAX 2

#define ANYDEVICE_REDUCE_MAX_ABS 3

#define ANYDEVICE_REDUCE_ARGMIN 4

#define ANYDEVICE_REDUCE_ARGMAX 5

#define ANYDEVICE_TOLERANCE_ABSOLUTE 0

#define ANYDEVICE_TOLERANCE_RELATIVE 1

#define ANYDEVICE_TOLERANCE_ULPS 2

// Only a request: the vendor's library if that works on all ranks, and else MPI.
#define ANYDEVICE_TRANSPORT_ANY 0

// NCCL or RCCL.
#define ANYDEVICE_TRANSPORT_VENDOR 1

// Pinned memory and MPI, which has to be initialised with MPI_THREAD_MULTIPLE.
#define ANYDEVICE_TRANSPORT_MPI 2

#define ANYDEVICE_PLATFORM_AMD 0

#define ANYDEVICE_PLATFORM_NVIDIA 1

#define ANYDEVICE_PLATFORM_HOST 2

#define ANYDEVICE_TEXT_SUMMARY 0

#define ANYDEVICE_TEXT_NAME 1

#define ANYDEVICE_TEXT_TARGET 2

#define ANYDEVICE_TEXT_PCI_ADDRESS 3

#define ANYDEVICE_TEXT_UUID 4

#define ANYDEVICE_NUMBER_PLATFORM 0

#define ANYDEVICE_NUMBER_TOTAL_MEMORY 1

#define ANYDEVICE_NUMBER_MULTIPROCESSORS 2

#define ANYDEVICE_NUMBER_WARP_SIZE 3

#define ANYDEVICE_NUMBER_SHARED_BYTES_PER_BLOCK 4

#define ANYDEVICE_NUMBER_NUMA_NODE 5

#define ANYDEVICE_NUMBER_HAS_UNIFIED_MEMORY 6

#define ANYDEVICE_NUMBER_HAS_REGISTERED_MEMORY 7

#define ANYDEVICE_NUMBER_HAS_MEMORY_POOLS 8

#define ANYDEVICE_NUMBER_HAS_COMPRESSION 9

#define ANYDEVICE_NUMBER_HAS_INTEGRATED_MEMORY 10

#define ANYDEVICE_NUMBER_HAS_VIRTUAL_MEMORY 11

#define ANYDEVICE_MEMORY_DEVICE 0

#define ANYDEVICE_MEMORY_PINNED 1

#define ANYDEVICE_MEMORY_UNIFIED 2

// Device memory, with a hint that it compresses well.
#define ANYDEVICE_MEMORY_COMPRESSIBLE 3

// What anydevice_register has pinned.
#define ANYDEVICE_MEMORY_REGISTERED 4

// Only a request: the vendor's library for a large product if that is possible, and else our own.
#define ANYDEVICE_ENGINE_ANY 0

// Only a request: one of our two kernels.
#define ANYDEVICE_ENGINE_OWN 1

#define ANYDEVICE_ENGINE_SPECIALISED 2

#define ANYDEVICE_ENGINE_GENERAL 3

#define ANYDEVICE_ENGINE_VENDOR 4

#define ANYDEVICE_OK 0

#define ANYDEVICE_INVALID_INPUT 1

#define ANYDEVICE_INVALID_STATE 2

#define ANYDEVICE_UNSUPPORTED 3

#define ANYDEVICE_UNAVAILABLE 4

#define ANYDEVICE_COMPILE_ERROR 5

#define ANYDEVICE_OUT_OF_MEMORY 6

#define ANYDEVICE_FAULT 7

#define ANYDEVICE_FORKED 8

#define ANYDEVICE_DRIVER_ERROR 9

// The process has begun to exit, and the vendor's driver is gone or going.
#define ANYDEVICE_EXITING 10

// A collective has failed. Every wait on the device repeats this until its communicator is destroyed.
#define ANYDEVICE_COMMUNICATION_ERROR 11

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Sets each element of `y` to the one at `value`, on the host.
anydevice_status anydevice_fill(const struct anydevice_device *device,
                                anydevice_type element,
                                void *y,
                                size_t len,
                                const void *value,
                                void *stream);

// The same, with a scalar that the device reads when this runs.
anydevice_status anydevice_fill_with(const struct anydevice_device *device,
                                     anydevice_type element,
                                     void *y,
                                     size_t len,
                                     const void *scalar,
                                     void *stream);

// Multiplies each element of `y` by the one at `factor`, on the host.
anydevice_status anydevice_scale(const struct anydevice_device *device,
                                 anydevice_type element,
                                 void *y,
                                 size_t len,
                                 const void *factor,
                                 void *stream);

// The same, with a scalar that the device reads when this runs.
anydevice_status anydevice_scale_with(const struct anydevice_device *device,
                                      anydevice_type element,
                                      void *y,
                                      size_t len,
                                      const void *scalar,
                                      void *stream);

// Adds `x` times the element at `factor`, on the host, to `y`.
anydevice_status anydevice_axpy(const struct anydevice_device *device,
                                anydevice_type element,
                                void *y,
                                const void *x,
                                size_t len,
                                const void *factor,
                                void *stream);

// The same, with a scalar that the device reads when this runs.
anydevice_status anydevice_axpy_with(const struct anydevice_device *device,
                                     anydevice_type element,
                                     void *y,
                                     const void *x,
                                     size_t len,
                                     const void *scalar,
                                     void *stream);

// Zeroes memory, or reads it and writes it back.
anydevice_status anydevice_touch(const struct anydevice_device *device,
                                 void *y,
                                 size_t bytes,
                                 bool zeroes,
                                 void *stream);

// Writes `count` pointers to `table`, from `base` on and `stride` bytes apart.
anydevice_status anydevice_strided_table(const struct anydevice_device *device,
                                         void **table,
                                         size_t count,
                                         const void *base,
                                         size_t stride,
                                         void *stream);

// Reduces `x` into `result`, which the device can reach. Its type is that of `x`, or the 64-bit type
// of the same kind; for an index it is ANYDEVICE_U64. If `combines`, what it holds is taken in last.
anydevice_status anydevice_reduce(const struct anydevice_device *device,
                                  anydevice_reduction reduction,
                                  anydevice_type element,
                                  const void *x,
                                  size_t len,
                                  anydevice_type result_type,
                                  void *result,
                                  bool combines,
                                  void *stream);

// The same for the sum of the products of `x` and `y`.
anydevice_status anydevice_dot(const struct anydevice_device *device,
                               anydevice_type element,
                               const void *x,
                               const void *y,
                               size_t len,
                               anydevice_type result_type,
                               void *result,
                               bool combines,
                               void *stream);

// The same for the exact sum of floats: an ANYDEVICE_ACCUMULATOR, or rounded once to either float.
anydevice_status anydevice_exact_sum(const struct anydevice_device *device,
                                     anydevice_type element,
                                     const void *x,
                                     size_t len,
                                     anydevice_type result_type,
                                     void *result,
                                     bool combines,
                                     void *stream);

// Adds `part` to `total` exactly, on the host.
anydevice_status anydevice_accumulator_merge(struct anydevice_accumulator *total,
                                             const struct anydevice_accumulator *part);

// Rounds an accumulator on the host to the nearest double and the nearest float.
anydevice_status anydevice_accumulator_round(const struct anydevice_accumulator *total,
                                             double *out_double,
                                             float *out_float);

// Compares `x` with `expected`. The device can reach both, and `result`. NaN matches only NaN.
anydevice_status anydevice_compare(const struct anydevice_device *device,
                                   anydevice_type element,
                                   const void *x,
                                   const void *expected,
                                   size_t len,
                                   anydevice_tolerance tolerance,
                                   double limit,
                                   struct anydevice_mismatches *result,
                                   void *stream);

// Looks for NaN and infinities among floats.
anydevice_status anydevice_find_non_finite(const struct anydevice_device *device,
                                           anydevice_type element,
                                           const void *x,
                                           size_t len,
                                           struct anydevice_non_finite *result,
                                           void *stream);

// A hash of the elements' bits and order, equal on every platform.
anydevice_status anydevice_checksum(const struct anydevice_device *device,
                                    anydevice_type element,
                                    const void *x,
                                    size_t len,
                                    uint64_t *result,
                                    void *stream);

// Opens a range on this thread, for NVTX, ROCTx and ANYDEVICE_TRACE.
anydevice_status anydevice_range_push(const struct anydevice_device *device, const char *name);

// Closes this thread's innermost range, if it has one.
anydevice_status anydevice_range_pop(void);

// Marks an instant, for NVTX, ROCTx and ANYDEVICE_TRACE.
anydevice_status anydevice_mark(const struct anydevice_device *device, const char *name);

// Runs a small kernel and checks its answer.
anydevice_status anydevice_check_offload(const struct anydevice_device *device);

// Sets each element of each entry to the one at `value`, on the host.
anydevice_status anydevice_batch_fill(const struct anydevice_device *device,
                                      anydevice_type element,
                                      void *const *to,
                                      size_t count,
                                      size_t entry_bytes,
                                      const void *value,
                                      void *stream);

// The same, with a scalar that the device reads when this runs.
anydevice_status anydevice_batch_fill_with(const struct anydevice_device *device,
                                           anydevice_type element,
                                           void *const *to,
                                           size_t count,
                                           size_t entry_bytes,
                                           const void *scalar,
                                           void *stream);

// Zeroes each entry, or reads it and writes it back.
anydevice_status anydevice_batch_touch(const struct anydevice_device *device,
                                       void *const *to,
                                       size_t count,
                                       size_t entry_bytes,
                                       bool zeroes,
                                       void *stream);

// Copies each entry of `from` to that of `to`.
anydevice_status anydevice_batch_copy(const struct anydevice_device *device,
                                      void *const *to,
                                      const void *const *from,
                                      size_t count,
                                      size_t entry_bytes,
                                      void *stream);

// Adds each entry of `from` to that of `to`.
anydevice_status anydevice_batch_accumulate(const struct anydevice_device *device,
                                            anydevice_type element,
                                            void *const *to,
                                            const void *const *from,
                                            size_t count,
                                            size_t entry_bytes,
                                            void *stream);

// Copies entry i to `to` plus i times `stride`.
anydevice_status anydevice_gather(const struct anydevice_device *device,
                                  void *to,
                                  size_t stride,
                                  const void *const *from,
                                  size_t count,
                                  size_t entry_bytes,
                                  void *stream);

// Fills entry i from `from` plus i times `stride`.
anydevice_status anydevice_scatter(const struct anydevice_device *device,
                                   void *const *to,
                                   const void *from,
                                   size_t stride,
                                   size_t count,
                                   size_t entry_bytes,
                                   void *stream);

// Puts the bytes of `count` entries, given on the host, on the device for anydevice_pack.
anydevice_status anydevice_sizes_create(const struct anydevice_device *device,
                                        const size_t *entry_bytes,
                                        size_t count,
                                        struct anydevice_sizes **out_sizes);

// Waits for the device, and destroys sizes.
anydevice_status anydevice_sizes_destroy(struct anydevice_sizes *sizes);

// Copies entries of different sizes to `to`, back to back.
anydevice_status anydevice_pack(const struct anydevice_sizes *sizes,
                                void *to,
                                const void *const *from,
                                void *stream);

// Undoes anydevice_pack.
anydevice_status anydevice_unpack(const struct anydevice_sizes *sizes,
                                  void *const *to,
                                  const void *from,
                                  void *stream);

// Sets each of `y` to the sum, min or max of that of `x` over all ranks. `y` may be `x`. A sum of
// ANYDEVICE_ACCUMULATOR is exact, and so has the same bits for any number of ranks.
//
// All ranks make the same collective calls in the same order. The caller orders the calls of one
// communicator, for example on one stream.
anydevice_status anydevice_all_reduce(const struct anydevice_communicator *communicator,
                                      anydevice_reduction reduction,
                                      anydevice_type element,
                                      void *y,
                                      const void *x,
                                      size_t len,
                                      void *stream);

// Copies `y` of the rank `root` to `y` of every other.
anydevice_status anydevice_broadcast(const struct anydevice_communicator *communicator,
                                     int32_t root,
                                     anydevice_type element,
                                     void *y,
                                     size_t len,
                                     void *stream);

// Gives `y` the `x` of every rank, in the order of the ranks.
anydevice_status anydevice_all_gather(const struct anydevice_communicator *communicator,
                                      anydevice_type element,
                                      void *y,
                                      size_t y_len,
                                      const void *x,
                                      size_t len,
                                      void *stream);

// Combines `x` as anydevice_all_reduce does, and gives `y` only this rank's equal share.
anydevice_status anydevice_reduce_scatter(const struct anydevice_communicator *communicator,
                                          anydevice_reduction reduction,
                                          anydevice_type element,
                                          void *y,
                                          size_t y_len,
                                          const void *x,
                                          size_t len,
                                          void *stream);

// Does up to 256 sends and 256 receives at once. Only the ranks that are named take part. The messages
// from one rank to another are received in their order, each by one of its own size.
anydevice_status anydevice_exchange(const struct anydevice_communicator *communicator,
                                    const struct anydevice_message *sends,
                                    size_t send_count,
                                    const struct anydevice_message *receives,
                                    size_t receive_count,
                                    void *stream);

// Writes a new id of ANYDEVICE_COMMUNICATOR_ID_BYTES. The caller passes it to the other ranks by any means.
anydevice_status anydevice_communicator_id(const struct anydevice_device *device,
                                           uint8_t *out_id);

// Joins `size` ranks over NCCL or RCCL, and waits for the others. A collective fails if it takes more
// than `timeout` seconds once its stream has reached it. A timeout of 0 means ten minutes.
anydevice_status anydevice_communicator_create(const struct anydevice_device *device,
                                               const uint8_t *id,
                                               int32_t rank,
                                               int32_t size,
                                               double timeout,
                                               struct anydevice_communicator **out_communicator);

// The same with the ranks of an MPI communicator, all of which call this. `world` is Fortran's handle
// of that, as MPI_Comm_c2f gives it. The library has to be built with ANYDEVICE_MPI.
anydevice_status anydevice_communicator_from_mpi(const struct anydevice_device *device,
                                                 int32_t world,
                                                 anydevice_transport transport,
                                                 double timeout,
                                                 struct anydevice_communicator **out_communicator);

// Gives this rank's number, the number of ranks, and what carries their collectives.
anydevice_status anydevice_communicator_describe(const struct anydevice_communicator *communicator,
                                                 int32_t *out_rank,
                                                 int32_t *out_size,
                                                 anydevice_transport *out_transport);

// Waits for its device, and destroys a communicator whose graphs have been destroyed. Null is ignored.
// The handle must not be used again, whatever the status.
anydevice_status anydevice_communicator_destroy(struct anydevice_communicator *communicator);

// Counts the visible devices of the platform that the environment chooses.
anydevice_status anydevice_device_count(int32_t *out_count);

// Describes a device without opening it. The text lasts until this thread asks for another.
anydevice_status anydevice_device_text(int32_t index, anydevice_text which, const char **out_text);

// Describes a device without opening it.
anydevice_status anydevice_device_number(int32_t index,
                                         anydevice_number which,
                                         int64_t *out_number);

// Opens a device. The same index always gives the same handle.
anydevice_status anydevice_open(int32_t index, const struct anydevice_device **out_device);

// Makes the device this thread's current one for the vendor's own API. Ours never needs that.
anydevice_status anydevice_make_current(const struct anydevice_device *device);

// Waits for all work on the device, and gives back the stream-ordered memory that has been freed.
anydevice_status anydevice_synchronize(const struct anydevice_device *device);

// The bytes that the driver could still allocate.
anydevice_status anydevice_free_memory(const struct anydevice_device *device, size_t *out_bytes);

// The device's index among the visible ones.
anydevice_status anydevice_device_index(const struct anydevice_device *device, int32_t *out_index);

// Enqueues a copy. It is done with memory that is not pinned when it returns, as the vendors' is.
anydevice_status anydevice_copy(const struct anydevice_device *device,
                                void *to,
                                const void *from,
                                size_t bytes,
                                void *stream);

// The same for `height` rows of `width` bytes, whose starts are a pitch of bytes apart.
anydevice_status anydevice_copy_2d(const struct anydevice_device *device,
                                   void *to,
                                   size_t to_pitch,
                                   const void *from,
                                   size_t from_pitch,
                                   size_t width,
                                   size_t height,
                                   void *stream);

// Creates an event. Only a timed one serves anydevice_event_seconds.
anydevice_status anydevice_event_create(const struct anydevice_device *device,
                                        bool is_timed,
                                        void **out_event);

// Destroys an event, without disturbing the streams that wait for it.
anydevice_status anydevice_event_destroy(const struct anydevice_device *device, void *handle);

// Moves an event to the end of a stream.
anydevice_status anydevice_event_record(const struct anydevice_device *device,
                                        void *handle,
                                        void *stream);

// Waits until an event is reached.
anydevice_status anydevice_event_synchronize(const struct anydevice_device *device, void *handle);

// Tells whether an event has been reached.
anydevice_status anydevice_event_is_done(const struct anydevice_device *device,
                                         void *handle,
                                         bool *out_is_done);

// Waits for two timed events, and gives the seconds from the first to the second.
anydevice_status anydevice_event_seconds(const struct anydevice_device *device,
                                         void *first,
                                         void *second,
                                         double *out_seconds);

// Calls a function that anydevice_program_function names for each of `len` elements.
//
// `arguments` has `count` pointers, one for each parameter except an index: to an array or a result
// that the device can reach, or to a scalar on the host. `sizes` has the size of each one's element,
// which is checked. If bit i of `on_device` is set, scalar i is read on the device when the function
// runs. If bit i of `combines` is set, result i takes in what it holds.
anydevice_status anydevice_apply(const struct anydevice_module *module,
                                 const char *name,
                                 size_t len,
                                 size_t count,
                                 const void *const *arguments,
                                 const size_t *sizes,
                                 uint32_t on_device,
                                 uint32_t combines,
                                 void *stream);

// Captures, in relaxed mode, what is enqueued on `stream` and on streams that wait for its events.
anydevice_status anydevice_capture_begin(const struct anydevice_device *device, void *stream);

// Begins a capture whose tasks are ordered by what they read and write, so that independent ones
// run side by side. anydevice_capture_end ends it.
anydevice_status anydevice_schedule_begin(const struct anydevice_device *device, void *stream);

// Begins a task, which is all that is enqueued on `stream` until the next one, through any API.
// It has to join the streams that it forks. If it declares nothing, it keeps its order with all
// other tasks. Unless a scheduled capture began on `stream`, this and the next two do nothing.
anydevice_status anydevice_task_begin(const struct anydevice_device *device,
                                      const char *name,
                                      void *stream);

// Declares that the current task reads `bytes` at `memory`. A table from anydevice_table_create
// stands for all its entries, whatever `bytes` is.
anydevice_status anydevice_task_reads(const struct anydevice_device *device,
                                      const void *memory,
                                      size_t bytes,
                                      void *stream);

// The same for memory that it writes, and may also read.
anydevice_status anydevice_task_writes(const struct anydevice_device *device,
                                       const void *memory,
                                       size_t bytes,
                                       void *stream);

// Ends the capture that began on `stream`, which has to wait for the other streams first.
anydevice_status anydevice_capture_end(const struct anydevice_device *device,
                                       void *stream,
                                       struct anydevice_graph **out_graph);

// Enqueues a graph. The caller keeps two launches of one graph from overlapping. In a capture it
// becomes a part of the new graph, which must not be launched after this one is destroyed.
anydevice_status anydevice_graph_launch(const struct anydevice_graph *graph, void *stream);

// Writes the tasks of a scheduled graph, and their order, to a file in the language of Graphviz.
anydevice_status anydevice_graph_write_dot(const struct anydevice_graph *graph, const char *path);

// Waits for the device, and destroys a graph with all that it owns.
anydevice_status anydevice_graph_destroy(struct anydevice_graph *graph);

// Creates a program of one source. Compilers' messages call it `name`.
anydevice_status anydevice_program_create(const char *name,
                                          const char *source,
                                          struct anydevice_program **out_program);

// Creates a program of one source file. It and the files that it includes are read at each load.
anydevice_status anydevice_program_from_file(const char *path,
                                             struct anydevice_program **out_program);

// Destroys a program. Modules that were loaded from it stay.
anydevice_status anydevice_program_destroy(struct anydevice_program *program);

// Adds a source, which may call the device functions of the others.
anydevice_status anydevice_program_source(struct anydevice_program *program,
                                          const char *name,
                                          const char *source);

// Adds a source file, which may call the device functions of the other sources.
anydevice_status anydevice_program_file(struct anydevice_program *program, const char *path);

// Adds a folder in which #include looks, after those that were added before.
anydevice_status anydevice_program_include_folder(struct anydevice_program *program,
                                                  const char *path);

// Adds a header, which an #include of `name` finds.
anydevice_status anydevice_program_header(struct anydevice_program *program,
                                          const char *name,
                                          const char *header);

// Defines a macro.
anydevice_status anydevice_program_define(struct anydevice_program *program,
                                          const char *name,
                                          const char *value);

// Names a __global__ function that will be launched, such as "step" or "sim::flux<float, 4>".
anydevice_status anydevice_program_kernel(struct anydevice_program *program, const char *name);

// Names a __device__ function of the first source for anydevice_apply. It may touch only its
// arguments. This makes the program reproducible.
anydevice_status anydevice_program_function(struct anydevice_program *program, const char *name);

// Passes one argument to the compilers of a platform.
anydevice_status anydevice_program_flag(struct anydevice_program *program,
                                        anydevice_platform platform,
                                        const char *flag);

// Asks for arithmetic that gives the same bits on every platform.
anydevice_status anydevice_program_reproducible(struct anydevice_program *program);

// Loads a program, from the cache or by compiling it.
anydevice_status anydevice_module_load(const struct anydevice_device *device,
                                       const struct anydevice_program *program,
                                       struct anydevice_module **out_module);

// Waits for the device, and unloads a module.
anydevice_status anydevice_module_unload(struct anydevice_module *module);

// The address and size of a __device__ or __constant__ variable.
anydevice_status anydevice_module_global(const struct anydevice_module *module,
                                         const char *name,
                                         void **out_pointer,
                                         size_t *out_bytes);

// Enqueues a kernel. `grid` and `block` have three sizes each. `arguments` has `count` pointers to
// the values, and `sizes` their sizes, which are checked against the kernel's.
anydevice_status anydevice_launch(const struct anydevice_module *module,
                                  const char *kernel,
                                  const size_t *grid,
                                  const size_t *block,
                                  size_t shared_bytes,
                                  size_t count,
                                  const void *const *arguments,
                                  const size_t *sizes,
                                  void *stream);

// Allocates memory with any contents, aligned to 256 bytes. For no bytes, the pointer is null.
anydevice_status anydevice_alloc(const struct anydevice_device *device,
                                 anydevice_memory kind,
                                 size_t bytes,
                                 void **out_pointer);

// Allocates `bytes` of device memory with any contents, which anydevice_grow can extend in place up
// to `capacity`. Without virtual memory, and by default on AMD's GPUs, all of that is taken now.
anydevice_status anydevice_alloc_growable(const struct anydevice_device *device,
                                          size_t bytes,
                                          size_t capacity,
                                          void **out_pointer);

// Makes at least `bytes` usable from a pointer that anydevice_alloc_growable has given. What is
// there stays, also if this fails, and work may use it meanwhile.
anydevice_status anydevice_grow(const struct anydevice_device *device, void *pointer, size_t bytes);

// Pins and maps memory of the caller's, until anydevice_free is given the same pointer.
anydevice_status anydevice_register(const struct anydevice_device *device,
                                    void *pointer,
                                    size_t bytes);

// Frees or unregisters memory of any kind and any open device, once that is idle. Null is fine.
anydevice_status anydevice_free(const struct anydevice_device *device, void *pointer);

// Allocates device memory for the work after this point of `stream`. In a capture, the graph owns it.
anydevice_status anydevice_alloc_async(const struct anydevice_device *device,
                                       size_t bytes,
                                       void *stream,
                                       void **out_pointer);

// Frees what anydevice_alloc_async gave, at this point of `stream`. Null is fine.
anydevice_status anydevice_free_async(const struct anydevice_device *device,
                                      void *pointer,
                                      void *stream);

// The address at which kernels find pinned or registered memory.
anydevice_status anydevice_device_pointer(const struct anydevice_device *device,
                                          void *pointer,
                                          void **out_pointer);

// Hints that unified memory should stay on the host, or else on the device.
anydevice_status anydevice_prefer(const struct anydevice_device *device,
                                  const void *pointer,
                                  size_t bytes,
                                  bool on_host);

// Enqueues a hint to move unified memory to the host, or else to the device. A capture drops it.
anydevice_status anydevice_prefetch(const struct anydevice_device *device,
                                    const void *pointer,
                                    size_t bytes,
                                    bool to_host,
                                    void *stream);

// The bytes of one kind that are live, and the most that have been. Compressible counts as device.
anydevice_status anydevice_memory_usage(const struct anydevice_device *device,
                                        anydevice_memory kind,
                                        size_t *out_live,
                                        size_t *out_peak);

// One line for each live allocation. The text lasts until this thread asks for another.
anydevice_status anydevice_leak_report(const struct anydevice_device *device,
                                       const char **out_text);

// Computes C = alpha op(A) op(B) + beta C for each entry, in F32 or F64. With a beta of 0, C is not
// read. `out_engine` gets the engine that does it, unless it is null.
anydevice_status anydevice_multiply(const struct anydevice_device *device,
                                    anydevice_engine engine,
                                    double alpha,
                                    const struct anydevice_matrices *a,
                                    const struct anydevice_matrices *b,
                                    double beta,
                                    const struct anydevice_matrices *c,
                                    anydevice_engine *out_engine,
                                    void *stream);

// Gives each of `y` the sum, min or max of `x` up to its index, without that index if
// `is_exclusive`. `y` may be `x`.
anydevice_status anydevice_scan(const struct anydevice_device *device,
                                anydevice_reduction reduction,
                                anydevice_type element,
                                void *y,
                                const void *x,
                                size_t len,
                                bool is_exclusive,
                                void *stream);

// Writes to `y` each of `x` whose flag is not 0, in order and as far as there is room. `count`,
// which the device can reach, gets the number of those flags.
anydevice_status anydevice_select(const struct anydevice_device *device,
                                  anydevice_type element,
                                  void *y,
                                  size_t y_len,
                                  const void *x,
                                  const uint8_t *flags,
                                  size_t len,
                                  uint64_t *count,
                                  void *stream);

// The same for the indices, from 0, of the elements that are not zero. `indices` has room for `y_len`.
anydevice_status anydevice_nonzero(const struct anydevice_device *device,
                                   anydevice_type element,
                                   anydevice_type index_type,
                                   void *indices,
                                   size_t y_len,
                                   const void *x,
                                   size_t len,
                                   uint64_t *count,
                                   void *stream);

// Sets each of the `y_len` counts, of 32 or 64 bits, to the number of integers in `x` that equal its
// index. `errors`, which the device can reach, gets the number of the others, or if `combines` has
// that added to it.
anydevice_status anydevice_histogram(const struct anydevice_device *device,
                                     anydevice_type element,
                                     anydevice_type index_type,
                                     void *counts,
                                     size_t y_len,
                                     const void *x,
                                     size_t len,
                                     uint64_t *errors,
                                     bool combines,
                                     void *stream);

// Sets `y[s]` to the sum, min or max of `x` from `offsets[s]` up to `offsets[s + 1]`. A segment that
// is reversed or leaves `x` gets the result of no elements, and counts as one of the `errors`.
anydevice_status anydevice_reduce_segments(const struct anydevice_device *device,
                                           anydevice_reduction reduction,
                                           anydevice_type element,
                                           void *y,
                                           size_t y_len,
                                           const void *x,
                                           size_t len,
                                           anydevice_type index_type,
                                           const void *offsets,
                                           uint64_t *errors,
                                           bool combines,
                                           void *stream);

// Sorts `x` into `y`, which may be `x`. Equal keys keep their order, -0 is below +0, and NaN is above
// all else. Unless `bits` is 0, only that many of an integer's lowest bits are compared.
anydevice_status anydevice_sort(const struct anydevice_device *device,
                                anydevice_type element,
                                void *y,
                                const void *x,
                                size_t len,
                                bool is_descending,
                                uint32_t bits,
                                void *stream);

// The same, and moves a value of `value_bytes` with each key. `sorted_values` may be `values`.
anydevice_status anydevice_sort_pairs(const struct anydevice_device *device,
                                      anydevice_type element,
                                      void *y,
                                      const void *x,
                                      size_t len,
                                      size_t value_bytes,
                                      void *sorted_values,
                                      const void *values,
                                      bool is_descending,
                                      uint32_t bits,
                                      void *stream);

// Writes the indices of `x`, from 0, in the order that anydevice_sort gives.
anydevice_status anydevice_argsort(const struct anydevice_device *device,
                                   anydevice_type element,
                                   anydevice_type index_type,
                                   void *indices,
                                   const void *x,
                                   size_t len,
                                   bool is_descending,
                                   uint32_t bits,
                                   void *stream);

// Writes the first `y_len` keys and indices of that order.
anydevice_status anydevice_top_k(const struct anydevice_device *device,
                                 anydevice_type element,
                                 void *y,
                                 anydevice_type index_type,
                                 void *indices,
                                 size_t y_len,
                                 const void *x,
                                 size_t len,
                                 bool is_descending,
                                 uint32_t bits,
                                 void *stream);

// Sets `y[i]` to `x[indices[i]]`, for elements of any size. An index outside `x` gives zero bytes.
// `errors`, which the device can reach, gets the number of those, or if `combines` has it added.
anydevice_status anydevice_take(const struct anydevice_device *device,
                                size_t element_bytes,
                                void *y,
                                size_t y_len,
                                const void *x,
                                size_t len,
                                anydevice_type index_type,
                                const void *indices,
                                uint64_t *errors,
                                bool combines,
                                void *stream);

// Writes elements of any size in the opposite order. `y` may be `x`.
anydevice_status anydevice_reverse(const struct anydevice_device *device,
                                   size_t element_bytes,
                                   void *y,
                                   const void *x,
                                   size_t len,
                                   void *stream);

// Sets `y[i]` to `first + i * step`, which are both on the host.
anydevice_status anydevice_sequence(const struct anydevice_device *device,
                                    anydevice_type element,
                                    void *y,
                                    size_t len,
                                    const void *first,
                                    const void *step,
                                    void *stream);

// The same, with scalars that the device reads when this runs.
anydevice_status anydevice_sequence_with(const struct anydevice_device *device,
                                         anydevice_type element,
                                         void *y,
                                         size_t len,
                                         const void *first_scalar,
                                         const void *step_scalar,
                                         void *stream);

// The message of this thread's last failure. It lasts until the next one.
const char *anydevice_last_error(void);

// Creates a stream that the null stream does not block. Its priority is a hint from 0, the lowest,
// to 1; NaN is the vendor's default.
anydevice_status anydevice_stream_create(const struct anydevice_device *device,
                                         double priority,
                                         void **out_stream);

// Destroys a stream. Its work still runs.
anydevice_status anydevice_stream_destroy(const struct anydevice_device *device, void *stream);

// Waits for all of a stream's work.
anydevice_status anydevice_stream_synchronize(const struct anydevice_device *device, void *stream);

// Tells whether all of a stream's work has finished.
anydevice_status anydevice_stream_is_done(const struct anydevice_device *device,
                                          void *stream,
                                          bool *out_is_done);

// Holds a stream's later work until an event's latest recording is reached.
anydevice_status anydevice_stream_wait_event(const struct anydevice_device *device,
                                             void *stream,
                                             void *awaited);

// Holds a stream's later work until a word of pinned memory is at least `value`. Both stay below 2^31.
anydevice_status anydevice_stream_wait_word(const struct anydevice_device *device,
                                            void *stream,
                                            const uint32_t *word,
                                            uint32_t value);

// Enqueues a call of `function(data)` on the host; in a capture, one at each launch of the graph.
// `release`, unless it is null, gets `data` once there will be no more calls.
anydevice_status anydevice_stream_call_host(const struct anydevice_device *device,
                                            void *stream,
                                            anydevice_callback function,
                                            anydevice_callback release,
                                            void *data);

// Copies `count` pointers from the host to a new table on the device, which nothing may write. Each
// is null or points to at most `entry_bytes`. Any function that takes a table is faster with this
// one. A table of no pointers is null. Its entries stay the caller's.
anydevice_status anydevice_table_create(const struct anydevice_device *device,
                                        void *const *pointers,
                                        size_t count,
                                        size_t entry_bytes,
                                        void ***out_table);

// Waits for the device, and destroys a table from anydevice_table_create. Null is ignored.
anydevice_status anydevice_table_destroy(const struct anydevice_device *device, void **table);

// Copies `x` to `y`. The expression gives each of their axes a letter, as in "ijk->kij".
anydevice_status anydevice_permute(const struct anydevice_device *device,
                                   const char *expression,
                                   const struct anydevice_tensor *y,
                                   const struct anydevice_tensor *x,
                                   void *stream);

// Sets `y` to the sum, min or max of `x` along each axis whose letter `y` lacks, as in "ijk->ik".
anydevice_status anydevice_reduce_axes(const struct anydevice_device *device,
                                       anydevice_reduction reduction,
                                       const char *expression,
                                       const struct anydevice_tensor *y,
                                       const struct anydevice_tensor *x,
                                       void *stream);

// Sets `c` to alpha times a contraction such as "eij,jk->eik" of `a` and `b`, plus beta times `c`.
// The rules of anydevice_multiply hold.
anydevice_status anydevice_contract(const struct anydevice_device *device,
                                    anydevice_engine engine,
                                    const char *expression,
                                    double alpha,
                                    const struct anydevice_tensor *a,
                                    const struct anydevice_tensor *b,
                                    double beta,
                                    const struct anydevice_tensor *c,
                                    anydevice_engine *out_engine,
                                    void *stream);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* ANYDEVICE_H */

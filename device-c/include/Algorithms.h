// The algorithms of the C++ interface. Lengths and strides count elements, and in the twins whose
// names end in I they count bytes. Null entries of a table are skipped.
#ifndef ANYDEVICE_ALGORITHMS_H
#define ANYDEVICE_ALGORITHMS_H

#include "DataTypes.h"
#include "anydevice/detail.h"

#include <string>

namespace device {

class __attribute__((visibility("default"))) Algorithms {
    template <class T>
    using Value = std::remove_cv_t<T>;

  public:
    template <class T>
    void fillArray(T* array, Value<T> value, size_t len, void* stream) {
        detail::check(anydevice_fill(here(), detail::typeOf<T>(), array, len, &value, stream));
    }

    template <class T>
    void scaleArray(T* array, Value<T> factor, size_t len, void* stream) {
        detail::check(anydevice_scale(here(), detail::typeOf<T>(), array, len, &factor, stream));
    }

    // Zeroes the array if `clean`, and otherwise reads it and writes it back.
    template <class T>
    void touchMemory(T* array, size_t len, bool clean, void* stream) {
        touchMemoryI(array, detail::bytesOf<T>(len), clean, stream);
    }
    void touchMemoryI(void* array, size_t size, bool clean, void* stream) {
        detail::check(anydevice_touch(here(), array, size, clean, stream));
    }

    // Sets table[i] to base + i * stride.
    template <class T>
    void incrementalAdd(T** table, T* base, size_t stride, size_t count, void* stream) {
        incrementalAddI(untyped(table), const_cast<Value<T>*>(base), detail::bytesOf<T>(stride),
                        count, stream);
    }
    void incrementalAddI(void** table, void* base, size_t stride, size_t count, void* stream) {
        detail::check(anydevice_strided_table(here(), table, count, base, stride, stream));
    }

    template <class T>
    void setToValue(T** table, Value<T> value, size_t len, size_t count, void* stream) {
        detail::check(anydevice_batch_fill(here(), detail::typeOf<T>(), untyped(table), count,
                                           detail::bytesOf<T>(len), &value, stream));
    }

    template <class T>
    void touchBatchedMemory(T** table, size_t len, size_t count, bool clean, void* stream) {
        touchBatchedMemoryI(untyped(table), detail::bytesOf<T>(len), count, clean, stream);
    }
    void touchBatchedMemoryI(void** table, size_t size, size_t count, bool clean, void* stream) {
        detail::check(anydevice_batch_touch(here(), table, count, size, clean, stream));
    }

    template <class T>
    void streamBatchedData(const T* const* from, T** to, size_t len, size_t count, void* stream) {
        streamBatchedDataI(untyped(from), untyped(to), detail::bytesOf<T>(len), count, stream);
    }
    void streamBatchedDataI(const void* const* from, void** to, size_t size, size_t count,
                            void* stream) {
        detail::check(anydevice_batch_copy(here(), to, from, count, size, stream));
    }

    template <class T>
    void accumulateBatchedData(const T* const* from, T** to, size_t len, size_t count,
                               void* stream) {
        detail::check(anydevice_batch_accumulate(here(), detail::typeOf<T>(), untyped(to),
                                                 untyped(from), count, detail::bytesOf<T>(len),
                                                 stream));
    }

    // Entry i comes from from + i * stride.
    template <class T>
    void copyUniformToScatter(const T* from, T** to, size_t stride, size_t len, size_t count,
                              void* stream) {
        copyUniformToScatterI(from, untyped(to), detail::bytesOf<T>(stride),
                              detail::bytesOf<T>(len), count, stream);
    }
    void copyUniformToScatterI(const void* from, void** to, size_t stride, size_t size,
                               size_t count, void* stream) {
        detail::check(anydevice_scatter(here(), to, from, stride, count, size, stream));
    }

    // Entry i goes to to + i * stride.
    template <class T>
    void copyScatterToUniform(const T* const* from, T* to, size_t stride, size_t len, size_t count,
                              void* stream) {
        copyScatterToUniformI(untyped(from), to, detail::bytesOf<T>(stride),
                              detail::bytesOf<T>(len), count, stream);
    }
    void copyScatterToUniformI(const void* const* from, void* to, size_t stride, size_t size,
                               size_t count, void* stream) {
        detail::check(anydevice_gather(here(), to, stride, from, count, size, stream));
    }

    // Unless it is to `overwrite` the result, it combines with it. The bits are the same on every
    // device.
    template <class Acc, class T>
    void reduceVector(Acc* result, const T* array, bool overwrite, size_t len, ReductionType type,
                      void* stream) {
        const anydevice_reduction reduction = type == ReductionType::Add   ? ANYDEVICE_REDUCE_SUM
                                              : type == ReductionType::Max ? ANYDEVICE_REDUCE_MAX
                                              : type == ReductionType::Min ? ANYDEVICE_REDUCE_MIN
                                                                           : -1;
        void* const mapped = detail::ask<void*>(anydevice_device_pointer, here(), result);
        detail::check(anydevice_reduce(here(), reduction, detail::typeOf<T>(), array, len,
                                       detail::typeOf<Acc>(), mapped, !overwrite, stream));
    }

    // Waits for the device, and aborts on a difference above 1e-12 or on NaN against a number.
    template <class T>
    void compareDataWithHost(const T* host, const T* onDevice, size_t len,
                             const std::string& name) {
        const size_t size = detail::bytesOf<T>(len);
        void* const copy =
            detail::ask<void*>(anydevice_alloc, here(), ANYDEVICE_MEMORY_DEVICE, size);
        void* const pinned = detail::ask<void*>(anydevice_alloc, here(), ANYDEVICE_MEMORY_PINNED,
                                                sizeof(anydevice_mismatches));
        auto* const result = static_cast<anydevice_mismatches*>(pinned);
        detail::check(anydevice_synchronize(here()));
        detail::check(anydevice_copy(here(), copy, host, size, nullptr));
        detail::check(anydevice_compare(here(), detail::typeOf<T>(), onDevice, copy, len,
                                        ANYDEVICE_TOLERANCE_ABSOLUTE, 1e-12, result, nullptr));
        detail::check(anydevice_stream_synchronize(here(), nullptr));
        if (result->count != 0)
            detail::fail((name + " differs from the host's in " + std::to_string(result->count) +
                          " values, first at index " + std::to_string(result->first))
                             .c_str());
        detail::check(anydevice_free(here(), copy));
        detail::check(anydevice_free(here(), pinned));
    }

  private:
    static const anydevice_device* here() { return detail::current(); }

    // Only kernels read and write through the table.
    template <class T>
    static void** untyped(T* const* table) {
        return static_cast<void**>(const_cast<void*>(static_cast<const void*>(table)));
    }
};

} // namespace device

#endif

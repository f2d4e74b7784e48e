// The cooperative groups of <cooperative_groups.h>, made of barriers, shuffles and votes.
#pragma once
#include <anydevice/detail/lanes.h>

// hiprtc always declares a namespace of this name.
#if defined(__HIPCC_RTC__)
#define cooperative_groups anydevice_cooperative_groups
#endif

#define ANYDEVICE_INLINE __device__ __forceinline__

namespace cooperative_groups {

// A block, or some lanes of one warp.
class thread_group {
  public:
    ANYDEVICE_INLINE unsigned size() const { return size_; }
    ANYDEVICE_INLINE unsigned num_threads() const { return size_; }
    ANYDEVICE_INLINE unsigned thread_rank() const { return rank_; }
    ANYDEVICE_INLINE bool is_valid() const { return true; }
    ANYDEVICE_INLINE void sync() const {
        if (mask_ == whole_block)
            __syncthreads();
        else
            __syncwarp(mask_);
    }

  protected:
    static constexpr unsigned long long whole_block = 0;

    ANYDEVICE_INLINE thread_group(unsigned long long mask, unsigned size, unsigned rank)
        : mask_(mask), size_(size), rank_(rank) {}

    unsigned long long mask_;
    unsigned size_, rank_;

    friend class coalesced_group;
};

class thread_block : public thread_group {
  public:
    static ANYDEVICE_INLINE unsigned size() { return anydevice::internal::threads_in_block(); }
    static ANYDEVICE_INLINE unsigned num_threads() { return size(); }
    static ANYDEVICE_INLINE unsigned thread_rank() { return anydevice::internal::rank_in_block(); }
    static ANYDEVICE_INLINE dim3 group_index() { return dim3(blockIdx.x, blockIdx.y, blockIdx.z); }
    static ANYDEVICE_INLINE dim3 thread_index() {
        return dim3(threadIdx.x, threadIdx.y, threadIdx.z);
    }
    static ANYDEVICE_INLINE dim3 dim_threads() { return dim3(blockDim.x, blockDim.y, blockDim.z); }
    static ANYDEVICE_INLINE dim3 group_dim() { return dim_threads(); }
    static ANYDEVICE_INLINE void sync() { __syncthreads(); }

  private:
    ANYDEVICE_INLINE thread_block() : thread_group(whole_block, size(), thread_rank()) {}

    friend __device__ thread_block this_thread_block();
};

ANYDEVICE_INLINE thread_block this_thread_block() { return thread_block(); }

// A grid knows its ranks and sizes, but has no barrier.
class grid_group {
  public:
    static ANYDEVICE_INLINE dim3 block_index() { return thread_block::group_index(); }
    static ANYDEVICE_INLINE dim3 dim_blocks() { return dim3(gridDim.x, gridDim.y, gridDim.z); }
    static ANYDEVICE_INLINE dim3 group_dim() { return dim_blocks(); }
    static ANYDEVICE_INLINE unsigned long long num_blocks() {
        return 1ull * gridDim.x * gridDim.y * gridDim.z;
    }
    static ANYDEVICE_INLINE unsigned long long block_rank() {
        return blockIdx.x + gridDim.x * (blockIdx.y + 1ull * gridDim.y * blockIdx.z);
    }
    static ANYDEVICE_INLINE unsigned long long size() {
        return num_blocks() * thread_block::size();
    }
    static ANYDEVICE_INLINE unsigned long long num_threads() { return size(); }
    static ANYDEVICE_INLINE unsigned long long thread_rank() {
        return block_rank() * thread_block::size() + thread_block::thread_rank();
    }
    static ANYDEVICE_INLINE bool is_valid() { return false; }

    template <bool IsSupported = false>
    ANYDEVICE_INLINE void sync() const {
        static_assert(IsSupported, "anydevice has no grid-wide barrier: split the kernel in two");
    }
};

ANYDEVICE_INLINE grid_group this_grid() { return {}; }

namespace detail {

// What tiles and coalesced groups share. Both lie within one warp.
class lane_group : public thread_group {
  public:
    ANYDEVICE_INLINE unsigned meta_group_rank() const { return meta_rank_; }
    ANYDEVICE_INLINE unsigned meta_group_size() const { return meta_size_; }
    ANYDEVICE_INLINE void sync() const { __syncwarp(mask_); }
    ANYDEVICE_INLINE int any(int predicate) const { return __any_sync(mask_, predicate); }
    ANYDEVICE_INLINE int all(int predicate) const { return __all_sync(mask_, predicate); }

  protected:
    ANYDEVICE_INLINE lane_group(unsigned long long mask, unsigned size, unsigned rank,
                                unsigned meta_rank, unsigned meta_size)
        : thread_group(mask, size, rank), meta_rank_(meta_rank), meta_size_(meta_size) {}

    unsigned meta_rank_, meta_size_;
};

} // namespace detail

template <unsigned Size, class Parent = void>
class thread_block_tile;

// `Size` neighbouring lanes. Bit i of a ballot or a match stands for the thread of rank i.
template <unsigned Size>
class thread_block_tile<Size, void> : public detail::lane_group {
    static_assert(Size > 0 && Size <= warpSize && (Size & (Size - 1)) == 0,
                  "a tile's size must be a power of two, and at most warpSize");

  public:
    static constexpr ANYDEVICE_INLINE unsigned size() { return Size; }
    static constexpr ANYDEVICE_INLINE unsigned num_threads() { return Size; }

    template <class T>
    ANYDEVICE_INLINE T shfl(T value, int rank) const {
        return anydevice::internal::read_lane(mask(), value, rank, Size);
    }
    template <class T>
    ANYDEVICE_INLINE T shfl_up(T value, unsigned delta) const {
        return anydevice::internal::read_lane_below(mask(), value, delta, Size);
    }
    template <class T>
    ANYDEVICE_INLINE T shfl_down(T value, unsigned delta) const {
        return anydevice::internal::read_lane_above(mask(), value, delta, Size);
    }
    template <class T>
    ANYDEVICE_INLINE T shfl_xor(T value, unsigned bits) const {
        return anydevice::internal::read_lane_xor(mask(), value, bits, Size);
    }
    ANYDEVICE_INLINE unsigned long long ballot(int predicate) const {
        return by_rank(__ballot_sync(mask(), predicate));
    }
    template <class T>
    ANYDEVICE_INLINE unsigned long long match_any(T value) const {
        return by_rank(__match_any_sync(mask(), value));
    }
    template <class T>
    ANYDEVICE_INLINE unsigned long long match_all(T value, int& are_equal) const {
        return by_rank(__match_all_sync(mask(), value, &are_equal));
    }

  protected:
    ANYDEVICE_INLINE thread_block_tile(unsigned parent_rank, unsigned parent_size)
        : lane_group(mask(), Size, parent_rank % Size, parent_rank / Size,
                     (parent_size + Size - 1) / Size) {}

  private:
    static ANYDEVICE_INLINE unsigned long long mask() {
        return anydevice::internal::group_mask(Size);
    }
    static ANYDEVICE_INLINE unsigned long long by_rank(unsigned long long lanes) {
        return lanes >> (__lane_id() & ~(Size - 1));
    }
};

template <unsigned Size, class Parent>
class thread_block_tile : public thread_block_tile<Size, void> {
  public:
    ANYDEVICE_INLINE explicit thread_block_tile(const Parent& parent)
        : thread_block_tile<Size, void>(parent.thread_rank(), parent.size()) {}
};

template <unsigned Size>
ANYDEVICE_INLINE thread_block_tile<Size, thread_block> tiled_partition(const thread_block& parent) {
    return thread_block_tile<Size, thread_block>(parent);
}

template <unsigned Size, unsigned ParentSize, class Grandparent>
ANYDEVICE_INLINE auto tiled_partition(const thread_block_tile<ParentSize, Grandparent>& parent) {
    static_assert(Size <= ParentSize, "a tile cannot be larger than the tile that it is part of");
    return thread_block_tile<Size, thread_block_tile<ParentSize, Grandparent>>(parent);
}

ANYDEVICE_INLINE thread_block_tile<1> this_thread() {
    return tiled_partition<1>(this_thread_block());
}

// Any lanes of one warp, ranked in their order. Bit i of a ballot or a match stands for rank i.
class coalesced_group : public detail::lane_group {
  public:
    template <class T>
    ANYDEVICE_INLINE T shfl(T value, unsigned rank) const {
        const unsigned lane = __ffsll(without_first(mask_, rank % size_)) - 1;
        return anydevice::internal::read_lane(mask_, value, lane, warpSize);
    }
    template <class T>
    ANYDEVICE_INLINE T shfl_up(T value, unsigned delta) const {
        return shfl(value, delta <= rank_ ? rank_ - delta : rank_);
    }
    template <class T>
    ANYDEVICE_INLINE T shfl_down(T value, unsigned delta) const {
        return shfl(value, delta < size_ - rank_ ? rank_ + delta : rank_);
    }
    ANYDEVICE_INLINE unsigned long long ballot(int predicate) const {
        return by_rank(__ballot_sync(mask_, predicate));
    }
    template <class T>
    ANYDEVICE_INLINE unsigned long long match_any(T value) const {
        return by_rank(__match_any_sync(mask_, value));
    }
    template <class T>
    ANYDEVICE_INLINE unsigned long long match_all(T value, int& are_equal) const {
        return by_rank(__match_all_sync(mask_, value, &are_equal));
    }

  private:
    ANYDEVICE_INLINE coalesced_group(unsigned long long mask, unsigned meta_rank,
                                     unsigned meta_size)
        : lane_group(mask, __popcll(mask), count_below(mask, __lane_id()), meta_rank, meta_size) {}

    static ANYDEVICE_INLINE unsigned count_below(unsigned long long lanes, unsigned lane) {
        return __popcll(lanes & ((1ull << lane) - 1));
    }

    static ANYDEVICE_INLINE unsigned long long without_first(unsigned long long lanes,
                                                             unsigned count) {
        for (; count > 0; count--)
            lanes &= lanes - 1;
        return lanes;
    }

    ANYDEVICE_INLINE unsigned long long by_rank(unsigned long long lanes) const {
        unsigned long long ranks = 0;
        for (; lanes != 0; lanes &= lanes - 1)
            ranks |= 1ull << count_below(mask_, __ffsll(lanes) - 1);
        return ranks;
    }

    static ANYDEVICE_INLINE coalesced_group tile_of(const thread_group& parent, unsigned size) {
        assert(size > 0 && size <= warpSize && (size & (size - 1)) == 0 &&
               "a tile's size must be a power of two, and at most warpSize");
        const unsigned rank = parent.rank_, first = rank & ~(size - 1);
        unsigned long long lanes = parent.mask_;
        if (lanes == whole_block) {
            const unsigned left = parent.size_ - first;
            lanes = ~0ull >> (64 - (left < size ? left : size)) << first % warpSize;
        } else {
            lanes = without_first(lanes, first);
            lanes ^= without_first(lanes, size);
        }
        return coalesced_group(lanes, rank / size, (parent.size_ + size - 1) / size);
    }

    template <class Label>
    static ANYDEVICE_INLINE coalesced_group labeled(const thread_group& parent, Label label) {
        const unsigned long long lanes = __match_any_sync(parent.mask_, label);
        const unsigned leader = __ffsll(lanes) - 1;
        const unsigned long long leaders = __ballot_sync(parent.mask_, __lane_id() == leader);
        return coalesced_group(lanes, count_below(leaders, leader), __popcll(leaders));
    }

    static ANYDEVICE_INLINE coalesced_group binary(const thread_group& parent, bool predicate) {
        const unsigned long long yes = __ballot_sync(parent.mask_, predicate),
                                 no = __ballot_sync(parent.mask_, !predicate);
        const bool has_both = yes != 0 && no != 0;
        return coalesced_group(predicate ? yes : no, has_both && predicate, 1 + has_both);
    }

    friend __device__ coalesced_group coalesced_threads();
    friend __device__ thread_group tiled_partition(const thread_group&, unsigned);
    friend __device__ coalesced_group tiled_partition(const coalesced_group&, unsigned);
    friend __device__ coalesced_group binary_partition(const detail::lane_group&, bool);
    template <class Label>
    friend __device__ coalesced_group labeled_partition(const detail::lane_group&, Label);
};

ANYDEVICE_INLINE coalesced_group coalesced_threads() {
    return coalesced_group(__activemask(), 0, 1);
}

ANYDEVICE_INLINE thread_group tiled_partition(const thread_group& parent, unsigned size) {
    return coalesced_group::tile_of(parent, size);
}

ANYDEVICE_INLINE coalesced_group tiled_partition(const coalesced_group& parent, unsigned size) {
    return coalesced_group::tile_of(parent, size);
}

template <class Label>
__device__ coalesced_group labeled_partition(const detail::lane_group& parent, Label label) {
    return coalesced_group::labeled(parent, label);
}

ANYDEVICE_INLINE coalesced_group binary_partition(const detail::lane_group& parent,
                                                  bool predicate) {
    return coalesced_group::binary(parent, predicate);
}

template <class Group>
ANYDEVICE_INLINE void sync(const Group& group) {
    group.sync();
}

template <class Group>
ANYDEVICE_INLINE auto thread_rank(const Group& group) {
    return group.thread_rank();
}

template <class Group>
ANYDEVICE_INLINE auto group_size(const Group& group) {
    return group.size();
}

} // namespace cooperative_groups

#undef ANYDEVICE_INLINE

// Stands in for the part of RCCL that anydevice calls, with the signatures and constants of AMD's
// header. A single rank copies its data. With more, the others never come, so the stream waits
// until the communicator is aborted.
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { success = 0, invalid_argument = 4, in_progress = 7, any_direction = 4 };

typedef struct {
    char bytes[128];
} Id;

typedef struct {
    size_t size;
    unsigned magic, version;
    int blocking;
} Config;

typedef struct {
    int ranks, unfinished_polls;
    atomic_bool is_aborted;
    // The sends that no receive has taken yet.
    const void* sent[16];
    int sends, receives;
} Communicator;

static void* hip(const char* name) {
    return dlsym(dlopen("libamdhip64.so.6", RTLD_NOW | RTLD_NOLOAD), name);
}

static void await_abort(void* communicator) {
    while (!((Communicator*)communicator)->is_aborted)
        usleep(1000);
}

static int copy(const void* from, void* to, size_t count, int type, Communicator* own,
                void* stream) {
    static const size_t sizes[] = {1, 1, 4, 4, 8, 8, 2, 4, 8};
    int (*enqueue_copy)(void*, const void*, size_t, int, void*),
        (*enqueue_call)(void*, void (*)(void*), void*);
    *(void**)&enqueue_copy = hip("hipMemcpyAsync");
    *(void**)&enqueue_call = hip("hipLaunchHostFunc");
    own->unfinished_polls = 2;
    if (own->ranks > 1)
        return enqueue_call(stream, await_abort, own);
    return from == to ? success
                      : enqueue_copy(to, from, count * sizes[type], any_direction, stream);
}

int ncclGetVersion(int* version) { return *version = 22005, success; }
const char* ncclGetErrorString(int status) {
    return status == invalid_argument ? "invalid argument" : "other";
}
int ncclGetUniqueId(Id* id) { return memset(id, 0x5a, sizeof *id), success; }
int ncclGroupStart(void) { return success; }
int ncclGroupEnd(void) { return in_progress; }
int ncclCommDestroy(Communicator* own) { return free(own), success; }
int ncclCommAbort(Communicator* own) { return own->is_aborted = 1, success; }

int ncclCommInitRankConfig(Communicator** own, int ranks, Id id, int rank, Config* config) {
    if (id.bytes[127] != 0x5a || rank >= ranks || config->magic != 0xcafebeef || config->blocking)
        return invalid_argument;
    *own = calloc(1, sizeof **own);
    // Three ranks never get as far as a collective.
    **own = (Communicator){.ranks = ranks, .unfinished_polls = ranks == 3 ? 1 << 30 : 2};
    return in_progress;
}

int ncclCommGetAsyncError(Communicator* own, int* state) {
    *state = own->unfinished_polls-- > 0 ? in_progress : success;
    return success;
}

int ncclAllReduce(const void* from, void* to, size_t count, int type, int op, Communicator* own,
                  void* stream) {
    return op > 3 ? invalid_argument : copy(from, to, count, type, own, stream);
}

int ncclReduceScatter(const void* from, void* to, size_t count, int type, int op, Communicator* own,
                      void* stream) {
    return ncclAllReduce(from, to, count, type, op, own, stream);
}

int ncclBroadcast(const void* from, void* to, size_t count, int type, int root, Communicator* own,
                  void* stream) {
    return root >= own->ranks ? invalid_argument : copy(from, to, count, type, own, stream);
}

int ncclAllGather(const void* from, void* to, size_t count, int type, Communicator* own,
                  void* stream) {
    return copy(from, to, count, type, own, stream);
}

int ncclSend(const void* from, size_t count, int type, int peer, Communicator* own, void* stream) {
    return own->sent[own->sends++ % 16] = from, success;
}

int ncclRecv(void* to, size_t count, int type, int peer, Communicator* own, void* stream) {
    return copy(own->sent[own->receives++ % 16], to, count, type, own, stream);
}

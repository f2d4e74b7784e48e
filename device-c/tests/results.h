// Checks of what an algorithm has written to pinned memory, and of what it refuses.
#include "expect.h"
#include <string.h>

#define SAME(array, ...)                                                                           \
    do {                                                                                           \
        const __typeof__(*(array)) wanted[] = {__VA_ARGS__};                                       \
        OK(anydevice_synchronize(device));                                                         \
        EXPECT(!memcmp(array, wanted, sizeof wanted));                                             \
    } while (0)
#define REFUSED(call, words)                                                                       \
    EXPECT((call) == ANYDEVICE_INVALID_INPUT && strstr(anydevice_last_error(), words))

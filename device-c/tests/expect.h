#pragma once
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(...)                                                                                \
    ((__VA_ARGS__)                                                                                 \
         ? (void)0                                                                                 \
         : (fprintf(stderr, "%s:%d: not %s\n", __FILE__, __LINE__, #__VA_ARGS__), exit(1)))

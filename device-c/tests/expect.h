#pragma once
#include <anydevice.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(...)                                                                                \
    ((__VA_ARGS__)                                                                                 \
         ? (void)0                                                                                 \
         : (fprintf(stderr, "%s:%d: not %s\n", __FILE__, __LINE__, #__VA_ARGS__), exit(1)))
#define OK(call) EXPECT((call) == ANYDEVICE_OK || !fprintf(stderr, "%s\n", anydevice_last_error()))

// Device code takes nothing from this header, but a struct that it shares with the host may.
#pragma once
struct timeval {
    long tv_sec, tv_usec;
};

//! Warps, cooperative groups and the device library.

//! Math functions, intrinsics, atomics and vectors.

//! The standard headers, and the half, bfloat16 and complex types.

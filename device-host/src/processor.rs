//! All that differs between processors in the back end. The toolchain's `anydevice/host/processor.h`
//! has the side of the kernels.

cfg_if::cfg_if! {
    if #[cfg(target_arch = "x86_64")] {
        /// Whether this processor has the instructions that `ANYDEVICE_FAST_CODE` allows.
        pub fn runs_fast_code() -> bool {
            is_x86_feature_detected!("avx2")
                && is_x86_feature_detected!("fma")
                && is_x86_feature_detected!("bmi1")
                && is_x86_feature_detected!("bmi2")
                && is_x86_feature_detected!("popcnt")
        }

        /// The code address in a return address that a frame has saved.
        pub fn code_address(saved: usize) -> usize {
            saved
        }
    } else {
        /// `ANYDEVICE_FAST_CODE` allows only instructions that every such processor has.
        pub fn runs_fast_code() -> bool {
            true
        }

        /// The code address in a return address that a frame has saved. On aarch64, its top bits may
        /// hold a signature.
        pub fn code_address(saved: usize) -> usize {
            saved & ((1 << 48) - 1)
        }
    }
}

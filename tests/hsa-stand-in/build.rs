//! Gives the library the name under which the HIP runtime asks for HSA.

fn main() {
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libhsa-runtime64.so.1");
}

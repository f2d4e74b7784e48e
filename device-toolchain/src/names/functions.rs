//! The code that makes a kernel of each function that a program names.

use super::symbols::{decode, encode};
use super::{Name, kernel_name};
use crate::image::SIGNATURE_PREFIX;
use crate::unit::line_directive;

const KERNEL_PREFIX: &str = "anydevice_apply_";

/// The name of the kernel that applies the function `name`.
pub fn function_kernel(name: &str) -> String {
    format!("{KERNEL_PREFIX}{}", encode(&kernel_name(name)))
}

/// The function that a kernel applies, if it is such a kernel.
pub fn applied_function(kernel: &str) -> Option<String> {
    decode(kernel.strip_prefix(KERNEL_PREFIX)?)
}

/// The kernel and the signature of `name`, which follow a source.
pub(crate) fn definition(name: &Name) -> String {
    let (text, address) = (name.text(), format!("&::{}{}", name.path, name.arguments));
    let address = match &*name.parameters {
        "" => address,
        parameters => format!("static_cast<void (*){parameters}>({address})"),
    };
    let (code, kernel) = (encode(&text), function_kernel(&text));
    let (heading, own) = (
        line_directive(1, &format!("the function name {text}")),
        format!("anydevice_application_{code}"),
    );
    format!(
        "{heading}using {own} = anydevice::internal::Application<{address}>;\n\
         extern \"C\" {{ __device__ {own}::Signature {SIGNATURE_PREFIX}{code} = {own}::signature; }}\n\
         extern \"C\" __global__ void __launch_bounds__({own}::threads, {own}::resident) \
         {kernel}({own}::Arguments call) {{ {own}::start(call); }}\n"
    )
}

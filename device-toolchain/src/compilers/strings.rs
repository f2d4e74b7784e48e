//! Strings and bytes, as run-time compilers take and give them.

use crate::unit::Unit;
use std::ffi::{CString, c_char, c_int, c_uint};

pub(super) struct Strings {
    _owned: Vec<CString>,
    pointers: Vec<*const c_char>,
}

impl Strings {
    /// A `Unit` holds no NUL, so no text is lost here.
    pub fn new<S: AsRef<str>>(texts: impl IntoIterator<Item = S>) -> Self {
        let convert = |text: S| CString::new(text.as_ref()).unwrap_or_default();
        let owned: Vec<_> = texts.into_iter().map(convert).collect();
        Self { pointers: owned.iter().map(|text| text.as_ptr()).collect(), _owned: owned }
    }

    /// A source's name and text, the headers' names, and their texts.
    pub fn of_unit(unit: &Unit, (name, text): &(String, String)) -> (Self, Self, Self) {
        let (names, texts): (Vec<_>, Vec<_>) = unit.run_time_headers().unzip();
        (Self::new([name, text]), Self::new(names), Self::new(texts))
    }

    pub fn count(&self) -> c_int {
        self.pointers.len() as c_int
    }

    pub fn get(&self, index: usize) -> *const c_char {
        self.pointers[index]
    }

    pub fn as_ptr(&self) -> *const *const c_char {
        self.pointers.as_ptr()
    }
}

/// One of a program's outputs, or nothing if it has none.
///
/// # Safety
/// `program` is live, and `size` gives the size of what `read` writes.
pub(super) unsafe fn output<P: Copy, Byte>(
    program: P,
    size: Option<unsafe extern "C" fn(P, *mut usize) -> c_uint>,
    read: Option<unsafe extern "C" fn(P, *mut Byte) -> c_uint>,
) -> Vec<u8> {
    let (mut bytes, mut length) = (Vec::new(), 0);
    if let Some((size, read)) = size.zip(read) {
        // SAFETY: `bytes` is given the length that `read` fills.
        unsafe {
            if size(program, &mut length) == 0 && length > 0 {
                bytes.resize(length, 0);
                read(program, bytes.as_mut_ptr().cast());
            }
        }
    }
    bytes
}

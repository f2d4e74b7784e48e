//! Arrays of C strings, as run-time compilers take them.

use std::ffi::{CString, c_char, c_int};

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

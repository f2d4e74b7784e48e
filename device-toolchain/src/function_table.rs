//! Turns bindgen's declarations into a table of functions that is filled at run time.

/// Declares `Functions`, with one optional pointer for each C declaration.
///
/// The generated bindings call this where bindgen would write `extern "C"`, so nothing links a
/// vendor's library.
#[macro_export]
macro_rules! function_table {
    ($(pub fn $name:ident($($argument:ident: $type:ty),* $(,)?) $(-> $result:ty)?;)*) => {
        pub struct Functions {
            $(pub $name: Option<unsafe extern "C" fn($($argument: $type),*) $(-> $result)?>,)*
        }

        impl Functions {
            /// Looks up every function.
            ///
            /// # Safety
            /// `library` is the one that these declarations describe.
            pub unsafe fn load(library: &$crate::discovery::Library) -> Self {
                // SAFETY: each field has its symbol's declared type.
                unsafe { Self { $($name: library.function(stringify!($name)),)* } }
            }

            /// The functions that the library lacks.
            pub fn missing(&self) -> impl Iterator<Item = &'static str> {
                [$((stringify!($name), self.$name.is_none())),*]
                    .into_iter()
                    .filter_map(|(name, missing)| missing.then_some(name))
            }
        }
    };
}

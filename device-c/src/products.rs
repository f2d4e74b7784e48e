//! Batches of matrix products.

use crate::algorithms::*;
use crate::arguments::*;
use crate::control::anydevice_device;
use crate::status::*;
use anydevice::{Engine, Product, Result};
use device_algorithms::raw::{self, Operand, Plan};
use device_api::raw::Operation;
use std::ffi::c_void;

/// What computes a product. All but the vendor's library give the same bits on every platform.
pub type anydevice_engine = i32;
/// Only a request: the vendor's library for a large product if that is possible, and else our own.
pub const ANYDEVICE_ENGINE_ANY: anydevice_engine = 0;
/// Only a request: one of our two kernels.
pub const ANYDEVICE_ENGINE_OWN: anydevice_engine = 1;
pub const ANYDEVICE_ENGINE_SPECIALISED: anydevice_engine = 2;
pub const ANYDEVICE_ENGINE_GENERAL: anydevice_engine = 3;
pub const ANYDEVICE_ENGINE_VENDOR: anydevice_engine = 4;

const ENGINES: [Engine; 5] =
    [Engine::Any, Engine::Own, Engine::Specialised, Engine::General, Engine::Vendor];

/// The matrices of one operand, which are stored column by column. Sizes count elements.
#[repr(C)]
pub struct anydevice_matrices {
    /// The first matrix, or a table of pointers that the device can reach. Null entries are skipped.
    data: *mut c_void,
    element: anydevice_type,
    is_table: bool,
    /// Whether the product takes the transpose of what is stored. C cannot be transposed.
    is_transposed: bool,
    /// The size of each as it is stored.
    rows: usize,
    columns: usize,
    /// From one column to the next. 0 means `rows`.
    leading: usize,
    /// From one matrix to the next, without a table. 0 means one matrix for all entries.
    stride: usize,
    /// The number of entries. One matrix for all needs none.
    count: usize,
}

impl anydevice_matrices {
    /// The rows and columns that the product sees.
    fn extents(&self) -> [usize; 2] {
        if self.is_transposed { [self.columns, self.rows] } else { [self.rows, self.columns] }
    }

    fn entries(&self) -> Option<usize> {
        (self.is_table || self.stride != 0).then_some(self.count)
    }

    fn operand(&self, device: &anydevice_device, name: &str, count: usize) -> Result<Operand> {
        if let Some(own) = self.entries().filter(|&own| own != count) {
            return Err(invalid(format!("{name} has {own} entries, and C has {count}")));
        }
        if self.is_table {
            let pointers = elements(ANYDEVICE_U64, self.data, count, name)?.address;
            let is_constant = device.raw.is_table_aligned(pointers).is_some();
            return Ok(Operand::Table { pointers, is_constant });
        }
        let is_used = ![self.rows, self.columns, count].contains(&0);
        let first = elements(self.element, self.data, is_used.into(), name)?;
        Ok(Operand::Strided(first.address, self.stride))
    }
}

/// Does what `run` does for a `plan` that takes a requested engine, and gives the one that it chose.
///
/// # Safety
/// The requirements of `run` hold, and `out_engine` is null or writable.
pub(crate) unsafe fn run_on_engine(
    (device, name, stream): (Handle, &'static str, *mut c_void),
    (engine, out_engine): (anydevice_engine, *mut anydevice_engine),
    plan: impl FnOnce(Operation, Engine) -> Result<(Plan<'static>, Engine)>,
) -> anydevice_status {
    // SAFETY: this function has the same requirements.
    unsafe {
        run(device, name, stream, |operation| {
            let (plan, chosen) = plan(operation, choice(&ENGINES, engine, "an engine")?)?;
            if !out_engine.is_null() {
                out_engine.write(chosen as anydevice_engine);
            }
            Ok(plan)
        })
    }
}

/// Computes C = alpha op(A) op(B) + beta C for each entry, in F32 or F64. With a beta of 0, C is not
/// read. `out_engine` gets the engine that does it, unless it is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_multiply(
    device: Option<&'static anydevice_device>,
    engine: anydevice_engine,
    alpha: f64,
    a: Option<&anydevice_matrices>,
    b: Option<&anydevice_matrices>,
    beta: f64,
    c: Option<&anydevice_matrices>,
    out_engine: *mut anydevice_engine,
    stream: *mut c_void,
) -> anydevice_status {
    let plan = |operation, engine| {
        let (device, a, b, c) =
            (given(device, "the device")?, given(a, "A")?, given(b, "B")?, given(c, "C")?);
        let ([m, k], [_, n]) = (a.extents(), b.extents());
        if b.extents()[0] != k || c.extents() != [m, n] || c.is_transposed {
            let [a, b, c] = [a, b, c].map(anydevice_matrices::extents);
            return Err(invalid(format!(
                "op(A) is {a:?} and op(B) is {b:?}, which does not give a C of {c:?} that is not transposed"
            )));
        }
        let [lda, ldb, ldc] =
            [a, b, c].map(|one| if one.leading == 0 { one.rows } else { one.leading });
        let product = Product::new(m, n, k).leading_dimensions(lda, ldb, ldc).engine(engine);
        let product = if a.is_transposed { product.transpose_a() } else { product };
        let product = if b.is_transposed { product.transpose_b() } else { product };
        let (element, count) =
            (common_type(&[a.element, b.element, c.element])?, c.entries().unwrap_or(1));
        if c.entries().is_none() && c.count > 1 {
            return Err(invalid(format!(
                "C has {} entries, and neither a stride nor a table",
                c.count
            )));
        }
        let operands = [
            a.operand(device, "A", count)?,
            b.operand(device, "B", count)?,
            c.operand(device, "C", count)?,
        ];
        raw::multiply(operation, (element, &product), count, [alpha, beta], operands)
    };
    // SAFETY: the plan uses the matrices that the three structs describe, which the caller keeps valid.
    unsafe { run_on_engine((device, "multiply", stream), (engine, out_engine), plan) }
}

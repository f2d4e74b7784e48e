#![doc = include_str!("../docs/guide.md")]

#[cfg(doctest)]
mod misuse;
mod platforms;
mod selector;

pub use bytemuck::{self, Pod, Zeroable};
pub use device_algorithms::{
    Accumulator, Apply, Arrange, Array, Batch, Combine, Contraction, Debugging, Destination,
    DeviceScalars, ExactResult, ExactSum, Float, Function, FunctionArguments, FunctionSignature,
    Functions, Histogram, InOut, Integer, Matrices, MatricesMut, Mismatches, Multiply, NonFinite,
    Number, Numbers, Operator, Order, Reduced, Reduction, Scan, Segments, Select, Sort, Strided,
    Tensor, TensorMut, Tensors, Tolerance,
};
pub use device_api::{
    Allocation, Arguments, Buffer, Device, DeviceInfo, Error, ErrorKind, Event, Feature, Graph, In,
    Kernel, KernelResources, Launch, MemoryKind, MemoryUsage, Module, Operands, Out, Places,
    Priority, ProfilerRange, ReadGuard, Result, Rows, Side, Signal, Signature, Stream, Table,
    TableMut, View, ViewMut, WriteGuard, kernel_struct,
};
#[cfg(feature = "mpi")]
pub use device_collectives::mpi;
pub use device_collectives::{
    Collectives, Communicator, CommunicatorId, CommunicatorOptions, Transport,
};
pub use device_toolchain::product::{Engine, Product};
pub use device_toolchain::{Platform, Program, include_program};
pub use selector::{Choice, Selector};

/// What most programs use, with the methods of the basic algorithms.
///
/// Import any other family's trait by its name, as in `use anydevice::Sort`. This list never grows,
/// since a new method here could collide with one of your own.
pub mod prelude {
    pub use crate::{Array as _, Batch as _, Debugging as _, Reduction as _};
    pub use crate::{
        Buffer, Combine, Device, Graph, In, Kernel, Launch, Out, Program, Stream, Table, TableMut,
    };
}

/// Opens the device that the environment chooses, as [`Selector`] describes.
///
/// ```
/// let device = anydevice::open()?;
/// println!("{}", device.info());
/// # Ok::<(), anydevice::Error>(())
/// ```
pub fn open() -> Result<Device> {
    Selector::new().open()
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/kernels.md")]
#[doc = include_str!("../docs/steps.md")]
#[doc = include_str!("../docs/functions.md")]
#[doc = include_str!("../docs/sorting.md")]
#[doc = include_str!("../docs/products.md")]
#[doc = include_str!("../docs/collectives.md")]
mod manual {}

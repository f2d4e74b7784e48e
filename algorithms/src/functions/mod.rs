//! Users' own operations on each element, and their reductions.

mod arguments;
pub(crate) mod launch;

pub use arguments::{FunctionArguments, FunctionSignature, Reduced};

use crate::elements::Sealed;
use crate::plan::Scalar;
use crate::submit::{check_apart, check_len, run};
use device_api::internals;
use device_api::{Module, Result, Stream};
use device_toolchain::image::{Element, Operand, Role};
use launch::Applied;
use std::fmt;
use std::marker::PhantomData;

/// A C++ function for each element of some arrays, whose parameters are the tuple `S`.
pub struct Function<S> {
    module: Module,
    name: String,
    position: [usize; 2],
    signature: PhantomData<fn(S)>,
}

impl<S> Clone for Function<S> {
    fn clone(&self) -> Self {
        Self { module: self.module.clone(), name: self.name.clone(), ..*self }
    }
}

impl<S> fmt::Debug for Function<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "function {} of {:?}", self.name, self.module)
    }
}

/// The functions of a [`Module`].
pub trait Functions: Sealed {
    /// Looks up a function that [`Program::function`](device_toolchain::Program::function) names.
    /// [`Apply::apply`] has an example.
    ///
    /// | In C++ | In `S` | Its argument |
    /// | --- | --- | --- |
    /// | `const T&` | `In<T>` | an array that is read |
    /// | `T&` | `Out<T>` | an array that is read and written |
    /// | `T` | `T` | a number, or a buffer or view of one |
    /// | `anydevice::Sum<T>&`, `Minimum<T>&`, `Maximum<T>&` | `Reduced<T>` | the place of a result |
    /// | `anydevice::Index` | nothing | |
    ///
    /// # Errors
    /// `InvalidInput` if the program names no such function, or if `S` does not fit its parameters.
    fn function<S: FunctionSignature>(&self, name: &str) -> Result<Function<S>>;
}

fn describe<'a>(operands: impl Iterator<Item = &'a Operand>) -> String {
    let describe = |&Operand { role, element, bytes, .. }| {
        let kind = match element {
            Element::Float => "float",
            Element::Integer => "integer",
            _ => "struct",
        };
        match role {
            Role::Read => format!("In<{bytes}-byte {kind}>"),
            Role::Written => format!("Out<{bytes}-byte {kind}>"),
            Role::Reduced => format!("Reduced<{bytes}-byte {kind}>"),
            _ => format!("{bytes}-byte {kind}"),
        }
    };
    operands.map(describe).collect::<Vec<_>>().join(", ")
}

impl Functions for Module {
    fn function<S: FunctionSignature>(&self, name: &str) -> Result<Function<S>> {
        let (loaded, _, operation) = internals::parts_of(self, "Module::function")?;
        let (found, declared) = (Applied::find(operation, loaded, name)?, S::operands());
        // Either side may wrap a number in a struct.
        let fits = |(compiled, declared): (&Operand, &Operand)| {
            let kinds = [compiled.element, declared.element];
            (compiled.role, compiled.bytes) == (declared.role, declared.bytes)
                && (kinds[0] == kinds[1] || kinds.contains(&Element::Struct))
        };
        if found.parameters().count() != declared.len()
            || !found.parameters().zip(&declared).all(fits)
        {
            return Err(operation.invalid(format!(
                "{name} in {} takes ({}), but was looked up with ({})",
                loaded.name,
                describe(found.parameters()),
                describe(declared.iter())
            )));
        }
        let (name, position) = (found.name.to_owned(), found.position(loaded));
        Ok(Function { module: self.clone(), name, position, signature: PhantomData })
    }
}

/// A user's [`Function`], enqueued on a [`Stream`].
pub trait Apply: Sealed {
    /// Calls `function` once for each index of its arrays, which are equally long.
    ///
    /// A sum has the order of [`Reduction::sum`](crate::Reduction::sum) over the first array, and so
    /// the same bits everywhere. The other rules of [`Reduction`](crate::Reduction) hold too.
    ///
    /// ```
    /// use anydevice::{Apply, Functions, Reduced, prelude::*};
    ///
    /// let source = "__device__ void relax(double& y, const double& x, double rate,
    ///                                     anydevice::Sum<double>& change) {
    ///     const double step = rate * (x - y);
    ///     y += step;
    ///     change.add(step * step);
    /// }";
    /// let device = anydevice::open()?;
    /// // SAFETY: the source holds device code only, and the function touches only its arguments.
    /// let module = unsafe { device.load(&Program::new("relax.hip", source).function("relax")) }?;
    /// let relax = module.function::<(Out<f64>, In<f64>, f64, Reduced<f64>)>("relax")?;
    ///
    /// let stream = device.stream()?;
    /// let (x, mut y, mut change) = (stream.upload(&[6.0, 8.0])?, device.alloc(2)?, device.alloc(1)?);
    /// stream.apply(&relax, (&mut y, &x, 0.5, &mut change))?;
    /// assert_eq!((stream.download(&y)?, stream.download(&change)?), (vec![3.0, 4.0], vec![25.0]));
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidInput` if the arrays differ in length, if a result or a scalar on the device is not
    /// one element, or if an array is not aligned for its C++ type.
    fn apply<'a, S>(
        &self,
        function: &'a Function<S>,
        arguments: impl FunctionArguments<'a, S>,
    ) -> Result<()>;
}

impl Apply for Stream {
    fn apply<'a, S>(
        &self,
        function: &'a Function<S>,
        arguments: impl FunctionArguments<'a, S>,
    ) -> Result<()> {
        apply(self, &function.module, function.position, &arguments.bind())
    }
}

fn apply(
    stream: &Stream,
    module: &Module,
    position: [usize; 2],
    bound: &[arguments::Bound],
) -> Result<()> {
    let (loaded, module, _) = internals::parts_of(module, "apply")?;
    let function = Applied::at(loaded, position);
    let spans = function.parameters().zip(bound).zip(1..);
    let spans = spans
        .filter_map(|((operand, bound), position)| Some((operand.role, bound.span?, position)));
    let is_array = |role| matches!(role, Role::Read | Role::Written);
    let len = spans.clone().find(|(role, ..)| is_array(*role)).map_or(0, |(_, span, _)| span.len);
    let plan = |operation| {
        for (role, span, position) in spans.clone() {
            let what = format_args!("argument {position}");
            check_len(operation, what, span.len, if is_array(role) { len } else { 1 })?;
            let mut others = spans.clone().filter(|other| other.2 != position);
            if matches!(role, Role::Written | Role::Reduced) {
                others.try_for_each(|(_, other, _)| check_apart(operation, other, span))?;
            }
        }
        let cell = |bound: &arguments::Bound| Scalar {
            address: bound.span.map_or(0, |span| span.address),
            bits: bound.bits,
        };
        function.plan(operation, len, &Vec::from_iter(bound.iter().map(cell)))
    };
    let uses: Vec<_> = spans.clone().map(|(_, span, _)| span.used).chain([module]).collect();
    // SAFETY: the lookup has checked each argument's role and size. The plan uses `len` elements of
    // each array and one of each other span, and whoever loaded the function has guaranteed that it
    // touches nothing else.
    unsafe { run(stream, "apply", &uses, plan) }
}

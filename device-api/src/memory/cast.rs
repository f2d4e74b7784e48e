//! The same bytes as elements of another type.

use super::Region;
use crate::{Buffer, Result, View, ViewMut};
use bytemuck::Pod;
use std::any::type_name;

impl<'a, T: Pod> View<'a, T> {
    /// The same bytes as elements of `U`.
    ///
    /// # Errors
    /// `InvalidInput` unless the bytes are a whole number of `U`s, and are aligned for `U`.
    pub fn cast<U: Pod>(self) -> Result<View<'a, U>> {
        let (Region { address, host, len }, name) = (self.region, type_name::<U>());
        let (bytes, size, alignment) = (len * size_of::<T>(), size_of::<U>(), align_of::<U>());
        let invalid = |text| Err(self.resource.core.raw.unchecked("cast").invalid(text));
        if size == 0 || !bytes.is_multiple_of(size) {
            return invalid(format!(
                "{bytes} bytes are not a whole number of {name}, of {size} each"
            ));
        }
        if !(address | host.unwrap_or(0)).is_multiple_of(alignment) {
            return invalid(format!("the first element is not aligned to {alignment} for {name}"));
        }
        Ok(View::new(self.resource, Region { address, host, len: bytes / size }))
    }
}

impl<'a, T: Pod> ViewMut<'a, T> {
    /// The same bytes as elements of `U`.
    ///
    /// # Errors
    /// The same as [`View::cast`].
    pub fn cast<U: Pod>(self) -> Result<ViewMut<'a, U>> {
        View::from(self).cast().map(ViewMut::new)
    }
}

impl<T: Pod> Buffer<T> {
    /// The same bytes as elements of `U`, to read.
    ///
    /// ```
    /// use anydevice::prelude::*;
    ///
    /// let stream = anydevice::open()?.stream()?;
    /// let mut positions = stream.upload(&[[1.0, 2.0, 3.0]; 2])?;
    /// stream.scale(positions.cast_mut::<f64>()?, 2.0)?;
    /// assert_eq!(stream.download(positions.cast::<f64>()?.slice(2..4)?)?, [6.0, 2.0]);
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// The same as [`View::cast`].
    pub fn cast<U: Pod>(&self) -> Result<View<'_, U>> {
        View::from(self).cast()
    }

    /// The same bytes as elements of `U`, to write.
    ///
    /// # Errors
    /// The same as [`View::cast`].
    pub fn cast_mut<U: Pod>(&mut self) -> Result<ViewMut<'_, U>> {
        ViewMut::from(self).cast()
    }
}

//! Copies between buffers and slices.

use crate::contract::{Failure, Placement, Transfer};
use crate::raw::Operation;
use crate::tracking::{Access, Core, Work};
use crate::{Buffer, ErrorKind, MemoryKind, Result, Stream, View, ViewMut};
use bytemuck::Pod;
use std::collections::VecDeque;
use std::panic::Location;
use std::ptr;

/// The size of a stage, which is a pinned buffer that carries part of a slice to or from the device.
///
/// We stage copies ourselves, because a driver's copy of pageable memory may block, or may return
/// before the device has the data.
const STAGE_BYTES: usize = 4 << 20;

/// The shape of a two-dimensional copy, in elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rows {
    /// The elements to copy of each row.
    pub width: usize,
    /// The rows to copy.
    pub height: usize,
    /// The elements from one row of the source to the next.
    pub source_pitch: usize,
    /// The elements from one row of the destination to the next.
    pub destination_pitch: usize,
}

fn check_lengths(operation: Operation, source: usize, destination: usize) -> Result<()> {
    if source == destination {
        return Ok(());
    }
    Err(operation
        .invalid(format!("the source has {source} elements and the destination {destination}")))
}

/// The number of elements in one stage.
fn stage_len<T>() -> usize {
    // Elements without a size need no memory, so one stage takes any number of them.
    STAGE_BYTES.checked_div(size_of::<T>()).unwrap_or(usize::MAX).max(1)
}

impl Stream {
    /// Enqueues a copy between buffers or views of equal length, of any kind of memory.
    ///
    /// They may be on other devices of the same platform, except in a recording. Such a copy is
    /// direct where the devices have peer access, and goes through the host elsewhere.
    ///
    /// ```
    /// let stream = anydevice::open()?.stream()?;
    /// let (x, mut y) = (stream.upload(&[1, 2])?, stream.upload(&[0, 0, 9])?);
    /// stream.copy(&x, y.slice_mut(..2)?)?;
    /// assert_eq!(stream.download(&y)?, [1, 2, 9]);
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidInput` if the lengths differ or a buffer is of another platform, and `InvalidState`
    /// if one is guarded or lent.
    pub fn copy<'a, T: Pod>(
        &self,
        source: impl Into<View<'a, T>>,
        destination: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        self.copy_all(self.begin("copy")?, source.into(), destination.into())
    }

    /// Enqueues a copy of a rectangle, whose first elements are those of `source` and `destination`.
    ///
    /// ```
    /// let stream = anydevice::open()?.stream()?;
    /// let (grid, mut column) = (stream.upload(&[1, 2, 3, 4, 5, 6])?, stream.alloc(2)?);
    /// let rows = anydevice::Rows { width: 1, height: 2, source_pitch: 3, destination_pitch: 1 };
    /// stream.copy_2d(&grid, &mut column, rows)?;
    /// assert_eq!(stream.download(&column)?, [1, 4]);
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidInput` if the rows do not fit either side, and the errors of [`copy`](Self::copy).
    pub fn copy_2d<'a, T: Pod>(
        &self,
        source: impl Into<View<'a, T>>,
        destination: impl Into<ViewMut<'a, T>>,
        rows: Rows,
    ) -> Result<()> {
        self.copy_rows(self.begin("copy_2d")?, source.into(), destination.into(), rows)
    }

    /// Allocates a device buffer and enqueues a copy of `values` to it.
    ///
    /// ```
    /// let stream = anydevice::open()?.stream()?;
    /// let x = stream.upload(&[1.5, 2.5])?;
    /// assert_eq!(stream.download(&x)?, [1.5, 2.5]);
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// `OutOfMemory` if there is no room, and `InvalidState` in a recording.
    #[track_caller]
    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        let operation = self.begin_live("upload", "a copy from a slice")?;
        let owner = Some(Location::caller());
        let mut buffer =
            self.device().allocate(operation, Placement::Device, values.len(), owner)?;
        self.stage_in(operation, values, ViewMut::from(&mut buffer))?;
        Ok(buffer)
    }

    /// Enqueues a copy of `values`. It is done with the slice when it returns.
    ///
    /// It waits for the stream only while more than 256 MiB of such copies are in flight.
    ///
    /// # Errors
    /// The errors of [`copy`](Self::copy), and `InvalidState` in a recording.
    pub fn copy_from_slice<'a, T: Pod>(
        &self,
        values: &[T],
        destination: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let operation = self.begin_live("copy_from_slice", "a copy from a slice")?;
        self.stage_in(operation, values, destination.into())
    }

    /// Copies `source` to a new vector, and waits for it. [`upload`](Self::upload) has an example.
    ///
    /// # Errors
    /// `HostFunction` if a host function panicked on the way to these contents, `OutOfMemory` if
    /// the vector does not fit, and `InvalidState` in a recording or if the buffer is guarded or
    /// lent.
    pub fn download<'a, T: Pod>(&self, source: impl Into<View<'a, T>>) -> Result<Vec<T>> {
        let source = source.into();
        let mut values = Vec::new();
        values.try_reserve_exact(source.len()).map_err(|error| {
            let failure = Failure::new(ErrorKind::OutOfMemory, error.to_string());
            self.core().raw.unchecked("download").error(failure)
        })?;
        self.stage_out("download", source, |_, part| values.extend_from_slice(part))?;
        Ok(values)
    }

    /// Copies `source` to `values`, and waits for it.
    ///
    /// # Errors
    /// `InvalidInput` if the lengths differ, and the errors of [`download`](Self::download).
    pub fn copy_to_slice<'a, T: Pod>(
        &self,
        source: impl Into<View<'a, T>>,
        values: &mut [T],
    ) -> Result<()> {
        let source = source.into();
        check_lengths(self.begin("copy_to_slice")?, source.len(), values.len())?;
        self.stage_out("copy_to_slice", source, |start, part| {
            values[start..][..part.len()].copy_from_slice(part);
        })
    }

    fn stage_in<T: Pod>(
        &self,
        operation: Operation,
        values: &[T],
        mut destination: ViewMut<T>,
    ) -> Result<()> {
        check_lengths(operation, values.len(), destination.len())?;
        for (index, part) in values.chunks(stage_len::<T>()).enumerate() {
            let stage =
                self.device().allocate::<T>(operation, Placement::Pinned, part.len(), None)?;
            if let Some(host) = stage.region.host {
                // SAFETY: the stage is new, so nothing else uses it, and it is as long as `part`.
                unsafe { (host as *mut T).copy_from_nonoverlapping(part.as_ptr(), part.len()) };
            }
            let start = index * stage_len::<T>();
            self.copy_all(
                operation,
                (&stage).into(),
                destination.slice_mut(start..start + part.len())?,
            )?;
        }
        Ok(())
    }

    /// Calls `deliver` with each part of `source` and the index of its first element. The next part
    /// is copied meanwhile.
    fn stage_out<T: Pod>(
        &self,
        name: &'static str,
        source: View<T>,
        mut deliver: impl FnMut(usize, &[T]),
    ) -> Result<()> {
        self.begin_live(name, "a copy to a slice")?;
        let operation = self.core().begin_wait(name)?;
        let mut starts = (0..source.len()).step_by(stage_len::<T>());
        let mut in_flight = VecDeque::new();
        loop {
            for start in starts.by_ref().take(2 - in_flight.len()) {
                let len = stage_len::<T>().min(source.len() - start);
                let mut stage = self.device().allocate(operation, Placement::Pinned, len, None)?;
                self.copy_all(operation, source.slice(start..start + len)?, (&mut stage).into())?;
                in_flight.push_back((start, stage));
            }
            let Some((start, stage)) = in_flight.pop_front() else { return Ok(()) };
            deliver(start, &stage.read_copy_of(operation, source.resource)?);
        }
    }

    fn copy_all<T: Pod>(
        &self,
        operation: Operation,
        source: View<T>,
        destination: ViewMut<T>,
    ) -> Result<()> {
        let width = source.len();
        check_lengths(operation, width, destination.len())?;
        let rows = Rows { width, height: 1, source_pitch: width, destination_pitch: width };
        self.copy_rows(operation, source, destination, rows)
    }

    fn copy_rows<T: Pod>(
        &self,
        operation: Operation,
        source: View<T>,
        destination: ViewMut<T>,
        rows: Rows,
    ) -> Result<()> {
        let destination = View::from(destination);
        let transfer = plan(operation, source, destination, rows)?;
        let uses = [source.used(Access::Read), destination.used(Access::Write)];
        let cores = [source.resource.core, destination.resource.core];
        // Drivers copy from host to host in the calling thread, after a wait for the stream.
        let on_host =
            |view: View<T>| view.region.host.filter(|_| view.resource.kind != MemoryKind::Unified);
        let on_host = on_host(source).zip(on_host(destination));
        let transfer = on_host.map_or(transfer, |(source, destination)| Transfer {
            source,
            destination,
            ..transfer
        });
        let spans_devices = self.0.recording.is_none() && self.prepare_peers(operation, cores)?;
        let work = Work { spans_devices, ..Work::command(&uses) };
        if on_host.is_some() {
            // SAFETY: `plan` has checked the bounds, and both sides are uses of this operation.
            return self.call_host(operation, work, move || unsafe { transfer.run_on_host() });
        }
        // SAFETY: `plan` has checked the bounds, and both sides are uses of this operation.
        self.submit(operation, work, |turn| unsafe {
            operation.copy_between(turn.stream(), &transfer, cores.map(|core| core.raw))
        })
    }

    /// Prepares a copy whose sides belong to `cores`, and returns whether any is another device.
    fn prepare_peers(&self, operation: Operation, cores: [&Core; 2]) -> Result<bool> {
        let others = cores.into_iter().filter(|&core| !ptr::eq(core, self.core()));
        for other in others.clone() {
            if other.info.platform() != self.core().info.platform() {
                return Err(operation.invalid(format!(
                    "a buffer belongs to {:?}; between platforms, download it and upload it",
                    other.raw
                )));
            }
            other.raw.begin("copy")?;
            operation.try_peer_access(other.raw)?;
        }
        Ok(others.count() > 0)
    }
}

/// Checks that `rows` fits both views, and gives it in bytes.
fn plan<T: Pod>(
    operation: Operation,
    source: View<T>,
    destination: View<T>,
    rows: Rows,
) -> Result<Transfer> {
    let Rows { width, height, .. } = rows;
    let (from, to) = (source.region.address, destination.region.address);
    if width == 0 || height == 0 {
        return Ok(Transfer::linear(from, to, 0));
    }
    let extent = |side: &str, pitch: usize, len: usize| {
        let pitch = if height == 1 { width } else { pitch };
        match (height - 1).checked_mul(pitch).and_then(|start| start.checked_add(width)) {
            Some(end) if end <= len && width <= pitch => {
                Ok((pitch * size_of::<T>(), end * size_of::<T>()))
            }
            _ => Err(operation.invalid(format!(
                "{height} rows of {width} elements, {pitch} apart, do not fit the {side}'s {len}"
            ))),
        }
    };
    let (source_pitch, read) = extent("source", rows.source_pitch, source.len())?;
    let (destination_pitch, written) =
        extent("destination", rows.destination_pitch, destination.len())?;
    // Only two handles of one module's variable can get past the borrow checker.
    if from < to + written && to < from + read {
        return Err(operation.invalid("the source and the destination overlap"));
    }
    // Rows without bytes must not be visited, since there can be any number of them.
    let (width, height) = (width * size_of::<T>(), if size_of::<T>() == 0 { 0 } else { height });
    Ok(Transfer { source: from, source_pitch, destination: to, destination_pitch, width, height })
}

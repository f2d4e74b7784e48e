//! One rank's share of the wave: a slab of whole columns.
//!
//! A field has a frame of one cell around its own, which start at row 1 and column 1. The frame's
//! columns are the neighbours' edges, and where there is no neighbour the frame stays zero.

use super::model::{Model, RECEIVERS, SOURCE};
use anydevice::prelude::*;
use anydevice::{Collectives, Communicator, ExactSum, Module, Priority, Result};
use std::ops::Range;

/// The rows that one thread of `interior` takes.
const ROWS: usize = 4;

/// The kernels' struct: width, height, pitch, and the source's row and column.
type Slab = [u32; 5];

anydevice::kernel_struct! {
    /// The struct of the same name in wave.hip.
    struct Advance<'a> {
        slab: Slab,
        now: &'a Buffer<f64>,
        /// The field before `now`, which the step replaces by the one after it.
        other: &'a mut Buffer<f64>,
        courant: &'a Buffer<f64>,
        damping_x: &'a Buffer<f64>,
        damping_y: &'a Buffer<f64>,
        wavelet: &'a Buffer<f64>,
        step: &'a Buffer<u32>,
    }
}

/// Two columns of the field: first the one on the left, then the one on the right.
pub struct Halos {
    pub outgoing: Buffer<f64>,
    pub incoming: Buffer<f64>,
}

impl Halos {
    /// Enqueues their swap with the ranks on the left and on the right.
    fn exchange(&mut self, stream: &Stream, communicator: &Communicator) -> Result<()> {
        let (own, half) = (communicator.rank(), self.outgoing.len() / 2);
        let neighbours =
            [own.checked_sub(1), Some(own + 1).filter(|&right| right < communicator.size())];
        let outgoing = [self.outgoing.slice(..half)?, self.outgoing.slice(half..)?];
        let incoming: [_; 2] = self.incoming.slice_mut(..)?.split_at(half)?.into();
        let sends =
            neighbours.into_iter().zip(outgoing).filter_map(|(rank, view)| Some((rank?, view)));
        let receives =
            neighbours.into_iter().zip(incoming).filter_map(|(rank, view)| Some((rank?, view)));
        stream.exchange(communicator, sends, receives)
    }
}

pub struct Solver {
    /// With one, the graphs exchange the halos themselves.
    pub communicator: Option<Communicator>,
    module: Module,
    slab: Slab,
    courant: Buffer<f64>,
    /// The field after an even and an odd number of steps.
    fields: [Buffer<f64>; 2],
    /// For even and odd steps, the work on the edges and the work on the interior.
    graphs: Vec<[Graph; 2]>,
    pub streams: [Stream; 2],
    pub halos: Halos,
    /// Each step's value at each receiver. Those of other ranks stay zero.
    pub traces: Buffer<f64>,
    steps_taken: usize,
}

impl Solver {
    /// A solver for up to `steps` steps of at least two `columns`.
    pub fn new(
        device: &Device,
        model: Model,
        columns: Range<usize>,
        steps: usize,
        has_device_halos: bool,
        communicator: Option<Communicator>,
    ) -> Result<Self> {
        let (width, height) = (columns.len(), model.grid);
        let pitch = (width + 2).next_multiple_of(16);
        let local = |place| {
            Some(model.point(place))
                .filter(|[x, _]| columns.contains(x))
                .map(|[x, y]| [x - columns.start + 1, y + 1])
        };
        let [source_x, source_y] = local(SOURCE).unwrap_or([pitch, 0]);
        let slab = [width, height, pitch, source_y, source_x].map(|size| size as u32);

        // SAFETY: the source holds device code only.
        let module = unsafe { device.load(&anydevice::include_program!("wave")) }?;
        let edges = module.kernel::<(Advance,)>("edges")?;
        let interior = module.kernel::<(Advance,)>("interior")?;
        let listen = module.kernel::<(In<f64>, In<u64>, u32, Out<f64>, Out<u32>)>("listen")?;

        let streams = [device.stream_with_priority(Priority::High)?, device.stream()?];
        let stream = &streams[0];
        let framed = |values: &mut dyn Iterator<Item = f64>| {
            stream.upload(&[0.0].into_iter().chain(values).collect::<Vec<_>>())
        };
        let courant = framed(&mut (0..height).map(|y| model.courant(y)))?;
        let damping_x = framed(&mut columns.clone().map(|x| model.damping(x)))?;
        let damping_y = framed(&mut (0..height).map(|y| model.damping(y)))?;
        let wavelet =
            stream.upload(&(0..steps).map(|step| model.wavelet(step)).collect::<Vec<_>>())?;
        // Another rank's receiver listens to a corner of the frame.
        let receivers = stream.upload(
            &RECEIVERS.map(|place| local(place).map_or(0, |[x, y]| (y * pitch + x) as u64)),
        )?;
        let mut fields = [device.alloc((height + 2) * pitch)?, device.alloc((height + 2) * pitch)?];
        let (mut traces, mut step) = (device.alloc(steps * RECEIVERS.len())?, device.alloc(1)?);
        let halo = || {
            if has_device_halos || communicator.is_some() {
                device.alloc(2 * height)
            } else {
                device.alloc_pinned(2 * height)
            }
        };
        let mut halos = Halos { outgoing: halo()?, incoming: halo()? };

        // The cells of a column on the left and one on the right. A side with no neighbour has none.
        let sides = |left: usize, right: usize| {
            let column = move |x: usize, len: usize| {
                (1..=height).map(move |y| (0, y * pitch + x..y * pitch + x + len))
            };
            column(left, (columns.start > 0).into())
                .chain(column(right, (columns.end < model.grid).into()))
        };
        let mut graphs = Vec::new();
        for _parity in 0..2 {
            let [now, other] = &mut fields;
            let (mut frame, border) = (
                stream.table_mut([&mut *now], sides(0, width + 1))?,
                stream.table([&*other], sides(1, width))?,
            );
            let advance = |stream: &Stream, kernel, launch, other: &mut _, step: &_| {
                let fields = Advance {
                    slab,
                    now,
                    other,
                    courant: &courant,
                    damping_x: &damping_x,
                    damping_y: &damping_y,
                    wavelet: &wavelet,
                    step,
                };
                // SAFETY: the kernels stay within the frame, and `step` below the wavelet's length.
                unsafe { stream.launch(kernel, launch, (fields,)) }
            };
            let on_edges = device.record(|stream| {
                stream.scatter(&halos.incoming, 1, &mut frame)?;
                advance(stream, &edges, Launch::covering([height, 2], [64, 1]), other, &step)?;
                stream.gather(&border, &mut halos.outgoing, 1)
            })?;
            let on_interior = device.record(|stream| {
                if let Some(communicator) = &communicator {
                    halos.exchange(&stream.fork()?, communicator)?;
                }
                let launch = Launch::covering([width, height.div_ceil(ROWS)], [128, 1]);
                advance(stream, &interior, launch, other, &step)?;
                let heard = (&*other, &receivers, RECEIVERS.len() as u32, &mut traces, &mut step);
                // SAFETY: each receiver is a cell of the field, and `traces` has room for each step.
                unsafe { stream.launch(&listen, Launch::new([1], [1]), heard) }
            })?;
            graphs.push([on_edges, on_interior]);
            fields.reverse();
        }
        Ok(Self {
            communicator,
            module,
            slab,
            courant,
            fields,
            graphs,
            streams,
            halos,
            traces,
            steps_taken: 0,
        })
    }

    /// Enqueues a step. The outgoing halos are ready while the interior is still being computed.
    pub fn step(&mut self) -> Result<()> {
        assert!(
            self.steps_taken * RECEIVERS.len() < self.traces.len(),
            "more steps than were planned"
        );
        self.streams
            .iter()
            .zip(&self.graphs[self.steps_taken % 2])
            .try_for_each(|(stream, graph)| stream.replay(graph))?;
        self.steps_taken += 1;
        Ok(())
    }

    /// The bytes that a step moves: two fields read, and one written.
    pub fn bytes_per_step(&self) -> usize {
        3 * size_of::<f64>() * self.slab[0] as usize * self.slab[1] as usize
    }

    /// This slab's energy, or with a communicator that of all slabs.
    pub fn energy(&self) -> Result<ExactSum> {
        let (stream, [now, before]) =
            (&self.streams[1], [0, 1].map(|age| &self.fields[(self.steps_taken + age) % 2]));
        let kernel = self.module.kernel::<(Slab, In<f64>, In<f64>, In<f64>, Out<f64>)>("energy")?;
        let (mut shares, mut total) = (stream.alloc(now.len())?, stream.device().alloc_pinned(1)?);
        let launch = Launch::covering([self.slab[0] as usize, self.slab[1] as usize], [128, 1]);
        stream.replay(&stream.device().record(|stream| {
            // SAFETY: the kernel stays within the frame.
            unsafe {
                stream.launch(&kernel, launch, (self.slab, now, before, &self.courant, &mut shares))
            }?;
            stream.exact_sum(&shares, &mut total)?;
            self.communicator.iter().try_for_each(|all| stream.all_reduce_exact(all, &mut total))
        })?)?;
        Ok(total.read()?[0])
    }

    /// The field at points of this slab, given as column and row from 0.
    pub fn sample(&self, points: impl Iterator<Item = [usize; 2]>) -> Result<Vec<f64>> {
        let (stream, pitch) = (&self.streams[1], self.slab[2] as usize);
        let cells = points.map(|[x, y]| (y + 1) * pitch + x + 1).map(|at| (0, at..at + 1));
        let table = stream.table([&self.fields[self.steps_taken % 2]], cells)?;
        let mut values = stream.alloc(table.elements())?;
        stream.pack(&table, &mut values)?;
        stream.download(&values)
    }
}

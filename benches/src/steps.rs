//! Whole steps of many small kernels, against CUDA graphs of the same kernels.

use crate::peers::{Peers, Update};
use crate::timing::{Comparison, random, time_replay};
use anydevice::prelude::*;
use anyhow::{Result, ensure};

/// The doubles of a cell, and those at a chain's edge that its neighbours read.
const CELL: usize = 504;
const EDGE: usize = 32;

struct Case {
    name: String,
    /// The doubles of each chain.
    lens: Vec<usize>,
    depth: usize,
    is_coupled: bool,
}

fn cases() -> Vec<Case> {
    let cells = |cells: &[usize]| Vec::from_iter(cells.iter().map(|count| count * CELL));
    let shapes = [
        ("1 chain of 10 cells", cells(&[10]), 120, false),
        ("1 chain of 1,000", cells(&[1000]), 120, false),
        ("1 chain of 20,000", cells(&[20_000]), 30, false),
        ("5 small chains", cells(&[5, 10, 25, 79, 1082]), 24, true),
        ("6 large chains", cells(&[1001, 7591, 5192, 3046, 1880, 473]), 20, false),
        ("64 patches", vec![32 * 32 * 32; 64], 4, true),
        ("256 patches", vec![16 * 16 * 16; 256], 4, true),
    ];
    let mut cases = Vec::new();
    for (name, lens, depth, is_also_coupled) in shapes {
        cases.push(Case { name: name.into(), lens: lens.clone(), depth, is_coupled: false });
        let name = format!("{name}, coupled");
        cases.extend(is_also_coupled.then_some(Case { name, lens, depth, is_coupled: true }));
    }
    cases
}

impl Case {
    /// The updates in program order: chain by chain, or stage by stage if they are coupled.
    fn updates(&self) -> Vec<Update> {
        let (chains, edge) = (self.lens.len(), if self.is_coupled { EDGE } else { 0 });
        let start = |chain: usize| {
            self.lens[..chain % chains].iter().map(|len| len.next_multiple_of(32)).sum()
        };
        let update = |index: usize| {
            let (chain, stage) = match self.is_coupled {
                true => (index % chains, index / chains),
                false => (index / self.depth, index % self.depth),
            };
            let [own, left, right] = [chain, chain + chains - 1, chain + 1].map(start);
            Update { chain, stage, own, left, right, len: self.lens[chain], edge }
        };
        (0..chains * self.depth).map(update).collect()
    }
}

pub fn run(stream: &Stream) -> Result<()> {
    let (peers, device) = (Peers::load(stream)?, stream.device());
    let kernel =
        peers.module.kernel::<(In<f64>, Out<f64>, In<f64>, In<f64>, u32, u32)>("update")?;
    let mut comparisons = [
        Comparison::new("scheduled step / one CUDA graph from one stream", Some((2.3, 0.98))),
        Comparison::new("scheduled step / the best graph forked by hand", Some((1.1, 0.95))),
    ];
    for case in cases() {
        let (updates, len) = (case.updates(), case.lens.iter().map(|len| len + 32).sum());
        // Each stage reads one arena and updates the other.
        let (start, _) = random(stream, len, |value| value)?;
        let mut arenas = [device.alloc(len)?, device.alloc(len)?];
        let ours = device.schedule(|stream| {
            updates.iter().try_for_each(|&Update { stage, own, left, right, len, edge, .. }| {
                let [even, odd] = &mut arenas;
                let (x, y) = if stage % 2 == 0 { (&*even, odd) } else { (&*odd, even) };
                let [left, right] = [left, right].map(|start| x.slice(start..start + edge));
                let (x, y) = (x.slice(own..own + len)?, y.slice_mut(own..own + len)?);
                let arguments = (x, y, left?, right?, len as u32, edge as u32);
                // SAFETY: the kernel touches `len` of the first two views, and `edge` of the others.
                unsafe { stream.launch(&kernel, Launch::linear(len), arguments) }
            })
        })?;
        // Gives the time of a step, and the checksum that eight of them leave.
        let mut measure = |time: &dyn Fn(&mut [Buffer<f64>; 2]) -> anydevice::Result<f64>| {
            arenas.iter_mut().try_for_each(|arena| stream.copy(&start, arena))?;
            let (micros, mut sum) = (time(&mut arenas)?, device.alloc::<u64>(1)?);
            stream.checksum(&arenas[0], &mut sum)?;
            anyhow::Ok((micros, stream.download(&sum)?))
        };
        let (ours, checksum) = measure(&|_| time_replay(stream, &ours))?;
        let mut theirs = Vec::new();
        for branches in [1, 2, 4, 8, 16].into_iter().filter(|&n| n < 2 * case.lens.len()) {
            let (micros, found) =
                measure(&|arenas| peers.time_step(stream, arenas, &updates, branches))?;
            ensure!(found == checksum, "{} differs from CUDA's on {branches} branches", case.name);
            theirs.push(micros);
        }
        let bytes = updates.iter().map(|update| 24 * update.len).sum();
        comparisons[0].add(case.name.clone(), ours, theirs[0], bytes);
        comparisons[1].add(case.name, ours, theirs.into_iter().fold(f64::MAX, f64::min), bytes);
    }
    comparisons.iter().for_each(Comparison::print);
    Ok(())
}

//! A user's functions against the built-ins, and a solver that is made of such functions.

#[allow(dead_code, reason = "the example uses the rest")]
#[path = "../../examples/cg/solver.rs"]
mod solver;

use crate::matrix;
use crate::peers::Peers;
use crate::timing::{BothWays, Comparison, Repeat, random, time_replay};
use anydevice::prelude::*;
use anydevice::{Apply, Functions, Reduced};
use anyhow::{Result, ensure};
use solver::{BATCH, Solver};

fn against_the_builtins(stream: &Stream, peers: &Peers) -> Result<()> {
    let program = Program::new("functions.hip", include_str!("functions.hip"));
    // SAFETY: the source holds device code only, and its functions touch only their arguments.
    let module = unsafe { stream.device().load(&program.function("axpy").function("dot")) }?;
    let axpy = module.function::<(Out<f64>, In<f64>, f64)>("axpy")?;
    let dot = module.function::<(In<f64>, In<f64>, Reduced<f64>)>("dot")?;
    let compare = |name| {
        BothWays::new(&format!("a user's {name} / the built-in"), [Some((0.97, 0.95)), None])
    };
    let (mut axpys, mut dots, bench) = (compare("axpy"), compare("dot"), (stream, peers));
    for bits in [10, 16, 20, 24, 27] {
        let (len, repeat) = (1usize << bits, Repeat::new(16 << bits));
        let (case, part) = (repeat.label(format!("2^{bits}")), |set| set * len..(set + 1) * len);
        let (x, _) = random(stream, repeat.sets * len, |value| value)?;
        let (mut y, mut sums) = (stream.device().alloc(x.len())?, stream.device().alloc(64)?);
        stream.apply(&axpy, (&mut y, &x, 3.0)).and(stream.axpy(-1.0, &x, &mut y))?;
        stream.apply(&dot, (&x, &y, sums.slice_mut(..1)?)).and(stream.dot(
            &x,
            &y,
            sums.slice_mut(1..2)?,
        ))?;
        let found = stream.download(&sums)?;
        ensure!(
            found[0] == found[1] && (found[0] * 1.5 / x.len() as f64 - 1.0).abs() < 0.1,
            "{case} is wrong"
        );

        let user = repeat.time_both(bench, true, |s, set| {
            s.apply(&axpy, (y.slice_mut(part(set))?, x.slice(part(set))?, 0.5))
        })?;
        let builtin = repeat.time_both(bench, true, |s, set| {
            s.axpy(0.5, x.slice(part(set))?, y.slice_mut(part(set))?)
        })?;
        axpys.add(&case, user, builtin, 24 * len);
        let user = repeat.time_both(bench, true, |s, set| {
            s.apply(&dot, (x.slice(part(set))?, y.slice(part(set))?, sums.slice_mut(set..=set)?))
        })?;
        let builtin = repeat.time_both(bench, true, |s, set| {
            s.dot(x.slice(part(set))?, y.slice(part(set))?, sums.slice_mut(set..=set)?)
        })?;
        dots.add(&case, user, builtin, 16 * len);
    }
    [axpys, dots].iter().for_each(BothWays::print);
    Ok(())
}

fn conjugate_gradients(stream: &Stream, peers: &Peers) -> Result<()> {
    let mut comparison = Comparison::new("CG iteration / cuSPARSE and cuBLAS", Some((1.6, 1.15)));
    for side in [64, 256, 1024, 4096] {
        let matrix = matrix::Matrix::poisson(side)?;
        let solver = Solver::new(stream, &matrix, 0.0)?;
        stream.replay(&solver.restart)?;
        let ours = time_replay(stream, &solver.batch)? / BATCH as f64;
        ensure!(solver.state(stream)?.iterations == 8 * BATCH, "the iterations have stood still");
        let (peer, theirs) = peers.time_conjugate_gradients(stream, side, BATCH)?;
        let own = stream.download(solver.x.slice(20 * side + 20..=20 * side + 20)?)?[0];
        ensure!((own - theirs).abs() < 1e-6, "x is {own}, and the peer's is {theirs}");
        let bytes = 12 * matrix.values.len() + 16 * 8 * side * side;
        comparison.add(format!("{side} x {side}"), ours, peer / BATCH as f64, bytes);
    }
    comparison.print();
    Ok(())
}

pub fn run(stream: &Stream) -> Result<()> {
    let peers = Peers::load(stream)?;
    against_the_builtins(stream, &peers)?;
    conjugate_gradients(stream, &peers)
}

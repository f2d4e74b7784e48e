//! Masks, matches and reductions of a warp, and lanes that part and meet again.

use super::{MAX_ROWS, Row, assert_refused, assert_rows, ballot, group_of};
use crate::common::*;
use anydevice::Module;
use std::sync::LazyLock;

/// Built with and without `debug`, since the host inlines no helper with it.
static MODULES: LazyLock<[Module; 2]> = LazyLock::new(|| {
    let program = program("lanes.hip", include_str!("lanes.hip"));
    [try_load(&program).unwrap(), try_load(&program.debug()).unwrap()]
});

const ROUNDS: u64 = 3;

fn width() -> u64 {
    device().info().warp_size().into()
}

/// The mask of the lanes that are `wanted`.
fn lanes(wanted: impl Fn(u64) -> bool) -> u64 {
    ballot(0..width(), wanted)
}

fn run_rounds(module: &Module, name: &str) -> Result<Vec<u64>> {
    let ([stream], mut out) = (streams(), device().alloc(MAX_ROWS * 128)?);
    let kernel = module.kernel::<(Out<u64>, u32)>(name)?;
    // SAFETY: each thread writes its own element of each row.
    unsafe { stream.launch(&kernel, Launch::new([1], [128]), (&mut out, ROUNDS as u32)) }?;
    stream.download(&out)
}

#[test]
#[serial]
fn masks_select_the_lanes_of_votes_matches_and_reductions() -> Test {
    let ([stream], mut out) = (streams(), device().alloc(MAX_ROWS * 128)?);
    let kernel = MODULES[0].kernel::<(Out<u64>,)>("masks")?;
    // SAFETY: each thread writes its own element of each row.
    unsafe { stream.launch(&kernel, Launch::new([1], [128]), (&mut out,)) }?;
    let width = width();
    let warp = |own| group_of(own, width);
    let is_third = move |own: u64| (own % width).is_multiple_of(3);
    let part = |own| warp(own).filter(move |&other| is_third(other) == is_third(own));
    let in_part = |own, wanted: &dyn Fn(u64) -> bool| {
        ballot(warp(own), |t| is_third(t) == is_third(own) && wanted(t))
    };
    let mixed = |own: u64| (own * 37 % 101) as i64 - 50;
    let unsigned = |own| u64::from(mixed(own) as u32);
    let rows: &[Row<u64>] = &[
        ("warpSize by reference", &|_| width),
        ("__all_sync, 32-bit full mask", &|own| warp(own).all(|t| t < 32).into()),
        ("__any_sync, 32-bit full mask", &|own| warp(own).contains(&40).into()),
        ("__ballot_sync, 32-bit full mask", &|own| ballot(warp(own), |t| t % 5 == 0)),
        ("__shfl_xor_sync, 32-bit full mask", &|own| own ^ (width / 2)),
        ("__ballot_sync, lower 32 lanes", &|own| if own % width < 32 { 0xffff_ffff } else { 0 }),
        ("__ballot_sync, two masks", &|own| in_part(own, &|t| t % 2 == 1)),
        ("__match_any_sync", &|own| ballot(warp(own), |t| t % 7 == own % 7)),
        ("__match_any_sync, 64 bits", &|own| in_part(own, &|t| t % 2 == own % 2)),
        ("__match_any, signed zeros", &|own| ballot(warp(own), |t| t % 2 == own % 2)),
        ("__match_all_sync", &|own| in_part(own, &|_| is_third(own))),
        ("__match_all_sync, flag", &|own| is_third(own).into()),
        ("__match_all", &|own| lanes(|_| warp(own).all(|t| t / 96 == own / 96))),
        ("__reduce_add_sync, int", &|own| warp(own).map(mixed).sum::<i64>() as u64),
        ("__reduce_add_sync, wrapping", &|own| (part(own).sum::<u64>() % 256) << 24),
        ("__reduce_min_sync, int", &|own| part(own).map(mixed).min().unwrap() as u64),
        ("__reduce_min_sync, unsigned", &|own| warp(own).map(unsigned).min().unwrap()),
        ("__reduce_max_sync, int", &|own| warp(own).map(mixed).max().unwrap() as u64),
        ("__reduce_max_sync, unsigned", &|own| part(own).map(unsigned).max().unwrap()),
        ("__reduce_and_sync", &|own| part(own).fold(!0, |all, t| all & (t + 256))),
        ("__reduce_or_sync", &|own| warp(own).fold(0, |any, t| any | t)),
        ("__reduce_xor_sync", &|own| part(own).fold(0, |odd, t| odd ^ (t * t))),
        ("32-bit full mask, first 32 threads", &|own| if own < 32 { 5 } else { 0 }),
    ];
    assert_rows(&stream.download(&out)?, 128, rows);
    Ok(())
}

#[test]
#[serial]
fn a_shuffle_after_a_branch_has_the_whole_warp_wherever_its_helper_is_defined() -> Test {
    let width = width();
    let sum = (0..width).sum::<u64>();
    let first = |own| if own % width < 16 { 0xffff } else { 0 };
    let second = |own| if own % 2 == 1 { lanes(|lane| lane % 2 == 1) } else { first(own) };
    let last = |own| if own % width < 10 { 0x3ff } else { second(own) };
    let rows: &[Row<u64>] = &[
        ("sum after a branch", &|_| sum),
        ("__activemask in the branch", &first),
        ("sum in a helper that is not inlined", &|_| sum + 1),
        ("__activemask in a later helper", &second),
        ("sums in a loop", &|_| (0..ROUNDS).map(|round| sum + round * width).sum()),
        ("__activemask at the loop's end", &last),
    ];
    for module in &*MODULES {
        assert_rows(&run_rounds(module, "regroup")?, 128, rows);
    }
    Ok(())
}

#[test]
#[serial]
fn lanes_meet_again_after_branches_and_loops_as_on_amd() -> Test {
    if device().info().platform() == Platform::Nvidia {
        return Ok(());
    }
    let (width, whole, fourths) = (width(), lanes(|_| true), lanes(|lane| lane % 4 == 0));
    let second = |own| if own % width < 4 { 0xffff } else { whole & !0xf };
    let rows: &[Row<u64>] = &[
        ("one helper after a branch", &|_| whole),
        ("the same helper in the branch", &|own| if own % width < 16 { 0xffff } else { 0 }),
        ("an earlier helper after a branch", &|_| whole),
        ("a later helper in the branch", &second),
        ("sum after an uneven loop", &|_| (0..width).sum()),
        ("ballot in the loop", &|own| match own % width % ROUNDS {
            0 => second(own),
            rounds => lanes(|lane| lane % ROUNDS >= rounds),
        }),
        ("__activemask after a branch in a loop", &|_| whole),
        ("ballot in that branch", &|own| lanes(|lane| own % 2 == 0 || lane % 2 == 1)),
        ("one helper in both branches", &|own| {
            if own % 4 == 0 { fourths + 1 } else { !(whole & !fourths) }
        }),
    ];
    for module in &*MODULES {
        assert_rows(&run_rounds(module, "reconverge")?, 128, rows);
    }
    Ok(())
}

#[test]
#[serial]
fn a_warps_own_reduction_refuses_floats() {
    assert_refused("hip/hip_runtime.h", "__reduce_add_sync(~0u, 1.5f)", "__reduce_");
}

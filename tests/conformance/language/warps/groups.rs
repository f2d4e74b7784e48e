//! Cooperative groups.

use super::{MAX_ROWS, Row, assert_refused, assert_rows, ballot, group_of};
use crate::common::*;

#[test]
#[serial]
fn blocks_tiles_and_partitions_rank_exchange_and_reduce() -> Test {
    let module = try_load(&program("groups.hip", include_str!("groups.hip")))?;
    let ([stream], mut out) = (streams(), device().alloc(MAX_ROWS * 128)?);
    let kernel = module.kernel::<(Out<u64>,)>("groups")?;
    // SAFETY: each thread writes its own element of each row.
    unsafe { stream.launch(&kernel, Launch::new([1, 2, 1], [8, 4, 2]), (&mut out,)) }?;
    let (tile, warp) = (|own| group_of(own, 8), |own| group_of(own, 32));
    let third = |own: u64| warp(own).filter(move |t| t % 3 == own % 3);
    let rank = |own| third(own).filter(|&t| t < own).count();
    let rows: &[Row<u64>] = &[
        ("grid size and block_rank", &|own| 128 + 1000 * (own / 64)),
        ("block rank and size", &|own| own % 64 + 64_000),
        ("thread_index", &|own| 100 * (own % 8) + 10 * (own / 8 % 4) + own / 32 % 2),
        ("group_index and group_dim", &|own| 10 * (own / 64) + 842_000),
        ("block sync", &|own| own ^ 63),
        ("meta group of a block's tile", &|own| 20 + own / 32 % 2),
        ("meta group of a tile's tile", &|own| 400 + 10 * (own / 8 % 4) + own % 8),
        ("tile sync", &|own| own ^ 7),
        ("tile of a run-time size", &|own| own ^ 3),
        ("shfl", &|own| tile(own).start + 3),
        ("shfl_up", &|own| if own % 8 >= 2 { own - 2 } else { own }),
        ("shfl_down of a struct", &|own| if own % 8 < 5 { own + 3 } else { own }),
        ("shfl_xor", &|own| own ^ 17),
        ("any and all", &|own| u64::from(own / 8 == 5) + 2 * u64::from(own >= 48)),
        ("ballot", &|own| ballot(tile(own), |t| t % 3 == 0)),
        ("match_any", &|own| ballot(tile(own), |t| t % 3 == own % 3)),
        ("match_all", &|own| if tile(own).all(|t| t / 12 == own / 12) { 0xff } else { 0 }),
        ("reduce plus, in every other tile", &|own| own / 8 % 2 * tile(own).sum::<u64>()),
        ("reduce greater", &|own| own | 31),
        ("reduce less", &|own| own & !31),
        ("reduce bit_and and bit_or", &|own| (own & !7) + 1000 * (own | 7)),
        ("reduce bit_xor", &|own| tile(own).fold(0, |odd, t| odd ^ (t * t))),
        ("reduce with a lambda", &|own| tile(own).map(|t| t + 1).product()),
        ("inclusive_scan", &|own| (tile(own).start..=own).sum()),
        ("exclusive_scan", &|own| (warp(own).start..own).sum()),
        ("labeled_partition", &|own| (100 * third(own).count() + rank(own)) as u64),
        ("coalesced shfl", &|own| third(own).nth(2).unwrap()),
        ("coalesced ballot", &|own| ballot(third(own), |t| t % 2 == 1)),
        ("coalesced reduce", &|own| third(own).sum()),
        ("coalesced inclusive_scan", &|own| third(own).filter(|&t| t <= own).sum()),
        ("tile of a coalesced group", &|own| third(own).nth(rank(own) & !3).unwrap()),
        ("binary_partition", &|own| if own % 8 < 3 { 3 } else { 5 }),
        ("coalesced_threads and this_thread", &|_| 113),
    ];
    assert_rows(&stream.download(&out)?, 128, rows);
    Ok(())
}

#[test]
#[serial]
fn a_grid_wide_barrier_and_an_odd_tile_are_refused_with_the_cause() {
    let header = "hip/hip_cooperative_groups.h";
    assert_refused(header, "cooperative_groups::this_grid().sync()", "no grid-wide barrier");
    let tile = "using namespace cooperative_groups; tiled_partition<24>(this_thread_block())";
    assert_refused(header, tile, "power of two");
}

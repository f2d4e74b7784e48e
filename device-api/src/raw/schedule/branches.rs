//! Shares tasks among a few branches, and finds the edges that the graph then needs.
//!
//! Each branch runs its tasks in program order. Three findings on an H100 shape the policy:
//!
//! - Large kernels are slower side by side, where they share the cache. They all take one branch.
//! - Eight to sixteen branches are faster than one for each independent task.
//! - An edge between two branches is dear. So a task stays with the task that wrote its data, and
//!   tasks that are neighbours in the program share a branch.

use super::conflicts::{self, Set};
use super::footprint::Footprint;
use crate::contract::MOST_BRANCHES;

/// A task that moves more bytes than this is large.
const LARGE_BYTES: usize = 12 << 20;
/// A GPU moves about this many bytes in the time that it takes to start a kernel.
const START_BYTES: usize = 2 << 20;
/// A task stays with its data unless that fills a branch beyond this multiple of a fair share.
const TOLERANCE: f64 = 1.25;

/// Where a task goes.
#[derive(Clone, Debug, Default)]
pub(super) struct Placement {
    pub branch: usize,
    /// The tasks that it directly follows. None of them follows another.
    pub after: Vec<usize>,
}

/// For each branch, the last of some tasks on it.
type Frontier = [Option<usize>; MOST_BRANCHES];

fn latest(a: Frontier, b: Frontier) -> Frontier {
    std::array::from_fn(|branch| a[branch].max(b[branch]))
}

/// Groups the tasks by the length of the longest chain of conflicts before each, so that those of
/// one level are independent. Each comes with its lead, the task that wrote most of its data.
fn levels(sets: &[Set]) -> Vec<Vec<(usize, Option<usize>)>> {
    let (mut depths, mut levels) = (Vec::<usize>::new(), Vec::new());
    for set in sets {
        let level = set.parts.iter().map(|&part| depths[part]).max().unwrap_or(0);
        depths.push(level + usize::from(set.task.is_some()));
        levels.resize_with(levels.len().max(level + 1), Vec::new);
        levels[level].extend(set.task.map(|task| (task, set.lead)));
    }
    levels
}

/// The branch of each task, of at least two branches. The last one takes the large tasks.
fn assign(sets: &[Set], bytes: &[usize], branches: usize) -> Vec<usize> {
    let (small, cost) = (branches - 1, |task: usize| (START_BYTES + bytes[task]) as f64);
    let (mut chosen, mut has_heir) = (vec![small; bytes.len()], vec![false; bytes.len()]);
    for mut level in levels(sets) {
        level.retain(|&(task, _)| bytes[task] <= LARGE_BYTES);
        let share = level.iter().map(|&(task, _)| cost(task)).sum::<f64>() / small as f64;
        let fits = |load: f64, task, limit| load == 0.0 || load + cost(task) / 2.0 <= limit;
        let (mut loads, mut rest) = (vec![0.0; small], Vec::new());
        for (task, lead) in level {
            // Of many tasks that read one result, only the first goes on in its writer's branch.
            let stays = |&lead: &usize| {
                let load = loads.get(chosen[lead]);
                !has_heir[lead] && load.is_some_and(|&load| fits(load, task, TOLERANCE * share))
            };
            let Some(lead) = lead.filter(stays) else {
                rest.push(task);
                continue;
            };
            (has_heir[lead], chosen[task]) = (true, chosen[lead]);
            loads[chosen[task]] += cost(task);
        }
        for task in rest {
            let lightest = || (0..small).min_by(|&a, &b| loads[a].total_cmp(&loads[b]));
            let first_with_room = loads.iter().position(|&load| fits(load, task, share));
            chosen[task] = first_with_room.or_else(lightest).unwrap_or(0);
            loads[chosen[task]] += cost(task);
        }
    }
    chosen
}

/// Places tasks with these footprints on 2 to [`MOST_BRANCHES`] branches.
pub(super) fn place(footprints: &[&Footprint], branches: usize) -> Vec<Placement> {
    let sets = conflicts::find(footprints.iter().copied());
    let bytes: Vec<_> = footprints.iter().map(|footprint| footprint.bytes).collect();
    let chosen = assign(&sets, &bytes, branches);

    // `members` has the tasks of each set, and `finished` those that have ended when each task has.
    let (mut members, mut finished) = (Vec::<Frontier>::new(), Vec::<Frontier>::new());
    let (mut last, mut placements) = (Frontier::default(), Vec::new());
    for set in &sets {
        let mut needed =
            set.parts.iter().map(|&part| members[part]).fold(Frontier::default(), latest);
        let Some(task) = set.task else {
            members.push(needed);
            continue;
        };
        let (branch, mut own) = (chosen[task], Frontier::default());
        (needed[branch], last[branch], own[branch]) = (last[branch], Some(task), Some(task));
        needed.sort_unstable();
        let (mut after, mut known) = (Vec::new(), Frontier::default());
        for earlier in needed.into_iter().rev().flatten() {
            if known[chosen[earlier]] < Some(earlier) {
                known = latest(known, finished[earlier]);
                after.push(earlier);
            }
        }
        members.push(own);
        finished.push(latest(known, own));
        placements.push(Placement { branch, after });
    }
    placements
}

#[cfg(test)]
mod tests {
    use super::*;

    fn task(reads: &[(usize, usize)], writes: &[(usize, usize)]) -> Footprint {
        let mut footprint = Footprint::default();
        reads.iter().for_each(|&(address, bytes)| footprint.add(address, bytes, false));
        writes.iter().for_each(|&(address, bytes)| footprint.add(address, bytes, true));
        footprint
    }

    fn placed(tasks: &[Footprint], branches: usize) -> Vec<Placement> {
        place(&tasks.iter().collect::<Vec<_>>(), branches)
    }

    #[test]
    fn a_path_leads_to_each_task_from_every_earlier_one_that_it_conflicts_with() {
        for seed in 0..300 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let tasks: Vec<_> = (0..120)
                .map(|_| {
                    let mut ranges = |most| {
                        let count = rng.usize(..=most);
                        let one = |_| {
                            let longest = if rng.u8(..12) == 0 { 2000 } else { 20 };
                            (rng.usize(..2000), rng.usize(..longest))
                        };
                        (0..count).map(one).collect::<Vec<_>>()
                    };
                    let plain = task(&ranges(4), &ranges(1));
                    let bytes = if rng.u8(..10) == 0 { usize::MAX } else { plain.bytes };
                    Footprint { is_opaque: rng.u8(..100) == 0, bytes, ..plain }
                })
                .collect();
            let meet = |a: &[std::ops::Range<usize>], b: &[std::ops::Range<usize>]| {
                a.iter().any(|a| b.iter().any(|b| a.start < b.end && b.start < a.end))
            };
            let clobbers = |a: &Footprint, b: &Footprint| {
                let is_idle = b.reads.is_empty() && b.writes.is_empty() && !b.is_opaque;
                (a.is_opaque && !is_idle) || meet(&a.writes, &b.reads) || meet(&a.writes, &b.writes)
            };
            let mut ancestors = Vec::<u128>::new();
            for (later, placement) in
                placed(&tasks, rng.usize(2..=MOST_BRANCHES)).iter().enumerate()
            {
                let reached = placement.after.iter().fold(0, |all, &e| all | ancestors[e] | 1 << e);
                for (earlier, other) in tasks[..later].iter().enumerate() {
                    let conflicts =
                        clobbers(other, &tasks[later]) || clobbers(&tasks[later], other);
                    assert!(
                        !conflicts || reached >> earlier & 1 == 1,
                        "{seed}: {earlier}, {later}"
                    );
                }
                ancestors.push(reached);
            }
        }
    }

    #[test]
    fn coupled_patches_keep_their_branch_and_share_it_with_their_neighbours() {
        let at = |stage: usize, patch: usize| (1 + stage % 2 * 64 + patch % 64) * 1000;
        let update = |(s, p)| {
            task(
                &[(at(s, p), 1000), (at(s, p + 63), 8), (at(s, p + 1), 8)],
                &[(at(s + 1, p), 1000)],
            )
        };
        let tasks: Vec<_> = (0..4 * 64).map(|i| update((i / 64, i % 64))).collect();
        let branches = placed(&tasks, 9).into_iter().map(|placement| placement.branch);
        assert!(branches.eq((0..4 * 64).map(|i| i % 64 / 8)));
    }

    #[test]
    fn large_tasks_stay_in_program_order() {
        let tasks: Vec<_> = (1..5).map(|i| task(&[], &[(i << 30, 20 << 20)])).collect();
        let after: Vec<_> =
            placed(&tasks, 9).into_iter().map(|placement| placement.after).collect();
        assert_eq!(after, [vec![], vec![0], vec![1], vec![2]]);
    }
}

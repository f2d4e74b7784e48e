//! Items that no work uses any more.

use super::{Budget, Retired};
use crate::contract::{Block, GraphHandle, Placement};
use crate::raw::progress::{StreamOrigin, Timeline};
use std::collections::{BTreeMap, HashMap};
use std::mem;
use std::ops::RangeInclusive;

#[derive(Default)]
pub(super) struct Idle {
    /// Blocks that are ready for reuse, by placement, size and address.
    blocks: BTreeMap<(Placement, usize, usize), Block>,
    /// Timelines whose streams are ready for reuse. They count against no cap, since there are never
    /// more than were once in use at the same time.
    pub timelines: HashMap<StreamOrigin, Vec<&'static Timeline>>,
    /// Timelines whose streams have been destroyed.
    pub vacant_timelines: HashMap<StreamOrigin, Vec<&'static Timeline>>,
    /// The host functions of graphs, which have to be dropped outside any lock.
    pub closures: Vec<Box<dyn Send + Sync>>,
    graphs: Vec<GraphHandle>,
    /// Everything else, which is of no further use.
    others: Vec<Retired>,
    /// The amount in each budget.
    amounts: [usize; Budget::ALL.len()],
}

impl Idle {
    pub fn amount(&self, budget: Budget) -> usize {
        self.amounts[budget as usize]
    }

    pub fn insert(&mut self, retired: Retired) {
        if let Retired::Timeline(timeline) = retired {
            return self.timelines.entry(timeline.origin).or_default().push(timeline);
        }
        retired.amounts(|budget, amount| self.amounts[budget as usize] += amount);
        let by_size = |block: Block| ((block.placement, block.bytes, block.address), block);
        match retired {
            Retired::Block(block) => self.blocks.extend([by_size(block)]),
            Retired::Graph(graph, captured) => {
                self.graphs.push(graph);
                self.blocks.extend(captured.blocks.into_iter().map(by_size));
                self.closures.extend(captured.closures);
            }
            other => self.others.push(other),
        }
    }

    /// Takes the smallest block that has one of these sizes.
    pub fn take_block(
        &mut self,
        placement: Placement,
        sizes: RangeInclusive<usize>,
    ) -> Option<Block> {
        let fitting = (placement, *sizes.start(), 0)..=(placement, *sizes.end(), usize::MAX);
        let (&key, &block) = self.blocks.range(fitting).next()?;
        self.amounts[Budget::of(placement) as usize] -= block.bytes;
        self.blocks.remove(&key)
    }

    pub fn take_graphs(&mut self) -> Vec<GraphHandle> {
        self.amounts[Budget::Handles as usize] -= self.graphs.len();
        mem::take(&mut self.graphs)
    }

    /// Takes everything except graphs and closures.
    pub fn take_rest(&mut self) -> Vec<Retired> {
        self.amounts = Default::default();
        self.amounts[Budget::Handles as usize] = self.graphs.len();
        let blocks = mem::take(&mut self.blocks).into_values().map(Retired::Block);
        let timelines = mem::take(&mut self.timelines).into_values().flatten();
        self.others.drain(..).chain(blocks).chain(timelines.map(Retired::Timeline)).collect()
    }
}

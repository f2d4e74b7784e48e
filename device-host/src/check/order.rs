//! Which accesses of a launch are ordered before which, whatever order the threads have run in.
//!
//! A block has a clock that ticks at each barrier and fence, and an access carries its time. An
//! access is ordered before a thread's next one if it is that thread's own, or if a barrier of both
//! threads came after it.
//!
//! Atomics order more. An atomic write after a fence *releases* what was ordered before that fence,
//! and an atomic read of the same word *acquires* all that has been released there. What a thread
//! has acquired is one node of a graph, whose leaves are releases.

use crate::simt::lanes;
use std::collections::{BinaryHeap, HashMap};

/// The graph takes about 1 GiB at this size.
const MAX_NODES: usize = 1 << 23;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Access {
    /// The block's rank plus one. Beyond 2^32 blocks it wraps around.
    block: u32,
    time: u32,
    pub site: u32,
    pub thread: u16,
}

impl Access {
    /// No access. It is ordered before all others.
    pub const NONE: Self = Self { block: 0, time: 0, site: 0, thread: 0 };

    pub fn block_rank(self) -> u64 {
        u64::from(self.block - 1)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Block,
    Device,
}

/// The address of an atomic, and its block if it is in shared memory.
pub type Word = (usize, u32);

/// An index into the graph. Node 0 stands for nothing, and a node's parents come before it.
type Node = usize;

/// The times before which the accesses of a thread, of its warp and of its block precede a fence.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Fence {
    own: u32,
    warp: u32,
    block: u32,
}

#[derive(Clone, Default)]
struct Thread {
    /// For each lane, the time of the last barrier with it. It is empty until a partial warp has one.
    lanes: Vec<u32>,
    /// Its last fence, by scope.
    fences: [Fence; 2],
    acquired: Node,
    /// The release that it has acquired last, which a spinning thread sees again and again.
    last_seen: Node,
}

struct Release {
    node: Node,
    word: Word,
    thread: u16,
    time: u32,
    fences: [Fence; 2],
}

/// A walk from one node towards the older ones, which is resumed while that node is asked about.
#[derive(Default)]
struct Search {
    root: Node,
    frontier: BinaryHeap<Node>,
    /// The latest release of each word that has been reached, which implies its earlier ones.
    reached: HashMap<Word, Node>,
}

#[derive(Default)]
pub struct Order {
    warp_size: usize,
    block: u32,
    now: u32,
    /// The time of the block's last barrier, and of the last barrier of each whole warp.
    barrier: u32,
    warps: Vec<u32>,
    threads: Vec<Thread>,
    /// By scope, the time of the block's last fence, and of the last barrier that followed a fence.
    last_fence: [u32; 2],
    fenced_barrier: [u32; 2],
    /// The two parents of each node, and the word if it is a release.
    nodes: Vec<([Node; 2], Option<Word>)>,
    latest_release: HashMap<Word, Node>,
    /// By block, in the order of their times.
    releases: HashMap<u32, Vec<Release>>,
    search: Search,
}

impl Order {
    pub fn new(threads: usize, warp_size: usize) -> Self {
        let (warps, threads) =
            (vec![0; threads.div_ceil(warp_size)], vec![Thread::default(); threads]);
        Self { warp_size, warps, threads, nodes: vec![([0; 2], None)], ..Self::default() }
    }

    pub fn begin_block(&mut self, rank: u64) {
        (self.block, self.now, self.barrier) = ((rank % u64::from(u32::MAX)) as u32 + 1, 1, 0);
        (self.last_fence, self.fenced_barrier) = Default::default();
        self.warps.fill(0);
        self.threads.fill_with(Thread::default);
    }

    #[inline]
    pub fn access(&self, thread: u16, site: u32) -> Access {
        Access { block: self.block, time: self.now, site, thread }
    }

    #[inline]
    pub fn word(&self, address: usize, is_shared: bool) -> Word {
        (address, if is_shared { self.block } else { 0 })
    }

    #[inline]
    fn warp_of(&self, thread: u16) -> usize {
        usize::from(thread) >> self.warp_size.trailing_zeros()
    }

    fn tick(&mut self) -> u32 {
        self.now = self.now.saturating_add(1);
        self.now
    }

    /// How far `earlier` is from `later`, which has just happened: 3 in another block, 2 in another
    /// warp, 1 in another lane, and 0 if it is the same thread's or a barrier has ordered it.
    #[inline]
    pub fn distance(&self, earlier: Access, later: Access) -> u8 {
        let (Access { block, time, thread, .. }, warp) = (earlier, self.warp_of(later.thread));
        if block != self.block {
            return if block == 0 { 0 } else { 3 };
        }
        if thread == later.thread || time < self.barrier {
            return 0;
        }
        if self.warp_of(thread) != warp {
            return 2;
        }
        let lane =
            self.threads[usize::from(later.thread)].lanes.get(usize::from(thread) % self.warp_size);
        u8::from(time >= self.warps[warp] && lane.is_none_or(|&met| time >= met))
    }

    /// Whether `earlier` is ordered before an access to `word` that `thread` makes now.
    #[inline]
    pub fn precedes(&mut self, earlier: Access, thread: u16, word: Word) -> bool {
        self.distance(earlier, self.access(thread, 0)) == 0
            || self.has_acquired(earlier, thread, word)
    }

    fn has_acquired(&mut self, earlier: Access, thread: u16, word: Word) -> bool {
        let scope = if earlier.block == self.block { Scope::Block } else { Scope::Device };
        let warp_size = self.warp_size as u16;
        let covers = |release: &&Release| {
            let Fence { own, warp, block } = release.fences[scope as usize];
            let is_own = release.thread == earlier.thread;
            // The releasing atomic itself also comes before all that acquires it.
            earlier.time < block
                || (earlier.time < warp && release.thread / warp_size == earlier.thread / warp_size)
                || (is_own && (earlier.time < own || release.word == word))
        };
        let (root, search) = (self.threads[usize::from(thread)].acquired, &mut self.search);
        if search.root != root {
            *search = Search { root, frontier: [root].into(), ..Search::default() };
        }
        let releases = self.releases.get(&earlier.block).map_or(&[][..], Vec::as_slice);
        let later = &releases[releases.partition_point(|release| release.time < earlier.time)..];
        later.iter().filter(covers).any(|release| search.reaches(release, &self.nodes))
    }

    fn join(&mut self, a: Node, b: Node) -> Node {
        if a == 0 || b == 0 || a == b {
            return a.max(b);
        }
        self.nodes.push(([a, b], None));
        self.nodes.len() - 1
    }

    /// Gives each of these threads what any of them has acquired.
    fn pool(&mut self, ranks: impl Iterator<Item = usize> + Clone) {
        if self.nodes.len() > 1 {
            let mut known: Vec<_> = ranks.clone().map(|rank| self.threads[rank].acquired).collect();
            known.sort_unstable();
            known.dedup();
            let all = known.into_iter().fold(0, |all, node| self.join(all, node));
            ranks.for_each(|rank| self.threads[rank].acquired = all);
        }
    }

    pub fn pass_barrier(&mut self) {
        let now = self.tick();
        // Kernels often fence, pass a barrier, and leave the atomic to one thread.
        for (fenced, &fence) in self.fenced_barrier.iter_mut().zip(&self.last_fence) {
            *fenced = if fence > self.barrier { now } else { *fenced };
        }
        self.barrier = now;
        self.pool(0..self.threads.len());
    }

    pub fn pass_warp_barrier(&mut self, warp: usize, members: u64) {
        let (now, first) = (self.tick(), warp * self.warp_size);
        let whole = !0 >> (64 - self.warp_size.min(self.threads.len() - first));
        let ranks: Vec<_> = lanes(members & whole).map(|lane| first + lane).collect();
        for scope in (0..2).filter(|&scope| self.last_fence[scope] > 0) {
            if ranks.iter().any(|&rank| self.threads[rank].fences[scope].own > self.warps[warp]) {
                ranks.iter().for_each(|&rank| self.threads[rank].fences[scope].warp = now);
            }
        }
        self.pool(ranks.iter().copied());
        if members & whole == whole {
            self.warps[warp] = now;
            return;
        }
        let mut met = vec![0; self.warp_size];
        for &rank in &ranks {
            let known = &self.threads[rank].lanes;
            met.iter_mut().zip(known).for_each(|(all, &own)| *all = own.max(*all));
            met[rank - first] = now;
        }
        ranks.iter().for_each(|&rank| self.threads[rank].lanes.clone_from(&met));
    }

    pub fn fence(&mut self, thread: u16, scope: Scope) {
        let (now, whole_warp) = (self.tick(), self.warps[self.warp_of(thread)]);
        let own = &mut self.threads[usize::from(thread)];
        let warp = own.lanes.iter().copied().fold(whole_warp, u32::max);
        own.fences[..=scope as usize].fill(Fence { own: now, warp, block: self.barrier });
        self.last_fence[..=scope as usize].fill(now);
    }

    /// Whether the graph has reached its limit.
    pub fn is_full(&self) -> bool {
        self.nodes.len() > MAX_NODES
    }

    pub fn acquire(&mut self, thread: u16, word: Word) {
        let Thread { acquired, last_seen, .. } = self.threads[usize::from(thread)];
        if let Some(&release) = self.latest_release.get(&word).filter(|&&node| node != last_seen) {
            let acquired = self.join(acquired, release);
            let own = &mut self.threads[usize::from(thread)];
            (own.acquired, own.last_seen) = (acquired, release);
        }
    }

    pub fn release(&mut self, thread: u16, word: Word) {
        let Thread { mut fences, acquired, .. } = self.threads[usize::from(thread)];
        for (fence, &barrier) in fences.iter_mut().zip(&self.fenced_barrier) {
            fence.block = fence.block.max(barrier);
        }
        if fences[Scope::Block as usize] == Fence::default() {
            return;
        }
        let (node, time) = (self.nodes.len(), self.now);
        // A thread that spins repeats its release, which tells nothing new.
        if let Some(last) = self.releases.get_mut(&self.block).and_then(|all| all.last_mut())
            && (last.word, last.thread, last.fences) == (word, thread, fences)
        {
            last.time = time;
            return;
        }
        let earlier = self.latest_release.insert(word, node).unwrap_or(0);
        self.nodes.push(([acquired, earlier], Some(word)));
        self.releases.entry(self.block).or_default().push(Release {
            node,
            word,
            thread,
            time,
            fences,
        });
        self.tick();
    }
}

impl Search {
    /// Whether `release` is among the ancestors of the root.
    fn reaches(&mut self, release: &Release, nodes: &[([Node; 2], Option<Word>)]) -> bool {
        while self.reached.get(&release.word).is_none_or(|&latest| latest < release.node) {
            let Some(&node) = self.frontier.peek().filter(|&&node| node >= release.node) else {
                return false;
            };
            while self.frontier.peek() == Some(&node) {
                self.frontier.pop();
            }
            let (parents, word) = nodes[node];
            self.frontier.extend(parents.into_iter().filter(|&parent| parent != 0));
            word.map(|word| self.reached.entry(word).or_insert(node));
        }
        true
    }
}

//! The process-wide account of work that may be waiting for the host or for another rank.
//!
//! Such a *host wait* ends only when some thread acts, for example by setting a signal. Events can
//! make any stream of any device depend on it. So while one is *blocked*, meaning that it has
//! neither been passed nor had its condition met, the library starts no wait of its own accord: the
//! thread that would wait may be the one that has to act.
//!
//! The account also counts open captures. The driver's free, unregister and unload wait for the
//! whole device, so they need a [`Permit`], which is given only while no host wait is blocked. New
//! host waits and captures do not begin until it is returned.

use super::progress::{Stamp, Timeline};
use super::{Description, Health, Operation, monitor};
use crate::sync::{AtomicBool, Backoff, Mutex, MutexGuard, process_wide};
use crate::{Result, process};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

/// A caller who has waited this long behind a host wait is warned about.
pub(super) const WARN_AFTER: Duration = Duration::from_secs(2);
/// The longest time for which one call is held back because too much is unfinished.
const LONGEST_SLOWDOWN: Duration = Duration::from_secs(10);

/// How long a call that may need an idle device waits for a moment without a blocked host wait.
const PERMIT_PATIENCE: Duration = Duration::from_millis(200);

/// A number that the host raises to let a stream go on.
pub(crate) trait Word: Send + Sync {
    fn load(&self) -> u32;
}

/// What a host wait waits for.
#[derive(Clone)]
pub(crate) enum Condition {
    /// The word has at least this value.
    AtLeast(Arc<dyn Word>, u32),
    /// The other ranks of this communicator. The wait counts as blocked until the stream has passed it.
    Ranks(Arc<Health>),
    /// Something that we cannot look at, such as the caller's memory. It counts likewise.
    Unknown,
}

impl Condition {
    /// Equal for conditions on the same word.
    pub fn key(&self) -> usize {
        match self {
            Self::AtLeast(word, _) => Arc::as_ptr(word).cast::<()>() as usize,
            Self::Ranks(health) => Arc::as_ptr(health) as usize,
            Self::Unknown => 0,
        }
    }

    /// The health of the communicator that it waits for, if it does.
    pub fn health(&self) -> Option<&Health> {
        if let Self::Ranks(health) = self { Some(health) } else { None }
    }

    /// Makes this the stricter of two conditions with the same key.
    pub fn merge(&mut self, other: &Self) {
        if let (Self::AtLeast(_, value), Self::AtLeast(_, other)) = (self, other) {
            *value = (*value).max(*other);
        }
    }

    fn is_met(&self) -> bool {
        matches!(self, Self::AtLeast(word, value) if word.load() >= *value)
    }
}

/// All waits of one stream for one word: the last of them, and the strictest condition.
#[derive(Clone)]
struct HostWait {
    stamp: Stamp,
    condition: Condition,
}

impl HostWait {
    fn is_blocked(&self, operation: Operation) -> bool {
        // A device that cannot be asked has faulted, and runs nothing any more.
        !self.stamp.is_finished()
            && !self.condition.is_met()
            && !self.stamp.poll(operation).unwrap_or(true)
    }
}

struct Account {
    /// By the timeline's id and the condition's key.
    waits: BTreeMap<(usize, usize), HostWait>,
    /// The host waits that are being enqueued right now. They count as blocked.
    announced: usize,
    /// How many host waits have ever been announced.
    generation: u64,
    /// The generation at which a caller has last waited for a permit in vain.
    stalled_generation: u64,
    captures: usize,
    permits: usize,
    has_monitor: bool,
}

process_wide! {
    static ACCOUNT: Mutex<Account> = Mutex::new(Account {
        waits: BTreeMap::new(),
        announced: 0,
        generation: 0,
        stalled_generation: 0,
        captures: 0,
        permits: 0,
        has_monitor: false,
    });
}

process_wide! {
    /// Whether the account has any host wait, so that a launch can tell without the lock.
    static ANY_ENTERED: AtomicBool = AtomicBool::new(false);
}

/// Whether any host wait is in the account, blocked or not.
#[inline]
pub(crate) fn are_any_entered() -> bool {
    ANY_ENTERED.load(SeqCst)
}

fn lock_without_permits() -> MutexGuard<'static, Account> {
    let mut backoff = Backoff::default();
    loop {
        let account = ACCOUNT.lock();
        if account.permits == 0 {
            return account;
        }
        drop(account);
        backoff.pause();
    }
}

/// A host wait that is about to be enqueued.
pub(super) struct Announced(());

/// Announces a host wait. This comes before the enqueue, so that no permit is given in between.
#[cold]
pub(super) fn announce() -> Announced {
    let mut account = lock_without_permits();
    account.announced += 1;
    account.generation += 1;
    ANY_ENTERED.store(true, SeqCst);
    let needs_monitor = !std::mem::replace(&mut account.has_monitor, true);
    drop(account);
    if needs_monitor && !monitor::start() {
        ACCOUNT.lock().has_monitor = false;
    }
    Announced(())
}

impl Announced {
    /// Enters the wait, which has been enqueued as `stamp`.
    pub fn enter(self, stamp: Stamp, conditions: &[Condition]) {
        let mut account = ACCOUNT.lock();
        for condition in conditions {
            let new = || HostWait { stamp, condition: condition.clone() };
            let wait =
                account.waits.entry((stamp.timeline.id, condition.key())).or_insert_with(new);
            // The caller holds the same word, so this never drops the last reference to one.
            if wait.stamp.is_finished() {
                *wait = new();
            }
            wait.stamp = wait.stamp.max(stamp);
            wait.condition.merge(condition);
        }
    }
}

impl Drop for Announced {
    fn drop(&mut self) {
        ACCOUNT.lock().announced -= 1;
    }
}

/// Removes the host waits that their streams have passed.
pub(super) fn remove_passed(operation: Operation) {
    let mut stamps = ACCOUNT.lock().waits.values().map(|wait| wait.stamp).collect();
    Stamp::keep_last_unfinished(&mut stamps);
    // A device that cannot be asked has faulted, and its waits are over too.
    stamps.retain(|stamp| stamp.poll(operation).is_err());
    let is_over = |wait: &HostWait| {
        wait.stamp.is_finished() || stamps.iter().any(|failed| failed.is_on(wait.stamp.timeline))
    };
    let mut account = ACCOUNT.lock();
    let over: Vec<_> = account.waits.iter().filter(|(_, w)| is_over(w)).map(|(k, _)| *k).collect();
    let over: Vec<_> = over.iter().map(|key| account.waits.remove(key)).collect();
    ANY_ENTERED.store(account.announced > 0 || !account.waits.is_empty(), SeqCst);
    // Dropping the last reference to a word frees its memory, which takes other locks.
    drop(account);
    drop(over);
}

/// Tells the monitor whether it may end, which it must then do.
pub(super) fn dismiss_monitor() -> bool {
    let mut account = ACCOUNT.lock();
    account.has_monitor = account.announced > 0 || !account.waits.is_empty();
    !account.has_monitor
}

/// Whether any host wait that has been enqueued is blocked.
fn is_any_entered_blocked(operation: Operation) -> bool {
    is_any_blocked_among(operation, |_| true)
}

/// The same for the waits whose conditions `count`.
fn is_any_blocked_among(operation: Operation, counts: fn(&Condition) -> bool) -> bool {
    let mut before = (usize::MAX, usize::MAX);
    loop {
        let account = ACCOUNT.lock();
        let next =
            account.waits.range(..before).next_back().map(|(key, wait)| (*key, wait.clone()));
        drop(account);
        match next {
            None => return false,
            Some((_, wait)) if counts(&wait.condition) && wait.is_blocked(operation) => {
                return true;
            }
            Some((key, _)) => before = key,
        }
    }
}

/// Whether any host wait is blocked, or is being enqueued.
pub(super) fn is_any_blocked(operation: Operation) -> bool {
    are_any_entered() && ({ ACCOUNT.lock().announced } > 0 || is_any_entered_blocked(operation))
}

/// Holds back a caller who runs too far ahead of the device, until `has_caught_up`.
///
/// The device may be waiting for this very caller through the vendor's API, where we cannot see it.
/// So the caller goes on after a while in any case. A collective is no reason to go on at once, since
/// a loop with one in each step would then never be held back.
pub(super) fn slow_down(
    operation: Operation,
    mut has_caught_up: impl FnMut() -> Result<bool>,
) -> Result<()> {
    let needs_host = || {
        let is_of_host = |condition: &Condition| condition.health().is_none();
        are_any_entered()
            && ({ ACCOUNT.lock().announced } > 0 || is_any_blocked_among(operation, is_of_host))
    };
    let mut backoff = Backoff::default();
    while !has_caught_up()? && !needs_host() && backoff.pause() <= LONGEST_SLOWDOWN {}
    Ok(())
}

/// Polls until `is_done`, but gives up as soon as a host wait is blocked.
pub(super) fn wait_unless_blocked(
    operation: Operation,
    mut is_done: impl FnMut() -> Result<bool>,
) -> Result<()> {
    let mut backoff = Backoff::default();
    while !is_done()? && !is_any_blocked(operation) {
        backoff.pause();
    }
    Ok(())
}

/// Polls until the queue of `timeline` `has_room`, and returns true. It returns false as soon as no
/// host wait is blocked, since the driver's own wait for room is then sure to end.
pub(super) fn wait_while_blocked(
    operation: Operation,
    timeline: &Timeline,
    mut has_room: impl FnMut() -> Result<bool>,
) -> Result<bool> {
    let mut waiter = Waiter::default();
    while !has_room()? {
        if !is_any_entered_blocked(operation) {
            return Ok(false);
        }
        waiter.pause(FullStream(timeline));
    }
    Ok(true)
}

/// The warning about a caller who waits for room on a stream.
pub(super) struct FullStream<'a>(pub &'a Timeline);

impl fmt::Display for FullStream<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "stream {} of {:?} is full while it waits for a signal or another rank, so the \
             thread that enqueues on it is waiting; another thread has to set the signal",
            self.0.id, self.0.device
        )
    }
}

/// Paces a wait for a host wait, and warns once if it takes long.
#[derive(Default)]
struct Waiter {
    backoff: Backoff,
    has_warned: bool,
}

impl Waiter {
    fn pause(&mut self, warning: impl fmt::Display) {
        if self.backoff.pause() > WARN_AFTER && !std::mem::replace(&mut self.has_warned, true) {
            log::warn!("{warning}");
        }
    }
}

/// The right to make driver calls that wait for the whole device.
pub(super) struct Permit {
    /// While a capture is open, only graphs may be destroyed.
    pub is_capture_open: bool,
}

impl Permit {
    /// Takes a permit, unless a host wait is blocked.
    pub fn try_take(operation: Operation) -> Option<Self> {
        let generation = {
            let account = ACCOUNT.lock();
            (account.announced == 0).then_some(account.generation)?
        };
        if is_any_entered_blocked(operation) {
            return None;
        }
        let mut account = ACCOUNT.lock();
        (account.generation == generation).then(|| {
            account.permits += 1;
            Self { is_capture_open: account.captures > 0 }
        })
    }

    /// Waits a little for a permit, for a driver call that may wait for the device and block other
    /// threads meanwhile. One of those may be just about to set a signal.
    ///
    /// The caller goes on without a permit if there is none, since it may itself be the thread that
    /// has to set the signal. The same host waits do not hold it up a second time.
    pub fn wait_briefly(operation: Operation) -> Option<Self> {
        let mut backoff = Backoff::default();
        loop {
            if let Some(permit) = Self::try_take(operation) {
                return Some(permit);
            }
            let (waited, mut account) = (backoff.pause(), ACCOUNT.lock());
            if waited > PERMIT_PATIENCE || account.stalled_generation == account.generation {
                account.stalled_generation = account.generation;
                return None;
            }
        }
    }

    /// Waits until the host waits that are on this GPU now are no longer blocked, for a driver call
    /// that would wait for them anyway and would block other threads meanwhile. Later host waits are
    /// waited for only briefly, since there may never be a moment without one.
    pub fn wait_for_load(operation: Operation) -> Option<Self> {
        let gpu = |device: &Description| (device.target.platform(), device.index);
        let is_here = |wait: &&HostWait| {
            gpu(wait.stamp.timeline.device.description()) == gpu(operation.description())
        };
        let earlier: Vec<_> = ACCOUNT.lock().waits.values().filter(is_here).cloned().collect();
        let mut waiter = Waiter::default();
        for wait in earlier {
            while wait.is_blocked(operation) {
                waiter.pause(format_args!(
                    "{:?} loads code only when it is idle, and one of its streams waits for a \
                     signal or another rank; another thread has to set the signal",
                    operation.device
                ));
            }
        }
        Self::wait_briefly(operation)
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        ACCOUNT.lock().permits -= 1;
    }
}

/// Counts a capture as open while it lives.
pub(crate) struct OpenCapture(());

impl OpenCapture {
    pub fn begin() -> Self {
        lock_without_permits().captures += 1;
        Self(())
    }

    pub(super) fn is_any() -> bool {
        ACCOUNT.lock().captures > 0
    }
}

impl Drop for OpenCapture {
    fn drop(&mut self) {
        if !process::is_forked() {
            ACCOUNT.lock().captures -= 1;
        }
    }
}

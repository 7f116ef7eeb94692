//! Tables of shared atomics that are read or cleared with no sync between that and their updates.
//!
//! That is no race, as every access is atomic, but it is nearly always a missing sync. The same accesses
//! are right in a lock, a spin or a CAS loop. So a load is a *poll*, and is left alone, if its line ever:
//!
//! - is in `wait_until`, or reads one cell twice running;
//! - is followed by an exchange or an update of the same cell, or by an acquire fence.
//!
//! A line may show that only later, so the warnings wait until the OS thread has run all its blocks.

use super::event::{Event, Kind, SiteNumber, TABLE_LOAD};
use hashbrown::HashMap;
use warpwise_gpu::__private::runtime::AtomicOperation;

#[derive(Clone, Copy, Default)]
struct ThreadState {
    is_waiting: bool,
    /// The site and the address of its last relaxed load, if that was its last atomic in shared memory.
    last_load: Option<(SiteNumber, usize)>,
}

#[derive(Clone, Copy, Default)]
struct Line {
    is_poll: bool,
    first_address: Option<usize>,
    reads_several_cells: bool,
}

#[derive(Default)]
pub struct Tables {
    threads: Vec<ThreadState>,
    lines: Vec<Line>,
    /// An earlier event and a later one that it does not happen before, by their sites.
    suspects: HashMap<[SiteNumber; 2], [Event; 2]>,
}

#[inline(always)]
fn grown<T: Clone + Default>(items: &mut Vec<T>, index: u32) -> &mut T {
    if items.len() <= index as usize {
        items.resize(index as usize + 1, T::default());
    }
    &mut items.as_mut_slice()[index as usize]
}

impl Tables {
    pub fn start_block(&mut self) {
        self.threads.fill(ThreadState::default());
    }

    pub fn set_waiting(&mut self, thread: u32, is_waiting: bool) {
        grown(&mut self.threads, thread).is_waiting = is_waiting;
    }

    pub fn note_poll(&mut self, site: SiteNumber) {
        grown(&mut self.lines, site).is_poll = true;
    }

    pub fn acquire_fence(&mut self, thread: u32) {
        if let Some((site, _)) = grown(&mut self.threads, thread).last_load {
            self.note_poll(site);
        }
    }

    /// The kind of an atomic operation. One that `orders` memory is part of a protocol, not of a table.
    #[inline(always)]
    pub fn kind(
        &mut self,
        (thread, site, address): (u32, SiteNumber, usize),
        operation: AtomicOperation,
        orders: bool,
    ) -> Kind {
        let state = grown(&mut self.threads, thread);
        let (last_load, is_protocol) = (state.last_load, orders || state.is_waiting);
        state.last_load = None;
        if matches!(operation, AtomicOperation::Load) {
            let line = grown(&mut self.lines, site);
            if is_protocol || line.is_poll {
                return Kind::Load;
            }
            state.last_load = Some((site, address));
            line.reads_several_cells |= *line.first_address.get_or_insert(address) != address;
            return Kind::TableLoad;
        }
        if let Some((site, loaded)) = last_load
            && loaded == address
            && !matches!(operation, AtomicOperation::Store)
        {
            self.note_poll(site);
        }
        match operation {
            _ if is_protocol => Kind::Store,
            AtomicOperation::Store => Kind::TableStore,
            AtomicOperation::Exchange => Kind::Store,
            _ => Kind::TableUpdate,
        }
    }

    pub fn is_suspected(&self, [earlier, later]: [Event; 2]) -> bool {
        self.suspects.contains_key(&[earlier.site(), later.site()])
    }

    pub fn suspect(&mut self, pair: [Event; 2]) {
        self.suspects.insert(pair.map(Event::site), pair);
    }

    /// The pairs to warn of. One cell that is loaded after all its updates may be a spin that never had
    /// to wait.
    pub fn warnings(&self) -> impl Iterator<Item = [Event; 2]> {
        let load = |event: &Event| event.is(TABLE_LOAD).then(|| self.lines[event.site() as usize]);
        self.suspects.values().copied().filter(move |[earlier, later]| {
            load(earlier).is_none_or(|line| !line.is_poll)
                && load(later).is_none_or(|line| !line.is_poll && line.reads_several_cells)
        })
    }
}

//! What the checkers of one launch share.

use super::clock::Orders;
use super::event::{Event, SiteNumber, Time};
use super::global::GlobalShadow;
use crate::device::cpu::options::CpuOptions;
use crate::device::{CellArray, Code, Geometry, lock};
use hashbrown::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use warpwise_gpu::__private::runtime::{Site, Watched};

pub struct Races<'a> {
    pub(super) kernel: &'static str,
    pub(super) arrays: &'a [CellArray],
    /// Whether every race is an error. Only then must the histories of global cells be complete.
    pub(super) is_strict: bool,
    pub watched: Watched,
    pub(super) shadow: GlobalShadow,
    pub(super) orders: Orders,
    sites: Mutex<(Vec<Site>, HashMap<Site, SiteNumber>)>,
    grid_synced: AtomicU32,
}

impl<'a> Races<'a> {
    /// `None` if the options ask for no checks.
    pub fn new(
        code: &Code,
        geometry: Geometry,
        arrays: &'a [CellArray],
        options: CpuOptions,
    ) -> Option<Self> {
        let is_strict = options.check_global_races;
        options.has_checks().then(|| Self {
            kernel: code.name,
            arrays,
            is_strict,
            watched: Watched {
                shared: true,
                // Our own tests run the built-ins strictly, so an application need not pay to be warned.
                global: is_strict || !code.is_built_in,
                // A wait bears only on the warning about shared atomics.
                waits: geometry.shared > 0,
            },
            shadow: GlobalShadow::default(),
            orders: Orders::default(),
            sites: Mutex::default(),
            grid_synced: AtomicU32::new(0),
        })
    }

    /// The last block to reach a grid sync calls this, while the others wait. Its tick is no block's.
    pub fn sync_grid(&self) {
        self.grid_synced.store(lock(&self.orders.graph).reserve_ticks(u32::MAX, 1).start, Relaxed);
    }

    pub(super) fn grid_synced(&self) -> Time {
        self.grid_synced.load(Relaxed)
    }

    /// Sites past the most that an event can tell apart share the last number.
    pub(super) fn number_of(&self, site: Site) -> SiteNumber {
        let (sites, numbers) = &mut *lock(&self.sites);
        *numbers.entry(site).or_insert_with(|| {
            if sites.len() < Event::MOST_SITES {
                sites.push(site);
            }
            sites.len() as SiteNumber - 1
        })
    }

    pub(super) fn site_of(&self, event: Event) -> Site {
        lock(&self.sites).0[event.site() as usize]
    }
}

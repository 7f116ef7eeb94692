//! The words for what the checker finds.

use super::event::{Event, Kind, PLAIN, WRITES};
use super::races::Races;
use crate::device::lock;
use std::collections::BTreeSet;
use std::io::Write;
use std::sync::Mutex;
use warpwise_gpu::__private::runtime::{Site, Target};

/// A mistake at `site`, which fails the launch or is only a warning.
pub struct Finding {
    pub site: Site,
    pub message: String,
    pub is_error: bool,
    other_site: Site,
}

impl Finding {
    pub(super) fn unwritten(site: Site) -> Self {
        let message = "this reads shared memory that nothing has written".into();
        Self { site, message, is_error: true, other_site: site }
    }

    /// Writes it to standard error, unless the process has had a warning for the same two lines.
    pub fn warn(&self, kernel: &str) {
        static WARNED: Mutex<BTreeSet<[(&str, u32); 2]>> = Mutex::new(BTreeSet::new());
        let mut lines = [self.site, self.other_site].map(|site| (site.file(), site.line()));
        lines.sort_unstable();
        if lock(&WARNED).insert(lines) {
            warn(kernel, &self.message);
        }
    }
}

/// Says, once for each kernel, that the checker has passed one of its limits.
pub fn warn_incomplete(kernel: &'static str) {
    static WARNED: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    if lock(&WARNED).insert(kernel) {
        warn(
            kernel,
            "too many orders between its accesses to follow, so races may have been missed",
        );
    }
}

/// A test harness would hide `eprintln!` in a test that passes.
fn warn(kernel: &str, message: &str) {
    _ = std::io::stderr()
        .write_all(format!("warning: kernel `{kernel}` has {message}\n").as_bytes());
}

/// What an event does, and what it did.
fn verbs(event: Event) -> [&'static str; 2] {
    match (event.is(PLAIN), event.is(WRITES)) {
        (true, true) => ["writes", "wrote"],
        (true, false) => ["reads", "read"],
        (false, true) => ["atomically writes", "atomically wrote"],
        (false, false) => ["atomically reads", "atomically read"],
    }
}

impl Races<'_> {
    pub(super) fn race(&self, target: &Target, pair: [Event; 2], is_error: bool) -> Finding {
        let [earlier, later] = pair;
        let [there, site] = pair.map(|event| self.site_of(event));
        let [other, thread] = pair.map(|event| match target.is_shared {
            true => format!("thread {}", event.thread()),
            false => {
                let block = lock(&self.orders.graph).block_of(event.time());
                format!("thread {} of block {block}", event.thread())
            }
        });
        let (memory, cell) = match target.is_shared {
            true => ("shared", "the cell that".into()),
            false => ("global", format!("{}, which", self.cell_name(target.address))),
        };
        let (does, did) = (verbs(later)[0], verbs(earlier)[1]);
        let mut message = format!(
            "a race on {memory} memory: {thread} {does} at {site} {cell} {other} {did} at {there}, \
             with no sync between"
        );
        if !earlier.is(PLAIN) && !later.is(PLAIN) {
            message += ": block scope is too narrow for two blocks";
        }
        if !is_error {
            message += " (`CpuOptions::check_global_races` makes this an error)";
        }
        Finding { site, message, is_error, other_site: there }
    }

    fn cell_name(&self, address: usize) -> String {
        let name = self.arrays.iter().find_map(|array| array.name_of(address));
        name.map_or_else(|| "a cell of no parameter".into(), |name| format!("the cell `{name}`"))
    }

    pub(super) fn unsynced_table(&self, mut pair: [Event; 2]) -> Finding {
        pair.sort_by_key(|event| event.is(Kind::TableUpdate.bit()));
        let ([access, update], [site, there]) = (pair, pair.map(|event| self.site_of(event)));
        let does = if access.is(WRITES) { "stores" } else { "loads" };
        let message = format!(
            "a `SharedAtomic` that may lack a sync: thread {} {does} at {site} the cell that thread {} \
             updates at {there}, and either may come first",
            access.thread(),
            update.thread()
        );
        Finding { site, message, is_error: false, other_site: there }
    }
}

//! Finding races on shared memory, and reads of it before any write.
//!
//! Each access gets a logical time. An earlier access happens before a later one if one thread made
//! both, or if one of these came between them:
//!
//! - a block sync;
//! - a warp sync, if both threads are in that warp;
//! - a release by any thread, and then an acquire in the later thread's warp.
//!
//! The last rule ignores which atomic was used, so it may miss a race but never invents one.

use warpwise_gpu::__private::runtime::{Access, Site};

#[derive(Default)]
pub struct Races {
    now: u64,
    block_started: u64,
    block_synced: u64,
    released: u64,
    warps: [WarpTimes; 32],
    /// For each byte offset where a cell starts, its index in `cells` plus one.
    index: Vec<u32>,
    cells: Vec<History>,
}

#[derive(Clone, Copy, Default)]
struct WarpTimes {
    /// The warp's last sync.
    synced: u64,
    /// The last release that the warp has acquired.
    acquired: u64,
}

#[derive(Clone, Copy, Default)]
struct History {
    write: Option<Event>,
    /// The last read, the last by a different thread, and the last by a different warp.
    reads: [Option<Event>; 3],
}

#[derive(Clone, Copy)]
struct Event {
    time: u64,
    thread: u32,
    site: Site,
}

impl Races {
    fn tick(&mut self) -> u64 {
        self.now += 1;
        self.now
    }

    pub fn start_block(&mut self) {
        self.block_started = self.tick();
        self.sync_block();
    }

    pub fn sync_block(&mut self) {
        self.block_synced = self.tick();
    }

    pub fn sync_warp(&mut self, thread: u32) {
        self.warps[thread as usize / 32].synced = self.tick();
    }

    pub fn order(&mut self, thread: u32, acquires: bool, releases: bool) {
        if acquires {
            self.warps[thread as usize / 32].acquired = self.released;
        }
        if releases {
            self.released = self.tick();
        }
    }

    /// Notes an access, or says what is wrong with it.
    pub fn access(
        &mut self,
        thread: u32,
        offset: usize,
        access: Access,
        site: Site,
    ) -> Result<(), String> {
        let event = Event { time: self.tick(), thread, site };
        if self.index.len() <= offset {
            self.index.resize(offset + 1, 0);
        }
        if self.index[offset] == 0 {
            self.cells.push(History::default());
            self.index[offset] = self.cells.len() as u32;
        }
        let cell = &mut self.cells[self.index[offset] as usize - 1];

        let writes = matches!(access, Access::Write | Access::AtomicWrite);
        if !writes && cell.write.is_none_or(|write| write.time < self.block_started) {
            return Err("this reads shared memory that nothing has written".into());
        }
        let WarpTimes { synced: warp_synced, acquired } = self.warps[thread as usize / 32];
        let check = |earlier: Option<Event>, did: &str| match earlier {
            Some(Event { time, thread: other, site: there })
                if other != thread
                    && time > self.block_synced.max(acquired)
                    && (other / 32 != thread / 32 || time > warp_synced) =>
            {
                let does = if writes { "writes" } else { "reads" };
                Err(format!(
                    "a race on shared memory: thread {thread} {does} at {site} the cell that \
                     thread {other} {did} at {there}, with no sync between"
                ))
            }
            _ => Ok(()),
        };
        match access {
            Access::AtomicRead => {}
            Access::AtomicWrite => cell.write = Some(event),
            Access::Write => {
                check(cell.write, "wrote")?;
                cell.reads.into_iter().try_for_each(|read| check(read, "read"))?;
                *cell = History { write: Some(event), reads: [None; 3] };
            }
            Access::Read => {
                check(cell.write, "wrote")?;
                match cell.reads[0].replace(event) {
                    Some(last) if last.thread / 32 != thread / 32 => cell.reads[2] = Some(last),
                    Some(last) if last.thread != thread => cell.reads[1] = Some(last),
                    _ => {}
                }
            }
        }
        Ok(())
    }
}

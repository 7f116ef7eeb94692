//! A stand-in for the CUDA driver. The linker prefers its functions to those of `libcuda`.
//!
//! Device memory is host memory, full of garbage when new. Work stays queued on its stream until something
//! waits for it, which is as late as the real driver may run it. No kernel computes anything, but those
//! named in [`FAILING`] report a fault.

mod calls;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::{Barrier, LazyLock, Mutex, MutexGuard};
use warpwise::gpu::__private::{Record, Report};

pub use calls::{CURRENT, context_of};

pub const FAILING: [&str; 2] = ["look_up", "is_positive_at"];
pub const GARBAGE: u8 = 0xaa;

#[derive(Clone, Copy)]
pub struct Card {
    pub sm: i32,
    pub shared_kib: i32,
    pub memory: usize,
    pub has_pools: bool,
    /// What asking for its context returns.
    pub context_code: i32,
}

impl Card {
    pub const H100: Self =
        Self { sm: 90, shared_kib: 227, memory: 64 << 20, has_pools: true, context_code: 0 };
    pub const RTX_2070: Self = Self { sm: 75, shared_kib: 64, ..Self::H100 };
}

#[derive(Clone)]
enum Work {
    Fill {
        address: usize,
        byte: u8,
        bytes: usize,
    },
    Copy {
        to: usize,
        from: usize,
        bytes: usize,
    },
    Free(usize),
    Launch {
        failure: Option<Report>,
    },
    /// Waits for an event.
    Follow(usize),
    Wait,
}

#[derive(Default)]
struct Stream {
    context: usize,
    queue: VecDeque<Work>,
    /// How many pieces of work have run.
    done: usize,
}

struct Allocation {
    card: usize,
    bytes: usize,
    /// Whether it is freed, and kept by its pool.
    is_idle: bool,
}

#[derive(Default)]
pub struct Driver {
    pub cards: Vec<Card>,
    /// As `cuDriverGetVersion` gives it. 0 stands for 13.0.
    pub version: i32,
    /// The next call of each of these functions returns this code.
    pub errors: HashMap<&'static str, i32>,
    /// The name of each call, in order.
    pub calls: Vec<&'static str>,
    /// The PTX of each module that has been loaded. It is empty for a cubin.
    pub modules: Vec<String>,
    /// The module and the symbol of each function.
    functions: Vec<(usize, String)>,
    /// The symbol and the dynamic shared memory of each launch.
    pub launches: Vec<(String, usize)>,
    /// The block size of the last launch.
    pub threads: u32,
    /// Each launch overwrites these with its first parameters.
    pub parameters: Vec<Vec<u8>>,
    /// The bytes of host memory that have been pinned.
    pub pinned: usize,
    /// The next call of this function meets [`PAUSE`] twice before it starts.
    pub pause_in: Option<&'static str>,
    streams: Vec<Stream>,
    /// The stream of each event, and the pieces of work before it there.
    events: Vec<(usize, usize)>,
    graphs: Vec<Vec<Work>>,
    allocations: BTreeMap<usize, Allocation>,
}

pub fn driver() -> MutexGuard<'static, Driver> {
    static DRIVER: LazyLock<Mutex<Driver>> = LazyLock::new(Mutex::default);
    DRIVER.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

pub static PAUSE: Barrier = Barrier::new(2);

fn pause(function: &str) {
    if driver().pause_in.take_if(|name| *name == function).is_some() {
        PAUSE.wait();
        PAUSE.wait();
    }
}

impl Driver {
    pub fn count(&self, function: &str) -> usize {
        self.calls.iter().filter(|name| **name == function).count()
    }

    pub fn is_idle(&self) -> bool {
        self.streams.iter().all(|stream| stream.queue.is_empty())
    }

    pub fn has_queued_launch(&self) -> bool {
        let mut queued = self.streams.iter().flat_map(|stream| &stream.queue);
        queued.any(|work| matches!(work, Work::Launch { .. }))
    }

    /// The bytes that are allocated on a card, or kept by its pools.
    pub fn held(&self, card: usize) -> usize {
        self.allocations.values().filter(|it| it.card == card).map(|it| it.bytes).sum()
    }

    /// The memory is never given back to the host, so a use after its free stays harmless here.
    fn allocate(&mut self, card: usize, bytes: usize) -> Option<usize> {
        if self.held(card) + bytes > self.cards[card].memory {
            return None;
        }
        let memory = vec![u128::from_ne_bytes([GARBAGE; 16]); bytes.div_ceil(16)].leak();
        let address = memory.as_mut_ptr().expose_provenance();
        self.allocations.insert(address, Allocation { card, bytes, is_idle: false });
        Some(address)
    }

    fn run_stream(&mut self, stream: usize) {
        self.run(stream, usize::MAX);
    }

    fn run_until(&mut self, event: usize) {
        let (stream, end) = self.events[event - 1];
        self.run(stream, end);
    }

    /// Runs a stream's work until `end` pieces of it are done.
    fn run(&mut self, stream: usize, end: usize) {
        let pointer = std::ptr::with_exposed_provenance_mut::<u8>;
        while self.streams[stream - 1].done < end
            && let Some(work) = self.streams[stream - 1].queue.pop_front()
        {
            self.streams[stream - 1].done += 1;
            // SAFETY: the callers promised the driver that these addresses are valid until now.
            unsafe {
                match work {
                    Work::Fill { address, byte, bytes } => {
                        pointer(address).write_bytes(byte, bytes)
                    }
                    Work::Copy { to, from, bytes } => pointer(to).copy_from(pointer(from), bytes),
                    Work::Free(address) => {
                        let allocation =
                            self.allocations.get_mut(&address).expect("it is allocated");
                        assert!(!std::mem::replace(&mut allocation.is_idle, true), "a double free");
                    }
                    Work::Launch { failure: Some(Report { record }) } => {
                        let record = &mut *pointer(record as usize).cast::<Record>();
                        if record.state & Record::FAILED != 0 {
                            continue;
                        }
                        let alarm = &mut *pointer(record.alarm as usize).cast::<u32>();
                        *alarm += 1;
                        record.order = *alarm;
                        (record.state, record.line, record.message_len) = (Record::FAILED, 7, 4);
                        record.message[..4].copy_from_slice(b"oops");
                    }
                    Work::Follow(event) => self.run_until(event),
                    Work::Launch { failure: None } | Work::Wait => {}
                }
            }
        }
    }

    /// The bytes of a function's `.shared` variables.
    fn static_shared(&self, function: usize) -> usize {
        let lines = self.modules[self.functions[function].0].lines().map(str::trim);
        let size = |line: &str| line.split(['[', ']']).nth(1)?.parse::<usize>().ok();
        lines.filter(|line| line.starts_with(".shared")).filter_map(size).sum()
    }
}

//! How much work one OS thread may spend on orders. Deciding every order exactly can take quadratic time.

/// An OS thread may take this many steps, and [`STEPS_EACH`] more for each access and each node. Past that, it
/// takes accesses to be ordered, and warns of it.
const FREE_STEPS: u64 = 1 << 24;
const STEPS_EACH: u64 = 64;

/// Searches are *cheap* up to this many steps, and one more for every [`ACCESSES_EACH`] accesses. In an
/// unoptimised build, they then take about as long as the accesses do with no checks.
const CHEAP_STEPS: u64 = 1 << 14;
const ACCESSES_EACH: u64 = 8;

#[derive(Default)]
pub struct Budget {
    pub accesses: u64,
    /// A step is one comparison with a long history, or one edge that a search follows.
    compared: u64,
    pub searched: u64,
    /// Whether it has taken an order on trust.
    pub has_guessed: bool,
}

impl Budget {
    /// Counts these comparisons, if there are that many steps left in a graph of so many nodes.
    pub fn can_afford(&mut self, comparisons: usize, nodes: usize) -> bool {
        let compared = self.compared + comparisons as u64;
        let most = FREE_STEPS + STEPS_EACH * (self.accesses + nodes as u64);
        let has_room = compared + self.searched <= most;
        if has_room {
            self.compared = compared;
        }
        self.has_guessed |= !has_room;
        has_room
    }

    #[inline(always)]
    pub fn searches_are_cheap(&self) -> bool {
        self.searched <= CHEAP_STEPS + self.accesses / ACCESSES_EACH
    }
}

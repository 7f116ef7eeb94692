//! The stacks of coroutines, which all launches share.

use crate::device::lock;
use corosensei::stack::DefaultStack;
use std::sync::{Condvar, Mutex, PoisonError};

/// What a kernel may use. It is address space only: most threads touch a page or two of it.
pub const KERNEL_BYTES: usize = 512 << 10;
/// The end of each stack is left for the scheduler's own calls, which must not overflow half-way.
pub const HEADROOM: usize = 64 << 10;
pub const BYTES: usize = KERNEL_BYTES + HEADROOM;
/// The address space that a new stack must leave free, because a failed heap allocation aborts.
const SPARE_BYTES: usize = 8 << 20;

/// Each stack is two mappings, and Linux allows a process 65,530.
const MOST_STACKS: usize = 16_384;

/// The stacks that no worker holds.
static IDLE: Mutex<Vec<DefaultStack>> = Mutex::new(Vec::new());
/// The total of all permits.
static RESERVED: Mutex<usize> = Mutex::new(0);
static RELEASED: Condvar = Condvar::new();

/// A reservation of that many stacks. It is taken before a block starts, so that no block waits
/// for a stack while it holds others.
pub struct Permit(usize);

impl Permit {
    pub fn take(stacks: usize) -> Self {
        let reserved =
            RELEASED.wait_while(lock(&RESERVED), |reserved| *reserved + stacks > MOST_STACKS);
        *reserved.unwrap_or_else(PoisonError::into_inner) += stacks;
        Self(stacks)
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        *lock(&RESERVED) -= self.0;
        RELEASED.notify_all();
    }
}

/// Gives the stacks that no launch is using back to the system.
pub fn release_idle() {
    lock(&IDLE).clear();
}

/// One worker's stacks.
#[derive(Default)]
pub struct Stacks(Vec<DefaultStack>);

impl Stacks {
    pub fn take(&mut self) -> std::io::Result<DefaultStack> {
        if let Some(stack) = self.0.pop() {
            return Ok(stack);
        }
        // The lock also keeps other workers from counting on the same spare address space.
        let mut idle = lock(&IDLE);
        idle.pop().map_or_else(
            || DefaultStack::new(SPARE_BYTES).map(drop).and_then(|()| DefaultStack::new(BYTES)),
            Ok,
        )
    }

    pub fn put(&mut self, stack: DefaultStack) {
        self.0.push(stack);
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        lock(&IDLE).append(&mut self.0);
    }
}

//! The stacks of coroutines, which all launches share.

use crate::device::lock;
use corosensei::stack::DefaultStack;
use std::sync::{Condvar, Mutex, PoisonError};

/// What a kernel may use. It is address space only: most threads touch a page or two of it.
pub const KERNEL_BYTES: usize = 512 << 10;
/// The end of each stack is left for the scheduler's own calls, which must not overflow half-way.
pub const HEADROOM: usize = 64 << 10;
pub const BYTES: usize = KERNEL_BYTES + HEADROOM;
/// The address space that a new stack must leave, because a failed allocation elsewhere aborts.
const SPARE_BYTES: usize = 8 << 20;

/// Each stack is two mappings, and Linux allows a process 65,530.
const MOST: usize = 16_384;

static IDLE: Mutex<Vec<DefaultStack>> = Mutex::new(Vec::new());
static PROMISED: Mutex<usize> = Mutex::new(0);
static RETURNED: Condvar = Condvar::new();

/// The right to that many stacks. Taking it before a block starts means that none waits half-way.
pub struct Permit(usize);

impl Permit {
    pub fn take(stacks: usize) -> Self {
        let room = RETURNED.wait_while(lock(&PROMISED), |promised| *promised + stacks > MOST);
        *room.unwrap_or_else(PoisonError::into_inner) += stacks;
        Self(stacks)
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        *lock(&PROMISED) -= self.0;
        RETURNED.notify_all();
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
        // The lock also keeps other workers from counting on the same spare room.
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

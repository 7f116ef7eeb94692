//! The stacks of coroutines, which all launches share.

use crate::device::lock;
use corosensei::stack::DefaultStack;
use std::sync::{Condvar, Mutex, PoisonError};

/// Address space only: a thread touches a page or two of it.
const BYTES: usize = 512 * 1024;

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

/// One worker's stacks.
#[derive(Default)]
pub struct Stacks(Vec<DefaultStack>);

impl Stacks {
    pub fn take(&mut self) -> std::io::Result<DefaultStack> {
        self.0.pop().or_else(|| lock(&IDLE).pop()).map_or_else(|| DefaultStack::new(BYTES), Ok)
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

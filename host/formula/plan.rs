//! What is kept between evaluations of one list of results: its schedule, tape and compiled code.

use super::bind::Batch;
use super::compilation::Compilation;
use super::schedule::Schedule;
use super::tape::Tape;
use crate::Result;
use crate::device::lock;
use std::sync::{Arc, Mutex, Once};

pub struct Plan {
    pub schedule: Arc<Schedule>,
    /// Each warning about the range of `f32` is given once.
    pub literals_checked: Once,
    pub numbers_warned: Once,
    /// The tape for the device and the precision that were used last.
    tape: Mutex<Option<Arc<Tape>>>,
    #[cfg(feature = "cuda")]
    pub compiled: super::compile::Variants,
}

impl Plan {
    pub fn new(schedule: Schedule) -> Self {
        Self {
            schedule: Arc::new(schedule),
            literals_checked: Once::new(),
            numbers_warned: Once::new(),
            tape: Mutex::default(),
            #[cfg(feature = "cuda")]
            compiled: Default::default(),
        }
    }

    fn tape(&self, Batch { device, double, .. }: &Batch) -> Result<Arc<Tape>> {
        let mut kept = lock(&self.tape);
        match kept
            .as_ref()
            .filter(|tape| tape.instructions.device() == device && tape.double == *double)
        {
            Some(tape) => Ok(tape.clone()),
            None => Ok(kept.insert(Arc::new(Tape::new(device, &self.schedule, *double)?)).clone()),
        }
    }

    /// Queues the batch, and returns whether it runs as compiled code.
    #[cfg_attr(not(feature = "cuda"), allow(unused_variables))]
    pub fn run(&self, batch: &Batch, compilation: Compilation) -> Result<bool> {
        let interpret = |batch: &Batch| self.tape(batch)?.run(batch);
        #[cfg(feature = "cuda")]
        if let Some(compiled) =
            self.compiled.choose(&self.schedule, batch, compilation, Some(&interpret))?
        {
            return compiled.run(batch, 0).map(|()| true);
        }
        interpret(batch).map(|()| false)
    }
}

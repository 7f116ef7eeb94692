//! What is kept between evaluations of one list of results: its schedule, tape and compiled code.

use super::bind::Batch;
use super::compilation::Compilation;
use super::schedule::Schedule;
use super::tape::Tape;
use crate::device::lock;
use crate::{Device, Result};
use std::sync::{Arc, Mutex};

pub struct Plan {
    pub schedule: Arc<Schedule>,
    /// The tape on the device that was used last.
    tape: Mutex<Option<Arc<Tape>>>,
    #[cfg(feature = "cuda")]
    compiled: super::compile::Variants,
}

impl Plan {
    pub fn new(schedule: Schedule) -> Self {
        Self {
            schedule: Arc::new(schedule),
            tape: Mutex::default(),
            #[cfg(feature = "cuda")]
            compiled: Default::default(),
        }
    }

    fn tape(&self, device: &Device) -> Result<Arc<Tape>> {
        let mut kept = lock(&self.tape);
        match kept.as_ref().filter(|tape| tape.instructions.device() == device) {
            Some(tape) => Ok(tape.clone()),
            None => Ok(kept.insert(Arc::new(Tape::new(device, &self.schedule)?)).clone()),
        }
    }

    /// Queues the batch, and returns whether it runs as compiled code.
    #[cfg_attr(not(feature = "cuda"), allow(unused_variables))]
    pub fn run(&self, batch: &Batch, compilation: Compilation) -> Result<bool> {
        let interpret = |batch: &Batch| self.tape(&batch.device)?.run(batch);
        #[cfg(feature = "cuda")]
        if let Some(compiled) =
            self.compiled.choose(&self.schedule, batch, compilation, &interpret)?
        {
            return compiled.run(batch).map(|()| true);
        }
        interpret(batch).map(|()| false)
    }
}

//! What is kept between evaluations of one set of results.

use super::batch::Batch;
use super::schedule::Schedule;
use super::tape::Tape;
use super::{Compilation, lock};
use crate::{Device, Result};
use std::sync::{Arc, Mutex};

pub struct Plan {
    pub schedule: Arc<Schedule>,
    /// For the device that ran it last.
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

    /// Queues the batch, and tells whether it went to compiled code.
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

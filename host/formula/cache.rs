//! A formula's least-recently-used cache of plans, keyed by the list of results.

use super::graph::Id;
use super::plan::Plan;
use std::collections::HashMap;
use std::sync::Arc;

/// This many plans are kept, whatever their size.
const ALWAYS_KEPT: usize = 64;
/// More are kept while all of them together have at most this many tasks: 20 MiB with their tapes.
const MOST_TASKS: usize = 1 << 20;
/// A plan counts as at least this many tasks, for its allocations and its compiled code.
const LEAST_TASKS: usize = 1 << 10;

#[derive(Default)]
pub struct Cache {
    entries: HashMap<Box<[Id]>, Entry>,
    /// The sum of the plans' weights.
    weight: usize,
    /// Counts the uses of all plans.
    clock: u64,
}

struct Entry {
    plan: Arc<Plan>,
    last_use: u64,
}

fn weight(plan: &Plan) -> usize {
    plan.schedule.tasks().len().max(LEAST_TASKS)
}

impl Cache {
    /// The plan for `results`, from `new` if it is not kept, and the plans evicted to fit it.
    /// Drop those with no lock held, because unloading compiled code waits for the GPU.
    pub fn get(
        &mut self,
        results: &[Id],
        new: impl FnOnce() -> Plan,
    ) -> (Arc<Plan>, Vec<Arc<Plan>>) {
        self.clock += 1;
        if let Some(entry) = self.entries.get_mut(results) {
            entry.last_use = self.clock;
            return (entry.plan.clone(), Vec::new());
        }
        let plan = Arc::new(new());
        self.weight += weight(&plan);
        self.entries.insert(results.into(), Entry { plan: plan.clone(), last_use: self.clock });
        let mut evicted = Vec::new();
        while self.entries.len() > ALWAYS_KEPT && self.weight > MOST_TASKS {
            let oldest = self.entries.values().map(|entry| entry.last_use).min();
            for (_, entry) in self.entries.extract_if(|_, entry| Some(entry.last_use) == oldest) {
                self.weight -= weight(&entry.plan);
                evicted.push(entry.plan);
            }
        }
        (plan, evicted)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formula::{schedule::schedule, text::parse};

    /// How many plans are made for these results of a chain in which node `n` takes `n` tasks.
    fn plans_made(results: impl IntoIterator<Item = Id>) -> usize {
        let graph = Arc::new(parse(&("-".repeat(21_000) + "x"), None).unwrap());
        let (mut cache, mut made) = (Cache::default(), 0);
        for result in results {
            cache.get(&[result], || {
                made += 1;
                Plan::new(schedule(&graph, &[result]))
            });
        }
        made
    }

    #[test]
    fn a_loop_over_a_fixed_set_keeps_its_plans() {
        assert_eq!(plans_made((0..1000).cycle().take(3000)), 1000);
        assert_eq!(plans_made((20_000..20_064).cycle().take(200)), 64);
    }

    #[test]
    fn the_plan_that_is_unused_for_longest_goes_first() {
        let with_a_hot_plan = (20_000..20_100).flat_map(|result| [result, 1]);
        assert_eq!(plans_made(with_a_hot_plan.chain([20_099, 20_000])), 102);
    }
}

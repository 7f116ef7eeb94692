//! What an acquire of block scope gets from releases of wider scope: those by its own block.

use super::graph::{NOTHING, NodeId, Nodes};
use super::ticks::Ticks;
use hashbrown::HashMap;

/// For each union that the running block has sifted, the union of the block's own releases in it.
#[derive(Default)]
pub struct OwnReleases(HashMap<NodeId, NodeId>);

impl OwnReleases {
    pub fn start_block(&mut self) {
        self.0.clear();
    }

    /// It goes down through unions, and stops at releases and at nodes that are older than the block.
    pub fn among(&mut self, root: NodeId, ticks: &Ticks, nodes: &mut Nodes) -> NodeId {
        let mut unions = Vec::new();
        loop {
            let id = unions.last().copied().unwrap_or(root);
            if let Some(own) = self.known(id, ticks) {
                if unions.pop().is_none() {
                    return own;
                }
                continue;
            }
            let parents = id.node().parents;
            match parents.map(|parent| self.known(parent, ticks)) {
                [Some(new), Some(old)] => _ = self.0.insert(id, nodes.union(old, new)),
                [None, _] => unions.push(parents[0]),
                [_, None] => unions.push(parents[1]),
            }
        }
    }

    fn known(&self, id: NodeId, ticks: &Ticks) -> Option<NodeId> {
        if id == NOTHING || id.node().latest < ticks.first {
            return Some(NOTHING);
        }
        match id.node().release {
            Some(release) => Some(if ticks.has(release.time) { id } else { NOTHING }),
            None => self.0.get(&id).copied(),
        }
    }
}

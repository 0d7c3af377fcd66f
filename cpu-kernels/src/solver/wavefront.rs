//! Taking a large bed through several passes at once, so that most of them find it in the cache.
//!
//! The bed is sorted into slabs. One slab runs a pass ahead of the next, and a node above the slabs
//! runs as soon as those that it touches have come to it. Every grain meets its contacts in the order
//! that whole passes would give, so the result has the same bits.

use super::groups::Groups;
use crate::simd::Real;
use crate::tiling::{Dissection, SLAB_TILES, TILE};

/// The slabs of a front have about this many tiles in all, which a last-level cache can hold.
const CACHED_TILES: usize = 96;

struct Slab {
    /// The nodes of its subtree, each after its children.
    nodes: Vec<usize>,
    /// The cuts that touch it, in the order of a pass.
    cuts: Vec<usize>,
    /// How many stages it has been through. A pass has its own nodes for one, and then each cut.
    done: usize,
}

impl Slab {
    fn stages(&self) -> usize {
        1 + self.cuts.len()
    }
}

/// A node above the slabs.
struct Cut {
    node: usize,
    /// The slabs that its pairs have grains in, each with the stage of a pass that this is there.
    touched: Vec<[usize; 2]>,
}

pub(super) struct Wavefront {
    slabs: Vec<Slab>,
    cuts: Vec<Cut>,
    /// How many passes are under way together.
    depth: usize,
}

impl Wavefront {
    /// For nodes that have only pairs of plain spheres.
    pub fn new<T: Real>(tree: &Dissection, nodes: &[Groups<T>]) -> Self {
        let (mut slabs, mut cuts) = (Vec::<Slab>::new(), Vec::new());
        let (mut slab_of, mut subtree) = (vec![0; tree.paths.len()], Vec::new());
        let is_in_slab = |node: usize| tree.nodes[node].tiles.len() <= SLAB_TILES;
        for node in tree.children_first() {
            if is_in_slab(node) {
                subtree.push(node);
                if !tree.nodes[node].parent.is_some_and(is_in_slab) {
                    slab_of[tree.nodes[node].tiles.clone()].fill(slabs.len());
                    slabs.push(Slab {
                        nodes: std::mem::take(&mut subtree),
                        cuts: Vec::new(),
                        done: 0,
                    });
                }
                continue;
            }
            let (mut touched, index) = (Vec::new(), cuts.len());
            nodes[node].visit_records(|record| {
                let slab = slab_of[record / TILE];
                if slabs[slab].cuts.last() != Some(&index) {
                    slabs[slab].cuts.push(index);
                    touched.push([slab, slabs[slab].cuts.len()]);
                }
            });
            cuts.push(Cut { node, touched });
        }
        let most = slabs.iter().map(|slab| slab.nodes.len().div_ceil(2)).max().unwrap_or(1);
        let depth = CACHED_TILES / most;
        Self { slabs, cuts, depth }
    }

    /// Calls `work` with each of so many passes and each node that has something to do.
    pub fn run(mut self, passes: usize, work: &mut dyn FnMut(usize, usize)) {
        for first in (0..passes).step_by(self.depth) {
            let last = passes.min(first + self.depth) - 1;
            for slab in 0..self.slabs.len() {
                self.bring(slab, last * self.slabs[slab].stages() + 1, work);
            }
        }
        for slab in 0..self.slabs.len() {
            self.bring(slab, passes * self.slabs[slab].stages(), work);
        }
    }

    /// Takes a slab through this many stages in all, and others as far as that needs.
    fn bring(&mut self, slab: usize, stages: usize, work: &mut dyn FnMut(usize, usize)) {
        while self.slabs[slab].done < stages {
            let own = &mut self.slabs[slab];
            let (pass, stage) = (own.done / own.stages(), own.done % own.stages());
            if stage == 0 {
                own.nodes.iter().for_each(|&node| work(pass, node));
                own.done += 1;
                continue;
            }
            let cut = own.cuts[stage - 1];
            for at in 0..self.cuts[cut].touched.len() {
                let [other, stage] = self.cuts[cut].touched[at];
                self.bring(other, pass * self.slabs[other].stages() + stage, work);
            }
            work(pass, self.cuts[cut].node);
            self.cuts[cut].touched.iter().for_each(|&[slab, _]| self.slabs[slab].done += 1);
        }
    }
}

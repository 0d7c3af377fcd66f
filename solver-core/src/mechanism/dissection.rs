//! Nested dissection of many joined parts: small islands, and the order in which they are joined.

use super::layout::{Equation, Island, Layout, free_ends};
use super::reduction::Configuration;
use super::{JointKind, Mechanism};
use crate::geometry::Aabb;
use std::ops::Range;

/// Joined parts are one island up to this many, and up to this many variables. Its dense columns
/// cost their cube, but little for each sweep.
const MOST_PARTS: usize = 64;
const MOST_VARIABLES: usize = 96;

/// Beyond that they are cut into islands of at most this many.
const PIECE: usize = 8;

/// Two fronts of a chain have this many ports between them. Fewer count as no better, so that the
/// tree of fronts is balanced.
const FEW_PORTS: usize = 4;

#[derive(Clone, Debug)]
pub(super) struct Dissection {
    pub islands: Range<usize>,
    /// A binary tree. Each is followed by those within it.
    pub fronts: Vec<Front>,
    /// Across all its parts as they start, m.
    pub extent: f64,
}

/// An island, or two fronts with the joints between them.
#[derive(Clone, Debug, Default)]
pub(super) struct Front {
    /// The first front after those within it.
    pub end: usize,
    pub island: Option<usize>,
    /// Those of its island, or the ports of its first half and then of its second.
    pub parts: Vec<usize>,
    /// Which of those have joints that lead out of it.
    pub ports: Vec<usize>,
    /// For each port, the joints and their motions along which anything outside acts on it. The
    /// list ends at six, which stand for all its motion.
    pub held: Vec<Vec<(usize, usize)>>,
    /// The equations of a joint to a half that nothing else holds. They repeat no others.
    pub bridge: Vec<Equation>,
    /// The other equations between its halves, as in an island.
    pub groups: Vec<Vec<Equation>>,
}

/// A front that is not yet in its place.
#[derive(Default)]
struct Draft {
    front: Front,
    halves: Option<[usize; 2]>,
    /// Of parts.
    count: usize,
    is_grounded: bool,
}

/// A joint between islands.
struct Cut {
    parts: Vec<usize>,
    groups: Vec<Vec<Equation>>,
    /// The joints and their motions along which it acts.
    motions: Vec<(usize, usize)>,
}

impl Island {
    pub fn is_large(&self) -> bool {
        self.nodes.len() > MOST_PARTS || self.variables > MOST_VARIABLES
    }

    /// Small branches of its tree, each as its parts.
    fn pieces(&self) -> Vec<Vec<usize>> {
        let mut pieces: Vec<_> = self.nodes.iter().map(|node| vec![node.part]).collect();
        for (nth, node) in self.nodes.iter().enumerate().rev() {
            let fits = |&parent: &usize| pieces[parent].len() + pieces[nth].len() <= PIECE;
            if let Some(parent) = node.parent.filter(fits) {
                let branch = std::mem::take(&mut pieces[nth]);
                pieces[parent].extend(branch);
            }
        }
        pieces.retain(|piece| !piece.is_empty());
        pieces
    }
}

impl Front {
    pub fn equations(&self) -> impl Iterator<Item = Equation> {
        self.bridge.iter().chain(self.groups.iter().flatten()).copied()
    }

    pub fn port_parts(&self) -> impl Iterator<Item = usize> {
        self.ports.iter().map(|&at| self.parts[at])
    }
}

impl Dissection {
    /// Of a front that is no island.
    pub fn halves(&self, front: usize) -> [usize; 2] {
        [front + 1, self.fronts[front + 1].end]
    }
}

impl Layout {
    /// Replaces the last island by a dissection.
    pub fn dissect(&mut self, mechanism: &Mechanism, joints_of: &[Vec<usize>]) {
        let Some(whole) = self.islands.pop() else { return };
        let (pieces, first) = (whole.pieces(), self.islands.len());
        let mut piece_of = vec![0; mechanism.parts.len()];
        let mut parts_of = vec![Vec::new(); mechanism.joints.len()];
        for (piece, parts) in pieces.iter().enumerate() {
            for &part in parts {
                (piece_of[part], self.nodes[part]) = (piece, None);
                joints_of[part].iter().for_each(|&joint| parts_of[joint].push(part));
            }
        }
        let is_cut = |parts: &[usize]| parts.iter().any(|&it| piece_of[it] != piece_of[parts[0]]);
        let mut inner = joints_of.to_vec();
        inner.iter_mut().for_each(|joints| joints.retain(|&at| !is_cut(&parts_of[at])));
        whole.joints.iter().for_each(|&joint| self.paths[joint].clear());
        pieces.into_iter().for_each(|parts| self.add_island(mechanism, parts, &inner));

        let mut drafts = Vec::new();
        for (index, island) in self.islands.iter_mut().enumerate().skip(first) {
            island.size = whole.size;
            let parts: Vec<_> = island.nodes.iter().map(|node| node.part).collect();
            let mut ends =
                island.joints.iter().flat_map(|&at| free_ends(mechanism, &mechanism.joints[at]));
            drafts.push(Draft {
                count: parts.len(),
                is_grounded: ends.any(|end| end.is_none()),
                front: Front { island: Some(index), parts, ..Front::default() },
                halves: None,
            });
        }
        let mut cuts = Vec::new();
        for &joint in whole.joints.iter().filter(|&&joint| is_cut(&parts_of[joint])) {
            let island = self.island_of(&mechanism.joints[joint]);
            self.islands[island].joints.push(joint);
            let kind = mechanism.joints[joint].kind;
            let mut cut = Cut::of_joint(joint, kind, &parts_of[joint]);
            cut.motions.extend(kind.gauged().filter(|_| self.gauged[joint]).map(|it| (joint, it)));
            cuts.push(cut);
        }
        let bare = Configuration { mechanism, layout: self, parts: &[], screws: &[] };
        for group in whole.groups.iter().filter(|group| !Equation::is_loop(group)) {
            let terms = group.iter().flat_map(|&equation| bare.terms(equation, whole.size).0);
            let motions: Vec<_> = terms.map(|(joint, motion, _)| (joint, motion)).collect();
            let parts: Vec<_> = motions.iter().flat_map(|it| parts_of[it.0].clone()).collect();
            if is_cut(&parts) {
                cuts.push(Cut { parts, groups: vec![group.clone()], motions });
            }
        }
        let places = whole.nodes.iter().map(|node| mechanism.parts[node.part].start.position);
        self.dissections.push(Dissection {
            islands: first..self.islands.len(),
            fronts: in_order(join(drafts, cuts, piece_of, &parts_of)),
            extent: Aabb::around(places).size().norm().max(whole.size),
        });
    }
}

impl Cut {
    fn of_joint(joint: usize, kind: JointKind, parts: &[usize]) -> Self {
        let locks: Vec<_> = kind.locked().map(|motion| Equation::Lock { joint, motion }).collect();
        let groups = if locks.is_empty() { Vec::new() } else { vec![locks] };
        Self {
            parts: parts.to_vec(),
            groups,
            motions: kind.locked().map(|it| (joint, it)).collect(),
        }
    }
}

/// Joins two neighbours at a time until one is left, those with few ports first. `owners` has each
/// part's draft, and `parts_of` each joint's parts.
fn join(
    mut drafts: Vec<Draft>,
    mut cuts: Vec<Cut>,
    mut owners: Vec<usize>,
    parts_of: &[Vec<usize>],
) -> Vec<Draft> {
    let mut open = vec![0; owners.len()];
    cuts.iter().flat_map(|cut| &cut.parts).for_each(|&part| open[part] += 1);
    let find_ports = |front: &mut Front, open: &[usize], cuts: &[Cut]| {
        front.ports = (0..front.parts.len()).filter(|&at| open[front.parts[at]] > 0).collect();
        let held = |part: usize| {
            let motions =
                cuts.iter().filter(|it| it.parts.contains(&part)).flat_map(|it| &it.motions);
            motions.filter(|it| parts_of[it.0].contains(&part)).take(6).copied().collect()
        };
        front.held = front.port_parts().map(held).collect();
    };
    drafts.iter_mut().for_each(|draft| find_ports(&mut draft.front, &open, &cuts));
    loop {
        let across = |cut: &Cut| {
            let first = owners[cut.parts[0]];
            Some([first, cut.parts.iter().map(|&it| owners[it]).find(|&it| it != first)?])
        };
        let cost = |halves: &[usize; 2]| {
            let [a, b] = halves.map(|half| &drafts[half]);
            ((a.front.ports.len() + b.front.ports.len()).max(FEW_PORTS), a.count + b.count)
        };
        let Some(halves) = cuts.iter().filter_map(across).min_by_key(cost) else { return drafts };
        let (index, [a, b]) = (drafts.len(), halves.map(|half| &drafts[half]));
        owners.iter_mut().filter(|it| halves.contains(it)).for_each(|owner| *owner = index);
        let parts = a.front.port_parts().chain(b.front.port_parts()).collect();
        let mut front = Front { parts, ..Front::default() };
        for cut in cuts.extract_if(.., |cut| cut.parts.iter().all(|&it| owners[it] == index)) {
            cut.parts.iter().for_each(|&part| open[part] -= 1);
            front.groups.extend(cut.groups);
        }
        let floats = !(a.is_grounded && b.is_grounded);
        if floats && front.groups.first().is_some_and(|group| Equation::is_loop(group)) {
            front.bridge = front.groups.remove(0);
        }
        find_ports(&mut front, &open, &cuts);
        let (count, is_grounded) = (a.count + b.count, a.is_grounded || b.is_grounded);
        drafts.push(Draft { front, halves: Some(halves), count, is_grounded });
    }
}

/// From the last draft down.
fn in_order(mut drafts: Vec<Draft>) -> Vec<Front> {
    let mut sizes = Vec::<usize>::new();
    for draft in &drafts {
        sizes.push(1 + draft.halves.iter().flatten().map(|&half| sizes[half]).sum::<usize>());
    }
    let (mut fronts, mut waiting) = (Vec::new(), vec![drafts.len() - 1]);
    while let Some(index) = waiting.pop() {
        let Draft { front, halves, .. } = std::mem::take(&mut drafts[index]);
        fronts.push(Front { end: fronts.len() + sizes[index], ..front });
        waiting.extend(halves.into_iter().flatten().rev());
    }
    fronts
}

//! Which parts are joined to which: islands, a tree of joints through each, and its loops.

use super::dissection::Dissection;
use super::{Joint, JointKind, Mechanism, Switches};
use std::ops::Range;

/// The mechanism with some of its items on.
#[derive(Clone, Debug, Default)]
pub(super) struct Layout {
    pub on: Switches,
    pub islands: Vec<Island>,
    pub dissections: Vec<Dissection>,
    /// For each part that is free and on, its island and its node in that.
    pub nodes: Vec<Option<[usize; 2]>>,
    /// For each joint, the nodes whose own joints lead from its first part to its second, with
    /// -1 for those that are passed on the way up the tree. A joint between islands has none.
    pub paths: Vec<Vec<(usize, f64)>>,
    /// For each joint, whether anything acts on its coordinate.
    pub gauged: Vec<bool>,
    /// The pairs of parts that a joint keeps from touching, sorted.
    pub apart: Vec<[usize; 2]>,
}

/// Free parts that joints connect, or a piece of a dissection.
#[derive(Clone, Debug, Default)]
pub(super) struct Island {
    /// Each comes after its parent.
    pub nodes: Vec<Node>,
    /// How many motions the tree leaves free.
    pub variables: usize,
    /// Without the gears. One between islands is in that of its first free part.
    pub joints: Vec<usize>,
    /// What holds besides the tree's joints. Those of a group are weighed against each other.
    pub groups: Vec<Vec<Equation>>,
    /// The length that counts as much as a radian, m.
    pub size: f64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub part: usize,
    pub parent: Option<usize>,
    /// To its parent, or to something that is not free; -1 if this part is its first.
    pub joint: Option<(usize, f64)>,
    /// Its variables are these, from and to.
    pub variables: [usize; 2],
}

/// Something that is kept at zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Equation {
    Lock {
        joint: usize,
        motion: usize,
    },
    /// A gear or a differential, by its number among the joints.
    Gear(usize),
    Motor(usize),
}

impl Equation {
    /// Whether a group is the locks of a joint.
    pub fn is_loop(group: &[Self]) -> bool {
        matches!(group.first(), Some(Self::Lock { .. }))
    }
}

impl Layout {
    pub fn new(mechanism: &Mechanism, on: &Switches) -> Self {
        let Mechanism { parts, joints, motors, .. } = mechanism;
        let live = || joints.iter().enumerate().filter(|(index, _)| on.joints[*index]);
        let mut layout = Self {
            on: on.clone(),
            nodes: vec![None; parts.len()],
            paths: vec![Vec::new(); joints.len()],
            gauged: joints.iter().map(Joint::is_restrained).collect(),
            ..Self::default()
        };
        let (mut joints_of, mut neighbours) =
            (vec![vec![]; parts.len()], vec![vec![]; parts.len()]);
        for (index, joint) in live() {
            let mut joined: Vec<usize> =
                free_ends(mechanism, joint).into_iter().flatten().collect();
            for (geared, _) in joint.kind.geared().into_iter().flatten() {
                joined.extend(free_ends(mechanism, &joints[geared]).into_iter().flatten());
                layout.gauged[geared] = true;
            }
            for &part in &joined {
                joints_of[part].push(index);
                neighbours[part].extend(&joined);
            }
            if let (false, [Some(a), Some(b)]) = (joint.collide, joint.mounts.map(|end| end.part)) {
                layout.apart.push([a.min(b), a.max(b)]);
            }
        }
        layout.apart.sort_unstable();
        motors.iter().for_each(|motor| layout.gauged[motor.joint] = true);

        let mut seen = vec![false; parts.len()];
        for first in (0..parts.len()).filter(|&part| on.parts[part] && parts[part].is_free()) {
            let (mut members, mut waiting) = (Vec::new(), vec![first]);
            while let Some(part) = waiting.pop() {
                if !std::mem::replace(&mut seen[part], true) {
                    members.push(part);
                    waiting.extend(&neighbours[part]);
                }
            }
            if !members.is_empty() {
                layout.add_island(mechanism, members, &joints_of);
                if layout.islands.last().is_some_and(Island::is_large) {
                    layout.dissect(mechanism, &joints_of);
                }
            }
        }
        layout
    }

    /// The island of a joint that is on and is no gear.
    pub fn island_of(&self, joint: &Joint) -> usize {
        joint.mounts.iter().find_map(|mount| self.nodes[mount.part?]).map_or(0, |node| node[0])
    }

    /// The islands that move with this one, itself among them.
    fn joined_to(&self, island: usize) -> Range<usize> {
        let mut all = self.dissections.iter().map(|it| it.islands.clone());
        all.find(|islands| islands.contains(&island)).unwrap_or(island..island + 1)
    }

    /// Each set of islands that move together.
    pub fn sets(&self) -> impl Iterator<Item = Range<usize>> {
        let from = |first: usize| (first < self.islands.len()).then(|| self.joined_to(first));
        std::iter::successors(from(0), move |last| from(last.end))
    }

    pub fn add_island(
        &mut self,
        mechanism: &Mechanism,
        mut members: Vec<usize>,
        joints_of: &[Vec<usize>],
    ) {
        let Mechanism { parts, joints, motors, .. } = mechanism;
        let mut all: Vec<usize> =
            members.iter().flat_map(|&part| joints_of[part].clone()).collect();
        all.sort_unstable();
        all.dedup();
        let is_gear = |joint: &usize| !joints[*joint].kind.is_mounted();
        let (gears, plain): (Vec<usize>, _) = all.into_iter().partition(is_gear);
        let mut island = Island { joints: plain, ..Island::default() };

        // A step along a joint from one of its ends, where it leads to a free part.
        let branch = |index: usize, from: Option<usize>| {
            let (joint, ends) = (&joints[index], free_ends(mechanism, &joints[index]));
            let is_chain = !matches!(joint.kind, JointKind::Distance { .. });
            let end = (0..2).find(|&end| is_chain && ends[1 - end] == from)?;
            Some((ends[end]?, from, Some((index, [-1.0, 1.0][end]))))
        };
        // Trees grow from what is not free, and otherwise from the heaviest part that is left.
        members.sort_by(|&a, &b| parts[a].mass.total_cmp(&parts[b].mass).then(b.cmp(&a)));
        let mut waiting: Vec<_> = members.iter().map(|&part| (part, None, None)).collect();
        waiting.extend(island.joints.iter().rev().filter_map(|&joint| branch(joint, None)));
        while let Some((part, from, joint)) = waiting.pop() {
            if self.nodes[part].is_some() {
                continue;
            }
            let count = joint.map_or(6, |(index, _)| joints[index].kind.unlocked().count());
            let variables = [island.variables, island.variables + count];
            self.nodes[part] = Some([self.islands.len(), island.nodes.len()]);
            let parent = from.and_then(|from| self.nodes[from]).map(|node| node[1]);
            island.nodes.push(Node { part, parent, joint, variables });
            island.variables += count;
            waiting.extend(joints_of[part].iter().rev().filter_map(|&at| branch(at, Some(part))));
        }

        for &joint in &island.joints {
            let [first, second] = free_ends(mechanism, &joints[joint]).map(|part| {
                let node = part.and_then(|part| self.nodes[part]).map(|node| node[1]);
                std::iter::successors(node, |&node| island.nodes[node].parent).collect::<Vec<_>>()
            });
            let shared =
                first.iter().rev().zip(second.iter().rev()).take_while(|(a, b)| a == b).count();
            for (nodes, sign) in [(first, -1.0), (second, 1.0)] {
                self.paths[joint]
                    .extend(nodes[..nodes.len() - shared].iter().map(|&at| (at, sign)));
            }
            if !island.nodes.iter().any(|node| node.joint.is_some_and(|(own, _)| own == joint)) {
                let locks =
                    joints[joint].kind.locked().map(|motion| Equation::Lock { joint, motion });
                island.groups.push(locks.collect());
            }
        }
        island.groups.extend(gears.into_iter().map(|gear| vec![Equation::Gear(gear)]));
        for (index, motor) in motors.iter().enumerate() {
            if self.on.motors[index] && motor.is_rigid() && island.joints.contains(&motor.joint) {
                island.groups.push(vec![Equation::Motor(index)]);
            }
        }
        island.size = size(mechanism, &island);
        self.islands.push(island);
    }
}

impl Joint {
    /// Whether it is a coupling or a tyre.
    pub fn slips(&self) -> bool {
        matches!(self.kind, JointKind::Coupling { .. } | JointKind::Tyre { .. })
    }

    /// Whether a spring, a damper, a brake or a limit acts on its coordinate.
    pub fn is_restrained(&self) -> bool {
        let limited = self.limits.iter().any(|limit| limit.is_finite());
        limited || self.stiffness > 0.0 || self.damping > 0.0 || self.brake.is_some()
    }
}

/// The parts at a joint's two ends, where they are free.
pub(super) fn free_ends(mechanism: &Mechanism, joint: &Joint) -> [Option<usize>; 2] {
    joint.mounts.map(|mount| mount.part.filter(|&part| mechanism.parts[part].is_free()))
}

/// The longest arm or bar in an island as it starts, or the greatest radius of gyration.
fn size(mechanism: &Mechanism, island: &Island) -> f64 {
    let parts = island.nodes.iter().map(|node| &mechanism.parts[node.part]);
    let mut size = parts.map(|part| (part.inertia.trace() / part.mass).sqrt()).fold(0.0, f64::max);
    for joint in island.joints.iter().map(|&joint| &mechanism.joints[joint]) {
        let [first, second] = joint.mounts.map(|mount| mechanism.first_point(&mount));
        for part in free_ends(mechanism, joint).into_iter().flatten() {
            let reach = |point: crate::Vec3| (point - mechanism.parts[part].start.position).norm();
            size = size.max(reach(first)).max(reach(second));
        }
    }
    size
}

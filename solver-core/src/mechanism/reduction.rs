//! An island's velocities in reduced coordinates, which satisfy its joints whatever they are.
//!
//! The change of the parts' velocities in substep `k` is `N z + p + k r`. The columns of `N` span
//! what the joints allow, and are orthonormal in the metric of the mass, so that an impulse `f`
//! changes `z` by `N' f`. `p` and `r` are the least changes that keep the joints together.

use super::echelon::Echelon;
use super::frontal::Factor;
use super::joint::{Screws, Six, halves, moved, six};
use super::layout::{Equation, Island, Layout};
use super::wide::widely;
use super::{Mechanism, PartState};
use crate::Vec3;
use nalgebra::Matrix3;

/// An equation whose entries are all under this repeats others, but for rounding.
const ROUNDING: f64 = 1e-9;

/// An equation of this group repeats others if it is left with no more than this.
pub(super) fn least_pivot(group: &[Equation], blur: f64) -> f64 {
    if Equation::is_loop(group) { blur.max(ROUNDING) } else { ROUNDING }
}

/// The mechanism at the moment that stands for a step.
#[derive(Clone, Copy)]
pub(super) struct Configuration<'a> {
    pub mechanism: &'a Mechanism,
    pub layout: &'a Layout,
    pub parts: &'a [PartState],
    /// For each joint, about the first part of its island.
    pub screws: &'a [Screws],
}

#[derive(Clone, Debug)]
pub(super) struct Reduction {
    /// Those of `N`, and then `p` and `r`. Each has a velocity and a spin for each node.
    pub columns: Vec<Six>,
    /// For each node, in world axes, kg m².
    pub inertias: Vec<Matrix3<f64>>,
    /// For each variable, the motion of its node relative to its parent.
    pub twists: Vec<Six>,
    pub echelon: Echelon,
}

impl Configuration<'_> {
    /// The point that an island's screws are about.
    pub fn origin(&self, island: &Island) -> Vec3 {
        self.parts[island.nodes[0].part].position
    }

    /// The joints that an equation bears on, with the motion and its factor in each. Then what the
    /// whole is multiplied by to make it a pure number.
    pub fn terms(
        &self,
        equation: Equation,
        size: f64,
    ) -> (impl Iterator<Item = (usize, usize, f64)>, f64) {
        let Mechanism { joints, motors, .. } = self.mechanism;
        let gauge = |joint: usize, factor| Some((joint, joints[joint].kind.gauged()?, factor));
        let terms = match equation {
            Equation::Lock { joint, motion } => [Some((joint, motion, 1.0)), None, None],
            Equation::Motor(motor) => [gauge(motors[motor].joint, 1.0), None, None],
            Equation::Gear(gear) => joints[gear]
                .kind
                .geared()
                .map(|term| term.and_then(|(at, factor)| gauge(at, factor))),
        };
        let weight = |&(_, motion, factor): &(usize, usize, f64)| factor.abs() * unit(motion, size);
        (
            terms.into_iter().flatten(),
            terms.iter().flatten().map(weight).fold(0.0, f64::max).recip(),
        )
    }

    /// What a unit force along a joint's motion does to each of its free parts, about its centre.
    #[inline]
    pub fn wrenches(&self, joint: usize, motion: usize) -> [Option<(usize, Six)>; 2] {
        let (own, layout) = (&self.mechanism.joints[joint], self.layout);
        let origin = self.origin(&layout.islands[layout.island_of(own)]);
        [(0, -1.0), (1, 1.0)].map(|(end, sign)| {
            let part = own.mounts[end].part.filter(|&part| layout.nodes[part].is_some())?;
            let wrench = self.screws[joint].wrench(motion) * sign;
            Some((part, moved(&wrench, &(self.parts[part].position - origin))))
        })
    }

    /// The same for a unit multiplier of an equation.
    pub fn loads(&self, equation: Equation, size: f64) -> impl Iterator<Item = (usize, Six)> {
        let (terms, scale) = self.terms(equation, size);
        terms.flat_map(move |(joint, motion, factor)| {
            let each = self.wrenches(joint, motion).into_iter().flatten();
            each.map(move |(part, wrench)| (part, wrench * (factor * scale)))
        })
    }

    /// For each island and each dissection. `blur` is asked for some islands.
    pub fn reduce_all(
        &self,
        blur: impl Fn(&[Island]) -> f64,
        rates: impl Fn(Equation) -> [f64; 2],
    ) -> (Vec<Reduction>, Vec<Vec<Factor>>) {
        let Layout { islands, dissections, .. } = self.layout;
        let reduce = |it: &Island| {
            let blur = if it.groups.is_empty() { 0.0 } else { blur(std::slice::from_ref(it)) };
            widely(
                #[inline(always)]
                || self.reduce(it, blur, &rates),
            )
        };
        let mut reductions: Vec<_> = islands.iter().map(reduce).collect();
        let each = dissections.iter();
        let factors = each
            .map(|it| self.join(it, &mut reductions, blur(&islands[it.islands.clone()]), &rates));
        let factors = factors.collect();
        (reductions, factors)
    }

    /// `rates` says how much an equation's rate must change in the first substep, and how much
    /// more in each that follows. Joints that are not quite together do not quite repeat each
    /// other, so those of a loop count as repeated under `blur`.
    #[inline(always)]
    fn reduce(
        &self,
        island: &Island,
        blur: f64,
        rates: impl Fn(Equation) -> [f64; 2],
    ) -> Reduction {
        let (origin, count) = (self.origin(island), island.nodes.len());
        let (mut twists, mut closing) =
            (Vec::with_capacity(island.variables), Vec::with_capacity(count));
        for node in &island.nodes {
            let forced = closing.push_mut([Six::zeros(); 2]);
            let Some((joint, sign)) = node.joint else {
                let (arm, axes) =
                    (self.parts[node.part].position - origin, [Vec3::x(), Vec3::y(), Vec3::z()]);
                twists.extend(axes.map(|axis| six(axis * island.size, Vec3::zeros())));
                twists.extend(axes.map(|axis| six(arm.cross(&axis), axis)));
                continue;
            };
            let (kind, screws) = (self.mechanism.joints[joint].kind, &self.screws[joint]);
            twists.extend(
                kind.unlocked().map(|at| screws.twist(at) * (sign * unit(at, island.size))),
            );
            for motion in kind.locked() {
                let (twist, [first, more]) =
                    (screws.twist(motion), rates(Equation::Lock { joint, motion }));
                forced[0] += twist * (sign * first);
                forced[1] += twist * (sign * more);
            }
        }

        let mut echelon = Echelon::new(island.variables, island.groups.iter().map(Vec::len).sum());
        for group in &island.groups {
            for &equation in group {
                let (terms, scale) = self.terms(equation, island.size);
                echelon.open(rates(equation).map(|rate| rate * scale));
                for (joint, motion, factor) in terms {
                    let wrench = self.screws[joint].wrench(motion) * (factor * scale);
                    for &(node, sign) in &self.layout.paths[joint] {
                        let [from, to] = island.nodes[node].variables;
                        (from..to).for_each(|at| echelon.add(at, sign * wrench.dot(&twists[at])));
                        echelon
                            .take(closing[node].each_ref().map(|forced| sign * wrench.dot(forced)));
                    }
                }
            }
            echelon.eliminate(least_pivot(group, blur));
        }

        let (solutions, freedom) = (echelon.solutions(), echelon.freedom());
        let mut columns: Vec<Six> = Vec::with_capacity((freedom + 2) * count);
        for column in 0..freedom + 2 {
            for (node, forced) in island.nodes.iter().zip(&closing) {
                let mut twist = node.parent.map_or(Six::zeros(), |at| columns[column * count + at]);
                for at in node.variables[0]..node.variables[1] {
                    let share = solutions[at * (freedom + 2) + column];
                    if share != 0.0 {
                        twist += twists[at] * share;
                    }
                }
                columns
                    .push(column.checked_sub(freedom).map_or(twist, |side| twist + forced[side]));
            }
            for (node, twist) in island.nodes.iter().zip(&mut columns[column * count..]) {
                let [velocity, spin] = halves(twist);
                *twist =
                    six(velocity + spin.cross(&(self.parts[node.part].position - origin)), spin);
            }
        }
        let inertia = |part: usize| {
            let axes = self.parts[part].orientation.to_rotation_matrix().into_inner();
            axes * self.mechanism.parts[part].inertia * axes.transpose()
        };
        let inertias = island.nodes.iter().map(|node| inertia(node.part)).collect();
        let mut reduction = Reduction { columns, inertias, twists, echelon };
        reduction.whiten(self.mechanism, island);
        reduction
    }
}

/// Of a motion, in an island of this size.
fn unit(motion: usize, size: f64) -> f64 {
    if motion < 3 { size } else { 1.0 }
}

impl Reduction {
    /// How many columns `N` has. In a dissection they are those of the island's window.
    pub fn freedom(&self) -> usize {
        self.columns.len() / self.inertias.len() - 2
    }

    /// For each node, `p`.
    pub fn forced(&self) -> &[Six] {
        &self.columns[self.freedom() * self.inertias.len()..][..self.inertias.len()]
    }

    /// Of a node with this mass and twist.
    #[inline]
    pub fn momentum(&self, node: usize, mass: f64, twist: &Six) -> Six {
        let [velocity, spin] = halves(twist);
        six(velocity * mass, self.inertias[node] * spin)
    }

    /// Gram and Schmidt's, in the modified order, which loses little to a wide ratio of masses.
    #[inline(always)]
    fn whiten(&mut self, mechanism: &Mechanism, island: &Island) {
        let count = island.nodes.len();
        let masses: Vec<f64> =
            island.nodes.iter().map(|node| mechanism.parts[node.part].mass).collect();
        let mut momenta = vec![Six::zeros(); count];
        let product = |a: &[Six], b: &[Six]| {
            a.iter().zip(b).fold(Six::zeros(), |sum, (a, b)| sum + a.component_mul(b)).sum()
        };
        for column in 0..self.freedom() {
            for (node, momentum) in momenta.iter_mut().enumerate() {
                *momentum = self.momentum(node, masses[node], &self.columns[column * count + node]);
            }
            let (this, later) = self.columns[column * count..].split_at_mut(count);
            let scale = product(&momenta, this).sqrt().recip();
            this.iter_mut().for_each(|twist| *twist *= scale);
            for other in later.chunks_exact_mut(count) {
                let share = scale * product(&momenta, other);
                other.iter_mut().zip(&*this).for_each(|(twist, this)| *twist -= this * share);
            }
        }
    }
}

//! Redundant joints share their load as if they were all equally stiff.
//!
//! Each equation that repeats others gives a self-stress: reactions that balance each other. Any
//! multiple of it may be added. Taking out all that lies along the self-stresses leaves the
//! reactions whose squares have the least sum. A force counts times the size of its island.

use super::dissection::Dissection;
use super::frontal::Factor;
use super::joint::{Six, halves, moved, six};
use super::layout::{Equation, Island};
use super::prediction::Prediction;
use super::reactions::Held;
use super::reduction::{Configuration, Reduction};
use super::wide::widely;
use super::{JointReading, Wrench};

/// A self-stress is followed only as far as it is over this share of itself.
const FAINT: f64 = 1e-11;

/// An equation with under this share in one is there only because the joints have drifted.
const ASKEW: f64 = 1e-5;

/// Orthonormal self-stresses, and the reactions without them.
struct Stresses<'a> {
    configuration: &'a Configuration<'a>,
    joints: usize,
    /// For each slot of a [`Held`], its load as it counts, and the change to that.
    loads: Vec<[Six; 2]>,
    /// The next self-stress.
    next: Held,
    entries: Vec<Entry>,
    /// Where each one's entries begin, and then where the last one's end.
    starts: Vec<usize>,
    /// For each slot, its last entry.
    latest: Vec<Option<u32>>,
    /// For each, its product with the next one; and those for which that is not zero.
    products: Vec<f64>,
    met: Vec<usize>,
}

struct Entry {
    value: Six,
    slot: u32,
    stress: u32,
    /// The one before it in its slot.
    earlier: Option<u32>,
}

impl Configuration<'_> {
    /// Evens out the `readings`, which are those of `found`.
    pub fn share(&self, prediction: &Prediction, mut found: Held, readings: &mut [JointReading]) {
        let (layout, joints) = (self.layout, readings.len());
        let islands = layout.islands.iter().zip(&prediction.reductions);
        let mut islands = islands.filter(|it| it.1.echelon.repeats().next().is_some()).peekable();
        if islands.peek().is_none() && layout.dissections.is_empty() {
            return;
        }
        let mut loads: Vec<_> = found.values.iter().map(|&it| [it, Six::zeros()]).collect();
        let sizes =
            || layout.islands.iter().flat_map(|it| it.joints.iter().map(|&at| (at, it.size)));
        sizes().for_each(|(at, size)| loads[at][0] = weighed(&readings[at].reaction.six(), size));
        found.clear();
        let mut stresses = Stresses {
            configuration: self,
            joints,
            loads,
            next: found,
            entries: Vec::with_capacity(4 * joints),
            starts: Vec::with_capacity(joints),
            latest: vec![None; 2 * joints],
            products: Vec::with_capacity(joints),
            met: Vec::new(),
        };
        stresses.starts.push(0);
        islands.for_each(|(island, reduction)| stresses.of_island(island, reduction));
        for (dissection, factors) in layout.dissections.iter().zip(&prediction.factors) {
            stresses.of_dissection(dissection, factors, &prediction.reductions);
        }
        let Stresses { loads, next, .. } = stresses;
        for (at, size) in sizes() {
            let change = weighed(&loads[at][1], size.recip());
            readings[at].reaction = Wrench::of(&(readings[at].reaction.six() + change));
        }
        for ((reading, [_, change]), scale) in
            readings.iter_mut().zip(&loads[joints..]).zip(next.scales)
        {
            reading.motor += change.x * scale;
        }
    }
}

impl Stresses<'_> {
    fn of_island(&mut self, island: &Island, reduction: &Reduction) {
        let own = self.configuration;
        let equations: Vec<Equation> = island.groups.iter().flatten().copied().collect();
        let (mut multipliers, mut wrenches) = (vec![0.0; equations.len()], Vec::new());
        for repeat in reduction.echelon.repeats() {
            for line in reduction.echelon.cancel(repeat, &mut multipliers) {
                let multiplier = std::mem::take(&mut multipliers[line]);
                if multiplier.abs() > ASKEW {
                    own.hold((equations[line], multiplier), island.size, &mut self.next, |_, _| {});
                }
            }
            // The tree carries each wrench back from the one end of its joint to the other.
            let joints = self.next.touched.iter().filter(|&&slot| slot < self.joints);
            wrenches.extend(joints.map(|&joint| (joint, self.next.values[joint])));
            for (joint, wrench) in wrenches.drain(..) {
                for &(node, sign) in &own.layout.paths[joint] {
                    if let Some((joint, way)) = island.nodes[node].joint {
                        self.next.add(joint, wrench * (-sign * way));
                    }
                }
            }
            self.take_out(island.size);
        }
    }

    fn of_dissection(&mut self, dissection: &Dissection, factors: &[Factor], of: &[Reduction]) {
        let (own, fronts) = (self.configuration, &dissection.fronts);
        let (islands, mut given) = (&own.layout.islands, vec![Six::zeros(); own.parts.len()]);
        let size = islands[dissection.islands.start].size;
        for (top, factor) in factors.iter().enumerate().rev() {
            let equations = fronts[top].equations().enumerate();
            for (_, repeat) in equations.filter(|(row, _)| !factor.pivots.contains(row)) {
                own.hold_across((repeat, 1.0), size, &mut self.next, &mut given);
                let mut at = top;
                while at < fronts[top].end {
                    let (front, next) = (&fronts[at], &mut self.next);
                    let is_loaded =
                        front.parts.iter().any(|&it| weighed(&given[it], size).amax() > FAINT);
                    match front.island.filter(|_| is_loaded) {
                        Some(it) => {
                            own.balance((&islands[it], &of[it]), |it| -given[it], |_| 0.0, next)
                        }
                        None if is_loaded => {
                            own.balance_front((front, &factors[at]), (&[], size), next, &mut given);
                            at += 1;
                            continue;
                        }
                        None => {}
                    }
                    front.parts.iter().for_each(|&part| given[part] = Six::zeros());
                    at = front.end;
                }
                self.take_out(size);
            }
        }
    }

    /// Makes the next self-stress orthogonal to the others, and takes it out of the loads.
    fn take_out(&mut self, size: f64) {
        widely(
            #[inline(always)]
            || self.orthogonalise(size),
        );
    }

    #[inline(always)]
    fn orthogonalise(&mut self, size: f64) {
        let Self { configuration, joints, loads, next, entries, starts, latest, products, met } =
            self;
        for &slot in &next.touched {
            if slot < *joints {
                next.values[slot] =
                    weighed(&moved(&next.values[slot], &configuration.screws[slot].arm), size);
            }
            let mut earlier = latest[slot];
            while let Some(entry) = earlier.map(|at| &entries[at as usize]) {
                let product = &mut products[entry.stress as usize];
                if *product == 0.0 {
                    met.push(entry.stress as usize);
                }
                *product += entry.value.dot(&next.values[slot]);
                earlier = entry.earlier;
            }
        }
        for stress in met.drain(..) {
            let product = std::mem::take(&mut products[stress]);
            if product.abs() > FAINT {
                for entry in &entries[starts[stress]..starts[stress + 1]] {
                    next.add(entry.slot as usize, entry.value * -product);
                }
            }
        }
        let (mut squares, mut shares) = (Six::zeros(), Six::zeros());
        for &slot in &next.touched {
            squares += next.values[slot].component_mul(&next.values[slot]);
            shares += next.values[slot].component_mul(&loads[slot][0]);
        }
        let scale = squares.sum().sqrt().recip();
        for &slot in next.touched.iter().filter(|_| scale.is_finite()) {
            let value = next.values[slot] * scale;
            loads[slot][1] -= value * (shares.sum() * scale);
            if value.norm_squared() > FAINT * FAINT {
                let earlier = latest[slot].replace(entries.len() as u32);
                entries.push(Entry {
                    value,
                    slot: slot as u32,
                    stress: products.len() as u32,
                    earlier,
                });
            }
        }
        starts.push(entries.len());
        products.push(0.0);
        next.clear();
    }
}

/// With its force times a length.
#[inline]
fn weighed(wrench: &Six, length: f64) -> Six {
    let [force, torque] = halves(wrench);
    six(force * length, torque)
}

//! Ties: coordinates of plates that parts carry along. They are solved exactly in every substep, by
//! the Schur complement of Newton's matrix on the parts' twists.

use super::point::{Swept, swept};
use super::solids::{self, Solid};
use super::state::{Moving, Other};
use crate::mechanism::{AddedMass, Six, halves};
use crate::{Model, Vec3};
use nalgebra::{DMatrix, DVector, Matrix6, SMatrix};
use scree_flexible::Fault;
use std::array::from_fn;

/// A tie's coordinates have the rates `v + w l`, where `l` is one in its part's axes and a slope has no
/// `v`. The vector `v` and the matrix `w` are so many numbers, whichever way the part has turned.
const MODES: usize = 12;

#[derive(Default)]
pub(super) struct Ties {
    pub list: Vec<Tied>,
    /// The impulse in each mode of each tie for a unit rate in each other.
    stiffness: DMatrix<f64>,
}

pub(super) struct Tied {
    pub plate: usize,
    pub solid: usize,
    /// Each coordinate, what it is in the part's axes, and how far from there the step has found it.
    held: Vec<(usize, Vec3, Vec3)>,
    /// The rates of the whole plate for each mode.
    modes: Vec<Vec<Vec3>>,
    /// The one that its coordinates have.
    twist: Six,
    /// On the part, in the current substep.
    pub impulse: Six,
}

impl Ties {
    pub fn new(model: &Model, plates: &[Moving], solids: &[Solid], substep: f64) -> Self {
        let mut list = Vec::new();
        for (plate, (named, moving)) in model.plates.iter().zip(plates).enumerate() {
            for (nth, tie) in named.ties.iter().enumerate() {
                let solid = solids.iter().position(|it| it.name == Other::Part(tie.part));
                let solid = solid.expect("the search has added it");
                let (start, (position, orientation)) =
                    (&model.mechanism.parts[tie.part].start, solids[solid].pose);
                let held = tie.coordinates.iter().map(|&at| {
                    let rest = named.plate.mesh.rest[at] - start.position * is_position(at);
                    let local = start.orientation.inverse_transform_vector(&rest);
                    (
                        at,
                        local,
                        moving.state.coordinates[at]
                            - position * is_position(at)
                            - orientation * local,
                    )
                });
                let force = moving.constraints.ties.get(nth).map_or(Six::zeros(), |&it| it.into());
                let (held, modes, twist) = (held.collect(), Vec::new(), solids[solid].twist);
                list.push(Tied { plate, solid, held, modes, twist, impulse: force * substep });
            }
        }
        Self { stiffness: DMatrix::zeros(MODES * list.len(), MODES * list.len()), list }
    }

    /// Follows each change of a plate's Newton's matrix.
    pub fn prepare(&mut self, plate: usize, swept: &Swept) -> Result<(), Fault> {
        let (motion, mut impulses) = (&swept.motion, Vec::new());
        for (nth, tie) in self.list.iter_mut().enumerate().filter(|it| it.1.plate == plate) {
            tie.modes.clear();
            for mode in 0..MODES {
                let mut rates = vec![Vec3::zeros(); motion.rates.len()];
                for &(at, local, _) in &tie.held {
                    rates[at][mode % 3] =
                        if mode < 3 { is_position(at) } else { local[mode / 3 - 1] };
                }
                let dragged = motion.solve(&motion.impulses_for(&rates))?;
                rates.iter_mut().zip(dragged).for_each(|(rate, dragged)| *rate -= dragged);
                impulses.push((MODES * nth + mode, motion.impulses_for(&rates)));
                tie.modes.push(rates);
            }
        }
        for (row, _) in &impulses {
            for (column, impulses) in &impulses {
                self.stiffness[(*row, *column)] =
                    work(&self.list[row / MODES].modes[row % MODES], impulses);
            }
        }
        Ok(())
    }

    /// Gives the coordinates the rates that keep them on their parts. This share of the step is left after
    /// the substep, and of what they began off by: the mechanism ends a step by a rule of its own.
    pub fn open(
        &mut self,
        plates: &mut [Option<Swept>],
        solids: &[Solid],
        substep: f64,
        left: f64,
    ) {
        for tie in &mut self.list {
            let (solid, motion) = (&solids[tie.solid], &mut swept(plates, tie.plate).motion);
            let (position, orientation) = solid.ahead(substep);
            for &(at, local, offset) in &tie.held {
                let target = position * is_position(at) + orientation * local + offset * left;
                motion.rates[at] = (target - motion.coordinates[at]) / substep;
            }
            tie.twist = solid.twist;
        }
    }

    fn modes(&self, solids: &[Solid]) -> Vec<SMatrix<f64, MODES, 6>> {
        self.list.iter().map(|tie| modes_of(&solids[tie.solid])).collect()
    }

    /// On the twists of all the ties' parts: the plates' impulses for a change of them, and their change for
    /// an impulse.
    fn matrices(&self, solids: &[Solid], modes_of: &[SMatrix<f64, MODES, 6>]) -> [DMatrix<f64>; 2] {
        let size = 6 * self.list.len();
        let [mut stiffness, mut mobility] = [(); 2].map(|()| DMatrix::zeros(size, size));
        for (row, tie) in self.list.iter().enumerate() {
            for (column, other) in self.list.iter().enumerate() {
                let of_modes =
                    self.stiffness.fixed_view::<MODES, MODES>(MODES * row, MODES * column);
                let (block, pushed) = ((6 * row, 6 * column), &solids[other.solid]);
                stiffness
                    .fixed_view_mut::<6, 6>(block.0, block.1)
                    .copy_from(&modes_of[row].tr_mul(&(of_modes * modes_of[column])));
                let joined = pushed
                    .joined
                    .iter()
                    .find(|it| it.0 == tie.solid)
                    .map_or(Matrix6::zeros(), |it| it.1);
                mobility
                    .fixed_view_mut::<6, 6>(block.0, block.1)
                    .copy_from(if other.solid == tie.solid { &pushed.mobility } else { &joined });
            }
        }
        [stiffness, mobility]
    }

    /// The plates as their parts feel them. None if that has no finite value.
    pub fn added_mass(&self, solids: &[Solid]) -> Option<AddedMass> {
        let [mut resistance, mobility] = self.matrices(solids, &self.modes(solids));
        let (size, part) = (resistance.nrows(), |tie: &Tied| match solids[tie.solid].name {
            Other::Part(part) => part,
            _ => unreachable!("a plate is tied only to parts"),
        });
        let whole = (&resistance * mobility + DMatrix::identity(size, size)).lu();
        let parts = self.list.iter().map(part).collect();
        whole.solve_mut(&mut resistance).then_some(AddedMass { parts, resistance })
    }

    /// Passes `impulses` on each plate to the parts, and adds to `changes` of the plates' rates what the
    /// parts then do. If they are `whole`, the impulses include those that have been passed on already.
    pub fn respond(
        &mut self,
        impulses: &[Vec<Vec3>],
        whole: bool,
        solids: &mut [Solid],
        changes: &mut [Vec<Vec3>],
    ) {
        let size = 6 * self.list.len();
        if size == 0 {
            return;
        }
        let modes_of = self.modes(solids);
        let [stiffness, mobility] = self.matrices(solids, &modes_of);
        let (mut passed, mut behind) = (DVector::zeros(size), DVector::zeros(size));
        for (row, tie) in self.list.iter().enumerate() {
            let own = SMatrix::<f64, MODES, 1>::from_fn(|mode, _| {
                work(&tie.modes[mode], &impulses[tie.plate])
            });
            let wrench = modes_of[row].tr_mul(&own) - tie.impulse * f64::from(whole);
            passed.fixed_rows_mut::<6>(6 * row).copy_from(&wrench);
            behind.fixed_rows_mut::<6>(6 * row).copy_from(&(solids[tie.solid].twist - tie.twist));
        }
        let mut twists = behind + &mobility * &passed;
        if !(mobility * &stiffness + DMatrix::identity(size, size)).lu().solve_mut(&mut twists) {
            twists.fill(f64::NAN);
        }
        passed -= stiffness * &twists;
        for (row, tie) in self.list.iter_mut().enumerate() {
            let [twist, impulse]: [Six; 2] =
                [&twists, &passed].map(|all| all.fixed_rows::<6>(6 * row).into());
            (tie.twist, tie.impulse) = (tie.twist + twist, tie.impulse + impulse);
            solids::push(solids, tie.solid, &impulse);
            for (mode, share) in tie.modes.iter().zip(&(modes_of[row] * twist)) {
                changes[tie.plate]
                    .iter_mut()
                    .zip(mode)
                    .for_each(|(change, rate)| *change += rate * *share);
            }
        }
    }
}

/// 1 for a position, and 0 for a slope.
fn is_position(coordinate: usize) -> f64 {
    f64::from(coordinate.is_multiple_of(3))
}

fn work(rates: &[Vec3], impulses: &[Vec3]) -> f64 {
    rates.iter().zip(impulses).map(|(rate, impulse)| rate.dot(impulse)).sum()
}

/// The rates of the modes for a twist.
fn modes_of(solid: &Solid) -> SMatrix<f64, MODES, 6> {
    let axes: [Vec3; 3] = from_fn(|axis| solid.middle.1 * Vec3::ith(axis, 1.0));
    SMatrix::from_fn(|mode, part| {
        let [velocity, spin] = halves(&Six::ith(part, 1.0));
        (if mode < 3 { velocity } else { spin.cross(&axes[mode / 3 - 1]) })[mode % 3]
    })
}

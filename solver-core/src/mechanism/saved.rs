//! A substep of the mechanism and the grains as a problem with a matrix, to be saved.

use super::Rig;
use super::joint::six;
use crate::pass::Pass;
use crate::solver::{self, Cone, CooMatrix, CsrMatrix, Problem};
use crate::{Error, Result, Vec3};

impl Rig {
    /// The problem of the first substep: of the grains' `contacts`, and after them of its own.
    pub fn into_problem(mut self, contacts: &[solver::Row]) -> Result<Problem> {
        let Problem { delassus, mut free, mut cones } = Problem::of_grains(contacts);
        if !self.bounds.is_empty() {
            return Err(Error::BadInput(
                "a step with a joint's limits, brake, spring or damper, or with a motor's `max_force`, \
                 cannot be saved as a problem of contacts".into(),
            ));
        }
        self.open(Pass::First);
        // Each contact with a part, and its first row here.
        let (size, mut touching) = (3 * (free.len() + self.points.len()), Vec::new());
        let mut entries = CooMatrix::new(size, size);
        delassus.triplet_iter().for_each(|(row, column, &entry)| entries.push(row, column, entry));
        for (own, point) in self.own_cones().iter().zip(&self.points) {
            touching.push((free.len(), own.row));
            entries.push(3 * free.len(), 3 * free.len(), own.softness);
            free.push(Vec3::x() * own.bias);
            cones.push(Cone::with_friction(point.friction));
        }
        for (index, contact) in contacts.iter().enumerate() {
            let Some(part) = contact.part() else { continue };
            touching.push((index, self.rows.len()));
            for (axis, moment) in contact.axes.into_iter().zip(contact.turns[1]) {
                self.add_row(&[Some((part, six(axis, moment))), None], [0.0; 2], 0.0);
            }
        }
        let rows = || {
            touching
                .iter()
                .flat_map(|&(index, row)| (0..3).map(move |at| (3 * index + at, row + at)))
        };
        let unpushed: Vec<_> = self.coordinates.iter().map(|it| it.before + it.gain).collect();
        for (column, from) in rows().map(|(column, row)| (column, &self.rows[row])) {
            free[column / 3][column % 3] += from.speed(0.0, &self.weights, &unpushed);
            let mut speeds = vec![0.0; unpushed.len()];
            self.windows.spread(&self.weights, &mut speeds, |it| from.kick(1.0, &self.weights, it));
            for (index, row) in rows() {
                let entry = self.rows[row].response(&self.weights, &speeds);
                if entry != 0.0 {
                    entries.push(index, column, entry);
                }
            }
        }
        Ok(Problem { delassus: CsrMatrix::from(&entries), free, cones })
    }
}

//! The rates of the plates and of the parts that they are tied to, for given impulses of the contacts.

use super::{Coupling, Failure};
use crate::Vec3;
use crate::plates::cells::farthest;
use crate::plates::point::{Swept, swept};
use scree_flexible::{Fault, Integrator, Method};

/// The error that Newton's method may leave in a substep, over `max_overlap` times the thickness.
const CONVERGENCE: f64 = 1e-4;

const MOST_ITERATIONS: u32 = 20;

/// Newton's matrix is made anew when a correction is over this share of the one before.
const SLOWEST: f64 = 0.1;

/// That share is measured once in so many substeps. In between it says when one correction is enough.
const MEASURE_EVERY: u32 = 16;

impl Coupling {
    /// Finds the plates' rates with the contacts' impulses held.
    pub(super) fn newton(&mut self, integrators: &mut [Integrator]) -> Result<(), Failure> {
        let left = 1.0 - f64::from(self.substeps) / f64::from(self.plan.substeps);
        self.ties.open(&mut self.plates, &self.solids, self.law.substep, left);
        if self.substeps % MEASURE_EVERY == 1 {
            self.contractions.fill(1.0);
        }
        let solver = self.model.solver.clone();
        let is_linear =
            matches!(solver.integration.method, Method::HalfImplicit | Method::LinearisedEuler);
        let (engaged, mut last, mut slowest) = (self.engaged(), Vec::new(), None);
        for _ in 0..MOST_ITERATIONS {
            let mut missing = vec![Vec::new(); self.plates.len()];
            for &plate in &engaged {
                let loads = self.loads(plate, self.substeps);
                let own = swept(&mut self.plates, plate);
                if self.contractions[plate] > SLOWEST && last.len() > 1 {
                    let prepared = own.motion.prepare(&mut integrators[plate], &loads);
                    prepared
                        .and_then(|()| self.ties.prepare(plate, own))
                        .map_err(|fault| (plate, fault))?;
                }
                missing[plate] = own.motion.residual(&loads).into_iter().map(|it| -it).collect();
            }
            last.push(self.correct(&missing, true)?);
            slowest = None;
            for &plate in &engaged {
                let tolerance = CONVERGENCE
                    * solver.max_overlap
                    * self.model.plates[plate].plate.section.thickness;
                let (size, contraction) =
                    (last[last.len() - 1][plate], &mut self.contractions[plate]);
                if let [.., before, _] = &last[..] {
                    *contraction = (size / before[plate].max(tolerance)).min(1.0);
                }
                if !size.is_finite() {
                    return Err((plate, Fault::NotConverged(last.len() as u32)));
                } else if !is_linear && size * (4.0 * *contraction).min(1.0) > tolerance {
                    slowest = Some(plate);
                }
            }
            if slowest.is_none() {
                break;
            }
        }
        slowest.map_or(Ok(()), |plate| Err((plate, Fault::NotConverged(MOST_ITERATIONS))))
    }

    /// Gives the plates these impulses: see [`Ties::respond`]. Returns how far that moves each, m.
    pub(super) fn correct(
        &mut self,
        impulses: &[Vec<Vec3>],
        whole: bool,
    ) -> Result<Vec<f64>, Failure> {
        let mut changes = impulses.to_vec();
        for plate in self
            .engaged()
            .into_iter()
            .filter(|&at| impulses[at].iter().any(|it| *it != Vec3::zeros()))
        {
            let solved = swept(&mut self.plates, plate).motion.solve(&impulses[plate]);
            changes[plate] = solved.map_err(|fault| (plate, fault))?;
        }
        self.ties.respond(impulses, whole, &mut self.solids, &mut changes);
        let correct = |(plate, changes): (&mut Option<Swept>, Vec<Vec3>)| {
            let rates = plate.iter_mut().flat_map(|it| &mut it.motion.rates);
            rates.zip(&changes).for_each(|(rate, change)| *rate += change);
            // The sum is there to keep a number that is not one.
            self.law.substep * farthest(changes.iter().copied())
                + 0.0 * changes.iter().sum::<Vec3>().sum()
        };
        Ok(self.plates.iter_mut().zip(changes).map(correct).collect())
    }
}

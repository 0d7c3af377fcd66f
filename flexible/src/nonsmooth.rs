//! Substeps of a plate that contacts and ties give impulses to.
//!
//! The unknowns are the mean rates `u` through a substep, so that `q' = q + h u` as for a rigid body.
//! Elastic forces and loads `f` have the integrator's weights. Impulses and damping, together `h m`,
//! act once, as in central differences, which makes an impact plastic under every integrator:
//!
//! ```text
//! g' = (1 + alpha) f' - alpha f,   s = lag + beta
//! M u = p + h (lag g + beta g' + m' - (1 - s) m)
//! p' = M u + h ((1 - gamma - lag) g + (gamma - beta) g' + (1 - s) m')
//! ```

use crate::linear::Prepared;
use crate::matrix::{Matrix, plus};
use crate::{Block, FacePoint, Fault, Integrator, Loads, Method, Plate, Vec3};
use std::array::from_fn;
use std::sync::Arc;

/// What one substep hands to the next, besides the coordinates and their rates.
#[derive(Clone, Debug, PartialEq)]
pub struct Carried {
    /// `p`.
    pub momenta: Vec<Vec3>,
    /// `g`.
    pub smooth: Vec<Vec3>,
    /// `m`.
    pub nonsmooth: Vec<Vec3>,
}

/// Each substep is [`Self::open`], any number of changes to `rates` and `impulses` that bring
/// [`Self::residual`] to nothing, and [`Self::close`].
pub struct Nonsmooth {
    plate: Arc<Plate>,
    /// Alpha, beta, gamma and lag.
    weights: [f64; 4],
    /// Seconds.
    substep: f64,
    /// At the start of the current substep.
    pub coordinates: Vec<Vec3>,
    /// Through it.
    pub rates: Vec<Vec3>,
    /// Of the contacts in it, on each coordinate.
    pub impulses: Vec<Vec3>,
    pub carried: Carried,
    /// `f`.
    earlier: Vec<Vec3>,
    /// All of `M u` that is known as it begins.
    known: Vec<Vec3>,
    /// `f'`, the viscous forces, and the rates that those two were found for.
    found: [Vec<Vec3>; 3],
    /// Newton's matrix less the mass, without supports.
    stiffness: Matrix,
    prepared: Prepared,
    /// For each element, once it has been needed: see [`Self::response`].
    mobilities: Vec<Vec<Block>>,
}

impl Nonsmooth {
    /// Without anything `carried`, the rates are those of the moment.
    pub fn new(
        integrator: &mut Integrator,
        state @ [coordinates, rates]: [&[Vec3]; 2],
        carried: Option<&Carried>,
        (substep, loads): (f64, &Loads),
    ) -> Result<Self, Fault> {
        let (plate, zeros) = (integrator.plate.clone(), vec![Vec3::zeros(); rates.len()]);
        let weights = match integrator.method {
            Method::HalfImplicit => [0.0, 0.0, 0.0, 1.0],
            method => method.weights(),
        };
        let [earlier, viscous] = plate.forces_in_parts(state, loads);
        let fresh = || Carried {
            momenta: plate.momenta(rates),
            smooth: earlier.clone(),
            nonsmooth: viscous,
        };
        let factors = factors(&plate, weights, substep);
        let (stiffness, prepared) = integrator.prepare(state, loads, factors)?;
        Ok(Self {
            weights,
            substep,
            coordinates: coordinates.to_vec(),
            rates: rates.to_vec(),
            carried: carried.cloned().unwrap_or_else(fresh),
            earlier,
            found: from_fn(|_| zeros.clone()),
            impulses: zeros,
            known: Vec::new(),
            stiffness,
            prepared,
            mobilities: vec![Vec::new(); plate.mesh.elements.iter().product()],
            plate,
        })
    }

    fn is_explicit(&self) -> bool {
        self.weights[1] == 0.0
    }

    /// The coordinates after this share of the current substep.
    pub fn ahead(&self, share: f64) -> Vec<Vec3> {
        plus(&self.coordinates, share * self.substep, &self.rates)
    }

    /// Makes Newton's matrix that of the present rates.
    pub fn prepare(&mut self, integrator: &mut Integrator, loads: &Loads) -> Result<(), Fault> {
        let factors = factors(&self.plate, self.weights, self.substep);
        (self.stiffness, self.prepared) =
            integrator.prepare([&self.ahead(1.0), &self.rates], loads, factors)?;
        Ok(())
    }

    /// `loads` are those at the start of the substep.
    pub fn open(&mut self, loads: &Loads) {
        if self.is_explicit() {
            self.carried.smooth = self.plate.forces([&self.coordinates, &self.rates], loads);
        }
        let ([alpha, beta, _, lag], Carried { momenta, smooth, nonsmooth }) =
            (self.weights, &self.carried);
        let known = |at: usize| {
            let forces = smooth[at] * lag
                - self.earlier[at] * (alpha * beta)
                - nonsmooth[at] * (1.0 - lag - beta);
            momenta[at] + forces * self.substep
        };
        self.known = (0..momenta.len()).map(known).collect();
    }

    /// The impulses that are missing for the present rates, with the `loads` at the end of the substep.
    /// On what is held, they are those of the supports.
    pub fn residual(&mut self, loads: &Loads) -> Vec<Vec3> {
        if !self.is_explicit() {
            let [elastic, viscous] =
                self.plate.forces_in_parts([&self.ahead(1.0), &self.rates], loads);
            self.found = [elastic, viscous, self.rates.clone()];
        }
        let mut residual = self.plate.momenta(&self.rates);
        residual.iter_mut().enumerate().for_each(|(at, it)| *it -= self.given(at));
        residual
    }

    /// The momentum that the forces and the contacts give a coordinate.
    #[inline]
    fn given(&self, at: usize) -> Vec3 {
        let ([alpha, beta, ..], [elastic, viscous, _]) = (self.weights, &self.found);
        let forces = elastic[at] * (beta * (1.0 + alpha)) + viscous[at];
        self.known[at] + forces * self.substep + self.impulses[at]
    }

    /// The change of the rates that these impulses make. What is held stays as it is.
    pub fn solve(&self, impulses: &[Vec3]) -> Result<Vec<Vec3>, Fault> {
        let mut impulses = impulses.to_vec();
        self.plate.project(&mut impulses);
        self.prepared.solve(&impulses, None)
    }

    /// The impulses that make this change, on what is held too.
    pub fn impulses_for(&self, change: &[Vec3]) -> Vec<Vec3> {
        plus(&self.plate.momenta(change), 1.0, &self.stiffness.times(change))
    }

    /// For a unit impulse along each axis, the change of the rates of a point's element if that were cut
    /// loose. Newton's matrix is the sum of the elements', so the whole plate never yields more than they
    /// do together.
    pub fn response(&mut self, point: &FacePoint) -> Result<[[Vec3; 12]; 3], Fault> {
        if self.mobilities[point.element].is_empty() {
            let [material, _] = factors(&self.plate, self.weights, self.substep);
            let state = [&self.coordinates[..], &self.rates];
            self.mobilities[point.element] = self
                .plate
                .element_mobility(point.element, state, material)
                .ok_or(Fault::Singular)?;
        }
        let rows = self.mobilities[point.element].as_chunks::<12>().0;
        Ok(from_fn(|axis| {
            let forces = point.spread(&Vec3::ith(axis, 1.0));
            from_fn(|row| rows[row].iter().zip(&forces).map(|(block, force)| block * force).sum())
        }))
    }

    /// Ends the substep. Returns the force in it of all that holds nodes, N.
    pub fn close(&mut self) -> Vec3 {
        let ([alpha, beta, gamma, lag], step) = (self.weights, self.substep);
        let (weight, damping) = (beta * (1.0 + alpha), self.plate.section.damping);
        if !self.is_explicit() {
            let [elastic, viscous, rates] = &mut self.found;
            let changes = self.stiffness.times(&plus(&self.rates, -1.0, rates));
            let share = (weight * step + damping).recip();
            for ((elastic, viscous), change) in elastic.iter_mut().zip(viscous).zip(changes) {
                *elastic -= change * share;
                *viscous -= change * (share * damping / step);
            }
        }
        let mut held = Vec3::zeros();
        for (at, momentum) in self.plate.momenta(&self.rates).into_iter().enumerate() {
            if at % 3 == 0 && self.plate.holds(at) {
                held += momentum - self.given(at);
            }
            let (elastic, carried) = (self.found[0][at], &mut self.carried);
            let smooth = elastic * (1.0 + alpha) - self.earlier[at] * alpha;
            let nonsmooth = (momentum - self.known[at]) * step.recip() - elastic * weight;
            let forces = carried.smooth[at] * (1.0 - gamma - lag)
                + smooth * (gamma - beta)
                + nonsmooth * (1.0 - lag - beta);
            carried.momenta[at] = momentum + forces * step;
            (carried.smooth[at], carried.nonsmooth[at]) = (smooth, nonsmooth);
            self.earlier[at] = elastic;
            self.coordinates[at] += self.rates[at] * step;
        }
        held / step
    }
}

/// Those on the material stiffness and on the geometric one in Newton's matrix, s².
fn factors(plate: &Plate, [alpha, beta, ..]: [f64; 4], substep: f64) -> [f64; 2] {
    let elastic = beta * (1.0 + alpha) * substep * substep;
    [if beta > 0.0 { elastic + substep * plate.section.damping } else { 0.0 }, elastic]
}

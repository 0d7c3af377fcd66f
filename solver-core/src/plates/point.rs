//! One point of contact of a plate: where it is in each substep, and its impulse.

use super::cells::{Along, Middle, cells_between};
use super::nearest::{Ball, Distance, Nearest, Slider};
use super::solids::{self, Face, Piece, Solid};
use super::state::{History, Key, Other};
use crate::contact::impact::Impact;
use crate::contact::law::{PairLaws, PointState, Substep};
use crate::contact::scalar::{greater, tangents};
use crate::mechanism::{Six, halves, six};
use crate::touch::{Touch, slides};
use crate::{Model, Vec3};
use nalgebra::{Matrix3, Matrix6x3};
use scree_flexible::{FacePoint, Fault, Nonsmooth};
use std::collections::BTreeMap;

/// Two places of one plate can touch only if so many cells are between them.
pub(super) const FOLD: f64 = 2.0;

/// A point's response is found again once it has slid by so many elements.
const STALE: f64 = 0.03;

#[derive(Clone, Copy)]
pub(super) enum Partner {
    /// By its index among the step's solids.
    Solid(usize),
    /// With the place on it that is nearest.
    Plate(usize, Slider),
}

/// Its impulse is on the partner, and its normal leads there.
pub(super) struct Point {
    pub plate: usize,
    pub partner: Partner,
    pub key: Key,
    pub slider: Slider,
    /// See [`Nearest`].
    pub outward: Vec3,
    /// Whether it keeps to the face that it is on, as another point has the next.
    pub keeps_face: bool,
    /// Between the surfaces, before the current substep, m.
    pub gap: f64,
    /// The overlap that it began the step with, or has slid into. A stiffer contact does nothing for that, m.
    pub found: f64,
    /// What its overlap is measured against, m.
    pub diameter: f64,
    /// About how many loaded points bear on the same mass, itself included.
    pub crowd: f64,
    pub friction: f64,
    pub laws: PairLaws<f64>,
    pub impact: Impact<f64>,
    /// Until the substeps begin, per second.
    pub impulse: Vec3,
    pub inherited: f64,
    pub set: f64,
    /// It cannot close before its two sides have travelled so far in all, m.
    pub safe_until: f64,
    /// None while it is on standby.
    pub live: Option<Box<Live>>,
}

/// A point in the middle of the current substep.
pub(super) struct Live {
    pub normal: Vec3,
    /// On its plate, and on a partner that is one.
    ends: Vec<End>,
    /// From the position of a partner that is a solid.
    arm: Vec3,
    /// The change of its velocity for a unit impulse, once that has been needed.
    mobility: Option<Matrix3<f64>>,
}

struct End {
    plate: usize,
    /// Of the impulse on it.
    sign: f64,
    face: FacePoint,
    at: Along,
    response: Option<Response>,
}

/// See [`Nonsmooth::response`].
struct Response {
    element: usize,
    at: Along,
    rates: [[Vec3; 12]; 3],
    mobility: Matrix3<f64>,
}

/// A plate within a sweep.
pub(super) struct Swept {
    pub motion: Nonsmooth,
    /// The rates of the elements that the sweep has met, each as if it were cut loose.
    pub loose: Vec<Option<[Vec3; 12]>>,
    /// What the sweep has added to the impulses on the coordinates.
    pub added: Vec<Vec3>,
}

/// Another plate as a partner, or another stretch of the same.
pub(super) struct Stretch<'a> {
    pub middle: &'a Middle<'a>,
    pub slider: Slider,
    /// The place of the same plate that it must keep clear of.
    pub fold: Option<Along>,
    pub moves: usize,
}

impl Stretch<'_> {
    pub fn nearest(&mut self, point: &Vec3) -> Nearest {
        let (mut slider, ball) = (self.slider, &mut Ball(*point, 0.0));
        let found = slider.settle(self.middle, ball, self.moves);
        if self.fold.is_some_and(|own| cells_between(self.middle.plate, own, slider.at) < FOLD) {
            return self.slider.look(self.middle, ball);
        }
        self.slider = slider;
        found
    }
}

impl Distance for Stretch<'_> {
    fn to(&mut self, point: &Vec3) -> (Vec3, f64) {
        let found = self.nearest(point);
        (-found.outward, found.distance - self.middle.half())
    }
}

impl End {
    fn velocity(&self, rates: &[Vec3]) -> Vec3 {
        self.face.velocity(&self.face.coordinates.map(|at| rates[at])) * self.sign
    }

    fn loose<'a>(&self, plate: &'a mut Swept) -> &'a mut [Vec3; 12] {
        let rates = &plate.motion.rates;
        plate.loose[self.face.element]
            .get_or_insert_with(|| self.face.coordinates.map(|at| rates[at]))
    }

    fn spread(&self, impulse: &Vec3, all: &mut [Vec3]) {
        let shares = self.face.spread(&(impulse * self.sign));
        self.face.coordinates.iter().zip(shares).for_each(|(&at, share)| all[at] += share);
    }

    fn response(&mut self, plate: &mut Swept) -> Result<&Response, Fault> {
        let is_stale = |it: &mut Response| {
            it.element != self.face.element
                || (0..2).any(|axis| (it.at[axis] - self.at[axis]).abs() > STALE)
        };
        self.response.take_if(is_stale);
        match &mut self.response {
            Some(kept) => Ok(kept),
            none => {
                let rates = plate.motion.response(&self.face)?;
                let mobility =
                    Matrix3::from_columns(&rates.each_ref().map(|it| self.face.velocity(it)));
                Ok(none.insert(Response {
                    element: self.face.element,
                    at: self.at,
                    rates,
                    mobility,
                }))
            }
        }
    }
}

impl Point {
    /// Slides it to where the two are now nearest, and makes it live. They are at most `range` apart.
    /// Returns the gap there.
    pub fn follow(
        &mut self,
        model: &Model,
        middles: &[Middle],
        solids: &[Solid],
        range: f64,
        moves: usize,
    ) -> f64 {
        let own = &middles[self.plate];
        let (found, far) = match &mut self.partner {
            Partner::Solid(index) => {
                let (piece, facing) = (
                    &solids[*index].piece(model, self.key.1 as usize),
                    self.keeps_face.then_some(self.outward),
                );
                (
                    self.slider.settle(
                        own,
                        &mut Face { piece, facing, range: range + 4.0 * own.half() },
                        moves,
                    ),
                    None,
                )
            }
            Partner::Plate(index, slider) => {
                let fold = (*index == self.plate).then_some(self.slider.home);
                let mut other = Stretch { middle: &middles[*index], slider: *slider, fold, moves };
                let found = self.slider.settle(own, &mut other, moves);
                let far = other.nearest(&found.frame.position);
                *slider = other.slider;
                (found, Some((*index, far, slider.at)))
            }
        };
        let normal = self.slider.normal(own.plate, &found);
        let live = self.live.get_or_insert_with(|| {
            Box::new(Live { normal, ends: Vec::new(), arm: Vec3::zeros(), mobility: None })
        });
        (self.outward, live.normal, live.mobility) = (found.outward, normal, None);
        let ends = [(self.plate, found, self.slider.at)].into_iter().chain(far);
        for (nth, ((plate, found, at), sign)) in ends.zip([-1.0, 1.0]).enumerate() {
            let face =
                found.place.face_point(&found.frame, &(normal * -sign), middles[plate].half());
            match live.ends.get_mut(nth) {
                Some(end) => (end.face, end.at) = (face, at),
                None => live.ends.push(End { plate, sign, face, at, response: None }),
            }
        }
        if let Partner::Solid(index) = self.partner {
            let (solid, at) = (&solids[index], live.ends[0].face.position);
            // A push on a ball goes through its centre, also where the normal is the plate's.
            live.arm = match solid.piece(model, self.key.1 as usize) {
                Piece::Ball(Ball(center, _)) => center - normal * (center - at).norm(),
                _ => at,
            } - solid.middle.0;
        }
        found.distance - own.half()
    }

    fn partner_velocity(&self, live: &Live, solids: &[Solid]) -> Vec3 {
        match self.partner {
            Partner::Solid(index) => solids[index].velocity_at(&live.arm, &live.normal),
            Partner::Plate(..) => Vec3::zeros(),
        }
    }

    fn velocity<'a>(
        &self,
        live: &Live,
        rates: impl Fn(usize) -> &'a [Vec3],
        solids: &[Solid],
    ) -> Vec3 {
        let own: Vec3 = live.ends.iter().map(|end| end.velocity(rates(end.plate))).sum();
        own + self.partner_velocity(live, solids)
    }

    /// Its speed of separation, for these `rates` of each plate. It is 0 on standby.
    pub fn parting<'a>(&self, rates: impl Fn(usize) -> &'a [Vec3], solids: &[Solid]) -> f64 {
        self.live.as_ref().map_or(0.0, |live| live.normal.dot(&self.velocity(live, rates, solids)))
    }

    /// If it is on a wall, what the current substep does to that, as an impulse and not a force. The point is
    /// where the wall will have it in so many `seconds`.
    pub fn touch<'a>(
        &self,
        rates: impl Fn(usize) -> &'a [Vec3],
        solids: &[Solid],
        seconds: f64,
        law: &Substep<f64>,
    ) -> Option<Touch> {
        let (Some(live), Partner::Solid(solid), Other::Wall(wall)) =
            (&self.live, self.partner, self.key.0)
        else {
            return None;
        };
        let (Solid { middle, twist, .. }, normal) = (&solids[solid], live.normal);
        let ([velocity, spin], pressing) = (halves(twist), normal.dot(&self.impulse));
        let push = self.laws.push(pressing, self.seen_gap(), law);
        let slides = slides(&(self.impulse + normal * (push - pressing)), &normal, self.friction);
        Some(Touch {
            point: middle.0 + live.arm + (velocity + spin.cross(&live.arm)) * seconds,
            normal,
            force: self.impulse,
            rubbing: f64::from(slides)
                * push
                * normal.cross(&self.velocity(live, rates, solids)).norm(),
            wall: wall as u64,
        })
    }

    /// As the law sees it, m.
    pub fn seen_gap(&self) -> f64 {
        self.gap + self.inherited + self.set
    }

    /// Adds its impulse to those on the plates' coordinates, and to `wrenches` for the solids.
    pub fn apply(&self, plates: &mut [Option<Swept>], wrenches: &mut [Six]) {
        let Some(live) = self.live.as_ref().filter(|_| self.impulse != Vec3::zeros()) else {
            return;
        };
        for end in &live.ends {
            end.spread(&self.impulse, &mut swept(plates, end.plate).motion.impulses);
        }
        if let Partner::Solid(index) = self.partner {
            wrenches[index] += six(self.impulse, live.arm.cross(&self.impulse));
        }
    }

    /// As the sweep has it so far. None if it is sure to stay open.
    pub fn state(
        &mut self,
        plates: &mut [Option<Swept>],
        solids: &[Solid],
        law: &Substep<f64>,
    ) -> Result<Option<PointState<f64>>, (usize, Fault)> {
        let Some(live) = &self.live else { return Ok(None) };
        let (normal, gap, mut velocity) =
            (live.normal, self.seen_gap(), self.partner_velocity(live, solids));
        for end in &live.ends {
            velocity += end.face.velocity(end.loose(swept(plates, end.plate))) * end.sign;
        }
        let is_idle = self.impulse == Vec3::zeros() && self.impact.owed == 0.0;
        if is_idle
            && gap + (law.substep * normal.dot(&velocity)).min(0.0) > self.laws.cohesion_range
        {
            return Ok(None);
        }
        let mobility = self.mobility(plates, solids)?;
        let ([s, t], response) = (tangents(normal.into()).map(Vec3::from), mobility * normal);
        let form = |a: &Vec3, b: &Vec3| a.dot(&(mobility * b));
        Ok(Some(PointState {
            normal: normal.into(),
            velocity: velocity.into(),
            gap,
            rebound: self.impact.rebound,
            least: self.impact.least,
            nudge: 0.0,
            friction: self.friction,
            impulse: self.impulse.into(),
            response: response.into(),
            normal_mass: normal.dot(&response).recip(),
            sliding_mass: greater([form(&s, &s), form(&t, &t), form(&s, &t)]).recip(),
        }))
    }

    fn mobility(
        &mut self,
        plates: &mut [Option<Swept>],
        solids: &[Solid],
    ) -> Result<Matrix3<f64>, (usize, Fault)> {
        let Some(live) = &mut self.live else { return Ok(Matrix3::identity()) };
        if let Some(known) = live.mobility {
            return Ok(known);
        }
        let mut mobility = Matrix3::zeros();
        for end in &mut live.ends {
            let plate = end.plate;
            mobility +=
                end.response(swept(plates, plate)).map_err(|fault| (plate, fault))?.mobility;
        }
        if let Partner::Solid(index) = self.partner {
            let axes = [Vec3::x(), Vec3::y(), Vec3::z()];
            let wrenches =
                Matrix6x3::from_columns(&axes.map(|axis| six(axis, live.arm.cross(&axis))));
            mobility += wrenches.tr_mul(&(solids[index].mobility * wrenches));
        }
        Ok(*live.mobility.insert(mobility))
    }

    /// Gives it a new impulse, once it has had a [`Self::state`].
    pub fn set(&mut self, impulse: Vec3, plates: &mut [Option<Swept>], solids: &mut [Solid]) {
        let change = impulse - std::mem::replace(&mut self.impulse, impulse);
        let Some(live) = self.live.as_ref().filter(|_| change != Vec3::zeros()) else { return };
        for end in &live.ends {
            let (plate, own) = (swept(plates, end.plate), change * end.sign);
            end.spread(&change, &mut plate.added);
            let [x, y, z] = &end.response.as_ref().expect("its mobility is known").rates;
            for (at, rate) in end.loose(plate).iter_mut().enumerate() {
                *rate += x[at] * own.x + y[at] * own.y + z[at] * own.z;
            }
        }
        if let Partner::Solid(index) = self.partner {
            solids::push(solids, index, &six(change, live.arm.cross(&change)));
        }
    }

    /// As it has it. A sweep gives a crowd of points the stiffness of one. Were they stiffer than that at
    /// rest, they would feed any swing.
    pub fn law(&self, law: &Substep<f64>) -> Substep<f64> {
        Substep { recovery_rate: law.recovery_rate / self.crowd, ..*law }
    }

    /// For each end that has a response: that, the root of its mass, and its normal. Those from the two sides
    /// of a plate are turned to one side.
    fn bearings(&self) -> impl Iterator<Item = (&End, &Response, f64, Vec3)> {
        let live = self.live.as_deref().filter(|_| self.impulse != Vec3::zeros());
        live.into_iter().flat_map(|live| {
            live.ends.iter().filter_map(|end| {
                let root = live.normal.dot(&(live.mobility? * live.normal)).recip().sqrt();
                // At an edge, any side will do that is the same for all.
                let side =
                    live.normal.dot(&(end.face.normal + Vec3::new(0.01, 0.02, 0.04))).signum();
                Some((end, end.response.as_ref()?, root, live.normal * side))
            })
        })
    }

    /// Finds each one's `crowd`: the sum of its row in the loose elements' mobility, scaled to a diagonal of 1.
    pub fn count_crowds(points: &mut [Self]) {
        let mut sums = BTreeMap::<_, [Vec3; 12]>::new();
        for (end, Response { rates: [x, y, z], .. }, root, normal) in
            points.iter().flat_map(Self::bearings)
        {
            for (at, sum) in
                sums.entry((end.plate, end.face.element)).or_default().iter_mut().enumerate()
            {
                *sum += (x[at] * normal.x + y[at] * normal.y + z[at] * normal.z) * root;
            }
        }
        for point in points {
            let others = point.bearings().map(|(end, own, root, normal)| {
                let all = end.face.velocity(&sums[&(end.plate, end.face.element)]);
                root * normal.dot(&(all - own.mobility * normal * root))
            });
            point.crowd = 1.0 + others.sum::<f64>().max(0.0);
        }
    }

    /// About the most that a change of its impulse does to the speed of a plate there, m/s.
    pub fn jolt(&self, change: &Vec3) -> f64 {
        let responses = self.live.iter().flat_map(|live| &live.ends).flat_map(|end| &end.response);
        responses.map(|response| (response.mobility * change).norm()).fold(0.0, f64::max)
    }

    /// The push of the current substep and the mass along the normal, for its [`Impact`].
    pub fn push_and_mass(
        &mut self,
        plates: &mut [Option<Swept>],
        solids: &[Solid],
        law: &Substep<f64>,
    ) -> Result<[f64; 2], (usize, Fault)> {
        let normal = self.live.as_ref().map_or(Vec3::z(), |live| live.normal);
        let push = self.laws.push(normal.dot(&self.impulse), self.seen_gap(), law);
        Ok([push, normal.dot(&(self.mobility(plates, solids)? * normal)).recip()])
    }

    /// None if there is nothing to carry over. Its impulse is that of a `substep`.
    pub fn history(&self, substep: f64, inherited: f64) -> Option<History> {
        let Self { key, slider, outward, impulse, set, impact, .. } = *self;
        (impulse != Vec3::zeros() || inherited > 0.0 || set > 0.0 || impact.owed != 0.0).then(
            || History {
                key,
                at: slider.at,
                outward: outward.into(),
                force: (impulse / substep).into(),
                arm: self.live.as_ref().map_or([0.0; 3], |live| live.arm.into()),
                inherited,
                set,
                owed: impact.owed,
                crowd: self.crowd,
            },
        )
    }
}

/// Every plate that has a point or a tie is swept.
pub(super) fn swept(plates: &mut [Option<Swept>], index: usize) -> &mut Swept {
    plates[index].as_mut().expect("it has a point or a tie")
}

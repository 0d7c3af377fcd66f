//! A batch's contacts in their own scaled axes, and the moves between those and the grains.

use super::super::batch::{Batch, Group};
use super::super::gather::Bound;
use super::super::law::{Law, SLIDING, TURNING, dot, each_axis};
use super::super::records::Record;
use crate::simd::{Kick, LANES, Lanes, Real, Relative};
use scree_core::Vec3;
use scree_core::model::FrictionLaw;
use scree_core::solver::{Cone, Order, Triple};

/// A batch's part of a vector.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub(crate) struct Packet(pub [Lanes<f64>; 3]);

impl Packet {
    #[inline(always)]
    pub fn of(lane: impl Fn(usize) -> Triple) -> Self {
        let mut packet = Self::default();
        for index in 0..LANES {
            [packet.0[0][index], packet.0[1][index], packet.0[2][index]] = lane(index);
        }
        packet
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Triple {
        [self.0[0][lane], self.0[1][lane], self.0[2][lane]]
    }

    /// `a self + b other`.
    #[inline(always)]
    pub fn combined(&self, a: f64, b: f64, other: &Self) -> Self {
        let mut sum = *self;
        let parts = sum.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened());
        parts.for_each(|(own, other)| *own = a * *own + b * other);
        sum
    }
}

/// A lane that only pads its batch has no axes, so it neither feels nor moves its grains.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::solver) struct Frame {
    /// The normal and two tangents, each over the root of its entry in the contact's block.
    pub axes: [Packet; 3],
    /// `r`.
    pub free: Packet,
    /// Scaled.
    pub friction: Lanes<f64>,
    /// The normal entry of the block.
    pub mobility: Lanes<f64>,
    /// And the tangential one.
    sliding: Lanes<f64>,
}

#[inline(always)]
fn wide<T: Real>([x, y, z]: &[Lanes<T>; 3], lane: usize) -> Triple {
    [x[lane].wide(), y[lane].wide(), z[lane].wide()]
}

#[inline(always)]
fn cross(a: Triple, b: Triple) -> Triple {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

impl Frame {
    #[inline(always)]
    pub(super) fn new<T: Real>(batch: &Batch<T>, relative: &Relative<T>) -> Self {
        // Padding may be at a hole, which has no mass.
        let mobility = relative.mobility.map(|it| if it > T::ZERO { it.wide() } else { 1.0 });
        let friction = batch.friction.map(|friction| friction.wide() * SLIDING.sqrt());
        let normals = Packet::of(|lane| wide(&batch.normal, lane));
        Self::of(&normals, [mobility, mobility.map(|it| SLIDING * it)], friction)
    }

    /// The friction is scaled already. The tangents are those of Duff and others (2017).
    #[inline(always)]
    pub fn of(
        normals: &Packet,
        [mobility, sliding]: [Lanes<f64>; 2],
        friction: Lanes<f64>,
    ) -> Self {
        let axis = |which: usize| {
            Packet::of(|lane| {
                let n @ [x, y, z] = normals.get(lane);
                let sign = 1.0_f64.copysign(z);
                let a = -1.0 / (sign + z);
                let first = [1.0 + sign * x * x * a, sign * x * y * a, -sign * x];
                let second = [x * y * a, sign + y * y * a, -y];
                let entry = if which == 0 { mobility[lane] } else { sliding[lane] };
                let scale = if n == [0.0; 3] { 0.0 } else { entry.sqrt().recip() };
                [n, first, second][which].map(|part| part * scale)
            })
        };
        Self { axes: each_axis(axis), free: Packet::default(), friction, mobility, sliding }
    }

    #[inline(always)]
    pub fn cone(&self, lane: usize) -> Cone {
        Cone::with_friction(self.friction[lane])
    }

    /// The normal and the tangential entry of the unscaled block.
    #[inline(always)]
    pub fn block(&self, lane: usize) -> [f64; 2] {
        [self.mobility[lane], self.sliding[lane]]
    }

    /// Without their scales.
    pub fn unit_axes(&self, lane: usize) -> [Vec3; 3] {
        [0, 1, 2].map(|axis| Vec3::from(self.axes[axis].get(lane)) * self.scale(lane)[axis])
    }

    /// What an impulse in the contact's axes is multiplied by, and a velocity divided by.
    pub fn scale(&self, lane: usize) -> Vec3 {
        let [normal, tangential] = self.block(lane).map(f64::sqrt);
        Vec3::new(normal, tangential, tangential)
    }

    #[inline(always)]
    pub fn onto_axes(&self, lane: usize, vector: Triple) -> Triple {
        let [n, s, t] = &self.axes;
        [
            dot(n.get(lane), vector, 0.0),
            dot(s.get(lane), vector, 0.0),
            dot(t.get(lane), vector, 0.0),
        ]
    }

    /// The impulse `x` in world axes, N s.
    #[inline(always)]
    pub fn in_world(&self, lane: usize, x: Triple) -> Triple {
        let [n, s, t] = &self.axes;
        each_axis(
            #[inline(always)]
            |axis| dot([n.0[axis][lane], s.0[axis][lane], t.0[axis][lane]], x, 0.0),
        )
    }

    /// The batch's own impulses, times `factor`.
    #[inline(always)]
    pub fn impulses<T: Real>(&self, batch: &Batch<T>, factor: f64) -> Packet {
        Packet::of(|lane| {
            let [n, s, t] = self.onto_axes(lane, wide(&batch.impulse, lane));
            [factor * n, factor * SLIDING * s, factor * SLIDING * t]
        })
    }

    /// Makes them `x`, and leaves the grains as they are.
    #[inline(always)]
    pub fn store<T: Real>(&self, batch: &mut Batch<T>, x: &Packet) {
        for lane in 0..LANES {
            let impulse = self.in_world(lane, x.get(lane));
            for (parts, part) in batch.impulse.iter_mut().zip(impulse) {
                parts[lane] = T::of(part * self.mobility[lane]);
            }
        }
    }

    /// The velocities at the contacts.
    #[inline(always)]
    pub fn slips<T: Real>(&self, batch: &Batch<T>, relative: &Relative<T>) -> Packet {
        Packet::of(
            #[inline(always)]
            |lane| {
                let [x, y, z] = wide(&relative.velocity, lane);
                let [a, b, c] = cross(wide(&relative.spin, lane), wide(&batch.normal, lane));
                self.onto_axes(lane, [x - a, y - b, z - c])
            },
        )
    }

    /// What the gap or a rebound adds to the normal velocity, and the unscaled compliance.
    #[inline(always)]
    pub fn bias<T: Real>(
        &self,
        batch: &Batch<T>,
        relative: &Relative<T>,
        lane: usize,
        rebound: T,
        law: &Law<T>,
    ) -> [f64; 2] {
        let (bias, rigid) = law.bias(batch.state(relative, lane, &Default::default()).gap);
        let (bias, rigid) =
            if rebound > T::ZERO { (bias.at_most(-rebound), true) } else { (bias, rigid) };
        let give = if rigid { 0.0 } else { law.per_keep.wide() - 1.0 };
        match self.is_padding(lane) {
            true => [0.0; 2],
            false => [bias.wide() / self.mobility[lane].sqrt(), give * self.mobility[lane]],
        }
    }

    #[inline(always)]
    pub fn is_padding(&self, lane: usize) -> bool {
        self.axes[0].get(lane) == [0.0; 3]
    }

    #[inline(always)]
    fn kick<T: Real>(&self, batch: &Batch<T>, x: &Packet) -> Kick<T> {
        let mut kick = Kick::default();
        for lane in 0..LANES {
            let impulse = self.in_world(lane, x.get(lane));
            let turn = cross(impulse, wide(&batch.normal, lane));
            for axis in 0..3 {
                kick.linear[axis][lane] = T::of(impulse[axis]);
                kick.angular[axis][lane] = T::of(TURNING * turn[axis]);
            }
        }
        kick
    }
}

/// A group, and the records that it acts on.
pub(super) struct BoundGroup<'a, T> {
    pub group: &'a Group<T>,
    pub walls: bool,
    pub records: Bound<'a, T>,
}

impl<T: Real> BoundGroup<'_, T> {
    #[inline(always)]
    pub fn gather(&self, batch: usize, into: &mut Relative<T>) {
        match self.walls {
            true => self.records.gather::<true>(batch, into),
            false => self.records.gather::<false>(batch, into),
        }
    }

    /// The same with the motion of the batch's walls.
    pub fn gather_with_walls(&self, batch: usize, into: &mut Relative<T>) {
        self.gather(batch, into);
        if let Some(motion) = self.group.wall_motions.get(batch) {
            motion.add_to(into);
        }
    }

    pub fn records_at(&mut self, constraint: usize) -> [Record<T>; 2] {
        let records = self.records.window();
        self.group.records_at(constraint).map(|index| records.now[index - records.first])
    }

    /// Gives a batch's grains the impulses `x`.
    #[inline(always)]
    pub fn push(&mut self, batch: usize, frame: &Frame, x: &Packet) {
        let kick = &frame.kick(&self.group.batches[batch], x);
        match self.walls {
            true => self.records.scatter::<true, false>(batch, kick),
            false => self.records.scatter::<false, false>(batch, kick),
        }
    }

    /// One sweep, over records that hold the velocities which `x` alone gives.
    #[inline(always)]
    pub fn sweep(
        &mut self,
        frames: &[Frame],
        x: &mut [Packet],
        relaxation: f64,
        order: Order,
        law: FrictionLaw,
    ) {
        let mut relative = Relative::default();
        for turn in 0..x.len() {
            let at = if order == Order::Forward { turn } else { x.len() - 1 - turn };
            let (batch, frame, old) = (&self.group.batches[at], &frames[at], x[at]);
            self.gather(at, &mut relative);
            let u = frame.slips(batch, &relative).combined(relaxation, relaxation, &frame.free);
            x[at] = match law {
                FrictionLaw::Coulomb => frame.alone::<false>(&old, &u),
                FrictionLaw::Convex => frame.alone::<true>(&old, &u),
            };
            self.push(at, frame, &x[at].combined(1.0, -1.0, &old));
        }
    }
}

const fn law_of(convex: bool) -> FrictionLaw {
    if convex { FrictionLaw::Convex } else { FrictionLaw::Coulomb }
}

impl Frame {
    #[inline(always)]
    fn alone<const CONVEX: bool>(&self, x: &Packet, u: &Packet) -> Packet {
        Packet::of(
            #[inline(always)]
            |lane| self.cone(lane).alone(x.get(lane), u.get(lane), law_of(CONVEX)),
        )
    }

    /// The misfits and the efforts, as the first two parts.
    #[inline(always)]
    pub fn misfits<const CONVEX: bool>(&self, x: &Packet, u: &Packet) -> Packet {
        Packet::of(
            #[inline(always)]
            |lane| {
                let (cone, block) = (self.cone(lane), self.block(lane));
                let [misfit, effort] = cone.misfit(x.get(lane), u.get(lane), block, law_of(CONVEX));
                [misfit, effort, 0.0]
            },
        )
    }
}

//! The sweep of contacts that have only friction, in single precision with AVX-512.
//!
//! Most runs spend half their time here. It repeats [`Law::solve`] and the kick of `kernel.rs`
//! operation for operation, and gives the same bits. It is spelt out for the sake of its order: two
//! batches are in hand, and each long wait of one is filled with work on the other.

use super::batch::{Batch, Group};
use super::kernel::AHEAD;
use super::law::{Law, SLIDING, TURNING, each_axis};
use super::records::Window;
use crate::simd::avx512::Vector;
use crate::simd::{Kick, Lanes, Real, Relative, Simd, prefetch};

type Triple = [Vector; 3];

/// See [`super::law::Answer`].
struct Demand {
    normal: Vector,
    grip: Triple,
    /// The square of its length.
    squared: Vector,
    mobility: Vector,
}

// For all functions: the processor has AVX-512, and `T` is `f32`.

#[inline(always)]
unsafe fn triple<T: Real>([x, y, z]: &[Lanes<T>; 3]) -> Triple {
    // SAFETY: see above.
    unsafe { [Vector::load(x), Vector::load(y), Vector::load(z)] }
}

#[inline(always)]
fn dot(a: Triple, b: Triple, start: Vector) -> Vector {
    a[2].fma(b[2], a[1].fma(b[1], a[0].fma(b[0], start)))
}

#[inline(always)]
unsafe fn demand<T: Real>(batch: &Batch<T>, relative: &Relative<T>, law: &Law<T>) -> Demand {
    // SAFETY: see above.
    let (n, impulse, gap, velocity, shift, w, mobility) = unsafe {
        let (Batch { normal, impulse, gap, .. }, Relative { velocity, shift, spin, mobility }) =
            (batch, relative);
        (
            triple(normal),
            triple(impulse),
            Vector::load(gap),
            triple(velocity),
            triple(shift),
            triple(spin),
            Vector::load(mobility),
        )
    };
    let (zero, share) = (gap.all(T::ZERO), gap.all(T::of(-1.0 / SLIDING)));
    let (gap, parting, pressing) =
        (dot(n, shift, gap), dot(n, velocity, zero), dot(n, impulse, zero));
    let excess = parting.fma(share, pressing);
    let grip = each_axis(
        #[inline(always)]
        |axis| {
            let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
            let slip = w[last].fma(n[next], (-w[next]).fma(n[last], velocity[axis]));
            (-excess).fma(n[axis], slip.fma(share, impulse[axis]))
        },
    );
    let closed = (gap + gap.all(law.slop)).at_most(zero) * gap.all(law.recovery_rate);
    let bias = gap
        .if_positive(gap * gap.all(law.per_substep), closed.at_least(gap.all(-law.fastest_push)));
    let wanted = pressing - parting - bias;
    let normal = gap.if_positive(wanted, wanted * gap.all(law.keep)).at_least(zero);
    Demand {
        normal: normal.now(),
        grip,
        squared: dot(grip, grip, gap.all(T::TINY)).now(),
        mobility,
    }
}

/// The share of the grip that friction allows, which may still be over 1.
#[inline(always)]
unsafe fn limit<T: Real>(batch: &Batch<T>, demand: &Demand) -> Vector {
    // SAFETY: see above.
    (unsafe { Vector::load(&batch.friction) } * demand.normal / demand.squared.now().sqrt()).now()
}

#[inline(always)]
unsafe fn accept<T: Real, const EVEN: bool>(
    batch: &mut Batch<T>,
    demand: &Demand,
    limit: Vector,
) -> [Triple; 2] {
    // SAFETY: see above.
    let (n, old) = unsafe { (triple(&batch.normal), triple(&batch.impulse)) };
    let (one, tiny) = (limit.all(T::ONE), limit.all(T::TINY));
    let (scale, mut change) = (limit.now().at_most(one), old);
    for axis in 0..3 {
        let new = demand.normal.fma(n[axis], scale * demand.grip[axis]);
        new.store(&mut batch.impulse[axis]);
        let by = new - old[axis];
        change[axis] = if EVEN { by } else { by * (one / demand.mobility.at_least(tiny)) };
    }
    let turn = each_axis(
        #[inline(always)]
        |axis| {
            let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
            (limit.all(T::of(TURNING)) * change[next].fma(n[last], -(change[last] * n[next]))).now()
        },
    );
    [change, turn]
}

#[inline(always)]
fn kick<T: Real>([linear, angular]: [Triple; 2]) -> Kick<T> {
    let mut kick = Kick::default();
    for axis in 0..3 {
        linear[axis].now().store(&mut kick.linear[axis]);
        angular[axis].now().store(&mut kick.angular[axis]);
    }
    kick
}

impl<T: Real> Group<T> {
    /// # Safety
    /// The processor has AVX-512, and `T` is `f32`.
    #[inline(always)]
    pub unsafe fn sweep_512<const WALL: bool, const EVEN: bool>(
        &mut self,
        records: Window<T>,
        law: &Law<T>,
        simd: Simd,
    ) {
        let mut records = self.ends.bind(records, simd);
        let (leads, mut relative) = (!WALL && records.is_tile(), Relative::default());
        for chain in Self::chains(&self.runs) {
            let (batches, last) = (&mut self.batches[..chain.end], chain.end - 1);
            records.prefetch(chain.start + AHEAD);
            records.gather::<WALL>(chain.start, &mut relative);
            prefetch(batches.as_ptr().wrapping_add(chain.start + AHEAD));
            // SAFETY: the caller vouches for it all.
            unsafe {
                let mut pending = demand(&batches[chain.start], &relative, law);
                for at in chain.start..last {
                    let scale = limit(&batches[at], &pending);
                    records.prefetch(at + 1 + AHEAD);
                    if leads {
                        records.prefetch_next_tile(at);
                    }
                    records.gather::<WALL>(at + 1, &mut relative);
                    let change = accept::<T, EVEN>(&mut batches[at], &pending, scale);
                    pending = demand(&batches[at + 1], &relative, law);
                    prefetch(batches.as_ptr().wrapping_add(at + 1 + AHEAD));
                    records.scatter::<WALL, EVEN>(at, &kick(change));
                }
                let scale = limit(&batches[last], &pending);
                if leads {
                    records.prefetch_next_tile(last);
                }
                records.scatter::<WALL, EVEN>(
                    last,
                    &kick(accept::<T, EVEN>(&mut batches[last], &pending, scale)),
                );
            }
        }
    }
}

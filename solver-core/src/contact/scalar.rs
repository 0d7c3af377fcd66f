//! Numbers and vectors of either precision, in a form that the compiler turns into SIMD lanes.

use std::fmt::Debug;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};

/// `f32` or `f64`.
pub trait Scalar:
    bytemuck::Pod
    + Debug
    + Default
    + PartialOrd
    + Send
    + Sync
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + AddAssign
{
    const NAME: &str;
    const ZERO: Self;
    const ONE: Self;
    /// The least number that is not denormal.
    const TINY: Self;

    fn of(value: f64) -> Self;
    fn wide(self) -> f64;
    fn sqrt(self) -> Self;
    /// `self * factor + term`, rounded once.
    fn fma(self, factor: Self, term: Self) -> Self;

    /// Unlike `max`, this is one instruction.
    #[inline(always)]
    fn at_least(self, floor: Self) -> Self {
        if floor > self { floor } else { self }
    }

    #[inline(always)]
    fn at_most(self, ceiling: Self) -> Self {
        if ceiling < self { ceiling } else { self }
    }
}

macro_rules! scalar {
    ($type:ident) => {
        impl Scalar for $type {
            const NAME: &str = stringify!($type);
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const TINY: Self = $type::MIN_POSITIVE;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }
            #[inline(always)]
            fn wide(self) -> f64 {
                self.into()
            }
            #[inline(always)]
            fn sqrt(self) -> Self {
                $type::sqrt(self)
            }
            #[inline(always)]
            fn fma(self, factor: Self, term: Self) -> Self {
                self.mul_add(factor, term)
            }
        }
    };
}

scalar!(f32);
scalar!(f64);

/// Makes structs plain data. Each must be `repr(C)`, with only `T` and arrays of it in its fields.
macro_rules! numbers {
    ($($name:ident),*) => {$(
        // SAFETY: such a struct has no padding.
        unsafe impl<T: bytemuck::Pod> bytemuck::Pod for $name<T> {}
    )*};
}
pub(super) use numbers;

/// One over the square root of a number that is at least [`Scalar::TINY`], to within rounding. In
/// single precision Newton's method is several times faster than the instructions, and unlike the
/// processors' estimates it is the same on all of them.
#[inline(always)]
pub fn inverse_root<T: Scalar>(value: T) -> T {
    let Ok(bits) = bytemuck::try_cast::<T, u32>(value) else { return T::ONE / value.sqrt() };
    let first = T::of(f32::from_bits(0x5f37_5a86_u32.wrapping_sub(bits >> 1)).into());
    let better = |guess: T| (T::of(0.5) * guess).fma((-value * guess).fma(guess, T::ONE), guess);
    better(better(better(first)))
}

/// The square root likewise, or 0 of a negative number.
#[inline(always)]
pub fn root<T: Scalar>(value: T) -> T {
    let value = value.at_least(T::ZERO);
    if size_of::<T>() == 4 { value * inverse_root(value.at_least(T::TINY)) } else { value.sqrt() }
}

pub type Triple<T> = [T; 3];

/// `start + a · b`.
#[inline(always)]
pub fn dot<T: Scalar>(a: Triple<T>, b: Triple<T>, start: T) -> T {
    a[2].fma(b[2], a[1].fma(b[1], a[0].fma(b[0], start)))
}

/// `start + factor a`.
#[inline(always)]
pub fn plus<T: Scalar>(start: Triple<T>, factor: T, a: Triple<T>) -> Triple<T> {
    [factor.fma(a[0], start[0]), factor.fma(a[1], start[1]), factor.fma(a[2], start[2])]
}

#[inline(always)]
pub fn times<T: Scalar>(factor: T, a: Triple<T>) -> Triple<T> {
    [factor * a[0], factor * a[1], factor * a[2]]
}

#[inline(always)]
pub fn minus<T: Scalar>(a: Triple<T>, b: Triple<T>) -> Triple<T> {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

#[inline(always)]
pub fn cross<T: Scalar>([a, b, c]: Triple<T>, [x, y, z]: Triple<T>) -> Triple<T> {
    [b.fma(z, -(c * y)), c.fma(x, -(a * z)), a.fma(y, -(b * x))]
}

/// `start + a × b`.
#[inline(always)]
pub fn plus_cross<T: Scalar>(
    start: Triple<T>,
    [a, b, c]: Triple<T>,
    [x, y, z]: Triple<T>,
) -> Triple<T> {
    let [u, v, w] = start;
    [b.fma(z, (-c).fma(y, u)), c.fma(x, (-a).fma(z, v)), a.fma(y, (-b).fma(x, w))]
}

/// Two unit vectors that make right-handed axes with a third (Duff et al. 2017).
#[inline(always)]
pub fn tangents<T: Scalar>([x, y, z]: Triple<T>) -> [Triple<T>; 2] {
    let sign = if z < T::ZERO { -T::ONE } else { T::ONE };
    let a = -T::ONE / (sign + z);
    let b = x * y * a;
    [[(sign * x * x).fma(a, T::ONE), sign * b, -sign * x], [b, (y * y).fma(a, sign), -y]]
}

/// The greater eigenvalue of `[[a, c], [c, b]]`.
#[inline(always)]
pub fn greater<T: Scalar>([a, b, c]: Triple<T>) -> T {
    let half = T::of(0.5) * (a - b);
    b + half + half.fma(half, c * c).sqrt()
}

//! Crystallinity, by the bond order of Steinhardt, Nelson and Ronchetti (1983).

use crate::bed::{Bed, center};
use rayon::prelude::*;
use scree_core::Vec3;

/// Grains are neighbours within this many times the distance at which they would touch. The
/// second shell of a close packing is at √2.
const SHELL: f64 = 1.3;

/// A grain is crystalline if its q6 vector has a cosine above `ALIKE` to those of `BONDS`
/// neighbours, after ten Wolde, Ruiz-Montero and Frenkel (1996).
const ALIKE: f32 = 0.7;
const BONDS: usize = 7;

const DEGREE: usize = 6;
type Harmonics = [f32; 2 * DEGREE + 1];

#[derive(Clone, Copy, Debug)]
pub struct Order {
    /// 0.575 in a face-centred cubic packing and 0.485 in a hexagonal one; NaN without neighbours.
    pub q6: f32,
    pub crystalline: bool,
    pub at_wall: bool,
    /// At a wall, and ringed by six others that are.
    pub hexagonal: bool,
}

/// For each grain.
pub fn of(bed: &Bed) -> Vec<Order> {
    let around = |index: usize, each: &mut dyn FnMut(usize, Vec3)| {
        let point = &bed.points[index];
        let range = SHELL * (point.radius + bed.largest_radius);
        bed.neighbours.visit(&center(point), range, |other, apart| {
            if other != index && apart.norm() < SHELL * (point.radius + bed.points[other].radius) {
                each(other, apart);
            }
        });
    };
    let alone = |index: usize| {
        let (mut sum, mut count) = (Harmonics::default(), 0.0);
        around(index, &mut |_, apart| {
            sum.iter_mut().zip(harmonics(&apart.normalize())).for_each(|(sum, more)| *sum += more);
            count += 1.0;
        });
        let length = dot(&sum, &sum).sqrt();
        (sum.map(|part| part / length), length / count, bed.is_at_wall(&bed.points[index]))
    };
    let own: Vec<_> = (0..bed.points.len()).into_par_iter().map(alone).collect();
    let among_others = |(index, &(direction, q6, at_wall)): (usize, &(Harmonics, f32, bool))| {
        let (mut bonds, mut ring) = (0, 0);
        around(index, &mut |other, _| {
            bonds += usize::from(dot(&direction, &own[other].0) > ALIKE);
            ring += usize::from(own[other].2);
        });
        Order { q6, crystalline: bonds >= BONDS, at_wall, hexagonal: at_wall && ring == 6 }
    };
    own.par_iter().enumerate().map(among_others).collect()
}

fn dot(a: &Harmonics, b: &Harmonics) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The real spherical harmonics of degree 6, scaled to a vector of length 1.
fn harmonics(direction: &Vec3) -> Harmonics {
    let mut all = Harmonics::default();
    // (x + iy)^m, and the Legendre function P(m, m) over sin^m.
    let (mut real, mut imaginary, mut diagonal) = (1.0, 0.0, 1.0);
    // (6 - m)! / (6 + m)!
    let mut weight = 1.0_f64;
    for m in 0..=DEGREE {
        let (mut before, mut legendre) = (0.0, diagonal);
        for l in m + 1..=DEGREE {
            let next = (2 * l - 1) as f64 * direction.z * legendre - (l + m - 1) as f64 * before;
            (before, legendre) = (legendre, next / (l - m) as f64);
        }
        if m == 0 {
            all[0] = legendre as f32;
        } else {
            weight /= ((DEGREE + m) * (DEGREE + 1 - m)) as f64;
            let size = (2.0 * weight).sqrt() * legendre;
            (all[2 * m - 1], all[2 * m]) = ((size * real) as f32, (size * imaginary) as f32);
        }
        diagonal *= (2 * m + 1) as f64;
        (real, imaginary) = (
            real * direction.x - imaginary * direction.y,
            real * direction.y + imaginary * direction.x,
        );
    }
    all
}

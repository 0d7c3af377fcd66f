//! Beds and flows whose answers are known in closed form.

use super::flow::Flow;
use super::porosity::{Map, StraightPart};
use super::residence::Passes;
use super::{mixing, order};
use crate::bed::Bed;
use crate::bed::neighbours::Neighbours;
use crate::statistics::mean;
use scree_core::geometry::Aabb;
use scree_core::model::Domain;
use scree_core::{Grain, Vec3};
use scree_formats::results::Point;
use std::f64::consts::{PI, SQRT_2};

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected} ± {tolerance}");
}

/// Spheres of diameter 1.
fn points(centers: impl IntoIterator<Item = Vec3>) -> Vec<Point> {
    (0..)
        .zip(centers)
        .map(|(id, at)| Point::of(&Grain::sphere(id, 0, at, 0.5, 1.0), &[0.0; 5]))
        .collect()
}

fn open_space() -> Domain {
    Domain { bounds: Aabb::around([Vec3::zeros()]).grown(1e3), periodic: [false; 3] }
}

fn sites(counts: [i32; 3]) -> impl Iterator<Item = [i32; 3]> {
    let [nx, ny, nz] = counts;
    (0..nx * ny * nz).map(move |n| [n % nx, n / nx % ny, n / (nx * ny)])
}

/// A cubic close packing that is periodic along x and y.
fn close_packing() -> Bed {
    let even = sites([8, 8, 20]).filter(|site| site.iter().sum::<i32>() % 2 == 0);
    let bounds = Aabb { min: Vec3::new(0.0, 0.0, -9.0), max: Vec3::new(8.0, 8.0, 99.0) / SQRT_2 };
    let centers = even.map(|site| Vec3::from(site.map(f64::from)) / SQRT_2);
    Bed::new(points(centers), Vec::new(), &Domain { bounds, periodic: [true, true, false] })
}

/// Evenly spread in a unit cube, without a pattern.
fn scattered(count: u64) -> impl Iterator<Item = Vec3> {
    let draw = |n: u64| {
        let mixed = (1..4).fold(n, |x, _| (x ^ x >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        (mixed >> 11) as f64 / (1_u64 << 53) as f64
    };
    (0..count).map(move |n| Vec3::from_fn(|axis, _| draw(3 * n + axis as u64 + 1)))
}

#[test]
fn neighbours_are_those_of_brute_force_with_strays_and_periodic_faces() {
    let bounds = Aabb { min: Vec3::new(0.0, -1e3, -1e3), max: Vec3::new(5.0, 1e3, 1e3) };
    let mut centers: Vec<Vec3> = scattered(600).map(|at| 5.0 * at).collect();
    centers.extend([Vec3::new(-0.1, 500.0, 0.0), Vec3::new(4.8, 500.5, 0.0)]);
    let cells = Neighbours::new(&centers, 0.7, &Domain { bounds, periodic: [true, false, false] });
    for here in &centers {
        let mut found = Vec::new();
        cells.visit(here, 1.1, |index, _| found.push(index));
        found.sort_unstable();
        let near = |&other: &usize| {
            [-5.0, 0.0, 5.0]
                .iter()
                .any(|&by| (centers[other] + Vec3::x() * by - here).norm() <= 1.1)
        };
        assert_eq!(found, (0..centers.len()).filter(near).collect::<Vec<_>>());
    }
}

#[test]
fn a_close_packing_has_keplers_density_and_steinhardts_order() {
    let bed = close_packing();
    let part = StraightPart::of(&bed, &Map::of(&bed)).unwrap();
    assert_near(1.0 - part.porosity, PI / 18_f64.sqrt(), 0.003);
    assert_eq!((part.walls, part.interior), (None, part.porosity));
    for (point, order) in bed.points.iter().zip(order::of(&bed)) {
        if part.heights.contains(&point.position[2]) {
            assert_near(order.q6.into(), 0.57452, 1e-4);
            assert!(order.crystalline);
        }
    }
    let gas = Bed::new(points(scattered(1000).map(|at| 9.0 * at)), Vec::new(), &open_space());
    assert!(order::of(&gas).iter().filter(|order| order.crystalline).count() < 10);
}

#[test]
fn a_linear_blend_has_a_zone_of_four_fifths_of_its_width() {
    let blend = |r: f64| [r, ((7.0 - r) / 5.0).clamp(0.0, 1.0)];
    let [inner, outer] =
        mixing::zone(&(0..30).map(|n| blend(0.3 * f64::from(n))).collect::<Vec<_>>());
    assert_near(inner, 2.5, 1e-9);
    assert_near(outer, 6.5, 1e-9);
    let mixed = [1.0, 0.0, 0.5, 0.4, 0.6].iter().zip(0..).map(|(&share, r)| [f64::from(r), share]);
    assert!(mixing::zone(&mixed.collect::<Vec<_>>())[0].is_nan());
}

#[test]
fn a_parabolic_flow_has_poiseuilles_shares_whichever_way_it_goes() {
    const RADIUS: f64 = 12.0;
    let cube = scattered(30_000).map(|at| (at - Vec3::repeat(0.5)) * 2.0 * RADIUS);
    let before = points(cube.filter(|at| at.xy().norm() < RADIUS));
    for direction in [-1.0, 1.0] {
        let mut after = before.clone();
        for Point { position: [x, y, z], .. } in &mut after {
            *z += direction * 4.0 * (1.0 - (*x * *x + *y * *y) / (RADIUS * RADIUS));
        }
        let mut flow = Flow::over(&Bed::new(before.clone(), Vec::new(), &open_space()));
        flow.add(&before, &after, 2.0, Vec3::repeat(1e3));
        for channel in flow.channels(&crate::Channels::Equal(3)).unwrap() {
            let [inner, outer] =
                channel.radii.map(|r| 1.0 - (1.0 - (r / RADIUS).min(1.0).powi(2)).powi(2));
            assert_near(channel.fraction, outer - inner, 0.03);
            assert_eq!((channel.middle[1][1] - channel.middle[0][1]).signum(), direction);
        }
        let cell = flow.grid.cell_of(6.5, 0.0).unwrap();
        assert_near(flow.velocity(cell)[1], direction * 2.0 * (1.0 - (6.5 / RADIUS).powi(2)), 0.05);
    }
}

#[test]
fn passes_that_are_cut_short_do_not_bias_the_distribution() {
    // Lengths are even from 0.5 to 1.5, and each is watched for a time that is even from 0 to 2.
    let (mut passes, mut ended) = (Passes::default(), Vec::new());
    for draw in scattered(20_000) {
        let (length, watched) = (0.5 + draw.x, 2.0 * draw.y);
        passes.add(length.min(watched), length <= watched);
        ended.extend((length <= watched).then_some(length));
    }
    let seen = passes.distribution();
    assert_near(mean(ended), 11.0 / 12.0, 0.01);
    assert_near(seen.mean, 1.0, 3.0 * seen.mean_error);
    assert_near(seen.quantile(0.9), 1.4, 0.01);
    assert!(seen.mean_error < 0.004);
}

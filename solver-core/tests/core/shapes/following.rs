//! The points of a step, as they follow their bodies, against those that are found after it.

use super::*;
use scree_core::contact::ContactPoint;
use scree_core::contact::follow::{Counterpart, Curvatures, Displacement, Geometry};
use scree_core::shape::{AimedPoint, Moving, Scope, Travel, meet};

const TARGET: f64 = 0.005;

/// The gap of a point once `b` has been shifted and turned in many substeps.
fn followed(aimed: &AimedPoint, [a, b]: [&Placed; 2], shift: Vec3, turn: Vec3) -> f64 {
    const SUBSTEPS: f64 = 20.0;
    let AimedPoint { point: Point { normal, at, mut gap }, far, true_gap, .. } = *aimed;
    let arms = [at - a.position, far - b.position];
    let parting = normal.dot(&(shift + turn.cross(&arms[1])));
    let contact = ContactPoint { normal, arms, gap, true_gap, parting, ..ContactPoint::default() };
    let diameter = a.shape.thickness.min(b.shape.thickness);
    let mut curvatures = Curvatures::<f64>::of(&contact, a, Counterpart::Solid(b), diameter, 1.0);
    let by = |share: f64| Displacement {
        shift: (shift * share).into(),
        turns: [[0.0; 3], (turn * share).into()],
        per_radius: [1.0; 2],
    };
    let start = Geometry { normal: normal.into(), arms: arms.map(Into::into) };
    let mut geometry = curvatures.follow(&start, gap, &by(0.5 / SUBSTEPS));
    for _ in 0..SUBSTEPS as usize {
        gap += by(1.0 / SUBSTEPS).opening(&geometry);
        geometry = curvatures.follow(&geometry, gap, &by(1.0 / SUBSTEPS));
    }
    gap
}

/// By about the most that the dial allows. Where a point passes from a face to an edge, a rare step adds more.
#[test]
fn a_steps_turn_that_keeps_the_points_open_keeps_the_bodies_apart() {
    let mut random = seeded(3);
    let stone: Vec<_> = (0..20)
        .map(|_| any_vector(&mut random).normalize().component_mul(&v(1.0, 0.85, 0.6)))
        .collect();
    let shapes = [
        ("stone", Shape::hull(&stone)),
        ("tablet", Shape::cylinder(1.0, 0.67)),
        ("box", Shape::cuboid(v(1.5, 1.2, 1.0))),
        ("egg", Shape::ellipsoid(v(1.0, 0.8, 0.5))),
        ("capsule", Shape::capsule(0.5, 2.3)),
        ("slab", Shape::cuboid(v(6.0, 6.0, 6.0))),
    ]
    .map(|(name, shape)| (name, shape.unwrap()));
    let mut faults = Vec::new();
    for ((first, a), (second, b)) in
        shapes.iter().flat_map(|a| shapes[..5].iter().map(move |b| (a, b)))
    {
        let (thickness, mut depths) = (a.thickness.min(b.thickness), Vec::new());
        for _ in 0..1000 {
            let (a, turned) =
                (placed(a, Vec3::zeros(), any_turn(&mut random)), any_turn(&mut random));
            let way = any_vector(&mut random).normalize();
            let mut b = placed(b, way * 8.0, turned);
            (0..30).for_each(|_| b.position -= way * (distance(&a, &b) - 1e-4));
            let normal = lowest(&points(&a, &b, 0.3, Narrow::Gjk)).expect("a point").normal;
            let turn =
                any_vector(&mut random).normalize() * (TARGET * thickness / b.shape.radius).sqrt();
            let mut shift = 0.05 * thickness * any_vector(&mut random);
            // It presses on a little, as under a load.
            shift -= normal * (normal.dot(&shift) + 0.05 * thickness);
            let travels = [Travel::default(), Travel { center: b.position, shift, turn }];
            let both = [(a, travels[0]), (b, travels[1])]
                .map(|(placed, travel)| Moving { placed, travel });
            let (scope, mut found) = (Scope { margin: 0.3, narrow: Narrow::Gjk }, Vec::new());
            meet(both.each_ref(), scope, &mut Vec::new(), |aimed| found.push(aimed));
            for _ in 0..3 {
                let left = |it: &AimedPoint| {
                    followed(it, [&a, &b], shift, turn) / it.point.normal.dot(&normal)
                };
                shift -= normal * found.iter().map(left).fold(f64::MAX, f64::min);
            }
            let moved = placed(b.shape, b.position + shift, Turn::new(turn) * b.orientation);
            depths.push(
                -lowest(&points(&a, &moved, 0.3, Narrow::Gjk)).expect("a point").gap / thickness,
            );
        }
        depths.sort_by(f64::total_cmp);
        let (most, worst) = (depths[depths.len() * 99 / 100], depths[depths.len() - 1]);
        let is_fault = most > 0.5 * TARGET || worst > 3.0 * TARGET;
        faults
            .extend(is_fault.then(|| format!("{second} on {first}: {most}, and at worst {worst}")));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

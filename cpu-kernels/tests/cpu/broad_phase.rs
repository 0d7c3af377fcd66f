//! Whatever can touch within a step is found, once, and little else.

use crate::rig::*;
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use scree_core::backend::{Environment, Partner, Search};
use scree_core::geometry::{Aabb, Mesh, Profile, WallShape, wall_points};
use scree_core::halo::NoNeighbours;
use scree_core::{Grain, Vec3};
use std::collections::BTreeSet;
use std::sync::Arc;

/// Overlapping spheres in `heaps` cubes that are `apart` from each other.
fn cloud(seed: u64, count: usize, ratio: f64, heaps: usize, apart: f64) -> Vec<Grain> {
    let mut random = Pcg64::seed_from_u64(seed);
    let side = 2.0 * (count as f64 / heaps as f64).cbrt();
    let sphere = |id: usize| {
        let corner = Vec3::new(1.0, -0.7, 0.3) * apart * (id % heaps) as f64;
        let center = corner + Vec3::from_fn(|_, _| random.random_range(0.0..side));
        let radius = if random.random_bool(0.02) { ratio } else { 1.0 };
        let velocity = Vec3::from_fn(|_, _| random.random_range(-1.0..1.0f64).powi(5));
        Grain { velocity, ..Grain::sphere(id as u64, 0, center, 0.5 * radius, 1.0) }
    };
    (0..count).map(sphere).collect()
}

const SEARCH: Search =
    Search { horizon: 0.1, margin: 0.01, longest: 0.5, again: false, knock: 0.75 };

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_pairs_are_those_of_brute_force(
        seed: u64,
        count in prop_oneof![1..40usize, 900..2600usize],
        ratio in 1.0..10.0,
        heaps in 1..4usize,
        apart in prop_oneof![Just(10.0), Just(1e4)],
        late in 0.0..0.12,
    ) {
        let mut bodies = cloud(seed, count, ratio, heaps, apart);
        let model = Arc::new(model(Vec::new(), &bodies));
        for mut backend in scree_cpu::backends(&model) {
            // Late arrivals and holes leave the order in space untidy.
            let (first, later) = bodies.split_at(((1.0 - late) * bodies.len() as f64) as usize);
            backend.storage_mut().load(model.columns.snapshot_of(first)).unwrap();
            backend.storage_mut().insert(&model.columns.snapshot_of(later)).unwrap();
            let leaving: Vec<Grain> = bodies.extract_if(.., |body| body.id % 29 == 28).collect();
            backend.storage_mut().remove(&leaving).unwrap();
            let contacts = backend.find_contacts(&Environment::of(&model), &SEARCH, &mut NoNeighbours).unwrap();

            let mut found = BTreeSet::new();
            for contact in contacts.list().unwrap() {
                let Partner::Grain(other) = contact.partner else { panic!("there is no wall") };
                prop_assert!(found.insert((contact.body.min(other), contact.body.max(other))));
                prop_assert!(contact.gap < 2.0 * SEARCH.reach(1.8, 1.8) + 1e-5 * apart);
            }
            for (index, a) in bodies.iter().enumerate() {
                for b in &bodies[index + 1..] {
                    let gap = (a.position - b.position).norm() - a.radius - b.radius;
                    // Either may come at its full speed, and the other stop dead.
                    let closing = SEARCH.horizon * (a.velocity.norm() + b.velocity.norm());
                    if gap < closing + 2.0 * SEARCH.margin {
                        prop_assert!(found.contains(&(a.id, b.id)), "{} and {}", a.id, b.id);
                    }
                }
            }
        }
    }

    #[test]
    fn the_wall_contacts_are_those_of_trying_every_wall(seed: u64, ratio in 1.0..4.0) {
        let bodies = cloud(seed, 1500, ratio, 1, 0.0);
        let mut random = Pcg64::seed_from_u64(!seed);
        let mut point = || Vec3::from_fn(|_, _| random.random_range(0.0..23.0));
        let triangles: Vec<_> = (0..6).map(|_| [point(), point(), point()]).collect();
        let points = (0..4).map(|_| point()).map(|point| [0.5 * point.x, point.z]).collect();
        let walls = vec![
            plane(0.1 * point(), point().normalize()),
            WallShape::Box(Aabb::around([point(), point()])),
            WallShape::Revolved(Profile { points, axis_at: point().xy().into() }),
            WallShape::Mesh(Arc::new(Mesh::new(&triangles))),
        ];
        let mut rig = Rig::new(model(walls.clone(), &bodies), bodies.clone());
        let search = Search { horizon: 0.0, margin: 0.25, ..SEARCH };
        let found = rig.backend.find_contacts(&Environment::of(&rig.model), &search, &mut NoNeighbours).unwrap();
        let contacts = found.list().unwrap().into_iter();
        let mut found: Vec<_> = contacts.map(|contact| (contact.body, contact.partner)).collect();
        found.retain(|(_, partner)| matches!(partner, Partner::Wall(_)));

        let (mut expected, mut near) = (Vec::new(), Vec::new());
        for body in &bodies {
            wall_points(walls.iter().enumerate(), &body.position, body.radius, 0.25, &mut near);
            expected.extend(near.iter().map(|touch| (body.id, Partner::Wall(touch.wall))));
        }
        found.sort();
        expected.sort();
        prop_assert!(expected.len() > 10);
        prop_assert_eq!(found, expected);
    }
}

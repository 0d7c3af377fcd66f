//! The cuts between ranks leave no trace in the physics.

use super::*;
use crate::common::assert_near;

#[test]
fn a_dense_gas_keeps_its_momentum_across_cuts_and_periodic_faces() {
    on_ranks(&[1, 2, 3, 8], |world| {
        let site = |k: usize| [k % 6, k / 6 % 6, k / 36].map(|cell| 0.01 + 0.07 * cell as f64);
        let throw = |k: usize| [0, 1, 2].map(|axis| 0.7 + ((3 * k + axis).pow(2) as f64).sin());
        let kind = |name: &str, radius: f64, first: usize| {
            let sites: Vec<_> = (first..216).step_by(2).map(site).collect();
            let throws: Vec<_> = (first..216).step_by(2).map(throw).collect();
            format!(
                "particles.{name} = {{ material = 'm', radius = {radius}, positions = {sites:?}, \
                 velocities = {throws:?} }}\n"
            )
        };
        let scene = kind("large", 0.034, 0)
            + &kind("small", 0.025, 1)
            + "gravity = [0, 0, 0]\nsolver.precision = 'f64'\nstages = [{ duration = 0.4 }]
            domain = { min = [0, 0, 0], max = [0.42, 0.42, 0.42], periodic = [true, true, true] }";
        let mut simulation = start(&scene, world);
        let momentum = |bodies: &[Grain]| bodies.iter().map(|b| b.mass * b.velocity).sum::<Vec3>();
        let before = gather(&simulation, world);
        let energy = simulation.motion().unwrap().kinetic_energy();
        while !simulation.finished() {
            assert!(step(&mut simulation).sample.step.overlap < 0.01);
        }
        let after = gather(&simulation, world);
        assert_near(
            (momentum(&after) - momentum(&before)).norm() / momentum(&before).norm(),
            0.0,
            1e-10,
        );
        // Half of the energy was in motion about the centre of mass, which collisions take away.
        assert!(simulation.motion().unwrap().kinetic_energy() < 0.6 * energy);
    });
}

/// In so small a box most pebbles are near an edge, and have copies over several links.
#[test]
fn an_elastic_gas_keeps_its_energy_where_cuts_and_periodic_faces_meet() {
    on_ranks(&[1, 4], |world| {
        let site = |k: usize| [k % 6, k / 6 % 6, k / 36].map(|cell| 0.01 + 0.08 * cell as f64);
        let throw = |k: usize| [0, 1, 2].map(|axis| ((3 * k + axis).pow(2) as f64).sin());
        let (sites, throws): (Vec<_>, Vec<_>) = (0..216).map(|k| (site(k), throw(k))).unzip();
        let scene = format!(
            "materials.e = {{ density = 1750, friction = 0, restitution = 1 }}
            particles.a = {{ material = 'e', radius = 0.03, positions = {sites:?}, velocities = {throws:?} }}
            gravity = [0, 0, 0]\nsolver.max_overlap = 0.001\nstages = [{{ duration = 0.25 }}]
            domain = {{ min = [0, 0, 0], max = [0.48, 0.48, 0.48], periodic = [true, true, true] }}"
        );
        let mut simulation = start(&scene, world);
        let energy = simulation.motion().unwrap().kinetic_energy();
        while !simulation.finished() {
            step(&mut simulation);
        }
        assert_near(simulation.motion().unwrap().kinetic_energy() / energy, 1.0, 0.02);
    });
}

#[test]
fn two_pebbles_collide_as_they_should_among_empty_ranks() {
    on_ranks(&[2, 4], |world| {
        let scene = "gravity = [0, 0, 0]\nstages = [{ duration = 0.3 }]
            particles.a = { material = 'm', radius = 0.03, positions = [[-0.1, 0, 0], [0.1, 0, 0]], \
                            velocities = [[2, 0, 0], [-1, 0, 0]] }\n";
        let mut simulation = start(&(cut_along(0, world) + scene), world);
        while !simulation.finished() {
            step(&mut simulation);
        }
        for body in gather(&simulation, world) {
            assert_near(body.velocity.x, 0.5, 0.01);
        }
    });
}

/// Only friction holds this long pyramid up. A row of pebbles beside it is taken away one by one,
/// so the cuts start outside the pyramid and end within it.
#[test]
fn a_pyramid_stays_put_while_the_cuts_move_through_it() {
    on_ranks(&[2, 3], |world| {
        let mut pyramid = Vec::new();
        for layer in 0..3 {
            for (i, j) in (0..10 - layer).flat_map(|i| (0..3 - layer).map(move |j| (i, j))) {
                let [x, y] = [i, j].map(|k| 0.06 * k as f64 + 0.03 * layer as f64);
                pyramid.push([x, y, 0.03 + 0.06 * 0.5f64.sqrt() * layer as f64]);
            }
        }
        let row: Vec<_> = (0..300).map(|k| [1.0 + 0.07 * k as f64, 0.0, 0.03]).collect();
        let scene = format!(
            "{}materials.rough = {{ density = 1750, friction = 3 }}
            walls.floor = {{ material = 'rough', shape = 'plane', point = [0, 0, 0], normal = [0, 0, 1] }}
            particles.pyramid = {{ material = 'rough', radius = 0.03, positions = {pyramid:?} }}
            particles.row = {{ material = 'rough', radius = 0.03, positions = {row:?} }}
            outlets.away = {{ rate = 300, region = {{ shape = 'box', min = [0.75, -1, -1], max = [25, 1, 1] }} }}
            stages = [{{ duration = 0.5, without = ['away'] }}, {{ duration = 1.5 }}]",
            cut_along(0, world)
        );
        let mut simulation = start(&scene, world);
        while simulation.totals().stage == 0 {
            step(&mut simulation);
        }
        let settled = gather(&simulation, world);
        assert_eq!(
            simulation.bodies().unwrap().iter().any(|b| b.id < 56),
            world.comm().rank() == 0
        );
        while !simulation.finished() {
            let weight = simulation.totals().bodies as f64 * settled[0].mass * 9.81;
            let load = -step(&mut simulation).sample.step.wall_loads[0].force.z;
            assert_near(load / weight, 1.0, 0.01);
        }
        assert!(simulation.bodies().unwrap().len() >= 10, "every rank has part of the pyramid");
        let left = gather(&simulation, world);
        assert_eq!(left.len(), 56);
        for (body, built) in left.iter().zip(pyramid) {
            assert_near((body.position - Vec3::from(built)).norm(), 0.0, 0.01 * 0.06);
        }
    });
}

#[test]
fn a_deep_column_cut_across_its_height_rests_as_in_one_process() {
    on_ranks(&[4], |world| {
        let scene = format!(
            "{FLOOR}{}solver.max_overlap = 0.002
            domain = {{ min = [0, 0, -1], max = [0.27, 0.27, 9], periodic = [true, true, false] }}
            regions.r = {{ shape = 'box', center = [0.135, 0.135, 4], size = [0.27, 0.27, 8] }}
            particles.a = {{ material = 'm', radius = 0.03, count = 1000, region = 'r' }}
            stages = [{{ until = 'settled' }}, {{ duration = 0.5 }}]",
            cut_along(2, world)
        );
        let mut simulation = start(&scene, world);
        let steps = std::iter::from_fn(|| (!simulation.finished()).then(|| step(&mut simulation)));
        let last = steps.last().unwrap().sample.step;
        let weight: f64 = gather(&simulation, world).iter().map(|body| 9.81 * body.mass).sum();
        assert_near(-last.wall_loads[0].force.z / weight, 1.0, 0.01);
        assert_near(last.motion.rms_speed(), 0.0, 1e-3);
        assert_near(simulation.overlap_now().unwrap(), 0.0, 0.002);
    });
}

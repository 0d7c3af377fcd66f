//! General contacts and their histories across the cuts.

use super::*;
use crate::common::assert_near;

#[test]
fn a_gas_of_shapes_keeps_its_momentum_across_cuts_and_periodic_faces() {
    on_ranks(&[1, 4], |world| {
        let site = |k: usize| [k % 5, k / 5 % 5, k / 25].map(|cell| 0.01 + 0.07 * cell as f64);
        let throw = |k: usize| [0, 1, 2].map(|axis| 0.7 + ((3 * k + axis).pow(2) as f64).sin());
        let kinds = [
            "material = 'm', radius = 0.03",
            "material = 'sticky', radius = 0.03",
            "material = 'm', shape = 'box', size = [0.06, 0.05, 0.04]",
            "material = 'sticky', shape = 'ellipsoid', radii = [0.02, 0.034, 0.025]",
        ];
        let kind = |(first, keys): (usize, &&str)| {
            let sites: Vec<_> = (first..125).step_by(4).map(site).collect();
            let throws: Vec<_> = (first..125).step_by(4).map(throw).collect();
            format!(
                "particles.k{first} = {{ {keys}, positions = {sites:?}, velocities = {throws:?} }}\n"
            )
        };
        let scene = kinds.iter().enumerate().map(kind).collect::<String>()
            + "materials.sticky = { density = 900, friction = 0.5, cohesion = 2, rolling_resistance = 0.003 }
            gravity = [0, 0, 0]\nsolver.precision = 'f64'\nstages = [{ duration = 0.3 }]
            domain = { min = [0, 0, 0], max = [0.35, 0.35, 0.35], periodic = [true, true, true] }";
        let mut simulation = start(&scene, world);
        let momentum = |bodies: &[Grain]| bodies.iter().map(|b| b.mass * b.velocity).sum::<Vec3>();
        let before = momentum(&gather(&simulation, world));
        let energy = simulation.motion().unwrap().kinetic_energy();
        while !simulation.finished() {
            assert!(step(&mut simulation).sample.step.overlap < 0.01);
        }
        let after = momentum(&gather(&simulation, world));
        assert_near((after - before).norm() / before.norm(), 0.0, 1e-10);
        assert!(simulation.motion().unwrap().kinetic_energy() < 0.7 * energy);
    });
}

/// Two balls meet head on, are crushed and stick. They then drift through the cuts and the periodic
/// face. Were the set lost on the way, the overlap would throw them apart.
#[test]
fn a_crushed_pair_keeps_its_set_from_rank_to_rank() {
    on_ranks(&[1, 3], |world| {
        let scene = "materials.clay = { density = 1750, friction = 0.3, cohesion = 2, crushing = 12 }
            particles.a = { material = 'clay', radius = 0.03, positions = [[0.2, 0, 0], [0.26, 0, 0]], \
                            velocities = [[1.5, 0, 0], [0.5, 0, 0]] }
            gravity = [0, 0, 0]\nsolver.max_overlap = 0.0005\nstages = [{ duration = 1 }]
            domain = { min = [0, -1, -1], max = [0.6, 1, 1], periodic = [true, false, false] }\n";
        let mut simulation = start(&(cut_along(0, world) + scene), world);
        while !simulation.finished() {
            step(&mut simulation);
        }
        let bodies = gather(&simulation, world);
        // The energy of their approach is spent against the crushing force less the pull.
        let set = 0.25 * bodies[0].mass / (12.0 - 2.0);
        assert_near(-gap(&model(scene), &bodies[0], &bodies[1]), set, 0.02 * set);
        bodies.iter().for_each(|body| assert_near(body.velocity.x, 1.0, 1e-3));
    });
}

/// Two balls meet with a spin, so softly that they drift through a cut before they part.
#[test]
fn a_tangential_spring_keeps_its_stretch_from_rank_to_rank() {
    on_ranks(&[1, 3], |world| {
        let scene = "materials.gel = { density = 1750, friction = 2, stiffness = 7, tangential_stiffness = 2 }
            particles.a = { material = 'gel', radius = 0.03, positions = [[0.1, 0, 0], [0.161, 0, 0]], \
                            velocities = [[1.005, 0, 0], [0.995, 0, 0]], spins = [[0, 0, 0.1], [0, 0, 0.1]] }
            gravity = [0, 0, 0]\nsolver.precision = 'f64'\nstages = [{ duration = 0.7 }]
            domain = { min = [0, -1, -1], max = [0.6, 1, 1], periodic = [true, false, false] }\n";
        let mut simulation = start(&(cut_along(0, world) + scene), world);
        while !simulation.finished() {
            step(&mut simulation);
        }
        // At two sevenths of the stiffness the slip is reversed, and five sevenths of that is spin.
        gather(&simulation, world)
            .iter()
            .for_each(|body| assert_near(body.spin.z, -0.3 / 7.0, 1e-3));
    });
}

#[test]
fn a_stack_of_boxes_that_is_cut_across_stands_still() {
    on_ranks(&[3], |world| {
        let levels: Vec<_> =
            (0..12).map(|k| [0.003 * f64::from(k % 3), 0.0, 0.05 + 0.1 * f64::from(k)]).collect();
        let scene = format!(
            "{FLOOR}{}stages = [{{ duration = 4 }}]
            particles.a = {{ material = 'm', shape = 'box', size = [0.1, 0.1, 0.1], positions = {levels:?} }}",
            cut_along(2, world)
        );
        let mut simulation = start(&scene, world);
        let steps = std::iter::from_fn(|| (!simulation.finished()).then(|| step(&mut simulation)));
        let last = steps.last().unwrap().sample.step;
        assert!(!simulation.bodies().unwrap().is_empty(), "every rank has part of the stack");
        assert_near(-last.wall_loads[0].force.z / (12.0 * 1.75 * 9.81), 1.0, 1e-3);
        assert_near(last.motion.top_speed, 0.0, 1e-4);
    });
}

//! Ranks get equal work, which is not equal numbers of bodies.

use super::*;

/// A packed bed lies beside as many spheres that touch only the floor.
#[test]
fn a_rank_of_loose_grains_gets_more_of_them() {
    on_ranks(&[2], |world| {
        let packed = |k: usize| {
            let (cell, lift) = ([k % 20, k / 20 % 10, k / 200], 0.03 * (k / 200 % 2) as f64);
            [
                -0.1 - 0.06 * cell[0] as f64 - lift,
                0.06 * cell[1] as f64 + lift,
                0.03 + 0.04243 * cell[2] as f64,
            ]
        };
        let loose = |k: usize| [0.5 + 0.1 * (k / 20) as f64, 0.1 * (k % 20) as f64, 0.03];
        let positions: Vec<_> = (0..1000).map(packed).chain((0..1000).map(loose)).collect();
        let scene = format!(
            "{FLOOR}{}particles.p = {{ material = 'm', radius = 0.03, positions = {positions:?} }}
            stages = [{{ duration = 10 }}]",
            cut_along(0, world)
        );
        let mut simulation = start(&scene, world);
        let mut work = Vec::new();
        for _ in 0..22 {
            let report = step(&mut simulation).sample.step;
            let own = 2 * simulation.bodies().unwrap().len() as u64 + report.own_contacts;
            work.push(world.comm().all_gather(&[own]));
        }
        let uneven = |work: &[u64]| work[0] as f64 / work[1] as f64;
        assert!(uneven(&work[5]) > 1.5 && (uneven(&work[21]) - 1.0).abs() < 0.2, "{work:?}");
        let bodies = world.comm().all_gather(&[simulation.bodies().unwrap().len() as u64]);
        assert!(bodies[0] < 900, "{bodies:?}");
    });
}

//! What the ranks start with is what one process starts with.

use super::*;
use scree_core::backend::Partner;

/// A jittered lattice of two sizes in a cube of 0.9 m, in which many neighbours overlap a little.
fn crowded_bed() -> String {
    let jitter = |k: usize| 0.004 * (k as f64 * k as f64 * 0.7).sin();
    let site = |k: usize| {
        let cell = [k % 15, k / 15 % 15, k / 225];
        [0, 1, 2].map(|axis| 0.028 + 0.06 * cell[axis] as f64 + jitter(3 * k + axis))
    };
    let kind = |name: &str, radius: f64, large: bool| {
        let sites: Vec<_> = (0..3375).filter(|k| (k % 7 < 5) == large).map(site).collect();
        format!(
            "particles.{name} = {{ material = 'm', radius = {radius}, positions = {sites:?} }}\n"
        )
    };
    kind("large", 0.031, true) + &kind("small", 0.027, false) + "stages = [{ duration = 1 }]\n"
}

/// The pairs that all ranks together own, and whether each overlaps. A wall counts as `u64::MAX`.
fn pairs(simulation: &mut Simulation, world: &World) -> Vec<[u64; 3]> {
    let contacts = simulation.contacts().unwrap().into_iter();
    let mine = contacts.map(|contact| {
        let partner = if let Partner::Grain(id) = contact.partner { id } else { u64::MAX };
        [contact.body.min(partner), contact.body.max(partner), u64::from(contact.gap < 0.0)]
    });
    let mut all = world.comm().all_gather(&mine.collect::<Vec<_>>());
    all.sort_unstable();
    all
}

#[test]
fn the_contact_set_is_that_of_one_process_and_of_brute_force() {
    on_ranks(&[2, 3, 4, 8], |world| {
        let periodic =
            "domain = { min = [0, 0, 0], max = [0.9, 0.9, 0.9], periodic = [true, true, true] }\n";
        for surroundings in [FLOOR, periodic] {
            let (scene, alone) = (crowded_bed() + surroundings, World::alone());
            let mut reference = start(&scene, &alone);
            let expected = pairs(&mut reference, &alone);
            if world.comm().rank() == 0 {
                let (model, bodies) = (model(&scene), gather(&reference, &alone));
                let all = bodies
                    .iter()
                    .flat_map(|a| bodies[a.id as usize + 1..].iter().map(move |b| (a, b)));
                let overlapping = all.filter(|(a, b)| gap(&model, a, b) < 0.0);
                let found = expected.iter().filter(|pair| pair[1] != u64::MAX && pair[2] == 1);
                assert!(found.clone().count() > 3000);
                assert!(overlapping.map(|(a, b)| [a.id, b.id, 1]).eq(found.copied()));
            }
            let mut grids = vec![String::new()];
            if world.comm().size() < 8 {
                grids.extend((0..3).map(|axis| cut_along(axis, world)));
            }
            for grid in grids {
                let mut simulation = start(&(scene.clone() + &grid), world);
                assert!(world.comm().size() < 8 || simulation.grid() == [2, 2, 2]);
                assert!(pairs(&mut simulation, world) == expected, "{grid}{surroundings}");
            }
        }
    });
}

#[test]
fn a_fill_is_the_same_on_any_number_of_ranks_and_is_shared_evenly() {
    on_ranks(&[3, 8], |world| {
        let scene = format!(
            r#"{FLOOR}
            regions.wide = {{ shape = "cylinder", radius = 0.6, z = [-0.1, 3] }}
            regions.tall = {{ shape = "box", center = [0, 0, 3], size = [0.5, 0.5, 6] }}
            particles.rock = {{ material = "m", radius = 0.09, positions = [[0, 0, 0.1]] }}
            particles.a = {{ material = "m", radius = 0.03, count = 900, region = "wide" }}
            particles.b = {{ material = "m", radius = 0.029, count = 700, region = "wide" }}
            particles.c = {{ material = "m", radius = 0.012, count = 6000, region = "wide" }}
            particles.d = {{ material = "m", radius = 0.03, count = 300, region = "tall" }}
            stages = [{{ duration = 1 }}]"#
        );
        let (simulation, alone) = (start(&scene, world), World::alone());
        assert!(gather(&simulation, world) == gather(&start(&scene, &alone), &alone));
        assert!(simulation.bodies().unwrap().len() * world.comm().size() < 9000);
        assert!(simulation.input_overlap() < 1e-6);
    });
}

//! Inlets and outlets that span ranks.

use super::*;
use scree_core::record::Passage;
use std::collections::BTreeMap;

/// Its pebbles go round about twice.
pub const SILO: &str = r#"
walls.silo = { material = "m", shape = "revolved", profile = [[0, 0], [0.2, 0], [0.2, 2]] }
regions.bed = { shape = "cylinder", radius = 0.2, z = [0, 1] }
regions.top = { shape = "cylinder", radius = 0.2, z = [0.6, 0.8] }
particles.old = { material = "m", radius = 0.03, count = 250, region = "bed" }
particles.new = { material = "m", radius = 0.025 }
outlets.out = { below = 0.1, rate = 400, to = "top" }
inlets.top = { region = "top", velocity = [0, 0, -1] }
inlets.fresh = { region = "top", mix = "new", rate = 50, count = 30 }
stages = [{ duration = 0.1, without = ["out"] }, { until = { removed = 400 } }]
"#;

#[test]
fn refuelling_loses_and_doubles_nothing_and_draws_the_lowest_first() {
    on_ranks(&[3, 4, 8], |world| {
        let mut simulation = start(SILO, world);
        let mut ledger: BTreeMap<u64, u32> = (0..250).map(|id| (id, 0)).collect();
        while !simulation.finished() {
            let advance = step(&mut simulation);
            let bodies = gather(&simulation, world);
            for event in advance.events {
                if let Passage::Inlet(_) = event.passage {
                    assert_eq!(ledger.insert(event.id, event.passes), None);
                } else {
                    assert_eq!(ledger.remove(&event.id), Some(event.passes - 1));
                    assert!(bodies.iter().all(|body| body.position.z >= event.position.z));
                }
            }
            assert!(bodies.iter().map(|body| (&body.id, &body.passes)).eq(&ledger));
        }
        let totals = simulation.totals();
        assert_eq!((totals.removed, totals.bodies + totals.waiting), (400, 280));
    });
}

#[test]
fn a_crowded_inlet_across_ranks_and_a_periodic_face_overlaps_nothing() {
    on_ranks(&[2, 4], |world| {
        let scene = format!(
            "{FLOOR}parallel.grid = [2, {}, 1]
            domain = {{ min = [0, 0, -1], max = [0.4, 0.4, 1], periodic = [true, true, false] }}
            particles = {{ a = {{ material = 'm', radius = 0.03 }}, b = {{ material = 'm', radius = 0.02 }} }}
            regions.r = {{ shape = 'box', center = [0.4, 0.1, 0.15], size = [0.36, 0.36, 0.2] }}
            inlets.top = {{ region = 'r', mix = {{ a = 1, b = 1 }}, rate = 2500 }}
            stages = [{{ duration = 0.4 }}]",
            world.comm().size() / 2
        );
        let (model, mut simulation) = (model(&scene), start(&scene, world));
        let mut warnings = Vec::new();
        while !simulation.finished() {
            let advance = step(&mut simulation);
            let bodies = gather(&simulation, world);
            for new in advance.events.iter().map(|event| &bodies[event.id as usize]) {
                assert!(
                    bodies.iter().all(|old| old.id == new.id || gap(&model, old, new) > -1e-12)
                );
            }
            warnings.extend(advance.warnings);
        }
        let totals = simulation.totals();
        assert!(totals.inserted > 150 && totals.waiting > 400, "{totals:?}");
        assert_eq!(totals.inserted + totals.waiting, 1000);
        assert!(warnings[0].contains("`top` is crowded"));
        assert!(simulation.bodies().unwrap().len() > 20, "the inlet spans every rank");
    });
}

#[test]
fn a_scalar_is_conducted_and_conserved_across_cuts() {
    on_ranks(&[3], |world| {
        crate::columns::a_bed_conducts_and_conserves(world);
    });
}

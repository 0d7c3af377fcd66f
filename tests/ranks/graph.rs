//! The contact graph that is kept from step to step, against brute force at every search.

use super::*;
use scree_core::backend::{Contacts, Environment, Partner, Search};
use scree_core::{Backend, Halo, Result, Storage};
use std::collections::HashSet;

/// The CPU back end, which checks each of its searches.
struct Checked {
    inner: Box<dyn Backend>,
    model: Arc<Model>,
}

impl Backend for Checked {
    fn name(&self) -> String {
        self.inner.name()
    }

    fn description(&self) -> String {
        self.inner.description()
    }

    fn storage(&self) -> &dyn Storage {
        self.inner.storage()
    }

    fn storage_mut(&mut self) -> &mut dyn Storage {
        self.inner.storage_mut()
    }

    fn find_contacts(
        &mut self,
        environment: &Environment,
        search: &Search,
        halo: &mut dyn Halo,
    ) -> Result<Box<dyn Contacts + '_>> {
        let mut all = halo.comm().all_gather(&self.inner.storage().save()?.bodies);
        let contacts = self.inner.find_contacts(environment, search, halo)?;
        let mine = contacts.list()?.into_iter().filter_map(|contact| match contact.partner {
            Partner::Grain(other) => Some([contact.body.min(other), contact.body.max(other)]),
            _ => None,
        });
        let listed = halo.comm().all_gather(&mine.collect::<Vec<_>>());
        let found: HashSet<_> = listed.iter().copied().collect();
        assert_eq!(found.len(), listed.len(), "a pair is there twice");

        // The faster of a pair is among the speeds around both.
        let range = self.model.ghost_width();
        all.sort_by(|a, b| a.position.y.total_cmp(&b.position.y));
        for (at, a) in all.iter().enumerate().skip(halo.comm().rank()).step_by(halo.comm().size()) {
            for b in all[at + 1..].iter().take_while(|b| b.position.y - a.position.y < range) {
                if (a.position.z - b.position.z).abs() < range {
                    let (u, v) = (a.velocity.norm(), b.velocity.norm());
                    let reach = search.reach(u, u) + search.reach(v, v);
                    let pair = [a.id.min(b.id), a.id.max(b.id)];
                    assert!(
                        gap(&self.model, a, b) > 0.999 * reach || found.contains(&pair),
                        "{pair:?} is missed"
                    );
                }
            }
        }
        Ok(contacts)
    }
}

/// A bouncy bed of two tiles is shaken down a periodic slope, while an outlet and an inlet throw its
/// grains back on it.
#[test]
fn no_pair_is_missed_through_flow_impacts_inlets_moving_walls_and_migration() {
    on_ranks(&[1, 2], |world| {
        let model = model(&format!(
            r#"{}
            gravity = [4, 0, -9]
            domain = {{ min = [0, -1, -1], max = [0.9, 2, 3], periodic = [true, false, false] }}
            materials.lively = {{ density = 1750, friction = 0.2, restitution = 0.4 }}
            motions.shake = {{ amplitude = [0, 0, 0.008], frequency = 8 }}
            walls.floor = {{ material = "m", shape = "plane", point = [0, 0, 0], normal = [0, 0, 1], motion = "shake" }}
            walls.near = {{ material = "m", shape = "plane", point = [0, 0, 0], normal = [0, 1, 0] }}
            walls.far = {{ material = "m", shape = "plane", point = [0, 1.2, 0], normal = [0, -1, 0] }}
            regions.bed = {{ shape = "box", min = [0, 0, 0], max = [0.9, 1.2, 0.55] }}
            particles.large = {{ material = "m", radius = 0.03, count = 1400, region = "bed" }}
            particles.small = {{ material = "lively", radius = 0.022, count = 640, region = "bed" }}
            outlets.out = {{ region = {{ shape = "box", min = [0, 0, -1], max = [0.9, 0.3, 0.1] }}, rate = 400, to = "top" }}
            inlets.top = {{ region = {{ shape = "box", min = [0.1, 0.6, 0.7], max = [0.8, 1.1, 0.9] }}, velocity = [0, 0, -2] }}
            stages = [{{ duration = 0.6 }}]"#,
            cut_along(0, world)
        ));
        let checked =
            Checked { inner: scree_cpu::backend(model.clone()).unwrap(), model: model.clone() };
        let mut simulation = Simulation::start(model, world, Box::new(checked)).unwrap();
        while !simulation.finished() {
            step(&mut simulation);
        }
        let totals = simulation.totals();
        assert!(totals.inserted > 200 && totals.escaped == 0 && totals.steps > 100, "{totals:?}");
    });
}

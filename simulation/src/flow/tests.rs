use crate::fixture::{self, FLOOR, least_gap, run, start};
use crate::{Advance, Simulation, State};
use scree_core::record::{Event, Passage};

fn events(steps: &[Advance]) -> Vec<Event> {
    steps.iter().flat_map(|step| step.events.clone()).collect()
}

const SILO: &str = r#"
walls.silo = { material = "m", shape = "revolved", profile = [[0.15, 0], [0.15, 2]] }
regions.bed = { shape = "cylinder", radius = 0.15, z = [0, 1] }
particles.old = { material = "m", radius = 0.03, count = 120, region = "bed" }
particles.new = { material = "m", radius = 0.025 }
outlets.out = { below = 0.1, rate = 100, to = "top" }
regions.top = { shape = "cylinder", radius = 0.15, z = [1, 1.2] }
inlets.top = { region = "top", velocity = [0, 0, -1] }
inlets.fresh = { region = "top", mix = "new", rate = 30, count = 20 }
stages = [{ duration = 0.2, without = ["out"] }, { until = { removed = 200 } }]
"#;

#[test]
fn a_metered_outlet_takes_the_lowest_first_and_exactly_its_count() {
    let mut simulation = start(
        r#"
        particles.a = { material = "m", radius = 0.03, positions = [
            [0, 0, 3], [1, 0, 1], [2, 0, 5], [3, 0, 2], [4, 0, 4], [5, 0, 6], [6, 0, 7]] }
        outlets.slow = { below = 9, rate = 10 }
        outlets.all = { below = 9 }
        stages = [{ until = { removed = 3 }, without = ["all"] }, { until = { removed = 2 } }]
        "#,
    )
    .unwrap();
    let steps = run(&mut simulation);
    let events = events(&steps);
    assert_eq!(events.iter().map(|event| event.id).collect::<Vec<_>>(), [1, 3, 0, 4, 2]);
    let longest = steps.iter().map(|step| step.sample.step.duration).fold(0.0, f64::max);
    for (event, due) in events.iter().zip([0.1, 0.2, 0.3]) {
        assert!((-1e-9..=longest).contains(&(event.time - due)), "{event:?}");
    }
    assert_eq!((simulation.totals().removed, simulation.totals().bodies), (5, 2));
}

#[test]
fn recirculated_pebbles_keep_their_ids_and_count_their_passes() {
    let mut simulation = start(&format!("{FLOOR}{SILO}")).unwrap();
    let events = events(&run(&mut simulation));
    let (totals, bodies) = (simulation.totals(), simulation.bodies().unwrap());
    assert_eq!((totals.removed, totals.bodies + totals.waiting), (200, 140));
    assert!(bodies.iter().any(|body| body.passes == 2));
    for body in bodies {
        let left = |event: &&Event| event.id == body.id && event.passage == Passage::Outlet(0);
        assert_eq!(body.passes as usize, events.iter().filter(left).count());
        assert_eq!(body.radius, if body.id < 120 { 0.03 } else { 0.025 });
    }
}

#[test]
fn a_resumed_run_has_the_state_and_events_of_an_unbroken_one() {
    let scene = format!("{FLOOR}{SILO}");
    let mut unbroken = start(&scene).unwrap();
    while unbroken.totals().removed < 30 {
        unbroken.advance().unwrap();
    }
    let (state, snapshot) = unbroken.save().unwrap();
    let state: State = serde_json::from_str(&serde_json::to_string(&state).unwrap()).unwrap();
    assert_eq!(state.stages_begun(), 2);
    let model = fixture::model(&scene);
    let (backend, read) =
        (scree_cpu::backend(model.clone()).unwrap(), &mut |_| Ok(snapshot.clone()));
    let mut resumed =
        Simulation::resume(model, &scree_driver::World::alone(), backend, state, 1, read).unwrap();
    assert_eq!(events(&run(&mut resumed)), events(&run(&mut unbroken)));
    assert!(resumed.save() == unbroken.save());
}

#[test]
fn a_feed_keeps_its_rate_and_mix() {
    let mut simulation = start(
        r#"
        particles = { a = { material = "m", radius = 0.03 }, b = { material = "m", radius = 0.01 } }
        inlets.top.region = { shape = "box", center = [0, 0, 0], size = [1, 1, 0.2] }
        inlets.top.mix = { a = 3, b = 1 }
        inlets.top.rate = 400
        stages = [{ duration = 0.5 }]
        "#,
    )
    .unwrap();
    let events = events(&run(&mut simulation));
    assert!(events.iter().map(|event| event.id).eq(0..200));
    assert_eq!(events.iter().filter(|event| event.kind == 1).count(), 50);
}

#[test]
fn a_crowded_inlet_across_a_periodic_face_overlaps_nothing_and_reports_its_backlog() {
    let scene = format!(
        r#"{FLOOR}
        domain = {{ min = [0, 0, -1], max = [0.3, 0.3, 1], periodic = [true, true, false] }}
        particles.a = {{ material = "m", radius = 0.03 }}
        regions.r = {{ shape = "box", center = [0, 0.15, 0.1], size = [0.2, 0.5, 0.4] }}
        inlets.one = {{ region = "r", mix = "a", rate = 1000 }}
        inlets.two = {{ region = "r", mix = "a", count = 500 }}
        stages = [{{ duration = 0.5 }}]"#
    );
    let (model, mut simulation) = (fixture::model(&scene), start(&scene).unwrap());
    let mut warnings = Vec::new();
    while !simulation.finished() {
        let step = simulation.advance().unwrap();
        let bodies = simulation.bodies().unwrap();
        let mut new = bodies.clone();
        new.retain(|body| step.events.iter().any(|event| event.id == body.id));
        assert!(least_gap(&model, &new, &bodies) > -1e-12);
        assert!(new.iter().all(|body| body.position.z > 0.03 - 1e-9));
        warnings.extend(step.warnings);
    }
    let totals = simulation.totals();
    assert!(totals.inserted > 60 && totals.waiting > 700, "{totals:?}");
    assert_eq!(totals.inserted + totals.waiting, 1000);
    assert!(warnings.iter().any(|text| text.contains("`one` is crowded")), "{warnings:?}");
    assert!(warnings.len() <= 4, "{warnings:?}");
}

/// The radii of what enters an inlet that is asked for many times what it can pass, in order.
fn crowded_feed(particles: &str, mix: &str) -> Vec<f64> {
    let mut simulation = start(&format!(
        "{particles}
        inlets.top.region = {{ shape = 'cylinder', radius = 0.04, z = [0, 0.03] }}
        inlets.top.velocity = [0, 0, -2]
        inlets.top.mix = {mix}
        inlets.top.rate = 2e5
        stages = [{{ duration = 0.2 }}]"
    ))
    .unwrap();
    run(&mut simulation);
    let (totals, mut bodies) = (simulation.totals(), simulation.bodies().unwrap());
    assert!(totals.inserted > 500 && totals.waiting > 2 * totals.inserted, "{totals:?}");
    bodies.sort_by_key(|body| body.id);
    bodies.iter().map(|body| body.radius).collect()
}

#[test]
fn a_crowded_inlet_keeps_its_mix() {
    let kinds = "particles.a = { material = 'm', radius = 0.002 }
        particles.b = { material = 'm', radius = 0.009 }";
    for five in crowded_feed(kinds, "{ a = 4, b = 1 }").chunks_exact(5) {
        assert_eq!(five.iter().filter(|&&radius| radius == 0.009).count(), 1);
    }
}

#[test]
fn a_crowded_inlet_keeps_its_grading() {
    let sieve = "{ distribution = 'sieve', passing = [[0.004, 0], [0.008, 50], [0.016, 100]] }";
    let radii =
        crowded_feed(&format!("particles.a = {{ material = 'm', diameter = {sieve} }}"), "'a'");
    let mass = |under: f64| radii.iter().filter(|r| **r < under).map(|r| r.powi(3)).sum::<f64>();
    assert!((mass(0.004) / mass(1.0) - 0.5).abs() < 0.02, "{}", mass(0.004) / mass(1.0));
}

#[test]
fn an_escape_is_counted_logged_and_warned_of() {
    let domain = "domain = { min = [-1, -1, 0], max = [1, 1, 2] }";
    let mut simulation = start(&format!("{domain}{}", fixture::ONE_PEBBLE)).unwrap();
    let steps = run(&mut simulation);
    let [ref escape] = events(&steps)[..] else { panic!() };
    assert_eq!(escape.passage, Passage::Escape);
    assert!((escape.time - (2.0f64 / 9.81).sqrt()).abs() < 0.02);
    assert_eq!(steps.iter().flat_map(|step| &step.warnings).count(), 1);
    assert_eq!((simulation.totals().escaped, simulation.totals().bodies), (1, 0));
}

use super::*;
use crate::fixture::{self, FLOOR, least_gap};
use crate::listed;
use scree_core::comm::Alone;
use std::sync::Arc;

/// Fills `region` with kinds of these radii and counts, in a scene that also has `more`.
fn filled(region: &str, kinds: &[(f64, u64)], more: &str) -> Result<(Arc<Model>, Vec<Grain>)> {
    let mut scene = format!("{more}\nstages = [{{ duration = 1 }}]\nregions.r = {region}\n");
    for (index, (radius, count)) in kinds.iter().enumerate() {
        scene += &format!(
            "particles.k{index} = {{ material = 'm', radius = {radius}, count = {count}, region = 'r' }}\n"
        );
    }
    let model = fixture::model(&scene);
    let mut bodies = listed::read(&model, &Alone)?;
    fill(&model, &Alone, &mut bodies)?;
    assert!(least_gap(&model, &bodies, &bodies) > -1e-12);
    let mut ids: Vec<u64> = bodies.iter().map(|body| body.id).collect();
    ids.sort_unstable();
    assert!(ids.into_iter().eq(0..model.kinds.iter().map(Kind::count).sum()));
    Ok((model, bodies))
}

fn tower(width: f64, height: f64) -> String {
    let middle = height / 2.0;
    format!("{{ shape = 'box', center = [0, 0, {middle}], size = [{width}, {width}, {height}] }}")
}

fn top(bodies: &[Grain]) -> f64 {
    bodies.iter().map(|body| body.position.z + body.radius).fold(0.0, f64::max)
}

fn solid(bodies: &[Grain]) -> f64 {
    bodies.iter().map(|body| body.mass / 1750.0).sum()
}

fn mean_height(bodies: &[Grain], kind: u32) -> f64 {
    let heights: Vec<f64> =
        bodies.iter().filter(|body| body.kind == kind).map(|body| body.position.z).collect();
    heights.iter().sum::<f64>() / heights.len() as f64
}

#[test]
fn kinds_are_mixed_at_the_bottom_of_a_tall_region() {
    let (_, bodies) = filled(&tower(0.7, 50.0), &[(0.03, 1200), (0.03, 800)], "").unwrap();
    assert_eq!(bodies.iter().filter(|body| body.kind == 1 && body.id >= 1200).count(), 800);
    assert!(solid(&bodies) / (0.49 * top(&bodies)) > 0.35);
    assert!((mean_height(&bodies, 0) - mean_height(&bodies, 1)).abs() < 0.05 * top(&bodies));
}

#[test]
fn mixed_sizes_fit_densely_and_to_the_same_height() {
    for (kinds, density) in [
        (vec![(0.05, 20), (0.005, 5000)], 0.38),
        (vec![(0.02, 300), (0.01, 2400)], 0.33),
        (vec![(0.015, 500), (0.0125, 800), (0.01, 1500)], 0.28),
    ] {
        let (_, bodies) = filled(&tower(0.25, 50.0), &kinds, "").unwrap();
        let found = solid(&bodies) / (0.0625 * top(&bodies));
        assert!(found > density, "{found} for {kinds:?}");
        assert!((mean_height(&bodies, 0) - mean_height(&bodies, 1)).abs() < 0.15 * top(&bodies));
    }
}

#[test]
fn a_fill_keeps_clear_of_walls_listed_bodies_and_their_periodic_images() {
    let more = r#"
        domain = { min = [-0.3, -0.3, -1], max = [0.3, 0.3, 9], periodic = [true, true, false] }
        particles.rock = { material = "m", radius = 0.1, positions = [[0.29, -0.29, 0.3]] }
        walls.sill = { material = "m", shape = "box", min = [-1, 0.25, -1], max = [1, 0.35, 0.15] }
    "#;
    let (_, bodies) = filled(&tower(0.6, 3.0), &[(0.03, 700)], more).unwrap();
    for body in &bodies[1..] {
        let [beside, over] = [0.25 - body.position.y.abs(), body.position.z - 0.15];
        assert!(beside.max(0.0).hypot(over.max(0.0)) > 0.03 - 1e-9);
    }
}

#[test]
fn the_bottom_is_where_gravity_points() {
    let (_, rising) = filled(&tower(0.5, 9.0), &[(0.03, 500)], "gravity = [0, 0, 1]").unwrap();
    assert!(mean_height(&rising, 0) > 8.5);
    let (_, floating) = filled(&tower(0.5, 9.0), &[(0.03, 500)], "gravity = [0, 0, 0]").unwrap();
    assert!((mean_height(&floating, 0) - 4.5).abs() < 0.5);
}

#[test]
fn regions_one_pebble_wide_and_a_million_wide_both_fill() {
    let (_, column) = filled(&tower(0.06, 0.6), &[(0.03, 10)], "").unwrap();
    assert!((top(&column) - 0.6).abs() < 1e-9);
    let (_, sparse) = filled(&tower(1e3, 1e3), &[(0.0005, 100)], "").unwrap();
    assert!(top(&sparse) < 0.002);
}

#[test]
fn a_region_that_is_too_small_says_truly_how_many_fit() {
    let region = "{ shape = 'cylinder', radius = 0.3, z = [0, 0.6] }";
    let Err(Error::BadInput(text)) = filled(region, &[(0.03, 900)], "") else { panic!() };
    assert!(text.starts_with("scene.toml:6: "), "{text}");
    let stated = text.split("about ").nth(1).and_then(|rest| rest.split(' ').next());
    let stated: u64 = stated.unwrap().parse().unwrap();
    // Random sequential addition jams at 0.38 even without walls; 1,500 spheres have its volume.
    assert!(stated as f64 / 1500.0 > 0.38, "{text}");
    assert!(filled(region, &[(0.03, stated)], "").is_ok());
    assert!(filled(region, &[(0.03, stated + stated / 50)], "").is_err());
}

/// Steinhardt, Nelson and Ronchetti's Q6 over all bonds, by the addition theorem: 0.57 for FCC,
/// 0.48 for HCP, 0.35 for a simple cubic lattice, and about 1 / sqrt(bonds) for no order.
fn bond_order(bonds: &[Vec3]) -> f64 {
    let legendre = |c: f64| ((231.0 * c - 315.0) * c * c + 105.0 * c - 5.0) / 16.0;
    let pairs = bonds.iter().flat_map(|a| bonds.iter().map(|b| legendre(a.dot(b).powi(2))));
    pairs.sum::<f64>().sqrt() / bonds.len() as f64
}

#[test]
fn a_fill_settles_into_a_random_packing() {
    let mut simulation = fixture::start(&format!(
        "{FLOOR}
        domain = {{ min = [-0.3, -0.3, -1], max = [0.3, 0.3, 9], periodic = [true, true, false] }}
        particles.a = {{ material = 'm', radius = 0.03, count = 1500, region = {} }}
        stages = [{{ duration = 1 }}]",
        tower(0.6, 3.0)
    ))
    .unwrap();
    fixture::run(&mut simulation);
    let contacts = simulation.contacts().unwrap();
    let touching = contacts.iter().filter(|contact| contact.gap < 1e-4 && contact.normal.z > -1.0);
    let order = bond_order(&touching.map(|contact| contact.normal).collect::<Vec<_>>());
    assert!(order < 0.08, "{order}");
    // Between the loosest and the closest random packing of equal spheres.
    let mut bulk = simulation.bodies().unwrap();
    bulk.retain(|body| (0.15..0.65).contains(&body.position.z));
    let fraction = solid(&bulk) / (0.36 * 0.5);
    assert!((0.56..0.64).contains(&fraction), "{fraction}");
}

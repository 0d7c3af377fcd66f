//! Beds of shapes keep to the target overlap as they pour, and come to rest.

use crate::common::*;

const BED: &str = r#"
format = 1
materials.m = { density = 2500, friction = 0.4 }
walls.floor = { material = "m", shape = "plane", point = [0, 0, 0], normal = [0, 0, 1] }
"#;

#[test]
fn hulls_and_tablets_drain_within_twice_the_target_overlap() {
    let corner = |at: u32| {
        let (z, angle) = (f64::from(at) / 10.0 - 0.95, 2.4 * f64::from(at));
        let across = (1.0 - z * z).sqrt();
        [0.006 * across * angle.cos(), 0.005 * across * angle.sin(), 0.0035 * z]
    };
    let hull = format!("shape = 'hull'\nvertices = {:?}", (0..20).map(corner).collect::<Vec<_>>());
    for shape in [&hull, "shape = 'cylinder'\nradius = 0.006\nlength = 0.004"] {
        let summary = Case::new(&format!(
            "{BED}walls.hopper = {{ material = 'm', shape = 'revolved', profile = [[0.03, 0], [0.06, 0.05], [0.06, 0.4]] }}
            outlets.out.below = -0.03
            stages = [{{ duration = 0.3 }}, {{ until.removed = 80, without = ['floor'] }}]
            [particles.grain]\nmaterial = 'm'\n{shape}\ncount = 100
            region = {{ shape = 'cylinder', radius = 0.06, z = [0.05, 0.2] }}"
        ))
        .run(&[]);
        assert!(number(&summary["max_overlap"]) < 0.01, "{}", summary["max_overlap"]);
        assert_eq!(summary["warnings"], serde_json::json!([]));
    }
}

#[test]
fn two_hundred_ellipsoids_on_a_floor_gain_no_energy() {
    let case = Case::new(&format!(
        "{BED}stages = [{{ duration = 6 }}]\noutput.series_every = 0.5
        [particles.egg]\nmaterial = 'm'\nshape = 'ellipsoid'\nradii = [0.01, 0.008, 0.005]\ncount = 200
        region = {{ shape = 'box', min = [-0.1, -0.1, 0], max = [0.1, 0.1, 0.08] }}"
    ));
    assert_eq!(case.run(&[])["warnings"], serde_json::json!([]));
    let series = case.series();
    let energy = |row: Row| row.number("kinetic_energy") + row.number("potential_energy");
    let energies: Vec<_> = series.rows().map(energy).collect();
    assert!(energies.windows(2).all(|pair| pair[1] < pair[0]), "{energies:?}");
    assert!(series.row(series.len() - 1).number("kinetic_energy") < 0.02 * energies[0]);
}

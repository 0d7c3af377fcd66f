//! Deflections under steady loads.

use super::*;

/// Takes long steps of implicit Euler while the loads grow to their full size, and then stay.
fn settled(plate: Plate, seconds: f64, loads: impl Fn(f64) -> Loads) -> (Plate, State) {
    let mut integrator =
        Integrator::new(plate.clone().into(), Method::ImplicitEuler, LinearSolver::Direct, 1e-10)
            .unwrap();
    let mut state = integrator.state(plate.mesh.rest.clone(), still(&plate), &loads(0.0)).unwrap();
    for step in 1..=50 {
        let loads = loads((f64::from(step) / 40.0).min(1.0));
        state = integrator.step(&state, seconds, [&loads; 2]).unwrap();
    }
    (plate, state)
}

/// The limits are Timoshenko's.
#[test]
fn a_square_under_pressure_converges_with_the_square_of_the_element() {
    let cases = [
        (Support::Pinned as fn(_) -> _, 0.0040624, 0.0041293),
        (Support::Clamped, 0.0012653, 0.0013039),
    ];
    for (support, limit, of_eight) in cases {
        let [coarse, fine] = [4, 8].map(|count| {
            let plate =
                Plate::new(Mesh::flat([1.0; 2], [count; 2]), STEEL, &edges().map(support)).unwrap();
            let loads = |share: f64| Loads { pressure: 10.0 * share, ..Loads::default() };
            let (plate, state) = settled(plate, 1.0, loads);
            assert_near(
                plate.reaction(state.both(), &state.accelerations, &loads(1.0)).z,
                -10.0,
                1e-6,
            );
            plate.mesh.place([0.5; 2]).of(&state.coordinates).z * rigidity(&STEEL) / 10.0
        });
        assert_near(fine, of_eight, 1e-4);
        assert_near((coarse - limit) / (fine - limit), 4.0, 0.12);
    }
}

/// Bisshopp and Drucker's elliptic integrals, and the heavy elastica.
#[test]
fn a_strip_follows_the_elastica() {
    let section = Section { poisson: 0.0, ..STEEL };
    let strip =
        || Plate::new(Mesh::flat([1.0, 0.1], [16, 1]), section, &[Support::Clamped(ROOT)]).unwrap();
    let (tip, stiffness) = (strip().mesh.place([1.0, 0.5]), 0.1 * rigidity(&section));
    for (load, drop, shortening) in
        [(1.0, 0.30172, 0.05643), (2.0, 0.49346, 0.16064), (10.0, 0.81061, 0.555)]
    {
        let force = |share: f64| vec![(tip, Vec3::z() * (-share * load * stiffness))];
        let end = tip.of(&settled(strip(), 1.0, |share| Loads {
            forces: force(share),
            ..Loads::default()
        })
        .1
        .coordinates);
        assert_near(-end.z, drop, 0.002);
        assert_near(1.0 - end.x, shortening, 0.002);
    }
    for (load, drop) in [(1.0, 0.12347), (10.0, 0.7002)] {
        let gravity = Vec3::z() * (-load * stiffness / (0.1 * section.density * section.thickness));
        let (_, state) =
            settled(strip(), 1.0, |share| Loads { gravity: gravity * share, ..Loads::default() });
        assert_near(-tip.of(&state.coordinates).z, drop, 0.002);
    }
}

/// The hoop strain is `p r / E t`.
#[test]
fn a_cylinder_swells_under_pressure() {
    let profile = [0.0, 0.1].map(|y| [[0.5, y], [0.0, 0.1]]);
    let plate = Plate::new(Mesh::revolved(&profile, 24), STEEL, &[]).unwrap();
    let (plate, state) =
        settled(plate, 0.002, |share| Loads { pressure: 1e5 * share, ..Loads::default() });
    let diameter = |all: &[Vec3]| {
        (plate.mesh.place([0.1, 0.5]).of(all) - plate.mesh.place([0.6, 0.5]).of(all)).norm()
    };
    let strain = 1e5 * 0.5 / (STEEL.young * STEEL.thickness);
    assert_near(diameter(&state.coordinates) / diameter(&plate.mesh.rest) - 1.0, strain, 0.01);
    let strains = plate.strains(&plate.mesh.place([0.3, 0.5]), &state.coordinates).unwrap();
    assert_near(strains.membrane.y, -STEEL.poisson * strain, 0.02);
}

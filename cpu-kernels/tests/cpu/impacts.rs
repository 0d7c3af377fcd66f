//! Single impacts and turns, against closed forms.

use crate::rig::*;
use scree_core::geometry::{Aabb, Profile, WallShape};
use scree_core::{Grain, Model, Vec3};

fn weightless(walls: Vec<WallShape>, bodies: Vec<Grain>, friction: f64, restitution: f64) -> Rig {
    let model = Model { gravity: Vec3::zeros(), ..model(walls, &bodies) };
    Rig::new(with_surface(model, friction, restitution), bodies)
}

fn flying(position: Vec3, velocity: Vec3) -> Grain {
    Grain { velocity, ..pebble(0, position) }
}

/// Starts that put the impact anywhere within a step.
fn distances() -> impl Iterator<Item = f64> {
    (0..7).map(|index| 0.1 + 0.0023 * f64::from(index))
}

#[test]
fn a_glancing_blow_sends_the_target_along_the_line_of_centres() {
    for (distance, target) in distances().flat_map(|distance| [(distance, 5e-3), (distance, 5e-4)])
    {
        let cue = flying(Vec3::new(-distance, 1.6 * RADIUS, 0.0), 3.0 * Vec3::x());
        let bodies = vec![cue, pebble(1, Vec3::zeros())];
        let mut model = Model { gravity: Vec3::zeros(), ..model(Vec::new(), &bodies) };
        model.solver.max_overlap = target;
        let mut rig = Rig::new(with_surface(model, 0.0, 0.8), bodies);
        rig.run(0.1);
        let normal = Vec3::new(0.6, -0.8, 0.0);
        let expected = normal * 0.9 * 3.0 * normal.x;
        // A substep closes twice the target, and the line of centres turns by 4/3 of that.
        let error = (rig.bodies()[1].velocity - expected).norm() / expected.norm();
        assert!(error < 8.0 / 3.0 * target, "{error}");
    }
}

#[test]
fn a_near_miss_is_a_miss() {
    for distance in distances() {
        let cue = flying(Vec3::new(-distance, 2.001 * RADIUS, 0.0), 3.0 * Vec3::x());
        let mut rig = weightless(Vec::new(), vec![cue, pebble(1, Vec3::zeros())], 0.3, 0.0);
        rig.run(0.1);
        assert_eq!(rig.bodies()[1].velocity, Vec3::zeros());
    }
}

#[test]
fn a_blow_is_passed_on_along_a_row_with_gaps_whatever_the_masses() {
    // Within one step the second ball is struck, crosses a gap, and strikes a third that stood by.
    for (distance, ratio) in distances().flat_map(|distance| [(distance, 1.0), (distance, 3.0)]) {
        let mut last = pebble(2, (2.0 * RADIUS + 0.006) * Vec3::x());
        last.mass *= ratio;
        let bodies =
            vec![flying(-distance * Vec3::x(), 3.0 * Vec3::x()), pebble(1, Vec3::zeros()), last];
        let mut rig = weightless(Vec::new(), bodies, 0.0, 1.0);
        let reports = rig.run((distance - 2.0 * RADIUS) / 3.0 + 0.005);
        let (found, expected) = (rig.bodies()[2].velocity.x, 3.0 * 2.0 / (1.0 + ratio));
        assert!((found / expected - 1.0).abs() < 1e-3, "{found} for {expected}");
        assert!(reports.iter().all(|report| report.overlap < 1e-5));
        assert!(reports.iter().any(|report| report.spared > 0));
    }
}

#[test]
fn a_sphere_that_glides_over_another_leaves_it_at_the_classical_angle() {
    // From rest at a polar angle a, without friction, it leaves where the cosine is 2/3 cos a.
    let (start, distance) = (0.3f64, 2.0 * RADIUS);
    let mut base = pebble(1, RADIUS * Vec3::z());
    base.mass *= 1e4;
    let rider = pebble(0, base.position + distance * Vec3::new(start.sin(), 0.0, start.cos()));
    let bodies = vec![rider, base];
    let model = model(vec![plane(Vec3::zeros(), Vec3::z())], &bodies);
    let mut rig = Rig::new(with_surface(model, 0.0, 0.0), bodies);
    rig.run(0.2);
    let found = rig.bodies()[0].velocity.x;
    let expected = (G * distance * (2.0 / 3.0 * start.cos()).powi(3)).sqrt();
    assert!((found / expected - 1.0).abs() < 0.01, "{found} for {expected}");
}

#[test]
fn an_edge_turns_a_sphere_about_the_normal_at_the_point_of_impact() {
    let ledge = Aabb { min: Vec3::new(-1.0, -1.0, -1.0), max: Vec3::new(0.0, 1.0, 0.0) };
    for distance in distances() {
        let ball = flying(Vec3::new(0.6 * RADIUS, 0.0, distance), -3.0 * Vec3::z());
        let mut rig = weightless(vec![WallShape::Box(ledge)], vec![ball], 0.0, 0.5);
        rig.run(0.1);
        let expected = ball.velocity + Vec3::new(0.6, 0.0, 0.8) * 1.5 * 3.0 * 0.8;
        assert!((rig.bodies()[0].velocity - expected).norm() < 5e-3, "{:?}", rig.bodies());
    }
}

#[test]
fn a_sphere_races_round_a_cylinder_without_sinking_in_or_slowing() {
    for speed in [0.5, 3.0] {
        let tube = Profile { points: vec![[0.33, -1.0], [0.33, 1.0]], axis_at: [0.0; 2] };
        let ball = flying(0.3 * Vec3::x(), speed * Vec3::y());
        let mut rig = weightless(vec![WallShape::Revolved(tube)], vec![ball], 0.0, 0.0);
        let reports = rig.run(std::f64::consts::TAU * 0.3 / speed);
        let worst = reports.iter().map(|report| report.overlap).fold(0.0, f64::max);
        let kept = rig.bodies()[0].velocity.norm() / speed;
        assert!(worst < 0.005 && (kept - 1.0).abs() < 0.02, "{worst} and {kept} at {speed}");
    }
}

#[test]
fn a_free_sphere_turns_by_its_spin_times_the_time() {
    for rate in [0.3, 40.0] {
        let axis = Vec3::new(2.0, -1.0, 2.0) / 3.0;
        let top = Grain { spin: axis * rate, ..pebble(0, Vec3::zeros()) };
        let mut rig = weightless(Vec::new(), vec![top], 0.0, 0.0);
        rig.run(0.5);
        let (sine, cosine) = (0.25 * rate).sin_cos();
        let expected = [cosine, sine * axis.x, sine * axis.y, sine * axis.z];
        for (part, expected) in rig.bodies()[0].orientation.into_iter().zip(expected) {
            assert!((part - expected).abs() < 1e-5, "{part} for {expected}");
        }
    }
}

#[test]
fn a_sphere_with_hundreds_of_contacts_shares_momentum_with_them_all() {
    let (count, small) = (200, 0.1 * RADIUS);
    let mut bodies = vec![flying(Vec3::zeros(), 0.1 * Vec3::x())];
    for index in 0..count {
        // A golden spiral spreads them evenly.
        let (z, turn) = (1.0 - f64::from(2 * index + 1) / f64::from(count), 2.4 * f64::from(index));
        let away = Vec3::new(turn.cos(), turn.sin(), 0.0) * (1.0 - z * z).sqrt() + z * Vec3::z();
        let grain = Grain::sphere(1 + index as u64, 0, away * (RADIUS + small), small, DENSITY);
        bodies.push(Grain { velocity: -0.2 * away, ..grain });
    }
    let momentum = |bodies: &[Grain]| bodies.iter().map(|b| b.velocity * b.mass).sum::<Vec3>();
    let before = momentum(&bodies);
    let mut rig = weightless(Vec::new(), bodies, 0.3, 0.0);
    let reports = rig.run(0.02);
    assert!(reports[0].contacts >= 200);
    assert!(reports.iter().all(|report| report.overlap < 0.005));
    assert!((momentum(&rig.bodies()) - before).norm() < 1e-4 * before.norm());
}

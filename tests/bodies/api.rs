//! Building and stepping a mechanism from Rust.

use super::{G, assert_near};
use scree::{Body, Error, Joint, Load, Mechanism, Motor};

#[test]
fn a_hoist_built_in_rust_lifts_its_load() {
    let mut hoist = Mechanism::new()
        .material("oak", 800.0, 0.5)
        .body("the \"drum\"", Body::cylinder("oak", 0.2, 0.5, [0.0, 1.0, 0.0]))
        .body("crate", Body::cuboid("oak", [0.5; 3]).position([1.0, 0.0, -2.0]))
        .joint("axle", Joint::revolute("the \"drum\"", [0.0; 3], [0.0, 1.0, 0.0]).brake(3.0))
        .joint("shaft", Joint::prismatic("crate", [1.0, 0.0, -2.0], [0.0, 0.0, 1.0]))
        .joint("rope", Joint::gear("axle", "shaft", 0.2))
        .motor("winch", Motor::speed("axle", 2.0))
        .load("drag", Load::force("crate", [0.0, 0.0, -50.0]))
        .material("unused", 1.0, 0.1)
        .set("joints.axle.brake=7")
        .set("solver.max_overlap=0.002")
        .start()
        .unwrap();
    assert_near(hoist.joint("shaft").unwrap().speed, 0.4, 1e-6);
    for _ in 0..3 {
        hoist.advance(0.37).unwrap();
    }
    assert_near(hoist.time(), 1.11, 1e-12);
    assert_near(hoist.body("crate").unwrap().position[2], -2.0 + 0.4 * 1.11, 1e-9);
    assert_near(hoist.joint("axle").unwrap().motor, 0.2 * (100.0 * G + 50.0) + 7.0, 1e-6);
    assert!(hoist.body("drum").unwrap_err().to_string().contains("no body named `drum`"));
    assert!(hoist.advance(f64::NAN).is_err());
}

#[test]
fn its_errors_name_the_item() {
    let with = |body| Mechanism::new().body("bob", body);
    let error = |mechanism: Mechanism| match mechanism.start() {
        Err(Error::BadInput(text)) => text,
        other => panic!("{other:?}"),
    };
    assert!(error(with(Body::new(f64::NAN, [1.0; 3]))).contains("bodies.bob.mass"));
    let (misplaced, line) = (Mechanism::new().plane("floor", "tin", [0.0; 3], [1.0; 3]), line!());
    assert!(error(misplaced).starts_with(&format!("{}:{line}: `walls.floor.material`", file!())));
    let bob = || Body::new(1.0, [1.0; 3]);
    assert!(error(with(bob()).joint("pin", Joint::spherical("rob", [0.0; 3]))).contains("`rob`"));
    assert!(error(with(bob()).body("bob", bob())).contains("two of its bodies named `bob`"));
}

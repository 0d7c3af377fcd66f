//! Bad laws, groups, sizes and plots are refused by name.

use super::{FLOOR, case};
use crate::common::*;

const VALID: &str = r#"
stages = [{ name = "rest", duration = 0.01 }]
[particles.a]
material = "m"
count = 5
region = { shape = "box", min = [0, 0, 0], max = [0.1, 0.1, 0.1] }
diameter = 0.02
"#;

#[track_caller]
fn refused(settings: &[&str], parts: &[&str]) {
    let case = case(&format!("{FLOOR}{VALID}"));
    let options: Vec<&str> = settings.iter().flat_map(|setting| ["--set", setting]).collect();
    case.try_run(&options).expect(2).says(parts);
    assert!(!case.path(OUT).exists());
}

#[test]
fn laws_out_of_range() {
    refused(
        &["materials.m.rolling_resistance=-1"],
        &["`materials.m.rolling_resistance`", "a length"],
    );
    refused(&["materials.m.cohesion=-1"], &["`materials.m.cohesion`", " N"]);
    refused(&["materials.m.cohesion_range=0.01"], &["cohesion_range", "at most 2.500e-3 m"]);
    refused(&["materials.m.stiffness=0"], &["`materials.m.stiffness`", "positive"]);
    refused(&["materials.m.damping=0.01"], &["`materials.m.damping`", "give a `stiffness`"]);
    refused(&["materials.m.cohesion=2", "materials.m.crushing=1"], &["must exceed `cohesion`"]);
    refused(
        &["material_pairs=[{ between = ['m', 'm'], crushing = -1 }]"],
        &["`material_pairs.0.crushing`"],
    );
    refused(
        &["walls.floor.groups='floor'", "particles.a.ignores=['flor']"],
        &["group `flor`", "`floor`?"],
    );
}

#[test]
fn springs_that_lack_a_constant_or_have_two() {
    let [hertz, young, poisson] =
        ["materials.m.contact='hertz'", "materials.m.young=1e8", "materials.m.poisson=0.3"];
    refused(&["materials.m.contact='herz'"], &["`materials.m.contact`", "`hertz`"]);
    refused(&[hertz], &["materials.m", "young"]);
    refused(&[hertz, young], &["materials.m", "poisson"]);
    refused(&[hertz, young, poisson, "materials.m.stiffness=1"], &["stiffness`", "linear spring"]);
    refused(&[hertz, young, poisson, "materials.m.crushing=1"], &["contact`", "`crushing`"]);
    refused(&[hertz, young, poisson, "solver.friction_law='convex'"], &["contact laws"]);
    refused(&["material_pairs=[{ between = ['m', 'm'], contact = 'hertz' }]"], &["needs `young`"]);
    refused(&["materials.m.tangential_stiffness=1"], &["tangential_stiffness`", "a `stiffness`"]);
}

#[test]
fn sizes_that_are_no_distribution() {
    for (diameter, part) in [
        ("distribution = 'normal'", "`lognormal`?"),
        ("distribution = 'uniform', min = 0.02, max = 0.01", "at least `min`"),
        ("distribution = 'uniform', min = 1e-6, max = 0.01", "the smallest grains set the step"),
        ("distribution = 'lognormal', median = 0.01, spread = 0.3", "geometric standard deviation"),
        ("distribution = 'lognormal', median = 0.01, spread = 1.3, max = 0.005", "over the median"),
        ("distribution = 'sieve', passing = [[0.01, 0], [0.02, 1]]", "from 0 to 100 %"),
        ("distribution = 'sieve', passing = []", "from 0 to 100 %"),
        ("distribution = 'sieve', passing = [[0.01, 100], [0.02, 0]]", "retains"),
    ] {
        refused(
            &[&format!("particles.a.diameter={{ {diameter} }}")],
            &["particles.a.diameter", part],
        );
    }
    refused(&["particles.a.radius=0.01"], &["cannot go with `diameter`"]);
}

#[test]
fn shapes_that_cannot_be_placed() {
    let rods = ["particles.a.shape='box'", "particles.a.size=[60, 1, 1]"];
    refused(&rods, &["the region is too small for 5 particles of `a`"]);
    let cubes = ["particles.a.shape='box'", "particles.a.size=[1, 1, 1]", "particles.a.count=200"];
    refused(&cubes, &["the region is too small for 200 particles of `a`"]);
    let dimpled = "walls.cup={ material = 'm', shape = 'revolved', profile = [[1, 0], [1, 1]], \
                   dimples = { diameter = 0.1, depth = 0.002, spacing = 0.2, z = [0, 1] } }";
    refused(&[cubes[0], cubes[1], dimpled], &["`a` would meet `cup`", "dimples"]);
}

#[test]
fn files_without_a_whole_orientation() {
    let case = case(
        "stages = [{ duration = 1 }]\n\
         particles.a = { material = 'm', shape = 'box', size = [1, 1, 1], file = 'bed.csv' }",
    );
    for (rows, part) in [
        ("x,y,z,qx,qy,qz\n0,0,0,0,0,0\n", "no column `qw`"),
        ("x,y,z,qw,qx,qy,qz\n0,0,0,90,0,0,1\n", "bed.csv:2: `qw`, `qx`, `qy` and `qz`"),
        ("x,y,z,diameter\n0,0,0,1\n", "gives diameters"),
        ("x,y,z\n0,0,0\n0,0,0.1\n", "bed.csv:3: particle 1 overlaps by 90 %"),
    ] {
        case.write("bed.csv", rows);
        case.try_run(&[]).expect(2).says(&[part]);
    }
}

#[test]
fn plots_of_what_the_run_lacks() {
    for (keys, part) in [
        ("y = 'force_z.flor'", "`force_z.floor`?"),
        ("y = 'time', stages = ['rset']", "unknown stage `rset`"),
        ("y = 'scene.materials.m.frction'", "not a number of the scene"),
        ("y = '2 * (time'", "is not a formula"),
        ("y = 'time', mean = 2", "`plots.0.mean`"),
        ("y = 'time', profile = 'x'", "cannot go with `profile`"),
        ("x = 'time'", "lacks `y`"),
    ] {
        refused(&[&format!("plots=[{{ title = 'A', {keys} }}]")], &[part]);
    }
}

//! Particle files.

use super::{assert_quiet, case};
use crate::common::*;

/// A kind that is read from `content`.
fn bed(keys: &str, content: &str) -> Case {
    case(
        &format!("[particles.p]\nmaterial = 'm'\nfile = 'bed.txt'\n{keys}"),
        &[("bed.txt", content)],
    )
}

/// Asserts the columns of the first body, as it was read.
#[track_caller]
fn assert_first(case: &Case, columns: &str, expected: &[f64]) {
    case.run(&["--force"]);
    let frame = case.frame(0);
    for (column, &value) in columns.split(' ').zip(expected) {
        assert_near(frame.numbers(column)[0], value, 1e-6 * value.abs().max(1e-3));
    }
}

fn dump(units: &str, names: &str, row: &str) -> String {
    format!(
        "ITEM: UNITS\n{units}\nITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n1\n\
         ITEM: BOX BOUNDS pp pp ff\n-100 300\n0 200\n0 1000\nITEM: ATOMS {names}\n{row}\n"
    )
}

#[test]
fn a_file_of_lammps_is_in_the_units_that_it_states() {
    let of = |units| {
        dump(units, "x y z vx vy vz omegax omegay omegaz radius", "200 0 0 2 0 0 1e-5 0 0 50")
    };
    assert_first(&bed("", &of("cgs")), "x vx wx radius", &[2.0, 0.02, 1e-5, 0.5]);
    assert_first(&bed("", &of("micro")), "x vx wx radius", &[2e-4, 2.0, 10.0, 5e-5]);
    bed("units = 'mm'", &of("cgs")).try_run(&[]).expect(2).says(&["`cgs`", "disagrees"]);
    bed("", &of("lj")).scree(&["check", SCENE]).expect(0).says(&["warning", "`lj`"]);
    let data = "LAMMPS data file via write_data, timestep = 0, units = cgs\n\n1 atoms\n\n\
                Atoms # sphere\n\n1 1 0.1 2.6 20 0 0\n\nVelocities\n\n1 3 0 0 4 0 0\n";
    assert_first(&bed("", data), "x vx wx radius", &[0.2, 0.03, 4.0, 5e-4]);
}

#[test]
fn scaled_positions_stay_scaled_when_the_scene_names_the_columns() {
    let content = dump("cgs", "id xs ysu z c_size", "1 0.5 0.25 7 3");
    let named = |axes| bed(&format!("columns = ['id', {axes}, 'radius']"), &content);
    assert_first(&named("'x', 'y', 'z'"), "x y z radius", &[1.0, 0.5, 0.07, 0.03]);
    assert_first(&named("'z', 'x', 'y'"), "z x y", &[1.0, 0.5, 0.07]);
}

#[test]
fn units_in_a_header_are_honoured_and_those_in_a_title_are_questioned() {
    let header = "x_mm,y_mm,z_mm,r (in),vx_cm/s,vy_cm/s,vz_cm/s,wx [rpm],wy [rpm],wz [rpm]";
    let case = bed("", &format!("{header}\n500,0,0,1,30,0,0,60,0,0\n"));
    assert_first(&case, "x radius vx wx", &[0.5, 0.0254, 0.3, std::f64::consts::TAU]);
    let renamed = bed("radius = 0.03\ncolumns = ['x', 'y', 'z']", "a (cm),b (cm),c (cm)\n50,0,0\n");
    assert_first(&renamed, "x", &[0.5]);
    let titled = "# positions in mm\nx,y,z\n5,0,0\n";
    bed("radius = 0.03", titled).try_run(&[]).expect(0).says(&["warning", "`mm`"]);
    assert_quiet(bed("radius = 0.03\nunits = 'mm'", titled).try_run(&[]));
}

#[test]
fn a_body_beyond_a_periodic_face_is_wrapped() {
    let domain = "radius = 0.03\n[domain]\nmin = [0, 0, 0]\nmax = [0.6, 0.6, 1]\nperiodic = [true, true, false]";
    assert_first(&bed(domain, "xu,yu,z\n-1.3,0.6015,0.5\n"), "x y z", &[0.5, 0.0015, 0.5]);
    bed(domain, "x,y,z\n0.1,0.7,1.1\n").try_run(&[]).expect(2).says(&[":2:", "outside the domain"]);
}

#[test]
fn spins_in_body_axes_are_turned_into_the_worlds() {
    // A quarter turn about z takes the body's x to the world's y.
    let content = |kind| {
        format!(
            "X,Y,Z,Qw,Qx,Qy,Qz,{kind},w_x,w_y,w_z\n0,0,0,0.70710678,0,0,0.70710678,0000,10,0,0\n"
        )
    };
    let (clumps, other) = (content("clump_type"), content("type"));
    for shape in ["radius = 0.03", "shape = 'ellipsoid'\nradii = [0.03, 0.02, 0.01]"] {
        assert_first(&bed(shape, &clumps), "wx wy wz", &[0.0, 10.0, 0.0]);
    }
    assert_first(&bed("radius = 0.03\nspin_axes = 'world'", &clumps), "wx wy", &[10.0, 0.0]);
    assert_first(&bed("radius = 0.03\nspin_axes = 'body'", &other), "wx wy", &[0.0, 10.0]);
    bed("radius = 0.03", &other).try_run(&[]).expect(0).says(&["warning", "spin_axes"]);
}

#[test]
fn an_export_reads_back_whatever_its_kinds_are_named() {
    let names =
        ["-5mm", "+5mm", "=a", "#1 fuel", "5#a", "10 #2", " a, \"b\"; c ", "1 2 3 4", "0,5", "ß"];
    let kinds = |keys: &dyn Fn(usize, &str) -> String| {
        let each = names.iter().enumerate().map(|(at, name)| {
            format!("particles.'{name}' = {{ material = 'm', {} }}\n", keys(at, name))
        });
        each.collect::<String>()
    };
    let first = case(&kinds(&|at, _| format!("radius = 0.1, positions = [[{at}, 0, 0]]")), &[]);
    first.run(&[]);
    let export = |case: &Case, frame| {
        let arguments = ["export", OUT, "--format", "csv", "--frame", frame, "--output", "-"];
        case.scree(&arguments).expect(0).stdout
    };
    let written = export(&first, "0");
    // Each in turn is the first row, from which the layout is judged.
    let (header, rows) = written.split_once('\n').unwrap();
    for turn in 0..names.len() {
        let rows: Vec<_> = rows.lines().cycle().skip(turn).take(names.len()).collect();
        let file = format!("{header}\n{}", rows.join("\n"));
        let again = case(
            &kinds(&|_, name| format!("file = 'a.csv', only = '{name}'")),
            &[("a.csv", &file)],
        );
        again.run(&[]);
        assert_eq!(export(&again, "0"), written);
    }
    bed("only = 'fule'", "kind,x,y,z,r\nfuel,0,0,0,1\n")
        .try_run(&[])
        .expect(2)
        .says(&["did you mean `fuel`"]);
}

#[test]
fn no_column_or_row_is_passed_over_in_silence() {
    let run = |keys: &str, content| bed(&format!("radius = 0.03\n{keys}"), content).try_run(&[]);
    let extra = "x,y,z,colour,,mass\n0,0,0,red,1,2\n";
    run("", extra).expect(0).says(&["warning", "`colour`, number 5, `mass` are not read"]);
    assert_quiet(run("columns = ['x', 'y', 'z', 'skip', 'skip', 'skip']", extra));
    run("", "# x y z mass\n0 0 0 2\n").expect(0).says(&["`mass` is not read"]);
    run("", "x,y,z,type\n0,0,0,1\n1,0,0,2\n").expect(0).says(&["warning", "several kinds"]);

    let marked = "kind,x,y,z\n#1 fuel,0,0,0\n# a remark\nb,1,0,0\n";
    run("", marked).expect(0).says(&["warning", "bed.txt:2: 1 lines"]);
    assert_first(&bed("radius = 0.03\nonly = '#1 fuel'", marked), "x", &[0.0]);
    let quoted = bed("radius = 0.03", &marked.replace("#1 fuel", "\"#1 fuel\""));
    assert_eq!(quoted.run(&[])["bodies"], 2);
    assert_quiet(run("", "x,y,z\n#0,0,0\n1,0,0\n"));
}

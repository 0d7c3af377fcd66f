use super::*;
use scree_core::Vec3;

fn read(content: impl AsRef<[u8]>, options: Options) -> Result<Vec<ListedBody>> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("bed.csv");
    std::fs::write(&path, content).unwrap();
    let mut bodies = Vec::new();
    ParticleFile::open(&path, options)?.visit(&mut |body| bodies.push(body))?;
    Ok(bodies)
}

fn spheres(content: impl AsRef<[u8]>, options: Options) -> Vec<[f64; 4]> {
    let shown = String::from_utf8_lossy(content.as_ref()).into_owned();
    let bodies = read(content, options).unwrap_or_else(|error| panic!("{shown:?}: {error}"));
    bodies.iter().map(|body| body.position.push(body.radius).into()).collect()
}

fn with_radius(radius: f64) -> Options {
    Options { radius: Some(radius), ..Options::default() }
}

const CLEAN: &str = "x,y,z,radius\n0.5,-1.25,2,0.03\n1,0,0.125,0.04\n";
const SPHERES: [[f64; 4]; 2] = [[0.5, -1.25, 2.0, 0.03], [1.0, 0.0, 0.125, 0.04]];

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let rows = CLEAN.split_once('\n').unwrap().1;
    for content in [
        CLEAN.to_string(),
        CLEAN.trim_end().to_string(),
        CLEAN.to_uppercase(),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",,\n,,,,,\n\n"),
        CLEAN.replace('\n', " # a note\n").replacen(" # a note", "", 1),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "\t\t"),
        CLEAN.replace(',', "  "),
        CLEAN.replace(',', " | "),
        CLEAN.replace(',', ",\t"),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace(',', " ").replace('.', ","),
        CLEAN.replace('-', "\u{2212}").replace("0.03", "3.0D-02"),
        CLEAN
            .replace("0.5,", "\"0,5\",")
            .replace("-1.25", "\"-1,25\"")
            .replace("0.03", "3e-2")
            .replace("0.125", "125e-3")
            .replace("0.04", "4e-2"),
        format!("\u{feff}{CLEAN}"),
        format!("sep=,\nBed 7, poured 2024\n2\n# remark\n{CLEAN}// end\n"),
        format!("Bed of two pebbles\n{rows}"),
        format!("# x y z r\n{rows}"),
        format!("x,y,z,radius\n(m),(m),(m),(m)\n{rows}"),
        CLEAN.replacen("\n1,", "\nx,y,z,radius\n1,", 1),
        rows.to_string(),
        rows.replace('\n', ",7\n").replace(',', "\t"),
        ",Diameter,Pos Z,pos_y,note,X\n0,0.06,2,-1.25,\"a, \"\"b\"\"\",0.5\n1,0.08,0.125,0,,1\n"
            .into(),
        "x (cm) y [cm] z_cm r/mm\n50 -125 200 30\n100 0 12.5 40\n".into(),
    ] {
        assert_eq!(spheres(&content, Options::default()), SPHERES, "{content:?}");
    }
}

#[test]
fn utf16_and_latin1_are_read() {
    for text in [format!("\u{feff}{CLEAN}"), CLEAN.to_string()] {
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<u8> = text.encode_utf16().flat_map(order).collect();
            assert_eq!(spheres(bytes, Options::default()), SPHERES);
        }
    }
    assert_eq!(
        spheres([b"Sch\xfcttung\n", CLEAN.as_bytes()].concat(), Options::default()),
        SPHERES
    );
}

#[test]
fn an_export_comes_back_with_its_ids_and_motion() {
    let content = "id,kind,x,y,z,vx,vy,vz,wx,wy,wz,radius,qw,qx,qy,qz,passes\n\
                   7,fuel,100,200,300,400,500,600,7,8,9,3,1,0,0,0,2\n\
                   9,\"graphite, old\",0,0,0,0,0,0,0,0,0,3,1,0,0,0,0\n";
    let options = Options { per_metre: Some(100.0), ..Options::default() };
    let expected = ListedBody {
        id: 7,
        line: 2,
        position: Vec3::new(1.0, 2.0, 3.0),
        radius: 0.03,
        velocity: Vec3::new(4.0, 5.0, 6.0),
        spin: Vec3::new(7.0, 8.0, 9.0),
        orientation: [1.0, 0.0, 0.0, 0.0],
    };
    assert_eq!(read(content, options.clone()).unwrap()[0], expected);
    let old = read(content, Options { only: Some("graphite, old".into()), ..options }).unwrap();
    assert_eq!(old.iter().map(|body| body.id).collect::<Vec<_>>(), [9]);
}

#[test]
fn absent_pebbles_of_a_serpent_file_take_no_id() {
    let options = Options { per_metre: Some(100.0), first_id: 10, ..with_radius(0.03) };
    let bodies = read("1.5\t0\t3\t3\tu1\n0\t0\t0\t0\tu1\n9\t0\t3\t3\tu2\n", options).unwrap();
    let found: Vec<_> = bodies.iter().map(|body| (body.id, body.line, body.position.x)).collect();
    assert_eq!(found, [(10, 1, 0.015), (11, 3, 0.09)]);
}

const DUMP: &str = "ITEM: TIMESTEP\n5\nITEM: BOX BOUNDS xy xz yz ff ff ff\n0 1 0\n0 1 0\n0 1 0\n\
                    ITEM: ATOMS id type x y z fx radius x \n8 1 0.5 -1.25 2 0 0.03 0.5 \n";

#[test]
fn a_lammps_dump_is_read_by_its_column_names() {
    assert_eq!(spheres(DUMP, Options::default()), SPHERES[..1]);
}

#[test]
fn the_scene_can_name_the_columns() {
    let [x, y, z] = [0, 1, 2].map(Column::Position);
    let options = Options { columns: Some(vec![Column::Skip, z, y, x]), ..with_radius(0.03) };
    assert_eq!(spheres("a,b,c,d\n1,2,-1.25,0.5\n", options), SPHERES[..1]);
}

#[test]
fn a_damaged_or_ambiguous_file_is_refused_at_its_line() {
    for (content, place, cause) in [
        ("x,y,z\n0,0,nan\n", ":2", "finite"),
        ("x,y,z\r\n0,0,0\r\n\r\n1,,1\r\n", ":4", "`y` is empty"),
        ("0,0,abc\n1,1,1\n", ":1", "`abc`"),
        ("abc,0,0\n1,1,1\n", ":1", "`abc`"),
        ("x,y,z\noops\n1,1,1\n", ":2", "1 values, not 3"),
        ("x,y,z\n#N/A,1,1\n", ":2", "`#N/A`"),
        ("0 0 0\n1 1\n", ":2", "2 values, not 3"),
        ("x,y,z\n0,5,1,5,2,5\n", ":2", "6 values, not 3"),
        ("x,y,z,r\n0,0,0,-0.03\n", ":2", "positive"),
        ("1 0.1 0.2 0.3\n2 0.2 0.3 0.4\n", ":1", "ambiguous"),
        ("1 0.1 0.2 0.3 0.03\n2 0.2 0.3 0.4 0.03\n", ":1", "ambiguous"),
        ("r,theta,z\n1,2,3\n", ":1", "does not name x, y and z"),
        ("x,y,z,vx\n1,2,3,4\n", ":1", "no column gives `vy`"),
        ("x,y,z,X\n1,2,3,4\n", ":1", "two columns give `x`"),
        ("x (kg),y (kg),z (kg)\n1,2,3\n", ":1", "`kg`"),
        ("x (cm),y (mm),z\n1,2,3\n", ":1", "disagree"),
        ("x\ty\tz\n1,234\t5\t6\n", ":2", "decimals or thousands"),
        ("x;y;z\n0,5;1.234;0\n", ":2", "one decimal mark"),
        ("id,x,y,z\n1.5,0,0,0\n", ":2", "whole number"),
        ("x,y,z\n", "", "no bodies"),
        ("PK\x03\x04\x14\0\0\0", ":1", "not a text file"),
        (&DUMP.repeat(2), ":9", "second frame"),
    ] {
        let message = read(content, with_radius(0.03)).expect_err(content).to_string();
        let expected = message.contains(&format!("bed.csv{place}: ")) && message.contains(cause);
        assert!(expected, "{content:?}: {message}");
    }
}

#[test]
fn ids_are_not_taken_for_x_when_the_scene_gives_no_radius() {
    for content in ["1 0.1 0.2 0.3\n2 0.2 0.3 0.4\n", "1 10 20 30 3\n2 20 30 40 3\n"] {
        let message = read(content, Options::default()).unwrap_err().to_string();
        assert!(message.contains("ambiguous"), "{message}");
    }
}

#[test]
fn a_file_that_changes_between_readings_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, CLEAN).unwrap();
    let list = ParticleFile::open(file.path(), Options::default()).unwrap();
    list.visit(&mut |_| ()).unwrap();
    std::fs::write(&file, CLEAN.replace("0.5", "0.6")).unwrap();
    assert!(list.visit(&mut |_| ()).unwrap_err().to_string().contains("changed"));
}

const DATA: &str = "A bed\n\n2 atoms\n1 atom types\n\n0 1 xlo xhi\n0 1 ylo yhi\n0 1 zlo zhi\n\n\
                    Atoms # sphere\n\n8 1 0.06 1750 0.5 -1.25 2 0 0 0\n3 1 0.08 1750 1 0 0.125 0 0 1\n\n\
                    Velocities\n\n3 1 2 3 4 5 6\n8 0 0 0 0 0 0\n";

#[test]
fn a_lammps_data_file_brings_its_velocities() {
    for content in [DATA.into(), DATA.to_uppercase().replace(' ', "\t"), DATA.replace('.', ",")] {
        assert_eq!(spheres(&content, Options::default()), SPHERES);
        let body = read(&content, Options::default()).unwrap()[1];
        let motion = (Vec3::new(1.0, 2.0, 3.0), Vec3::new(4.0, 5.0, 6.0));
        assert_eq!((body.id, (body.velocity, body.spin)), (3, motion));
    }
    for (content, cause) in [
        (DATA.replace("2 atoms", "3 atoms"), ":3: this says 3 atoms, but 2 rows"),
        (DATA.replace("sphere", "full"), "not of the atom style sphere"),
        (DATA.replace("4 5 6", "4 nan 6"), ":17: "),
    ] {
        let message = read(content, Options::default()).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn any_frame_of_a_dump_is_read_also_with_scaled_positions() {
    let scaled = "item: timestep\n9\nitem: number of atoms\n1\nitem: box bounds pp pp ff\n-1 3\n-2 2\n\
                  0 1\nitem: atoms id type xs ys zs\n4 1 0.5 0.5 0.125\n";
    let content = format!("{DUMP}{scaled}");
    let of = |frame| Options { frame: Some(frame), ..with_radius(0.04) };
    assert_eq!(spheres(&content, of(Frame::Number(0))), SPHERES[..1]);
    assert_eq!(spheres(&content, of(Frame::Number(1))), SPHERES[1..]);
    assert_eq!(spheres(&content, of(Frame::Last)), SPHERES[1..]);
    assert!(read(&content, of(Frame::Number(2))).unwrap_err().to_string().contains("no frame 2"));
}

#[test]
fn chrono_dem_engine_and_bare_ids_are_understood() {
    let rows = ["0.5,-1.25,2", "1,0,0.125", "3.5,1,1"];
    for (header, before, after, first_id) in [
        ("x,y,z,absv\n", false, ",0.2", 0),
        ("X,Y,Z,Qw,Qx,Qy,Qz,clump_type,v_x,v_y,v_z,family\n", false, ",1,0,0,0,t0,0,0,0,0", 0),
        ("", true, "", 1),
        ("", true, ",0.03", 1),
        ("", true, ",0.03,ch00vol01", 1),
    ] {
        let id = |id: u32| if before { format!("{id},") } else { String::new() };
        let text: String =
            (1..).zip(rows).map(|(n, row)| format!("{}{row}{after}\n", id(n))).collect();
        let content = format!("{header}{text}");
        assert_eq!(spheres(&content, with_radius(0.03))[0], SPHERES[0]);
        assert_eq!(read(&content, with_radius(0.03)).unwrap()[0].id, first_id);
    }
}

#[test]
fn units_that_look_wrong_are_named() {
    let mismatch = |spacing: f64, radius: f64, options: Options| {
        let row =
            |n: u32| [n % 3, n / 3 % 3, n / 9].map(|at| format!("{} ", f64::from(at) * spacing));
        let rows: String = (0..27).map(|n| format!("{}{radius}\n", row(n).concat())).collect();
        let mut sizes = Sizes::NONE;
        read(format!("x y z r\n{rows}"), options.clone())
            .unwrap()
            .iter()
            .for_each(|b| sizes.add(b));
        sizes.unit_mismatch(&options, options.per_metre.unwrap_or(1.0), options.per_metre.is_some())
    };
    assert_eq!(mismatch(0.06, 0.03, with_radius(0.03)), None);
    assert_eq!(mismatch(6.0, 3.0, Options { per_metre: Some(1.0), ..Options::default() }), None);
    assert!(mismatch(6.0, 3.0, Options::default()).unwrap().contains("\"cm\" or \"mm\""));
    assert!(mismatch(6.0, 3.0, with_radius(0.03)).unwrap().ends_with("units = \"cm\""));
    assert!(mismatch(6.0, 0.03, with_radius(0.03)).unwrap().ends_with("units = \"cm\""));
    assert!(mismatch(60.0, 0.03, with_radius(0.03)).unwrap().ends_with("units = \"mm\""));
}

use super::file::MAGIC;
use super::*;
use scree_core::state::{Entry, History, PartnerKey, Past, PointHistory};
use scree_core::{Grain, Vec3};
use tempfile::TempDir;

fn write_part(checkpoint: &Checkpoint, snapshot: &Snapshot) -> Part {
    let mut part = checkpoint.begin_part(0).unwrap();
    part.add(snapshot).unwrap();
    part.finish().unwrap()
}

fn written() -> (TempDir, Checkpoint, Snapshot, u64) {
    let temporary = TempDir::new().unwrap();
    let checkpoint = Checkpoint::at(&Folder::new(temporary.path()).unwrap(), 7);
    let names = vec!["heat".into(), "ü \"".into()];
    let mut snapshot = Snapshot { layout: vec![3, 1], names, ..Snapshot::default() };
    let contact =
        History { partner: PartnerKey(9), force: Vec3::x(), rebound: 1.0, inherited: 2.0 };
    let past = Past {
        force: Vec3::y(),
        torque: Vec3::z(),
        rebound: 3.0,
        inherited: 4.0,
        set: 5.0,
        ..Past::default()
    };
    let points = &[PointHistory { partner: PartnerKey(4), arm: -Vec3::x(), past }];
    let entry = |id, at, columns| Entry::new(Grain::sphere(id, 1, at, 0.03, 1750.0), columns);
    snapshot.push(Entry { contacts: &[contact], ..entry(4, Vec3::z(), &[1.0, 2.0]) });
    snapshot.push(Entry { points, ..entry(9, Vec3::y(), &[3.0, 4.0]) });
    snapshot.push(Entry {
        contacts: &[History::default(), contact],
        ..entry(2, Vec3::x(), &[5.0, 6.0])
    });
    let part = write_part(&checkpoint, &snapshot);
    checkpoint.commit(&Head { content: 0.1 + 0.2, parts: vec![part] }).unwrap();
    (temporary, checkpoint, snapshot, part.checksum)
}

/// Calls `check` with each byte of the file changed in turn, and at each shorter length.
fn with_each_damage(path: &Path, check: impl Fn()) {
    let sound = fs::read(path).unwrap();
    for index in 0..sound.len() {
        let mut changed = sound.clone();
        changed[index] ^= 0x40;
        for damaged in [&changed, &sound[..index]] {
            fs::write(path, damaged).unwrap();
            check();
        }
    }
}

#[test]
fn reads_back_exactly() {
    let (_folder, checkpoint, snapshot, checksum) = written();
    let head = checkpoint.read_head::<f64>().unwrap().unwrap();
    assert_eq!((head.content, head.parts), (0.1 + 0.2, vec![Part { checksum, bodies: 3 }]));
    assert_eq!(checkpoint.read_part(0).unwrap(), snapshot);
    assert!(checkpoint.part_is_sound(0, checksum).unwrap());
    assert!(!checkpoint.part_is_sound(0, checksum ^ 1).unwrap());
}

#[test]
fn a_slice_keeps_each_body_with_its_histories() {
    let temporary = TempDir::new().unwrap();
    let checkpoint = Checkpoint::at(&Folder::new(temporary.path()).unwrap(), 1);
    let (count, mut snapshot) = (3 * PIECE + 5, Snapshot::default());
    for id in 0..count as u64 {
        let contacts =
            &vec![History { partner: PartnerKey(id), ..History::default() }; id as usize % 3];
        snapshot.push(Entry {
            contacts,
            ..Entry::new(Grain::sphere(id, 0, Vec3::z(), 0.03, 1750.0), &[])
        });
    }
    let parts = vec![write_part(&checkpoint, &snapshot)];
    checkpoint.commit(&Head { content: (), parts }).unwrap();
    assert_eq!(checkpoint.read_part(0).unwrap(), snapshot);

    let whole: Vec<_> = snapshot.iter().collect();
    for wanted in [0..count, 1..2, PIECE - 1..PIECE + 1, 2 * PIECE..3 * PIECE, count - 1..count] {
        let slice = checkpoint.read_slice(0, wanted.start as u64..wanted.end as u64).unwrap();
        assert_eq!(slice.iter().collect::<Vec<_>>(), whole[wanted]);
    }
    assert!(checkpoint.read_slice(0, 2..count as u64 + 1).is_err());
}

#[test]
fn finds_any_changed_byte_and_any_truncation() {
    let (_folder, checkpoint, _, checksum) = written();
    with_each_damage(&checkpoint.path.join(HEAD), || {
        assert!(checkpoint.read_head::<f64>().unwrap().is_none());
    });
    with_each_damage(&checkpoint.path.join(part_name(0)), || {
        assert!(!checkpoint.part_is_sound(0, checksum).unwrap());
        assert!(checkpoint.read_part(0).is_err());
    });
}

#[test]
fn a_newer_format_is_refused_and_not_taken_for_damage() {
    let (_folder, checkpoint, ..) = written();
    let mut head = [*MAGIC, (FORMAT + 1).to_le_bytes()].concat();
    head.extend(xxhash_rust::xxh3::xxh3_64(&head).to_le_bytes());
    fs::write(checkpoint.path.join(HEAD), head).unwrap();
    let error = checkpoint.read_head::<f64>().unwrap_err();
    assert!(matches!(error, Error::BadInput(text) if text.contains("format 3")));
}

#[test]
fn a_state_that_would_not_read_back_is_not_committed() {
    let temporary = TempDir::new().unwrap();
    let folder = Folder::new(temporary.path()).unwrap();
    let checkpoint = Checkpoint::at(&folder, 1);
    let parts = vec![write_part(&checkpoint, &Snapshot::default())];
    assert!(checkpoint.commit(&Head { content: f64::NAN, parts }).is_err());
    assert!(list(&folder).unwrap().is_empty());
}

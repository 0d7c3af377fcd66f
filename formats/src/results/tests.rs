use super::*;
use crate::Folder;
use bytemuck::Zeroable;
use tempfile::TempDir;

fn frame_of(bodies: usize, seed: usize) -> Vec<Point> {
    let point = |n: usize| {
        let x = (n + seed) as f64 / 7.0;
        Point {
            id: 3 * n as u64,
            passes: seed as u32,
            radius: x,
            position: [x, -x, 1.0 / (x + 1.0)],
            velocity: [1.0, x, 2.0],
            spin: [3.0, 4.0, x],
            orientation: [5.0, 6.0, 7.0, x],
            ..Point::zeroed()
        }
    };
    (0..bodies).map(point).collect()
}

/// Writes a segment for each list of body counts.
fn written(segments: &[&[usize]]) -> (TempDir, Folder, Vec<Vec<Point>>) {
    let temporary = TempDir::new().unwrap();
    let folder = Folder::new(temporary.path()).unwrap();
    let mut writer =
        Writer::open(folder.clone(), Catalog::default(), Names::default(), "").unwrap();
    let mut frames = Vec::new();
    for counts in segments {
        for &count in *counts {
            let points = frame_of(count, frames.len());
            writer.add_frame(frames.len() as f64, frames.len() as u64, &[]);
            points.iter().for_each(|point| writer.add_point(point, &[]).unwrap());
            frames.push(points);
        }
        writer.seal().unwrap();
    }
    writer.publish().unwrap();
    (temporary, folder, frames)
}

fn read(folder: &Folder, frame: usize) -> scree_core::Result<Vec<Point>> {
    let mut points = Vec::new();
    Results::open(folder)?.visit_frame(frame, |point| {
        points.push(*point);
        Ok(())
    })?;
    Ok(points)
}

#[test]
fn frames_of_any_size_read_back_exactly() {
    let (_keep, folder, frames) =
        written(&[&[0], &[1, 0, BLOCK - 1], &[], &[2 * BLOCK + 3, 7, BLOCK], &[0, 0], &[2]]);
    for (number, points) in frames.iter().enumerate() {
        assert_eq!(&read(&folder, number).unwrap(), points);
    }
    assert!(read(&folder, frames.len()).is_err());

    let index = hdf5::File::open(folder.index()).unwrap();
    let joined: Vec<f64> = index.dataset("VTKHDF/Points").unwrap().read_raw().unwrap();
    let positions = frames.iter().flatten().flat_map(|point| point.position);
    assert_eq!(joined, positions.collect::<Vec<_>>());
}

#[test]
fn a_changed_byte_in_a_frame_is_an_error() {
    let (_keep, folder, frames) = written(&[&[100]]);
    let path = segment_files(&folder).unwrap().remove(0);
    let mut bytes = std::fs::read(&path).unwrap();
    let height = frames[0][50].position[2].to_le_bytes();
    let at = bytes.windows(8).position(|window| window == height).unwrap();
    bytes[at] ^= 1;
    std::fs::write(&path, bytes).unwrap();
    assert!(read(&folder, 0).is_err());
}

//! Where a plane of constant y cuts a surface.

use scree_core::Vec3;
use std::collections::BTreeMap;

/// Lines of `[x, z]`. Those of a closed surface end where they began.
pub fn at(y: f64, vertices: &[Vec3], triangles: &[[u32; 3]]) -> Vec<Vec<[f64; 2]>> {
    // Both triangles of an edge compute its crossing alike, so the bits join their segments.
    let crossing = |near: &Vec3, far: &Vec3| {
        let point = near.lerp(far, (y - near.y) / (far.y - near.y));
        [point.x, point.z].map(f64::to_bits)
    };
    let mut segments = BTreeMap::<_, Vec<_>>::new();
    for [a, b, c] in triangles.iter().map(|corners| corners.map(|at| &vertices[at as usize])) {
        let edges = [(a, b), (b, c), (c, a)];
        let out = edges.iter().find(|(from, to)| from.y <= y && to.y > y);
        let back = edges.iter().find(|(from, to)| from.y > y && to.y <= y);
        if let Some(((near, far), (other_far, other_near))) = out.zip(back) {
            segments.entry(crossing(near, far)).or_default().push(crossing(other_near, other_far));
        }
    }
    let mut lines = Vec::new();
    while let Some(mut end) = segments.keys().next().copied() {
        let mut line = vec![end];
        while let Some(mut onward) = segments.remove(&end) {
            let next = onward.pop().unwrap_or(end);
            segments.extend((!onward.is_empty()).then_some((end, onward)));
            end = next;
            line.push(end);
        }
        lines.push(line.into_iter().map(|bits| bits.map(f64::from_bits)).collect());
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;
    use scree_core::shape::Shape;

    #[test]
    fn the_cut_through_a_box_is_one_loop_of_its_area() {
        let (vertices, triangles) = Shape::cuboid(Vec3::new(2.0, 1.0, 3.0)).unwrap().surface();
        let [line] = &at(0.2, &vertices, &triangles)[..] else { panic!("not one line") };
        assert_eq!(line.first(), line.last());
        let twice: f64 = line.windows(2).map(|it| it[0][0] * it[1][1] - it[1][0] * it[0][1]).sum();
        assert!((twice.abs() - 12.0).abs() < 1e-12);
        assert!(at(0.6, &vertices, &triangles).is_empty());
    }
}

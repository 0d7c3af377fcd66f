//! Mending closed surfaces whose triangles do not all face the same way.

use super::surface::weld;
use crate::Vec3;
use crate::geometry::Aabb;
use std::collections::BTreeMap;
use std::f64::consts::TAU;

type Triangle = [Vec3; 3];

/// Turns triangles over so that they bound a solid. If no turning closes the surface, it stays as
/// it is, and the error has the ends of an edge at which it is open.
pub fn wind_alike(triangles: &mut [Triangle]) -> Result<(), [Vec3; 2]> {
    let (vertices, faces) = weld(triangles);
    // For each edge, the faces that have it, and whether they run it from its lower vertex.
    let mut edges = BTreeMap::<[u32; 2], Vec<(usize, bool)>>::new();
    for (face, &[a, b, c]) in
        faces.iter().enumerate().filter(|(_, [a, b, c])| a != b && b != c && c != a)
    {
        for (from, to) in [(a, b), (b, c), (c, a)] {
            edges.entry([from.min(to), from.max(to)]).or_default().push((face, from < to));
        }
    }
    let mut neighbours = vec![Vec::new(); faces.len()];
    for users in edges.values() {
        if let [(first, up), (second, also_up)] = users[..] {
            neighbours[first].push((second, up == also_up));
            neighbours[second].push((first, up == also_up));
        }
    }
    let (mut turned, shells) = shells(&neighbours);
    let is_open = |users: &Vec<(usize, bool)>| {
        2 * users.iter().filter(|&&(face, up)| up != turned[face]).count() != users.len()
    };
    if let Some((ends, _)) = edges.iter().find(|(_, users)| is_open(users)) {
        return Err(ends.map(|at| vertices[at as usize]));
    }
    // Shells that meet along edges need not be closed one by one.
    if edges.values().all(|users| users.len() == 2) {
        let wound = |&face: &usize| {
            let [a, b, c] = triangles[face];
            if turned[face] { [a, c, b] } else { [a, b, c] }
        };
        let surfaces: Vec<Vec<_>> =
            shells.iter().map(|it| it.iter().map(wound).collect()).collect();
        for (shell, _) in shells.iter().zip(inside_out(&surfaces)).filter(|(_, turn)| *turn) {
            shell.iter().for_each(|&face| turned[face] ^= true);
        }
    }
    triangles.iter_mut().zip(turned).filter(|(_, turn)| *turn).for_each(|(it, _)| it.swap(1, 2));
    Ok(())
}

/// Which faces to turn so that each agrees with its `neighbours`, as few as will do; and the faces
/// of each connected shell. A neighbour comes with whether it now disagrees.
fn shells(neighbours: &[Vec<(usize, bool)>]) -> (Vec<bool>, Vec<Vec<usize>>) {
    let (mut turned, mut seen) = (vec![false; neighbours.len()], vec![false; neighbours.len()]);
    let mut shells = Vec::new();
    for seed in 0..neighbours.len() {
        if seen[seed] || neighbours[seed].is_empty() {
            continue;
        }
        seen[seed] = true;
        let (mut shell, mut next) = (vec![seed], 0);
        while let Some(&face) = shell.get(next) {
            for &(other, disagrees) in &neighbours[face] {
                if !std::mem::replace(&mut seen[other], true) {
                    turned[other] = turned[face] != disagrees;
                    shell.push(other);
                }
            }
            next += 1;
        }
        if 2 * shell.iter().filter(|&&face| turned[face]).count() > shell.len() {
            shell.iter().for_each(|&face| turned[face] ^= true);
        }
        shells.push(shell);
    }
    (turned, shells)
}

/// Which closed shells to turn, so that separate solids all count like the largest. A shell inside
/// another is turned with it, and so a cavity stays one.
fn inside_out(shells: &[Vec<Triangle>]) -> Vec<bool> {
    let volumes: Vec<f64> = shells.iter().map(|shell| signed_volume(shell)).collect();
    let boxes: Vec<_> =
        shells.iter().map(|it| Aabb::around(it.as_flattened().iter().copied())).collect();
    let mut order: Vec<usize> = (0..shells.len()).collect();
    order.sort_by(|&a, &b| volumes[b].abs().total_cmp(&volumes[a].abs()));
    let (mut turn, mut outermost) = (vec![false; shells.len()], Vec::<usize>::new());
    for &shell in &order {
        let holds = |&&outer: &&usize| {
            [boxes[shell].min, boxes[shell].max].iter().all(|corner| boxes[outer].contains(corner))
                && solid_angle(&shells[outer], &shells[shell][0][0]).abs() > TAU
        };
        match outermost.iter().find(holds) {
            Some(&outer) => turn[shell] = turn[outer],
            None => {
                turn[shell] = volumes[shell] * volumes[order[0]] < 0.0;
                outermost.push(shell);
            }
        }
    }
    turn
}

fn signed_volume(shell: &[Triangle]) -> f64 {
    let near = shell[0][0];
    shell.iter().map(|[a, b, c]| (a - near).cross(&(b - near)).dot(&(c - near)) / 6.0).sum()
}

/// That a closed shell takes up as seen from a point: 4π inside it, and 0 outside (Van Oosterom and
/// Strackee 1983).
fn solid_angle(shell: &[Triangle], from: &Vec3) -> f64 {
    let of = |corners: &Triangle| {
        let [a, b, c] = corners.map(|at| (at - from).try_normalize(0.0).unwrap_or_default());
        2.0 * a.cross(&b).dot(&c).atan2(1.0 + a.dot(&b) + b.dot(&c) + c.dot(&a))
    };
    shell.iter().map(of).sum()
}

//! The walls and the tools, as the kernels read them.

use crate::device::{Array, Device, arguments};
use bytemuck::{Pod, Zeroable};
use scree_core::contact::Anchors;
use scree_core::geometry::{Aabb, Images, WallShape};
use scree_core::mechanism::{Role, Tool};
use scree_core::model::Trajectory;
use scree_core::{Model, Vec3};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Wall {
    /// A plane's point and normal, a block's corners, or a point on the axis of a profile.
    a: Vec3,
    b: Vec3,
    /// In the order of `Shape` in the kernels.
    shape: u32,
    spare: u32,
    /// A profile's points, or a mesh's nodes.
    first: u32,
    end: u32,
    /// These two are indices, or all ones.
    movement: u32,
    dimples: u32,
}

/// See [`scree_core::geometry::Dimples`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Dimples {
    radius: f64,
    bottom: f64,
    top: f64,
    /// -1 if they face the axis, and otherwise 1.
    side: f64,
    rim: f64,
    depth: f64,
    bowl: f64,
    spacing: f64,
    turn: f64,
}

/// Of a tree that is walked without a stack: a node's first child follows it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Node {
    bounds: [Vec3; 2], // as Aabb
    /// Where to go on if this one's box is missed.
    after: u32,
    /// The first corner of a leaf's triangle; all ones in any other node.
    corner: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
#[doc(alias = "Trajectory")]
struct DeviceTrajectory {
    turn: [f64; 4], // as Quaternion
    shift: Vec3,
    pivot: Vec3,
    linear: [Vec3; 2],
    angular: [Vec3; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
#[doc(alias = "Tool")]
pub(crate) struct DeviceTool {
    position: Vec3,
    orientation: [f64; 4], // as Quaternion
    velocity: Vec3,
    spin: Vec3,
    reach: f64,
    radius: f64,
    thickness: f64,
    part: u32,
    /// The anchors are the walls and then the parts.
    anchor: u32,
    material: u32,
    /// 1 for a ball.
    round: u32,
    /// The same for tools that have seams with each other; all ones for a free one.
    group: u32,
    /// 1 if it has seams with walls.
    joins_walls: u32,
}

impl DeviceTool {
    pub fn of(tool: &Tool, anchors: &Anchors) -> Self {
        let (walls, role) = (&anchors.model.walls, anchors.model.mechanism.parts[tool.part].role);
        let joins =
            |wall: &scree_core::model::Wall| wall.joins_parts && Role::of(wall.movement) == role;
        let (&Tool { position, orientation: turn, velocity, spin, reach, .. }, shape) =
            (tool, &tool.shape);
        Self {
            position,
            orientation: [turn.w, turn.i, turn.j, turn.k],
            velocity,
            spin,
            reach,
            radius: shape.radius,
            thickness: shape.thickness,
            part: tool.part as u32,
            anchor: (walls.len() + tool.part) as u32,
            material: tool.material as u32,
            round: shape.is_ball().into(),
            group: match role {
                Role::Free => u32::MAX,
                Role::Fixed => 0,
                Role::Driven(movement) => 1 + movement as u32,
            },
            joins_walls: walls.iter().any(joins).into(),
        }
    }
}

#[derive(Default)]
#[repr(C)]
pub(crate) struct Walls {
    list: Array<Wall>,
    nodes: Array<Node>,
    /// The corners of triangles, and the points of profiles as (r, z, 0).
    points: Array<Vec3>,
    dimples: Array<Dimples>,
    /// For each movement.
    trajectories: Array<DeviceTrajectory>,
    /// For each anchor; empty without periodic faces.
    images: Array<Images>,
    /// For each wall, 1 or 0.
    on: Array<u32>,
}

arguments!(Walls);

impl Walls {
    pub fn of(device: &Device, model: &Model) -> Self {
        let (mut list, mut nodes, mut points) = (Vec::new(), Vec::new(), Vec::new());
        let mut dimples = Vec::new();
        for wall in &model.walls {
            let (first_node, first_point) = (nodes.len(), points.len());
            let (shape, [a, b], range) = match &wall.shape {
                WallShape::Plane { point, normal } => (0, [*point, *normal], 0..0),
                WallShape::Box(block) => (1, [block.min, block.max], 0..0),
                WallShape::Revolved(profile) | WallShape::Dimpled(profile, _) => {
                    points.extend(profile.points.iter().map(|&[r, z]| Vec3::new(r, z, 0.0)));
                    let [x, y] = profile.axis_at;
                    (2, [Vec3::new(x, y, 0.0); 2], first_point..points.len())
                }
                WallShape::Mesh(mesh) => {
                    grow_tree(mesh.triangles(), &mut nodes, &mut points);
                    (3, [Vec3::zeros(); 2], first_node..nodes.len())
                }
            };
            let mut dimpled = u32::MAX;
            if let WallShape::Dimpled(_, it) = &wall.shape {
                dimpled = dimples.len() as u32;
                let ([bottom, top], side) = (it.z, if it.inside { -1.0 } else { 1.0 });
                let (rim, bowl) = (0.5 * it.diameter, it.bowl_radius());
                let scree_core::geometry::Dimples { radius, depth, spacing, turn, .. } = *it;
                dimples.push(Dimples {
                    radius,
                    bottom,
                    top,
                    side,
                    rim,
                    depth,
                    bowl,
                    spacing,
                    turn,
                });
            }
            list.push(Wall {
                a,
                b,
                shape,
                spare: 0,
                first: range.start as u32,
                end: range.end as u32,
                movement: wall.movement.map_or(u32::MAX, |movement| movement as u32),
                dimples: dimpled,
            });
        }
        let mut walls = Self {
            list: Array::of(device, &list),
            nodes: Array::of(device, &nodes),
            points: Array::of(device, &points),
            dimples: Array::of(device, &dimples),
            trajectories: Array::default(),
            images: Array::default(),
            on: Array::default(),
        };
        let still = model.movements.iter().map(|movement| movement.trajectory(0.0, 0.0));
        walls.set_in_motion(device, &still.collect::<Vec<_>>());
        walls
    }

    pub fn set_in_motion(&mut self, device: &Device, trajectories: &[Trajectory]) {
        let frame = |&Trajectory { pose, pivot, linear, angular }| {
            let (turn, shift) = (pose.rotation, pose.translation.vector);
            DeviceTrajectory {
                turn: [turn.w, turn.i, turn.j, turn.k],
                shift,
                pivot,
                linear,
                angular,
            }
        };
        self.trajectories.assign(device, &trajectories.iter().map(frame).collect::<Vec<_>>());
    }

    pub fn repeat(&mut self, device: &Device, anchors: &Anchors) {
        let Model { domain, walls, mechanism, .. } = anchors.model;
        if domain.periodic.contains(&true) {
            let mut images: Vec<_> = (0..walls.len()).map(|at| anchors.wall(at).images).collect();
            images.resize(walls.len() + mechanism.parts.len(), Images::ALONE);
            anchors
                .tools
                .iter()
                .map(|it| anchors.tool(it))
                .for_each(|it| images[it.index] = it.images);
            self.images.assign(device, &images);
        }
    }

    pub fn any_moves(&self) -> bool {
        self.trajectories.len() > 0
    }

    pub fn switch(&mut self, device: &Device, on: &[bool]) {
        self.on.assign(device, &on.iter().map(|&on| u32::from(on)).collect::<Vec<_>>());
    }
}

/// A mesh keeps its triangles so that each half of a range is compact. Returns their box.
pub(crate) fn grow_tree(
    triangles: &[[Vec3; 3]],
    nodes: &mut Vec<Node>,
    points: &mut Vec<Vec3>,
) -> Aabb {
    if triangles.is_empty() {
        return Aabb::EMPTY;
    }
    let root = nodes.len();
    nodes.push(Node::zeroed());
    let (bounds, corner) = if let [corners] = triangles {
        points.extend(corners);
        (Aabb::around(*corners), points.len() as u32 - 3)
    } else {
        let (left, right) = triangles.split_at(triangles.len() / 2);
        (grow_tree(left, nodes, points).union(&grow_tree(right, nodes, points)), u32::MAX)
    };
    nodes[root] = Node { bounds: [bounds.min, bounds.max], after: nodes.len() as u32, corner };
    bounds
}

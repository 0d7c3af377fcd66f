//! The shapes of the grains and the parts, as the kernels read them.

use crate::device::{Array, Device, arguments};
use crate::search::{Node, grow_tree};
use bytemuck::{Pod, Zeroable};
use scree_core::shape::{Form, Piece, Shape};
use scree_core::{Model, Vec3};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Span {
    first: u32,
    end: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Solid {
    members: Span,
    radius: f64,
    thickness: f64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Convex {
    /// In the order of `Form` in the kernels.
    form: u32,
    hull: u32,
    position: Vec3,
    axes: [[f64; 3]; 3],
    /// A ball's radius is x, and a rod's radius and half length are x and z. A hull's scale is x.
    size: Vec3,
}

/// A [`Piece`], in its solid's axes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Member {
    convex: Convex,
    radius: f64,
    /// A mesh's.
    nodes: Span,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Hull {
    vertices: Span,
    faces: Span,
    edges: Span,
    width: f64,
}

#[repr(C)]
struct Hulls {
    list: Array<Hull>,
    vertices: Array<Vec3>,
    /// The normal and the offset.
    faces: Array<[f64; 4]>, // as Face
    /// Two vertices and two faces.
    edges: Array<[u32; 4]>, // as Edge
    /// For each face, its corners among those that follow, which are vertices.
    outlines: Array<Span>,
    corners: Array<u32>,
}

#[repr(C)]
pub(crate) struct Solids {
    /// The kinds', and then the parts'.
    list: Array<Solid>,
    members: Array<Member>,
    hulls: Hulls,
    nodes: Array<Node>,
    /// Of the meshes' triangles.
    corners: Array<Vec3>,
}

arguments!(Solids);

/// The same on the host.
#[derive(Default)]
struct Lists {
    members: Vec<Member>,
    hulls: Vec<Hull>,
    vertices: Vec<Vec3>,
    faces: Vec<[f64; 4]>,
    edges: Vec<[u32; 4]>,
    outlines: Vec<Span>,
    face_corners: Vec<u32>,
    nodes: Vec<Node>,
    corners: Vec<Vec3>,
}

fn add<T>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Span {
    let first = list.len() as u32;
    list.extend(items);
    Span { first, end: list.len() as u32 }
}

impl Lists {
    fn member(&mut self, piece: &Piece) -> Member {
        let (hull, first_node) = (self.hulls.len() as u32, self.nodes.len() as u32);
        let (form, size) = match &piece.form {
            &Form::Ball { radius } => (0, Vec3::repeat(radius)),
            &Form::Capsule { radius, half } => (1, Vec3::new(radius, radius, half)),
            &Form::Cylinder { radius, half } => (2, Vec3::new(radius, radius, half)),
            &Form::Box { half } => (3, half),
            &Form::Ellipsoid { radii } => (4, radii),
            Form::Hull(hull) => {
                let vertices = add(&mut self.vertices, hull.vertices.iter().copied());
                let planes = hull.faces.iter().map(|face| face.normal.push(face.offset).into());
                let faces = add(&mut self.faces, planes);
                for face in &hull.faces {
                    let corners = face.corners.iter().map(|corner| vertices.first + corner);
                    self.outlines.push(add(&mut self.face_corners, corners));
                }
                let edges = hull.edges.iter().map(|edge| {
                    let ([a, b], [c, d]) = (edge.ends, edge.faces);
                    [vertices.first + a, vertices.first + b, faces.first + c, faces.first + d]
                });
                let edges = add(&mut self.edges, edges);
                self.hulls.push(Hull { vertices, faces, edges, width: hull.width });
                (5, Vec3::repeat(1.0))
            }
            Form::Mesh(mesh) => {
                grow_tree(mesh.triangles(), &mut self.nodes, &mut self.corners);
                (6, Vec3::zeros())
            }
        };
        let axes = piece.rotation.into_inner().into();
        let convex = Convex { form, hull, position: piece.position, axes, size };
        let nodes = Span { first: first_node, end: self.nodes.len() as u32 };
        Member { convex, radius: piece.radius, nodes }
    }
}

impl Solids {
    pub fn of(device: &Device, model: &Model) -> Self {
        let (ball, mut lists) = (Shape::ball(1.0), Lists::default());
        let of_kinds = model.kinds.iter().map(|kind| &kind.shape);
        let solid = |shape: &Option<std::sync::Arc<Shape>>| {
            let shape = shape.as_deref().unwrap_or(&ball);
            let members: Vec<Member> = shape.pieces.iter().map(|it| lists.member(it)).collect();
            Solid {
                members: add(&mut lists.members, members),
                radius: shape.radius,
                thickness: shape.thickness,
            }
        };
        let of_parts = model.mechanism.parts.iter().map(|part| &part.shape);
        let list: Vec<Solid> = of_kinds.chain(of_parts).map(solid).collect();
        Self {
            list: Array::of(device, &list),
            members: Array::of(device, &lists.members),
            hulls: Hulls {
                list: Array::of(device, &lists.hulls),
                vertices: Array::of(device, &lists.vertices),
                faces: Array::of(device, &lists.faces),
                edges: Array::of(device, &lists.edges),
                outlines: Array::of(device, &lists.outlines),
                corners: Array::of(device, &lists.face_corners),
            },
            nodes: Array::of(device, &lists.nodes),
            corners: Array::of(device, &lists.corners),
        }
    }
}

//! `[joints.NAME]` and `[motors.NAME]`.

use super::fields::{Fields, Item};
use super::{driveline, parts, signals, tyres};
use crate::text::quoted;
use nalgebra::{Matrix3, Rotation3, UnitQuaternion};
use scree_core::mechanism::{Control, Joint, JointKind, Mechanism, Motor, Mount, Part, Switches};
use scree_core::model::{Signal, Wall};
use scree_core::{Result, Vec3};

/// Each type with its own keys.
const TYPES: [(&str, JointKind, &[&str]); 13] = [
    ("spherical", JointKind::Spherical, &[]),
    ("revolute", JointKind::Revolute, &["axis"]),
    ("prismatic", JointKind::Prismatic, &["axis"]),
    ("cylindrical", JointKind::Cylindrical { angular: false }, &["axis", "coordinate"]),
    ("universal", JointKind::Universal, &["axis", "to_axis"]),
    ("fixed", JointKind::Fixed, &[]),
    ("distance", JointKind::Distance { length: None }, &["length"]),
    ("point_on_line", JointKind::PointOnLine, &["axis"]),
    ("gear", LINK, &["joints", "ratio", "pressure_angle", "at"]),
    ("differential", LINK, &["joints", "reduction", "split"]),
    ("clutch", LINK, &["joints", "torque"]),
    ("converter", LINK, &["joints", "capacity_factor", "torque_ratio"]),
    (
        "gearbox",
        LINK,
        &["joints", "reductions", "reverse", "gear", "upshift", "downshift", "max_torque"],
    ),
];

/// Stands for a kind that links other joints, until those are read.
const LINK: JointKind = JointKind::Coupling { joints: [0; 2] };

const MOUNTED: [&str; 5] = ["body", "to", "at", "to_at", "collide"];

/// The keys that act on a coordinate.
pub(super) const RESTRAINTS: [&str; 5] = ["limits", "stiffness", "rest", "damping", "brake"];

/// The keys of an engine.
const CURVES: [&str; 2] = ["full_throttle", "closed_throttle"];

const CONTROLS: [(&str, Control); 4] = [
    ("position", Control::Position),
    ("speed", Control::Speed),
    ("force", Control::Force),
    ("throttle", Control::Throttle),
];

/// The joints are those of `[joints]`, then the shafts, and then the tyres.
pub(super) fn read(root: &Fields, mut parts: Vec<Part>, walls: &[Wall]) -> Result<Mechanism> {
    let tables = root.named("joints")?;
    let each = tables.iter().map(|(name, fields)| joint(name, fields, &parts));
    let mut joints: Vec<Joint> = each.collect::<Result<_>>()?;
    let (tyres, loads) = (tyres::read(root, &parts, walls)?, parts::loads(root, &parts)?);
    for joint in driveline::shafts(root, &mut parts)?.into_iter().chain(tyres) {
        if let Some(first) = joints.iter().find(|other| other.name == joint.name) {
            return Err(joint.origin.error(format!(
                "{} is also the name of the joint or shaft at {}; rename one",
                quoted(&joint.name),
                first.origin
            )));
        }
        joints.push(joint);
    }
    let motors = motors(root, &joints)?;
    for (index, (_, fields)) in tables.iter().enumerate() {
        let Joint { kind, start, .. } = joints[index];
        joints[index].kind = match kind {
            LINK => {
                let (kind, element) = driveline::link(fields, &joints, &parts)?;
                joints[index].element = element;
                kind
            }
            JointKind::Distance { .. }
                if joints[index].is_restrained() || motors.iter().any(|it| it.joint == index) =>
            {
                fields.forbid(
                    &["length"],
                    "makes a rigid bar; a spring's length is its `rest`, and a rope's its `limits`",
                )?;
                kind
            }
            JointKind::Distance { .. } => {
                let length = fields.optional("length", Item::positive)?.unwrap_or(start);
                if start == 0.0 {
                    return Err(fields.item.error(
                        "has both ends at one point; part them, or use a \"spherical\" joint",
                    ));
                }
                JointKind::Distance { length: Some(length) }
            }
            kind => kind,
        };
    }
    Ok(Mechanism { parts, joints, motors, loads })
}

fn joint(name: &str, fields: &Fields, parts: &[Part]) -> Result<Joint> {
    let chosen =
        fields.need("type", "\"revolute\"")?.one_of("type of joint", TYPES.map(|it| it.0))?;
    let (title, mut kind, own) = TYPES[chosen];
    if kind.is_angular().is_none() {
        fields.forbid(
            &RESTRAINTS,
            &format!("acts on one angle or slide, and a {title} joint has none"),
        )?;
    }
    fields.allow(
        &[&["type"][..], own, if kind == LINK { &[] } else { &MOUNTED[..] }, &RESTRAINTS].concat(),
    )?;
    if let JointKind::Cylindrical { angular } = &mut kind {
        *angular = fields.or("coordinate", "slide", |it| {
            it.choice("coordinate", &[("slide", false), ("angle", true)])
        })?;
    }
    match kind {
        LINK => Ok(bare(name, fields, kind)),
        _ => restrained(name, fields, kind, mounts(fields, kind, parts)?),
    }
}

/// One without mounts, on whose coordinate nothing acts.
pub(super) fn bare(name: &str, fields: &Fields, kind: JointKind) -> Joint {
    Joint {
        name: name.into(),
        origin: fields.item.origin(),
        kind,
        mounts: Default::default(),
        start: 0.0,
        limits: [f64::NEG_INFINITY, f64::INFINITY],
        stiffness: 0.0,
        rest: 0.0,
        damping: 0.0,
        brake: None,
        collide: false,
        element: None,
    }
}

/// One with these mounts and this coordinate at the start, and with the table's restraints.
pub(super) fn restrained(
    name: &str,
    fields: &Fields,
    kind: JointKind,
    (mounts, start): ([Mount; 2], f64),
) -> Result<Joint> {
    let amount = |key| fields.optional(key, Item::not_negative).map(Option::unwrap_or_default);
    if fields.get("stiffness").is_none() {
        fields.forbid(&["rest"], "is where a spring is slack; give a `stiffness`")?;
    }
    let bare = bare(name, fields, kind);
    Ok(Joint {
        mounts,
        start,
        brake: fields.optional("brake", brake)?,
        limits: fields.optional("limits", limits)?.unwrap_or(bare.limits),
        stiffness: amount("stiffness")?,
        rest: fields.optional("rest", Item::number)?.unwrap_or(start),
        damping: amount("damping")?,
        collide: fields.optional("collide", Item::flag)?.unwrap_or(false),
        ..bare
    })
}

pub(super) fn brake(item: &Item) -> Result<Signal> {
    match signals::read(item)? {
        Signal::Constant(..0.0) => Err(item.must_be("0 or more")),
        signal => Ok(signal),
    }
}

fn limits(item: &Item) -> Result<[f64; 2]> {
    match item.array("two numbers, [least, greatest]", Item::number)? {
        [least, most] if least <= most => Ok([least, most]),
        _ => Err(item.error("are the wrong way round; give the least first")),
    }
}

/// With the coordinate as the parts are placed.
pub(super) fn mounts(
    fields: &Fields,
    kind: JointKind,
    parts: &[Part],
) -> Result<([Mount; 2], f64)> {
    let body = parts::index(&fields.need("body", "\"crank\"")?, parts)?;
    let to = fields.optional("to", |item| parts::index(item, parts))?;
    if to == Some(body) {
        fields.forbid(
            &["to"],
            "joins a body to itself; name another, or leave it out for the ground",
        )?;
    }
    if !to.into_iter().chain([body]).any(|part| parts[part].is_free()) {
        return Err(fields
            .item
            .error("joins nothing that is free to move; remove it, or free one of its bodies"));
    }
    let is_distance = matches!(kind, JointKind::Distance { .. });
    if is_distance {
        fields.need("to_at", "[0, 0, 1]")?;
    }
    let at = fields.optional("at", Item::vector)?.unwrap_or(parts[body].start.position);
    let to_at = fields.optional("to_at", Item::vector)?.unwrap_or(at);
    let z = match kind.is_angular().is_some() && !is_distance || kind == JointKind::Universal {
        true => fields.need("axis", "[0, 1, 0]")?.direction()?,
        false => Vec3::z(),
    };
    let mut x = if z.x.abs() < 0.6 { Vec3::x() } else { Vec3::y() };
    if kind == JointKind::Universal {
        let item = fields.need("to_axis", "[1, 0, 0]")?;
        x = item.direction()?;
        if x.dot(&z).abs() > 1e-3 {
            return Err(item.error("is not square to `axis`; they are the two pins of the cross"));
        }
    }
    let y = z.cross(&x).normalize();
    let axes = Rotation3::from_matrix_unchecked(Matrix3::from_columns(&[y.cross(&z), y, z]));
    let axes = UnitQuaternion::from_rotation_matrix(&axes);
    let mount = |part: Option<usize>, point: Vec3| {
        let (point, axes) =
            part.map_or((point, axes), |part| parts::local(&parts[part], &point, &axes));
        Mount { part, point, axes }
    };
    Ok((
        [mount(to, to_at), mount(Some(body), at)],
        if is_distance { (at - to_at).norm() } else { 0.0 },
    ))
}

/// The index of a joint that has a coordinate.
pub(super) fn with_coordinate(item: &Item, joints: &[Joint]) -> Result<usize> {
    let index = item.one_of("joint", joints.iter().map(|joint| joint.name.as_str()))?;
    match joints[index].kind.is_angular() {
        Some(_) => Ok(index),
        None => Err(item.error(format!(
            "names {}, which has no one angle or slide to drive",
            quoted(&joints[index].name)
        ))),
    }
}

pub(super) fn motors(root: &Fields, joints: &[Joint]) -> Result<Vec<Motor>> {
    root.named("motors")?.into_iter().map(|(name, fields)| motor(name, &fields, joints)).collect()
}

fn motor(name: &str, fields: &Fields, joints: &[Joint]) -> Result<Motor> {
    let keys = [&["joint", "max_force", "interpolation"][..], &CONTROLS.map(|it| it.0), &CURVES];
    fields.allow(&keys.concat())?;
    let joint = with_coordinate(&fields.need("joint", "\"axle\"")?, joints)?;
    let given: Vec<_> =
        CONTROLS.iter().filter_map(|&(key, control)| Some((fields.get(key)?, control))).collect();
    let [(signal, control)] = &given[..] else {
        return Err(fields.item.error(
            "needs just one of `position`, `speed` and `force`, or an engine's `throttle`",
        ));
    };
    if let Control::Force | Control::Throttle = control {
        fields.forbid(&["max_force"], "is for a motor that keeps a `position` or a `speed`")?;
    }
    let strength = fields.optional("max_force", Item::positive)?.unwrap_or(f64::INFINITY);
    let (signal, engine) = match control {
        Control::Throttle => (
            driveline::bounded(signal, 0.0..=1.0)?,
            Some(driveline::engine(fields, &joints[joint])?),
        ),
        _ => {
            fields.forbid(&CURVES, "is for an engine, which has a `throttle`")?;
            (signals::read(signal)?, None)
        }
    };
    let signal = signals::joined(signal, signals::is_smooth(fields)?);
    let origin = fields.item.origin();
    Ok(Motor { name: name.into(), origin, joint, control: *control, signal, strength, engine })
}

/// Refuses two motors that both insist on where one joint is, in a stage with these switches.
pub(super) fn check_motors(mechanism: &Mechanism, on: &Switches, stage: &str) -> Result<()> {
    let all = mechanism.motors.iter().zip(&on.motors);
    let rigid: Vec<&Motor> =
        all.filter(|(it, on)| **on && it.is_rigid()).map(|(it, _)| it).collect();
    for (index, motor) in rigid.iter().enumerate() {
        if let Some(other) = rigid[..index].iter().find(|other| other.joint == motor.joint) {
            let joint = &mechanism.joints[motor.joint].name;
            let [first, second, joint, stage] =
                [&other.name, &motor.name, joint, stage].map(quoted);
            return Err(motor.origin.error(format!(
                "motors {first} and {second} both drive joint {joint} in stage {stage}; list one in its `without`"
            )));
        }
    }
    Ok(())
}

//! `[shafts.NAME]`, engines, and the joints that link other joints.

use super::fields::{Fields, Item};
use super::joints::{self, with_coordinate};
use super::{parts, signals};
use nalgebra::{Matrix3, UnitQuaternion};
use scree_core::mechanism::{Joint, JointKind, Mechanism, Mount, Part, PartState, Role};
use scree_core::model::driveline::{Converter, Curve, Element, Engine, Gearbox, Teeth};
use scree_core::model::{Filter, Signal};
use scree_core::{Result, Vec3};
use std::ops::RangeInclusive;

/// A rotor's mass does nothing. It is that of a ring of this radius, m.
const ROTOR_RADIUS: f64 = 0.1;

/// Pitch circles may miss rolling on each other by this share of their speed.
const ROUNDING: f64 = 0.01;

/// Adds each shaft's rotor to the parts, and returns the hinges that they turn on.
pub(super) fn shafts(root: &Fields, parts: &mut Vec<Part>) -> Result<Vec<Joint>> {
    // They stand where a body begins, so that they add nothing to the mechanism's extent.
    let position = parts.first().map_or(Vec3::zeros(), |part| part.start.position);
    let shaft = |(name, fields): (&str, Fields)| {
        fields.allow(&[&["inertia", "speed"][..], &joints::RESTRAINTS].concat())?;
        let inertia = fields.need("inertia", "0.5 (in kg m²)")?.within(1e-18..=1e15, " kg m²")?;
        let spin = Vec3::z() * fields.or("speed", 0.0, |it| it.within(-1e6..=1e6, " rad/s"))?;
        let rotor = format!("{name}_rotor");
        if parts.iter().any(|part| part.name == rotor) {
            return Err(fields.item.error("needs the name of a body for its rotor; rename one"));
        }
        let mounts = [
            Mount { point: position, ..Mount::default() },
            Mount { part: Some(parts.len()), ..Mount::default() },
        ];
        parts.push(Part {
            name: rotor,
            origin: fields.item.origin(),
            shape: None,
            material: 0,
            filter: Filter::default(),
            mass: inertia / ROTOR_RADIUS.powi(2),
            inertia: Matrix3::from_diagonal_element(inertia),
            role: Role::Free,
            start: PartState { position, spin, ..PartState::default() },
            is_rotor: true,
        });
        joints::restrained(name, &fields, JointKind::Revolute, (mounts, 0.0))
    };
    root.named("shafts")?.into_iter().map(shaft).collect()
}

/// The kind and the element of a joint of a type that links others.
pub(super) fn link(
    fields: &Fields,
    joints: &[Joint],
    parts: &[Part],
) -> Result<(JointKind, Option<Element>)> {
    let title = fields.need("type", "")?.text()?;
    if title == "differential" {
        let joints = linked(fields, "[\"propshaft\", \"left\", \"right\"]", joints)?;
        let reduction =
            fields.or("reduction", 1.0, |item| match item.within(-1e6..=1e6, "")? {
                tiny if tiny.abs() < 1e-6 => Err(item.must_be("at least 1e-6 in size")),
                reduction => Ok(reduction),
            })?;
        let split = fields.or("split", 0.5, |item| item.within(0.001..=0.999, ""))?;
        let factors = [-reduction.recip(), split, 1.0 - split];
        return Ok((JointKind::Differential { joints, factors }, None));
    }
    if title == "gear" {
        let pair = linked(fields, "[\"pinion\", \"wheel\"]", joints)?;
        let ratio = fields.need("ratio", "-0.5")?.within(-1e6..=1e6, "")?;
        let teeth = teeth(fields, pair.map(|at| &joints[at]), ratio, parts)?;
        return Ok((JointKind::Gear { joints: pair, ratio }, teeth.map(Element::Teeth)));
    }
    let pair: [usize; 2] = linked(fields, "[\"input\", \"output\"]", joints)?;
    if pair.iter().any(|&at| joints[at].kind.is_angular() != Some(true)) {
        fields.forbid(
            &["joints"],
            &format!("must both turn, for a {title}; name shafts or hinges"),
        )?;
    }
    Ok((JointKind::Coupling { joints: pair }, Some(coupling(fields)?)))
}

fn linked<const N: usize>(fields: &Fields, example: &str, joints: &[Joint]) -> Result<[usize; N]> {
    let (item, count) = (fields.need("joints", example)?, if N == 2 { "two" } else { "three" });
    let all: [usize; N] =
        item.array(&format!("{count} joints' names"), |it| with_coordinate(it, joints))?;
    if (0..N).any(|at| {
        all[..at].contains(&all[at]) || matches!(joints[all[at]].kind, JointKind::Distance { .. })
    }) {
        return Err(
            item.error(format!("must be {count} different joints, and none a distance joint"))
        );
    }
    Ok(all)
}

fn coupling(fields: &Fields) -> Result<Element> {
    Ok(match fields.need("type", "")?.text()? {
        "clutch" => Element::Clutch(bounded(&fields.need("torque", "300 (in N m)")?, 0.0..=1e15)?),
        "converter" => Element::Converter(converter(fields)?),
        _ => Element::Gearbox(gearbox(fields)?),
    })
}

/// A signal whose number or rows are within a range.
pub(super) fn bounded(item: &Item, range: RangeInclusive<f64>) -> Result<Signal> {
    let signal = signals::read(item)?;
    match &signal {
        Signal::Constant(_) => item.within(range, "").map(drop)?,
        Signal::Table { .. } => {
            for row in item.list("")? {
                row.list("")?[1].within(range.clone(), "")?;
            }
        }
        _ => {}
    }
    Ok(signal)
}

/// `row` names its two numbers in a message, and `read` checks the second.
fn curve(item: &Item, row: &str, read: impl Fn(&Item) -> Result<f64>) -> Result<Curve> {
    let (wanted, mut curve) = (format!("a list of {row}"), Curve::default());
    for member in item.list(&wanted)? {
        let [knot, value] = member.array(&format!("two numbers, {row}"), |it| Ok(it.clone()))?;
        if curve.knots.last().is_some_and(|&last| knot.number().is_ok_and(|it| it <= last + 1e-9)) {
            return Err(knot.error("is not above that of the row before; sort the rows"));
        }
        curve.knots.push(knot.number()?);
        curve.values.push(read(&value)?);
    }
    if curve.knots.is_empty() { Err(item.must_be(wanted)) } else { Ok(curve) }
}

/// Of a motor that has a `throttle`.
pub(super) fn engine(fields: &Fields, joint: &Joint) -> Result<Engine> {
    if joint.kind.is_angular() != Some(true) {
        fields.forbid(&["joint"], "must turn, for an engine; name a shaft or a hinge")?;
    }
    let torques = |item: &Item| curve(item, "[speed, torque]", |it| it.number());
    let example = "[[0, 200], [300, 400], [500, 0]] (in rad/s and N m)";
    Ok(Engine {
        full_throttle: torques(&fields.need("full_throttle", example)?)?,
        closed_throttle: fields.or("closed_throttle", vec![vec![0.0; 2]], torques)?,
    })
}

fn converter(fields: &Fields) -> Result<Converter> {
    let factors = fields.need("capacity_factor", "[[0, 10], [0.8, 12], [1, 35]]")?;
    let ratios = fields.need("torque_ratio", "[[0, 2], [0.85, 1]]")?;
    let converter = Converter {
        capacity_factor: curve(&factors, "[speed ratio, factor]", |it| it.within(1e-6..=1e9, ""))?,
        torque_ratio: curve(&ratios, "[speed ratio, torque ratio]", |it| {
            it.within(0.0..=100.0, "")
        })?,
    };
    let mut samples = (0..=1000).map(|nth| f64::from(nth) / 1000.0);
    match samples.find(|&speed| speed * converter.torque_ratio.at(speed) > 1.0 + 1e-9) {
        Some(speed) => Err(ratios.error(format!(
            "would make power at the speed ratio {speed}; keep it under 1 over the speed ratio"
        ))),
        None => Ok(converter),
    }
}

fn gearbox(fields: &Fields) -> Result<Gearbox> {
    const WANTED: &str = "a list with the input's speed over the output's for each gear";
    let (item, reduction) =
        (fields.need("reductions", "[2.5, 1.5, 1]")?, |it: &Item| it.within(1e-6..=1e6, ""));
    let reductions: Vec<f64> = item.list(WANTED)?.iter().map(reduction).collect::<Result<_>>()?;
    if reductions.is_empty() {
        return Err(item.must_be(WANTED));
    }
    let (reverse, mut shifts) = (fields.optional("reverse", reduction)?, None);
    if fields.get("upshift").or(fields.get("downshift")).is_some() {
        let (down, up) = (
            fields.need("downshift", "120 (in rad/s)")?,
            fields.need("upshift", "260 (in rad/s)")?,
        );
        if !reductions.is_sorted_by(|a, b| a > b) {
            return Err(item.error("must fall from each gear to the next, in an automatic box"));
        }
        let kept = reductions.windows(2).map(|pair| pair[1] / pair[0]).fold(1.0, f64::min);
        let least = up.positive()? * kept;
        if down.positive()? >= least {
            return Err(
                down.must_be(format!("under {least:.6}, or the box would shift back at once"))
            );
        }
        shifts = Some([down.positive()?, up.positive()?]);
    }
    let gears = if reverse.is_some() { -1.0 } else { 0.0 }..=reductions.len() as f64;
    let usual = if shifts.is_some() { reductions.len() as i64 } else { 1 };
    Ok(Gearbox {
        gear: fields.or("gear", usual, |item| bounded(item, gears))?,
        strength: fields.optional("max_torque", Item::positive)?.unwrap_or(f64::INFINITY),
        reductions,
        reverse,
        shifts,
    })
}

/// Of a gear that has a `pressure_angle`.
fn teeth(fields: &Fields, pair: [&Joint; 2], ratio: f64, parts: &[Part]) -> Result<Option<Teeth>> {
    let Some(item) = fields.get("pressure_angle") else {
        return fields
            .forbid(&["at"], "is where the teeth meet; give a `pressure_angle`")
            .map(|()| None);
    };
    let (slope, carrier) =
        (item.within(0.0..=1.0, " rad: 20° is 0.349")?.tan(), pair[0].mounts[0].part);
    let is_shaft = |joint: &&Joint| joint.mounts[1].part.is_some_and(|it| parts[it].is_rotor);
    let turns = pair.map(|joint| joint.kind.is_angular() == Some(true));
    if pair[1].mounts[0].part != carrier
        || pair.iter().any(is_shaft)
        || turns == [false; 2]
        || ratio == 0.0
    {
        return Err(item.error(
            "needs two bodies' joints that have the same `to`, at least one of which turns, and a \
             `ratio` that is not 0",
        ));
    }
    // In the carrier's axes.
    let (centers, axes) =
        (pair.map(|it| it.mounts[0].point), pair.map(|it| it.mounts[0].axes * Vec3::z()));
    let [first, second] = [0, 1].map(|at| if turns[at] { axes[at] } else { Vec3::zeros() });
    let pivot = first - second * ratio;
    let velocity = |at: usize, point: &Vec3| match turns[at] {
        true => axes[at].cross(&(point - centers[at])),
        false => axes[at],
    };
    let sliding = |point: &Vec3| velocity(0, point) - velocity(1, point) * ratio;
    let wheel = usize::from(!turns[0]);
    let point = match fields.optional("at", Item::vector)? {
        Some(at) => carrier
            .map_or(at, |part| parts::local(&parts[part], &at, &UnitQuaternion::identity()).0),
        None if first.cross(&second).norm() > ROUNDING => {
            return Err(fields
                .item
                .error("has axes that are not parallel; give `at`, where its teeth meet"));
        }
        // The nearest point of the axis about which one rolls on the other.
        None => centers[wheel] + pivot.cross(&sliding(&centers[wheel])) / pivot.norm_squared(),
    };
    let [driving, driven] = [0, 1].map(|at| velocity(at, &point));
    let normal = pivot.cross(&driven).try_normalize(0.0);
    let Some(normal) = normal.filter(|_| sliding(&point).norm() < ROUNDING * driving.norm()) else {
        return Err(fields.item.error(
            "has no pitch circles that roll on each other at its `ratio`; check that and its sign, \
             the joints' axes, and `at`",
        ));
    };
    // The smaller gear has its teeth outside, so it is pushed towards its own axis.
    let small = if turns == [true; 2] { usize::from(ratio.abs() > 1.0) } else { wheel };
    let inward = axes[small].cross(&velocity(small, &point)) * if small == 1 { 1.0 } else { -1.0 };
    Ok(Some(Teeth {
        pitch_point: Mount { part: carrier, point, ..Mount::default() },
        tangential: driven / driven.norm_squared(),
        separating: normal * (slope / driven.norm() * normal.dot(&inward).signum()),
    }))
}

/// Reads anew the signals of brakes, clutches and gearboxes.
pub(super) fn signals(root: &Fields, mechanism: &mut Mechanism) -> Result<()> {
    let tables = [root.named("joints")?, root.named("shafts")?].concat();
    for (joint, (_, fields)) in mechanism.joints.iter_mut().zip(tables) {
        let own = match &joint.element {
            Some(Element::Clutch(_)) => "torque",
            Some(Element::Gearbox(_)) => "gear",
            _ if joint.brake.is_some() => "brake",
            _ => "",
        };
        let others: Vec<_> =
            ["torque", "gear", "brake"].into_iter().filter(|key| *key != own).collect();
        fields.forbid(&others, "cannot be added once a run has started")?;
        joint.brake = fields.optional("brake", joints::brake)?;
        if let "torque" | "gear" = own {
            joint.element = Some(coupling(&fields)?);
        }
    }
    Ok(())
}

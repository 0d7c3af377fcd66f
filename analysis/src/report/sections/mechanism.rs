//! The parts and the joints over the run.

use crate::measure::trace::{Average, Trace};
use crate::report::content::{Section, table};
use crate::run::Run;
use scree_core::{Result, Vec3};
use scree_formats::results::{JointRow, PartRow};

/// The run's time is cut into this many stretches.
const STRETCHES: usize = 600;

/// A chart shows at most this many curves.
const MOST_CURVES: usize = 8;

/// A joint, and where its quantities are among all that are followed.
struct Joint<'a> {
    name: &'a str,
    /// Of its coordinate, if it has one.
    unit: &'a str,
    coordinate: usize,
    speed: usize,
    motor: usize,
    force: usize,
    torque: usize,
    drift: usize,
}

fn length(vector: [f64; 3]) -> f64 {
    Vec3::from(vector).norm()
}

fn of_joint(row: &JointRow) -> [f64; 6] {
    [row.coordinate, row.speed, row.motor, length(row.force), length(row.torque), row.drift]
}

fn of_part(row: &PartRow) -> [f64; 2] {
    [length(row.velocity), length(row.grain_force)]
}

pub fn section(run: &Run) -> Result<Section> {
    let method = "A coordinate is an angle in rad or a slide in m, and a motor gives a torque in N m \
        or a force in N along it. A reaction is all that a joint does to its body. Peaks are those \
        of the series, and curves are means over stretches of time. A chart shows the eight that \
        vary most; scree export --format series has all.";
    let mut section = Section::new("mechanism", "Mechanism", method);
    let names = run.names();
    // The quantities are the time, those of each joint, and those of each part.
    let (mut joints, mut count) = (Vec::new(), 1);
    let mut next = |_| {
        count += 1;
        count - 1
    };
    for (name, unit) in names.joints.iter().zip(&names.joint_units) {
        let [coordinate, speed, motor, force, torque, drift] = std::array::from_fn(&mut next);
        joints.push(Joint { name, unit, coordinate, speed, motor, force, torque, drift });
    }
    let parts: Vec<(&str, [usize; 2])> =
        names.parts.iter().map(|name| (name.as_str(), std::array::from_fn(&mut next))).collect();
    let (mut trace, mut whole) = (Trace::new(run.seconds(), STRETCHES), Average::default());
    let (mut values, mut last, mut ranges) = (Vec::new(), Vec::new(), vec![[f64::NAN; 2]; count]);
    if parts.is_empty() {
        section.left_out = Some("The scene has no parts.");
    } else {
        run.visit_series(|row, readings| {
            values = vec![row.time];
            values.extend(readings.joints.iter().flat_map(of_joint));
            values.extend(readings.parts.iter().flat_map(of_part));
            trace.add(&values, row.duration);
            whole.add(&values, row.duration);
            for ([least, most], &value) in ranges.iter_mut().zip(&values) {
                (*least, *most) = (least.min(value), most.max(value));
            }
            readings.parts.clone_into(&mut last);
        })?;
    }
    let peak = |quantity: usize| ranges[quantity][1].max(-ranges[quantity][0]);
    section.fact("part_count", "Parts", parts.len());
    section.fact("joint_count", "Joints", joints.len());
    let drift = joints.iter().map(|joint| peak(joint.drift)).reduce(f64::max);
    section.fact("max_drift", "Farthest that a joint has come apart (m)", drift);

    let along =
        |joint: &Joint, value: f64| (!joint.unit.is_empty() || value != 0.0).then_some(value);
    table!(section.joints "Joints", for it in joints.iter().filter(|_| !values.is_empty()) =>
        joint: it.name, unit: it.unit, least: along(it, ranges[it.coordinate][0]),
        greatest: along(it, ranges[it.coordinate][1]), last: along(it, values[it.coordinate]),
        mean_motor: along(it, whole.means[it.motor]), peak_motor: along(it, peak(it.motor)),
        peak_force: peak(it.force), peak_torque: peak(it.torque));
    table!(section.parts "Parts at the end (m, m/s, N)",
        for (name, &PartRow { position: [x, y, z], velocity, force: [fx, fy, fz], .. })
            in names.parts.iter().zip(&last) =>
        part: name.as_str(), x, y, z, speed: length(velocity), fx, fy, fz);
    let history = joints.iter().flat_map(|joint| trace.rows().map(move |means| (joint, means)));
    table!(section.history, for (it, means) in history =>
        joint: it.name, time: means[0], coordinate: means[it.coordinate], speed: means[it.speed],
        motor: means[it.motor], force: means[it.force], torque: means[it.torque]);

    let mut chart = |title, unit, mut curves: Vec<(&str, usize)>| {
        let range = |quantity: usize| ranges[quantity][1] - ranges[quantity][0];
        curves.retain(|&(_, quantity)| peak(quantity) > 0.0);
        curves.sort_by(|a, b| range(b.1).total_cmp(&range(a.1)));
        curves.truncate(MOST_CURVES);
        curves.sort_by_key(|&(_, quantity)| quantity);
        let chart = section.chart(title, "time (s)", unit);
        for (name, quantity) in curves {
            chart.curve(Some(name), trace.rows().map(|means| [means[0], means[quantity]]));
        }
    };
    let of_joints = |unit: Option<&str>, quantity: fn(&Joint) -> usize| {
        let chosen = joints.iter().filter(|joint| unit.is_none_or(|unit| unit == joint.unit));
        chosen.map(|joint| (joint.name, quantity(joint))).collect()
    };
    let (speeds, forces) =
        parts.iter().map(|&(name, [speed, force])| ((name, speed), (name, force))).unzip();
    chart("Joint angles", "rad", of_joints(Some("rad"), |joint| joint.coordinate));
    chart("Joint slides", "m", of_joints(Some("m"), |joint| joint.coordinate));
    chart("Motor torques", "N m", of_joints(Some("rad"), |joint| joint.motor));
    chart("Motor forces", "N", of_joints(Some("m"), |joint| joint.motor));
    chart("Reaction forces", "N", of_joints(None, |joint| joint.force));
    chart("Reaction torques", "N m", of_joints(None, |joint| joint.torque));
    chart("Speeds of the parts", "m/s", speeds);
    chart("Forces of the grains on the parts", "N", forces);
    Ok(section)
}

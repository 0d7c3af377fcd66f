//! The watch for an outlet that starves, or that draws too fast to stand for a reactor's.
//! `docs/fast-forward.md` has its rules.

use crate::Advance;
use crate::scales::grain_time;
use scree_core::record::Passage;
use scree_core::{Model, Vec3};
use scree_formats::summary::Draw;
use serde::{Deserialize, Serialize};
use std::f64::consts::PI;

/// Above this inertial number, residence times and wear depend on the rate.
const QUASI_STATIC: f64 = 0.05;

/// An outlet starves if it delivers less than this share of its rate, in two stretches in a row.
const STARVED: f64 = 0.9;

/// A stretch is long enough for this many grains at the outlet's rate, and this many grain times.
const STRETCH: [f64; 2] = [100.0, 10.0];

/// So many exits show how wide an outlet is.
const FEWEST: u64 = 200;

/// The last ones. A program may change a rate at every step.
const SPANS_KEPT: usize = 200;

/// Of a flowing bed.
const PACKING: f64 = 0.55;

/// Part of a checkpoint.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct PaceWatch {
    /// In the order of their first exits.
    spans: Vec<Span>,
}

/// One outlet at one rate, from its first exit in a stage.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Span {
    stage: usize,
    outlet: usize,
    rate: Option<f64>,
    /// m/s².
    pull: f64,
    /// Two directions across the pull.
    across: [[f64; 3]; 2],
    seconds: f64,
    exits: u64,
    /// Over the exits, the sums of `[u, v, u², v², u v]` along those directions, and of volumes.
    moments: [f64; 5],
    volume: f64,
    /// The seconds and the exits when the present stretch began.
    stretch: (f64, u64),
    was_short: bool,
    warned: [bool; 2],
}

impl Span {
    fn new(model: &Model, stage: usize, outlet: usize) -> Self {
        let pull = model.pull_in(&model.outlets[outlet].region.bounds());
        let down = pull.try_normalize(0.0).unwrap_or(Vec3::z());
        let first = down.cross(&Vec3::ith(down.iamin(), 1.0)).normalize();
        let across = [first, down.cross(&first)].map(Into::into);
        Self {
            stage,
            outlet,
            rate: model.outlets[outlet].rate,
            pull: pull.norm(),
            across,
            ..Self::default()
        }
    }

    /// `I = v d / (b sqrt(g b))`, with the shear rate `v / b` and the pressure
    /// `ρ g b`. The stream is taken for an ellipse with the half-axes `a` and `b`.
    fn inertial_number(&self) -> Option<f64> {
        let count = self.exits as f64;
        let [u, v, uu, vv, uv] = self.moments.map(|sum| sum / count);
        let (uu, vv, uv) = (uu - u * u, vv - v * v, uv - u * v);
        let diameter = (6.0 / PI * self.volume / count).cbrt();
        let [a, b] = [1.0, -1.0].map(|side| {
            let variance = uu.midpoint(vv) + side * (0.5 * (uu - vv)).hypot(uv);
            2.0 * variance.max(0.0).sqrt() + 0.5 * diameter
        });
        let speed = self.volume / self.seconds / (PACKING * PI * a * b);
        Some(speed * diameter / (b * (self.pull * b).sqrt()))
            .filter(|it| it.is_finite() && self.exits >= FEWEST)
    }

    /// Judges a stretch once it is over.
    fn warnings(&mut self, model: &Model) -> Vec<String> {
        let (Some(rate), (since, before)) = (self.rate, self.stretch) else { return Vec::new() };
        if self.seconds - since < (STRETCH[0] / rate).max(STRETCH[1] * grain_time(model)) {
            return Vec::new();
        }
        self.stretch = (self.seconds, self.exits);
        let (outlet, stage) = (&model.outlets[self.outlet], &model.stages[self.stage].name);
        let (name, delivered) =
            (&outlet.name, (self.exits - before) as f64 / (self.seconds - since));
        // One that delivers nothing is jammed or empty.
        let is_short = delivered > 0.0 && delivered < STARVED * rate;
        let starved = (std::mem::replace(&mut self.was_short, is_short) && is_short).then(|| {
            format!(
                "outlet `{name}` is starved in stage `{stage}`: it delivers {delivered:.0} of the \
                 {rate} particles a second that it asks for; lower its rate"
            )
        });
        let is_sped_up =
            model.fuel.pebbles_per_day.is_some() || outlet.destinations().next().is_some();
        let too_fast = self.inertial_number().filter(|&it| is_sped_up && it > QUASI_STATIC).map(|number| {
            let most = self.exits as f64 / self.seconds * QUASI_STATIC / number;
            format!(
                "the speed-up is too high in stage `{stage}`: the inertial number at outlet `{name}` \
                 is {number:.3}, and over {QUASI_STATIC} residence times and wear depend on the \
                 rate; lower that to under {most:.0} a second"
            )
        });
        let news = [starved, too_fast].into_iter().zip(&mut self.warned);
        news.filter_map(|(warning, warned)| warning.filter(|_| !std::mem::replace(warned, true)))
            .collect()
    }
}

impl PaceWatch {
    /// Counts a simulated step of a stage, and returns what there is to warn of.
    pub fn add(&mut self, advance: &Advance, stage: usize, model: &Model) -> Vec<String> {
        let mut warnings = Vec::new();
        for (outlet, settings) in model.outlets.iter().enumerate() {
            let mut exits =
                advance.events.iter().filter(|it| it.passage == Passage::Outlet(outlet));
            let is_current =
                |it: &&mut Span| (it.stage, it.outlet, it.rate) == (stage, outlet, settings.rate);
            let Some(span) = self.spans.iter_mut().find(is_current) else {
                self.spans.extend(exits.next().map(|_| Span::new(model, stage, outlet)));
                continue;
            };
            span.seconds += advance.sample.step.duration;
            for exit in exits {
                let [u, v] = span.across.map(|axis| exit.position.dot(&Vec3::from(axis)));
                span.moments
                    .iter_mut()
                    .zip([u, v, u * u, v * v, u * v])
                    .for_each(|(sum, it)| *sum += it);
                let kind = &model.kinds[exit.kind as usize];
                let volume =
                    kind.radius.map_or(kind.volume(model.largest_radius), |_| kind.mean_volume());
                (span.exits, span.volume) = (span.exits + 1, span.volume + volume);
            }
            warnings.append(&mut span.warnings(model));
        }
        self.spans.drain(..self.spans.len().saturating_sub(SPANS_KEPT));
        warnings
    }

    pub fn draws(&self, model: &Model) -> Vec<Draw> {
        let draw = |span: &Span| Draw {
            stage: model.stages[span.stage].name.clone(),
            outlet: model.outlets[span.outlet].name.clone(),
            asked: span.rate,
            delivered: span.exits as f64 / span.seconds,
            inertial_number: span.inertial_number(),
            pull: span.pull,
        };
        self.spans.iter().filter(|span| span.seconds > 0.0).map(draw).collect()
    }
}

//! The speeds of a dissection in a [`Rig`], kept so that a sweep costs no more than its rows.
//!
//! Each front has a window: a few orthonormal speeds that give all the motion of its parts. A row
//! reads and changes only the window of its part, as if that were the whole mechanism. A window
//! shares some speeds with the one above it, and a change is handed on through those. A sweep
//! does so only on the way to its next row, and to all the others at its end.

use super::block::{add_times, dot};
use super::frontal::Factor;
use super::rows::{Row, Span};
use super::{Rig, dissection::Dissection};
use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Window {
    pub parent: u32,
    /// The first window after those below it.
    pub end: u32,
    pub span: Span,
    /// How many of its speeds, from the first, follow from its parent's.
    pub shared: u32,
    /// Where the weights for that begin, an orthonormal row for each.
    pub link: u32,
}

/// Both lists are empty without a dissection.
#[derive(Clone, Debug, Default)]
pub struct Windows {
    /// A tree, each before those below it. The first has no speeds, and stands for none.
    pub list: Vec<Window>,
    /// For each speed, its window.
    pub of_speed: Vec<u32>,
}

/// The one window that is sure to have every change so far.
pub(super) struct Focus<'a> {
    windows: &'a Windows,
    weights: &'a [f64],
    at: usize,
    /// Of a row with two windows, the one that is not in focus, and its shared speeds before.
    other: usize,
    before: Vec<f64>,
}

impl Window {
    /// Each shared speed's number, and its weights on the parent's speeds.
    fn links<'a>(
        &self,
        parent: &Self,
        weights: &'a [f64],
    ) -> impl Iterator<Item = (usize, &'a [f64])> + use<'a> {
        let rows = weights[self.link as usize..].chunks_exact((parent.span.count as usize).max(1));
        (self.span.first as usize..).zip(rows).take(self.shared as usize)
    }
}

impl Windows {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    #[inline]
    pub(super) fn of(&self, span: Span) -> usize {
        if self.is_empty() || span.count == 0 {
            0
        } else {
            self.of_speed[span.first as usize] as usize
        }
    }

    fn with_parent(&self, index: usize) -> (&Window, &Window) {
        (&self.list[index], &self.list[self.list[index].parent as usize])
    }

    fn hand_down(&self, index: usize, weights: &[f64], speeds: &mut [f64]) {
        let (window, parent) = self.with_parent(index);
        for (at, link) in window.links(parent, weights) {
            speeds[at] = dot(link, &speeds[parent.span.range()]);
        }
    }

    fn hand_up(&self, index: usize, weights: &[f64], speeds: &mut [f64]) {
        let (window, parent) = self.with_parent(index);
        for (at, link) in window.links(parent, weights) {
            let change = speeds[at] - dot(link, &speeds[parent.span.range()]);
            add_times(&mut speeds[parent.span.range()], link, change);
        }
    }

    /// Runs `kicks`, which may change any windows, and brings all their changes to all.
    #[inline]
    pub(super) fn spread(
        &self,
        weights: &[f64],
        speeds: &mut [f64],
        kicks: impl FnOnce(&mut [f64]),
    ) {
        let before = if self.is_empty() { Vec::new() } else { speeds.to_vec() };
        kicks(speeds);
        for (window, parent) in (1..self.list.len()).rev().map(|index| self.with_parent(index)) {
            for (at, link) in window.links(parent, weights) {
                let change = speeds[at] - before[at];
                add_times(&mut speeds[parent.span.range()], link, change);
            }
        }
        (1..self.list.len()).for_each(|index| self.hand_down(index, weights, speeds));
    }

    pub(super) fn focus<'a>(&'a self, weights: &'a [f64]) -> Focus<'a> {
        Focus { windows: self, weights, at: 0, other: 0, before: Vec::new() }
    }

    /// Whether a row's two spans move each other.
    #[inline]
    pub(super) fn are_two(&self, row: &Row) -> bool {
        row.spans.iter().all(|&span| self.of(span) > 0)
    }

    /// A row of two windows in orthonormal speeds. The last of them are those of the span.
    pub(super) fn lift(&self, row: &Row, weights: &[f64]) -> (Vec<f64>, Span) {
        let (first, second) = weights[row.weights as usize..].split_at(row.spans[0].count as usize);
        let mut ends = [first, &second[..row.spans[1].count as usize]].map(<[f64]>::to_vec);
        let (mut at, mut lifted) = (row.spans.map(|span| self.of(span)), Vec::new());
        while at[0] != at[1] {
            let lower = usize::from(at[1] > at[0]);
            let (window, parent) = self.with_parent(at[lower]);
            let mut above = vec![0.0; parent.span.count as usize];
            for ((_, link), &weight) in window.links(parent, weights).zip(&ends[lower]) {
                add_times(&mut above, link, weight);
            }
            lifted.extend(&ends[lower][window.shared as usize..]);
            (ends[lower], at[lower]) = (above, window.parent as usize);
        }
        lifted.extend(ends[0].iter().zip(&ends[1]).map(|(a, b)| a + b));
        (lifted, self.list[at[0]].span)
    }
}

impl Focus<'_> {
    fn go(&mut self, to: usize, speeds: &mut [f64]) {
        let (windows, end) = (self.windows, |at: usize| self.windows.list[at].end as usize);
        while !(self.at..end(self.at)).contains(&to) {
            windows.hand_up(self.at, self.weights, speeds);
            self.at = windows.list[self.at].parent as usize;
        }
        while self.at != to {
            self.at += 1;
            while end(self.at) <= to {
                self.at = end(self.at);
            }
            windows.hand_down(self.at, self.weights, speeds);
        }
    }

    /// Brings a row's speeds up to date. [`Self::close`] must follow once it has changed them.
    #[inline]
    pub fn open(&mut self, row: &Row, speeds: &mut [f64]) {
        if self.windows.is_empty() {
            return;
        }
        let [a, b] = row.spans.map(|span| self.windows.of(span));
        self.other = a.min(b);
        if self.other > 0 {
            self.go(self.other, speeds);
            let Window { span, shared, .. } = self.windows.list[self.other];
            speeds[span.range()][..shared as usize].clone_into(&mut self.before);
        }
        if a.max(b) > 0 {
            self.go(a.max(b), speeds);
        }
    }

    #[inline]
    pub fn close(&mut self, speeds: &mut [f64]) {
        if self.other > 0 {
            let span = self.windows.list[self.other].span;
            self.before.iter_mut().zip(&speeds[span.range()]).for_each(|(it, now)| *it = now - *it);
            self.go(self.other, speeds);
            add_times(&mut speeds[span.range()], &self.before, 1.0);
        }
    }

    /// Brings all windows up to date.
    #[inline]
    pub fn end(mut self, speeds: &mut [f64]) {
        if self.at > 0 {
            self.go(0, speeds);
            let windows = self.windows;
            (1..windows.list.len()).for_each(|at| windows.hand_down(at, self.weights, speeds));
        }
    }
}

impl Rig {
    /// `spans` has those of all islands, and the other fronts' speeds are added.
    pub(super) fn add_windows(
        &mut self,
        dissection: &Dissection,
        factors: &[Factor],
        spans: &[Span],
    ) {
        let Windows { list, of_speed } = &mut self.windows;
        let first = list.len().max(1);
        list.resize(first + factors.len(), Window::default());
        list[0].end = list.len() as u32;
        for (index, (front, factor)) in dissection.fronts.iter().zip(factors).enumerate() {
            let span = front.island.map(|island| spans[island]).unwrap_or_else(|| {
                let halves = dissection.halves(index);
                halves.iter().for_each(|half| list[first + half].parent = (first + index) as u32);
                let span = Span { first: self.speeds.len() as u32, count: factor.width as u32 };
                self.speeds.resize(span.range().end, 0.0);
                span
            });
            of_speed.resize(self.speeds.len(), 0);
            of_speed[span.range()].fill((first + index) as u32);
            let window = &mut list[first + index];
            (window.span, window.end) = (span, (first + front.end) as u32);
            (window.shared, window.link) = (factor.shared as u32, self.weights.len() as u32);
            self.weights.extend(&factor.link.entries);
        }
    }

    /// Brings the forces that were applied to single windows to all.
    pub(super) fn spread_forces(&mut self) {
        let Self { windows, weights, coordinates, .. } = self;
        if windows.is_empty() {
            return;
        }
        let (mut gains, mut ramps) = (vec![0.0; coordinates.len()], vec![0.0; coordinates.len()]);
        windows.spread(weights, &mut gains, |gains| {
            gains.iter_mut().zip(&*coordinates).for_each(|(gain, it)| *gain = it.gain);
        });
        windows.spread(weights, &mut ramps, |ramps| {
            ramps.iter_mut().zip(&*coordinates).for_each(|(ramp, it)| *ramp = it.ramp);
        });
        for (it, rates) in coordinates.iter_mut().zip(gains.into_iter().zip(ramps)) {
            (it.gain, it.ramp) = rates;
        }
    }

    /// Puts the last row, which is along a joint, on one window. The front that closes a joint
    /// shows all the motion of both its parts.
    pub(super) fn join_last_row(&mut self) {
        let Some(row) = self.rows.last_mut().filter(|row| self.windows.are_two(row)) else {
            return;
        };
        let (lifted, span) = self.windows.lift(row, &self.weights);
        self.weights.truncate(row.weights as usize);
        self.weights.extend(&lifted[lifted.len() - span.count as usize..]);
        row.spans = [span, Span::default()];
    }

    /// Orders points or bounds, and what is noted of each, so that a sweep has the least way to go.
    pub(super) fn by_window<T: Copy, N: Copy>(
        &self,
        items: &[T],
        notes: &mut Vec<N>,
        row: impl Fn(&T) -> usize,
    ) -> Vec<T> {
        let mut pairs: Vec<_> = items.iter().copied().zip(notes.drain(..)).collect();
        pairs.sort_by_cached_key(|(item, _)| {
            let [a, b] = self.rows[row(item)].spans.map(|span| self.windows.of(span));
            a.max(b)
        });
        notes.extend(pairs.iter().map(|pair| pair.1));
        pairs.into_iter().map(|pair| pair.0).collect()
    }
}

//! The few tools of a group that a part may meet, without testing them all.

use super::Tool;
use crate::Model;
use crate::contact::{Anchor, AnchorGroup};
use crate::geometry::Images;
use crate::geometry::tree::{BoxTree, Centre, order_in_space};
use crate::model::Filter;

/// Up to this many, it is faster to test them all.
const FEW: usize = 64;

pub(super) struct Neighbours<'a> {
    near: AnchorGroup<'a>,
    /// All its tools, if they are many.
    many: Vec<Anchor<'a, Tool>>,
    /// For each item of the tree, its tool.
    centres: Vec<Centre>,
    tree: BoxTree,
    found: Vec<u32>,
    /// The last filter that met nothing in it.
    unmet: Option<Filter>,
}

impl<'a> Neighbours<'a> {
    pub fn new(mut near: AnchorGroup<'a>) -> Self {
        let many =
            if near.tools.len() > FEW { std::mem::take(&mut near.tools) } else { Vec::new() };
        let mut centres: Vec<_> = (0..)
            .zip(&many)
            .map(|(index, tool)| Centre { at: tool.item.position.cast().into(), index })
            .collect();
        order_in_space(&mut centres, 1, |count| count / 2);
        let mut tree = BoxTree::default();
        let bounds = |at: usize| many[centres[at].index as usize].item.bounds();
        tree.rebuild(centres.len(), &|range| range.start + range.len() / 2, &bounds);
        Self { near, many, centres, tree, found: Vec::new(), unmet: None }
    }

    /// The group, with at least those tools whose images `tool` may meet. They keep their order.
    #[inline]
    pub fn around(&mut self, tool: &Tool, model: &Model) -> Option<&AnchorGroup<'a>> {
        let Self { near, many, centres, tree, found, unmet } = self;
        let meets = |other: &Anchor<Tool>| other.item.filter.meets(&tool.filter);
        let all = if many.is_empty() { &near.tools } else { &*many };
        if near.walls.is_empty() && (*unmet == Some(tool.filter) || !all.iter().any(meets)) {
            *unmet = Some(tool.filter);
            return None;
        }
        if !centres.is_empty() {
            let bounds = tool.bounds();
            Images::new(tree.bounds(), model.domain.period()).visit(&bounds, |shift| {
                let seen = bounds.moved(&-shift);
                tree.visit(0, &|it| it.meets(&seen), &mut |at| found.push(centres[at].index));
            });
            found.sort_unstable();
            found.dedup();
            near.tools.clear();
            near.tools.extend(found.drain(..).map(|index| many[index as usize]));
        }
        Some(near)
    }
}

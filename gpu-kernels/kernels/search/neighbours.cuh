// The neighbour list: for each grain, those that it holds a pair with and whose skins meet its
// own. A skin is a ball that holds a grain with its reach. Only a grain that outruns its skin is
// searched for again, so the list is a cache, and what it holds beyond the pairs that are within
// reach never bears on a result.
#pragma once
#include "cells.cuh"

struct Neighbours {
    HOST_FIELDS(Neighbours);

    // Calls `each` with the partners that are within a grain's reach, and the types of those pairs.
    template <class Each>
    DEVICE void each_partner(const Reaches& reaches, u32 grain, Each each) const {
        Ball ball = reaches.balls[grain];
#pragma unroll 1
        for (u32 at = starts[grain], end = starts[grain + 1]; at < end; at++) {
            u32 other = partners[at];
            if (ball.meets(reaches.balls[other])) each(other, reaches.type_of_pair(grain, other));
        }
    }
};

// `SKIN` on the host.
constexpr double SKIN = 0.15;

// What becomes of a grain's row, in `Cells::states`.
enum RowState : u32 { KEPT, SEARCHED, NEW_SKIN };

// Brings the list up to date. Its methods are the phases of that, in order.
struct Listing {
    const Store& store;
    const Cells& cells;
    const Seam& seam;
    // That of the last search. It is empty if all rows must be searched for.
    const Neighbours& old;

    // A grain of a finer level holds its pairs with coarser ones, so no row is long and no grain
    // looks through cells that are smaller than itself. Ghosts only meet those across their link,
    // where both ends must choose the same holder.
    DEVICE bool holds(u32 grain, u32 level, u32 other, u32 other_level) const {
        if (grain < store.owned)
            return other < store.owned &&
                   (level == other_level ? grain < other : level > other_level);
        if (other < store.owned || (seam.side_of(grain) ^ seam.side_of(other)) != 1) return false;
        return level == other_level ? seam.side_of(grain) % 2 == 0 : level > other_level;
    }

    // Calls `each` with the grains of a level whose skins meet this one.
    template <class Each>
    DEVICE void each_near(const Ball& skin, u32 level, Each each) const {
        cells.levels[level].each_cell_around(skin.center, [&](u32 cell) {
#pragma unroll 1
            for (u32 other = cells.list[cell].last; other != NONE; other = cells.before[other])
                if (skin.meets(store.skins[other])) each(other);
        });
    }

    // Gives a grain a new skin if its own has become too small or too large, and files it by that.
    DEVICE void fit_skin(u32 grain, const Ball& ball, double longest) const {
        Ball skin = store.skins[grain];
        double radius = store.spheres[grain].range, spare = SKIN * radius;
        double largest = fmin(2 * ball.range - radius, radius + longest) + 2 * spare;
        bool fits = old.starts.length > 0 && grain < store.owned && skin.range <= largest &&
                    norm(ball.center - skin.center) + ball.range < 0.999999 * skin.range;
        if (!fits) store.skins[grain] = skin = {ball.center, ball.range + spare};
        cells.states[grain] = fits ? KEPT : NEW_SKIN;
        Cell& cell = cells.list[cells.levels[cells.level_of(store, grain)].cell_of(skin.center)];
        cells.before[grain] = atomicExch(&cell.last, grain);
        if (!fits && grain < store.owned && cells.levels.length > 1) atomicMax(&cell.renewed, 1u);
    }

    // Marks the rows that a new skin may add to.
    DEVICE void mark_rows(u32 grain) const {
        Ball skin = store.skins[grain];
        u32 own = cells.level_of(store, grain);
        if (load_relaxed(cells.states[grain]) == NEW_SKIN) {
            each_near(skin, own, [&](u32 holder) {
                if (holder >= grain || load_relaxed(cells.states[holder]) != KEPT) return;
                for (u32 at = old.starts[holder]; at < old.starts[holder + 1]; at++)
                    if (old.partners[at] == grain) return;
                atomicMax(&cells.states[holder], u32(SEARCHED));
            });
            return;
        }
        u32 renewed = 0;
        for (u32 level = 0; level < own; level++) {
            cells.levels[level].each_cell_around(
                skin.center, [&](u32 cell) { renewed |= cells.list[cell].renewed; });
        }
        if (renewed) atomicMax(&cells.states[grain], u32(SEARCHED));
    }

    // Calls `each` with all that belongs in a grain's new row.
    template <class Each>
    DEVICE void each_neighbour(u32 grain, Each each) const {
        Ball skin = store.skins[grain];
        u32 own = cells.level_of(store, grain);
        if (cells.states[grain] != KEPT) {
#pragma unroll 1
            for (u32 level = 0; level <= own; level++) {
                each_near(skin, level, [&](u32 other) {
                    if (holds(grain, own, other, level)) each(other);
                });
            }
            return;
        }
#pragma unroll 1
        for (u32 at = old.starts[grain]; at < old.starts[grain + 1]; at++) {
            // Another grain may have taken that slot since.
            u32 other = old.partners[at];
            if (other < store.owned && skin.meets(store.skins[other]) &&
                holds(grain, own, other, cells.level_of(store, other)))
                each(other);
        }
    }

    // A row is in order of slot, however it was found.
    DEVICE void fill_row(u32 grain, const Neighbours& fresh) const {
        u32 first = fresh.starts[grain], end = first;
        each_neighbour(grain, [&](u32 other) {
            u32 at = end++;
            for (; at > first && fresh.partners[at - 1] > other; at--)
                fresh.partners[at] = fresh.partners[at - 1];
            fresh.partners[at] = other;
        });
    }
};

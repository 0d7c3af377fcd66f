// What the contacts look like before a step: `Survey` in solver-core's pass.rs.
#pragma once
#include "../state.cuh"

struct Survey {
    double overlap, inherited_overlap, impact_rate, centripetal, whirl, springiness, indentation;
};

DEVICE Survey join(const Survey& a, const Survey& b) {
    return {fmax(a.overlap, b.overlap),
            fmax(a.inherited_overlap, b.inherited_overlap),
            fmax(a.impact_rate, b.impact_rate),
            fmax(a.centripetal, b.centripetal),
            fmax(a.whirl, b.whirl),
            fmax(a.springiness, b.springiness),
            fmax(a.indentation, b.indentation)};
}

// Adds a block's to the tally. The bits of positive numbers are in the same order as they are.
DEVICE void add_survey(const Survey& mine, Tally& tally) {
    Survey all = join_block(mine);
    if (threadIdx.x > 0) return;
    auto raise = [&](u32 index, double value) {
        if (value > 0) atomicMax(&tally.survey[index], u64(__double_as_longlong(value)));
    };
    raise(0, all.overlap), raise(1, all.inherited_overlap), raise(2, all.impact_rate);
    raise(3, all.centripetal), raise(4, all.whirl), raise(5, all.springiness);
    raise(6, all.indentation);
}

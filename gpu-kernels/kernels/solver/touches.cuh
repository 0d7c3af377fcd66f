// The points at which grains have pressed on the walls that want them: solver-core's touch.rs.
#pragma once
#include "contacts.cuh"

HOST_STRUCT(Touch);

struct TouchList {
    HOST_FIELDS(TouchList);

    DEVICE bool wants(u32 anchor) const { return anchor < wanted.length && wanted[anchor] != 0; }

    DEVICE void add(const Touch& touch) const {
        if (!is_zero(touch.force)) list[atomicAdd(&count[0], 1u)] = touch;
    }
};

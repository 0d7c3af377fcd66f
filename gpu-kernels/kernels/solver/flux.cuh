// What the contacts add to a column: solver-core's model/columns.rs.
#pragma once
#include "contacts.cuh"

HOST_STRUCT(Flux);

struct FluxSums {
    HOST_FIELDS(FluxSums);

    // `rubbed` is the normal force times the distance slid, and `pressed` the normal impulse, both
    // over the step. The partner is NONE unless it is a grain.
    DEVICE void add(const Store& store, u32 holder, u32 partner, double rubbed,
                    double pressed) const {
        double conducted = 0;
        if (flux.conductance != 0 && partner != NONE && pressed > 0)
            conducted =
                seconds * flux.conductance * pow(pressed / seconds, flux.exponent) *
                (store.value(partner, flux.potential) - store.value(holder, flux.potential));
        gains[holder] += flux.rubbing * rubbed + conducted;
        if (partner != NONE) gains[partner] += flux.rubbing * rubbed - conducted;
    }
};

// A contact as the host is told of it.
#pragma once
#include "../state.cuh"

HOST_STRUCT(Described);

DEVICE Described join(const Described& a, const Described& b) {
    return b.gap / b.diameter < a.gap / a.diameter ? b : a;
}

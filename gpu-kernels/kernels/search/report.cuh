// A contact as the host is told of it.
#pragma once
#include "../state.cuh"

HOST_STRUCT(ContactReport);

DEVICE ContactReport join(const ContactReport& a, const ContactReport& b) {
    return b.gap / b.diameter < a.gap / a.diameter ? b : a;
}

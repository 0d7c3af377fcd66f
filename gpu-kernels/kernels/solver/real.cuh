// Vectors in the sweep's precision.
#pragma once
#include "../vector.cuh"

using Real3 = Triple<Real>;

// A vector and one more number, moved by 16-byte loads and stores.
struct alignas(16) Real4 {
    Real3 vector;
    Real extra;
};

template <class T>
DEVICE T dot(Triple<T> a, Triple<T> b, typename Triple<T>::Scalar start) {
    return fma(a.z, b.z, fma(a.y, b.y, fma(a.x, b.x, start)));
}

template <class T>
DEVICE Triple<T> axpy(Triple<T> a, typename Triple<T>::Scalar factor, Triple<T> b) {
    return {fma(a.x, factor, b.x), fma(a.y, factor, b.y), fma(a.z, factor, b.z)};
}

// `start` plus the cross product.
DEVICE Real3 cross(Real3 a, Real3 b, Real3 start) {
    return {fma(a.y, b.z, fma(-a.z, b.y, start.x)), fma(a.z, b.x, fma(-a.x, b.z, start.y)),
            fma(a.x, b.y, fma(-a.y, b.x, start.z))};
}

// Of a vector whose length is near 1.
DEVICE Real3 unit(Real3 vector) {
    Real excess = fmin(dot(vector, vector, -1), Real(0.6));
    return vector * fma(excess, fma(excess, Real(0.375), Real(-0.5)), Real(1));
}

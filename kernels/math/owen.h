// Owen's T function: the integral of exp(-h^2 (1 + x^2) / 2) / (2 pi (1 + x^2)) from 0 to a.
#ifndef KILOCHAIN_KERNELS_MATH_OWEN_H
#define KILOCHAIN_KERNELS_MATH_OWEN_H

#include "kernels/math/normal.h"

// For h >= 0 and 0 <= a <= 1. The integrand is even, so half of a Gauss-Legendre rule suffices.
DEVICE real owens_t_by_quadrature(real h, real a) {
    // The positive nodes of the 40-point rule, each with its weight.
    static const double rule[20][2] = {
        {0.03877241750605082, 0.0775059479784248},  {0.11608407067525521, 0.07703981816424797},
        {0.1926975807013711, 0.07611036190062624},  {0.2681521850072537, 0.07472316905796826},
        {0.3419940908257585, 0.07288658239580406},  {0.413779204371605, 0.07061164739128678},
        {0.4830758016861787, 0.0679120458152339},   {0.5494671250951282, 0.06480401345660104},
        {0.6125538896679802, 0.06130624249292894},  {0.6719566846141796, 0.05743976909939155},
        {0.7273182551899271, 0.05322784698393682},  {0.7783056514265194, 0.04869580763507223},
        {0.8246122308333117, 0.04387090818567327},  {0.8659595032122595, 0.038782167974472016},
        {0.9020988069688743, 0.033460195282547844}, {0.9328128082786765, 0.0279370069800234},
        {0.9579168192137917, 0.02224584919416696},  {0.9772599499837743, 0.01642105838190789},
        {0.990726238699457, 0.010498284531152813},  {0.9982377097105593, 0.004521277098533191}};
    h = at_most(h, 40);                              // Beyond this the result underflows.
    const real end = blend(a * h > 8.5, 8.5 / h, a); // Beyond this the integrand is negligible.
    real sum = splat(0);
    for (int i = 0; i < 20; i++) {
        const real x = end * rule[i][0];
        sum += rule[i][1] * lane_exp(-0.5 * SQUARE(h * x)) / (1 + x * x);
    }
    return sum * end * lane_exp(-0.5 * h * h) / (2 * PI);
}

// A steep wedge is the rest of a shallow one (Owen, "Tables for computing bivariate normal
// probabilities", 1956).
COLD real lane_owens_t(real h, real a) {
    const real height = lane_abs(h), slope = lane_abs(a);
    const real far = blend(h == 0, height, slope * height);
    const mask is_steep = slope > 1;
    const real shallow =
        owens_t_by_quadrature(blend(is_steep, far, height), blend(is_steep, 1 / slope, slope));
    const real p = lane_phi(-height), q = lane_phi(-far);
    return lane_copysign(blend(is_steep, 0.5 * (p + q) - p * q - shallow, shallow), a);
}

#endif

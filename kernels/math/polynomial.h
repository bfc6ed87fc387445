// Polynomials of a double or a real, lowest power first, named by degree. They are evaluated as a
// tree (Estrin's scheme), which keeps the chain of dependent operations short.
#ifndef KILOCHAIN_KERNELS_MATH_POLYNOMIAL_H
#define KILOCHAIN_KERNELS_MATH_POLYNOMIAL_H

#define SQUARE(x) ((x) * (x))
#define POLY1(x, a, b) ((a) + (x) * (b))
#define POLY2(x, a, b, c) POLY1(SQUARE(x), POLY1(x, a, b), c)
#define POLY3(x, a, b, c, d) POLY2(x, a, b, POLY1(x, c, d))
#define POLY4(x, a, b, c, d, e) POLY1(SQUARE(SQUARE(x)), POLY3(x, a, b, c, d), e)
#define POLY6(x, a, b, c, d, ...) POLY4(x, a, b, c, d, POLY2(x, __VA_ARGS__))
#define POLY7(x, a, b, c, d, ...) POLY4(x, a, b, c, d, POLY3(x, __VA_ARGS__))
#define POLY8(x, a, b, c, d, ...) POLY4(x, a, b, c, d, POLY4(x, __VA_ARGS__))
#define POLY9(x, a, b, ...) POLY2(x, a, b, POLY7(x, __VA_ARGS__))
#define POLY10(x, a, b, ...) POLY2(x, a, b, POLY8(x, __VA_ARGS__))

#endif

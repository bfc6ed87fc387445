// Sizes, reductions and rearrangements of containers.

int rows(matrices x) { return is__(x, "row_vector") ? 1 : dim__(x, 1); }
int cols(matrices x) { return is__(x, "vector") ? 1 : dim__(x, rank__(x)); }
int size(any x) { return is__(x, "matrix") ? rows(x) * cols(x) : dim__(x, 1); }

any sum(sequence x) { return sum__(i, size(x), x[i]); }
real sum(matrix x) { return sum__(i, rows(x), sum(x[i])); }

vector rep_vector(real x, int n) { return vector__(i, n, x); }
any rep_array(any x, int n) { return array__(i, n, x); }

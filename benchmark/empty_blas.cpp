// A BLAS routine that does nothing, so that its calls take only the time that laptime adds.

// NOLINTNEXTLINE(readability-identifier-naming): this is the name that Fortran gives.
extern "C" void dgemm_() {}

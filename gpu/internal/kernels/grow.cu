// The module that grows trees. gpu/internal/trainer/enqueue.go has the order of its kernels.
#include "grow_histogram.cuh"
#include "grow_plan.cuh"
#include "grow_rows.cuh"
#include "grow_search.cuh"

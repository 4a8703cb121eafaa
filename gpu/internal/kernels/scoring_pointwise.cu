// The other objectives and metrics that take one row at a time.
#include "scoring.cuh"

EACH(PointGradient)
EACH(ExpectileGradient)
TOTAL(RootResidual)
EACH(SmoothingScale)
EACH(SmoothGradient)
TOTAL(RowLoss)

// Accelerated failure times.
#include "scoring.cuh"

EACH(AFTGradient)
TOTAL(IntervalLoss)

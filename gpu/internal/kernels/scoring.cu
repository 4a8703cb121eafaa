// The objectives and metrics that most runs use.
#include "scoring.cuh"

EACH(SquaredGradient)
EACH(LogisticGradient)
EACH(SoftmaxGradient)
TOTAL(SquaredLoss)
TOTAL(SigmoidLoss)
TOTAL(ClassLoss)

package kernels

var Compiled = &compiled

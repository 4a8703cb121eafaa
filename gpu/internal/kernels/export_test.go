package kernels

var Compiled = &compiled
var Common = common

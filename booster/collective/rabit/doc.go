// Package rabit joins workers over TCP, through a tracker that speaks XGBoost's protocol.
//
// One process starts a [Tracker], and each worker calls [Join] with its address. The tracker hands
// out the ranks, in the order of the workers' task ids; the workers then connect to each other, and
// no sum passes through the tracker. The [Worker] is the communicator for the training options.
//
// Either side can be XGBoost's: Join works with xgboost.tracker.RabitTracker, and a Tracker serves
// XGBoost's workers. The workers of one job are all Coppice's or all XGBoost's.
//
// Workers send each other heartbeats in the background. One that dies or freezes ends the job with
// an error that names its rank; one that is only busy does not.
//
// XGBoost's protocol has no authentication and no encryption. Between Coppice's own processes,
// [Security] adds both.
package rabit

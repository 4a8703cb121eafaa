// Package spark trains and scores on an Apache Spark cluster, and gives the model that one machine
// would get from the same rows.
//
// [Open] starts a Spark driver on this machine, through PySpark. [Session.Train] has Spark read
// Parquet or CSV files and deal their rows to a barrier stage, whose tasks each run a Go worker.
// The workers sum histograms with each other over TLS, and report every round to Options.OnRound.
// [Session.Predict] scores a table into Parquet files.
//
// The worker is a program that Spark ships to the executors: the coppice command, or any program
// that calls [Serve], which is how custom objectives and metrics get there.
package spark

// Package federated trains one model on the rows of several parties, none of which shows its rows.
//
// A [Server] adds up what the parties send it over gRPC, with mutual TLS. Each party calls [Join],
// and passes the [Party] to training as its communicator. The parties have the same columns and
// different rows, and all get the model that their rows would give in one place.
//
// A [Processor] transforms values before and after each sum. The default, "secure-sum", adds masks
// that cancel out, so that the server sees neither a party's histograms nor their total.
//
// This is not differential privacy. The parties learn all totals, and so with two parties each
// other's share. Only sums are masked: the server and the parties see each party's count of rows,
// its column, category and class names, its query ids, and its part in each minimum and maximum.
// The manual's page on distributed training has the full list.
package federated

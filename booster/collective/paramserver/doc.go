// Package paramserver sums values by key over the devices of a worker and over all workers, in the
// background.
//
// Each device pushes its values under a key, works on, and later pulls the sum. Keys are summed one
// after another on any [collective.Communicator]; workers that are on different keys get an error
// and no sum. Integers add up exactly. Floats are first rounded to a common fixed point, about 60
// bits below the largest of the key, so that every worker gets the same bits in every run.
package paramserver

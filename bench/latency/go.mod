// A module of its own keeps the peer out of Coppice's dependencies.
module github.com/coppice-ml/coppice/bench/latency

go 1.26.0

require (
	github.com/coppice-ml/coppice v0.0.0
	github.com/dmitryikh/leaves v0.0.0-20230708180554-25d19a787328
)

require (
	github.com/gofrs/flock v0.13.2 // indirect
	golang.org/x/sys v0.50.0 // indirect
	golang.org/x/text v0.44.0 // indirect
)

replace github.com/coppice-ml/coppice => ../..

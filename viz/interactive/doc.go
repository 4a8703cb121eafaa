// Package interactive makes web pages of the charts that gain most from tooltips, zoom and a legend
// that hides series: [Curves], [Memory], [Importance] and [Tree].
//
//	err := interactive.Curves(result.History).Save("curves.html")
//
// A page is one file of about 470 KB that holds Apache ECharts, and works from disk, offline and in a
// sandboxed frame. Drag the slider, pinch, or scroll with Ctrl held to zoom. [Chart.Static] is the
// same chart as a picture, for places that run no scripts.
//
// The package is separate from viz so that only the programs that use it pay for linking it.
package interactive

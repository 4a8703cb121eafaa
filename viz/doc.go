// Package viz draws training runs, trees and predictions as SVG or PNG.
package viz

// Package notebook trains and shows models in GoNB, the Go kernel for Jupyter.
package notebook

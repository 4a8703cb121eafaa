// The generators have a module of their own, so that their dependencies stay out of users' builds.
module github.com/coppice-ml/coppice/tools

go 1.26.0
